from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport (
    Slice, copy_bytes, memory_alloc, memory_free, slice_equal, slice_make, vector_free, vector_pointer, vector_push,
    vector_push_pointer, vector_reserve,
)
from tfc._runtime.core.dtype cimport NUMBER_TYPES, dtype_in, dtype_name
from tfc._runtime.core.objects cimport OBJECT_TENSOR_ARRAY, object_new, object_release
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.status cimport Status, allocated, either, status_fail, status_out_of_memory
from tfc._runtime.core.tensor cimport Tensor, storage_keep, tensor_keep, tensor_of_type, tensor_release, tensor_share
from tfc._runtime.ops.inner_op cimport inner_op_run
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.list_items cimport item_of_zeros, item_shape_merge


cdef struct Slot:
    Tensor value  # Its shape outlasts its data. A gradient's starts as a shape alone, which stands for zeros.
    bint is_written
    bint is_read


cdef Slot* slot_at(const TensorArray* self, size_t index) noexcept nogil:
    return <Slot*>self.slots.items + index


cdef void tensor_array_close(TensorArray* self) noexcept nogil:
    cdef size_t i
    for i in range(self.slots.count):
        tensor_release(&slot_at(self, i).value)
    vector_free(&self.slots)
    self.is_closed = True


cdef void finalize(void* instance) noexcept nogil:
    cdef TensorArray* self = <TensorArray*>instance
    cdef size_t i
    tensor_array_close(self)
    for i in range(self.gradients.count):
        object_release(vector_pointer(&self.gradients, i))
    vector_free(&self.gradients)
    memory_free(<void*>self.source.data)


cdef bint extend(TensorArray* self, int64_t length, Status* status) noexcept nogil:
    if not vector_reserve(&self.slots, max(length - <int64_t>self.slots.count, 0), sizeof(Slot)):
        return status_out_of_memory(status)
    while <int64_t>self.slots.count < length:
        vector_push(&self.slots, sizeof(Slot))
    return True


cdef TensorArray* tensor_array_new(TF_DataType dtype, const Shape* element_shape, int64_t length,
                                   Status* status) noexcept nogil:
    cdef TensorArray* self = <TensorArray*>object_new(sizeof(TensorArray), OBJECT_TENSOR_ARRAY, finalize, status)
    if self == NULL or not extend(self, length, status):
        object_release(self)
        return NULL
    self.dtype = dtype
    self.element_shape = element_shape[0]
    return self


cdef Slot* find_slot(TensorArray* self, int64_t index, Status* status) noexcept nogil:
    if 0 <= index < <int64_t>self.slots.count:
        return slot_at(self, index)
    status_fail(status, TF_INVALID_ARGUMENT, "index %ld is outside an array of %zu items", index, self.slots.count)
    return NULL


cdef bint add_to_slot(OpContext* ctx, Slot* slot, const Tensor* value) noexcept nogil:
    cdef Tensor total = tensor_of_type(value.dtype, NULL)
    if not dtype_in(value.dtype, NUMBER_TYPES):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "items of %s cannot be added", dtype_name(value.dtype))
    if not inner_op_run(ctx, "AddV2", &slot.value, value, &total):
        return False
    tensor_release(&slot.value)
    slot.value = total
    return storage_keep(total.storage)


cdef bint tensor_array_write(OpContext* ctx, TensorArray* self, int64_t index, const Tensor* value) noexcept nogil:
    cdef Shape shape = value.shape
    cdef Slot* slot
    if self.may_grow and not extend(self, index + 1, ctx.status):
        return False
    slot = find_slot(self, index, ctx.status)
    if slot == NULL or not item_shape_merge(ctx, &shape, &self.element_shape):
        return False
    if slot.is_read or (slot.is_written and self.source.data == NULL):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "item %ld cannot be written, as it has already been %s",
                           index, either(slot.is_read, "read", "written"))
    if slot.is_written and not item_shape_merge(ctx, &shape, &slot.value.shape):
        return False
    if self.has_identical_shapes:
        self.element_shape = shape
    if slot.value.data != NULL:
        self.has_sums = True
        return add_to_slot(ctx, slot, value)
    slot.is_written = tensor_keep(&slot.value, value, ctx.status)
    return slot.is_written


cdef bint tensor_array_read(OpContext* ctx, TensorArray* self, int64_t index, Tensor* value) noexcept nogil:
    cdef Slot* slot = find_slot(self, index, ctx.status)
    if slot == NULL:
        return False
    if slot.is_read and self.clears_after_read:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT,
                           "item %ld cannot be read twice from an array with clear_after_read", index)
    if slot.value.data != NULL:
        tensor_share(value, &slot.value)
    elif not item_of_zeros(ctx, &slot.value.shape if slot.is_written else &self.element_shape, self.dtype, value):
        return False
    slot.is_read = True
    if self.clears_after_read:
        tensor_release(&slot.value)
    return True


cdef TensorArray* add_gradient(TensorArray* self, Slice source, Status* status) noexcept nogil:
    cdef TensorArray* gradient = tensor_array_new(self.dtype, &self.element_shape, self.slots.count, status)
    cdef size_t i
    if gradient == NULL:
        return NULL
    gradient.source = slice_make(memory_alloc(source.size + 1), source.size)
    if not allocated(gradient.source.data != NULL and vector_push_pointer(&self.gradients, gradient), status):
        object_release(gradient)
        return NULL
    copy_bytes(<void*>gradient.source.data, source.data, source.size)
    gradient.clears_after_read = True
    gradient.has_identical_shapes = self.has_identical_shapes
    for i in range(self.slots.count):
        slot_at(gradient, i).is_written = slot_at(self, i).is_written
        slot_at(gradient, i).value.shape = slot_at(self, i).value.shape
    return gradient


cdef TensorArray* tensor_array_gradient(TensorArray* self, Slice source, Status* status) noexcept nogil:
    cdef size_t i
    if self.has_sums:
        status_fail(status, TF_INVALID_ARGUMENT, "an array in which several writes were added up has no gradient")
        return NULL
    self.may_grow = False
    for i in range(self.gradients.count):
        if slice_equal((<TensorArray*>vector_pointer(&self.gradients, i)).source, source):
            return <TensorArray*>vector_pointer(&self.gradients, i)
    return add_gradient(self, source, status)
