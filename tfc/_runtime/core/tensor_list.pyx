from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.base cimport vector_free, vector_reserve
from tfc._runtime.core.dtype cimport dtype_name
from tfc._runtime.core.objects cimport OBJECT_TENSOR_LIST, Object, object_new, object_release
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.shape cimport UNKNOWN, Shape
from tfc._runtime.core.status cimport Status, status_fail, status_out_of_memory
from tfc._runtime.core.tensor cimport Tensor, tensor_release, tensor_share


cdef enum:
    MAX_NESTING = 64


cdef void tensor_list_truncate(TensorList* self, size_t length) noexcept nogil:
    while self.items.count > length:
        self.items.count -= 1
        tensor_release(tensor_list_item(self, self.items.count))


cdef void finalize(void* instance) noexcept nogil:
    tensor_list_truncate(<TensorList*>instance, 0)
    vector_free(&(<TensorList*>instance).items)


cdef bint tensor_list_check_index(const TensorList* self, int64_t index, Status* status) noexcept nogil:
    return 0 <= index < <int64_t>self.items.count or status_fail(
        status, TF_INVALID_ARGUMENT, "index %ld is outside a list of %zu items", index, self.items.count)


cdef bint tensor_list_check_depth(int depth, Status* status) noexcept nogil:
    return depth <= MAX_NESTING or status_fail(status, TF_INVALID_ARGUMENT, "the lists are nested more than %d deep",
                                               MAX_NESTING)


cdef bint tensor_list_push(TensorList* self, Status* status) noexcept nogil:
    if self.push_limit != UNKNOWN and <int64_t>self.items.count >= self.push_limit:
        return status_fail(status, TF_INVALID_ARGUMENT, "there is room for only %ld items", self.push_limit)
    return tensor_list_extend(self, self.items.count + 1, status)


cdef bint tensor_list_extend(TensorList* self, int64_t length, Status* status) noexcept nogil:
    cdef size_t extra = max(length - <int64_t>self.items.count, 0)
    if not vector_reserve(&self.items, extra, sizeof(Tensor)):
        return status_out_of_memory(status)
    if extra > 0:
        memset(tensor_list_item(self, self.items.count), 0, extra * sizeof(Tensor))
    self.items.count += extra
    return True


cdef TensorList* tensor_list_new(TF_DataType dtype, const Shape* element_shape, int64_t length,
                                 Status* status) noexcept nogil:
    cdef TensorList* self = <TensorList*>object_new(sizeof(TensorList), OBJECT_TENSOR_LIST, finalize, status)
    if self == NULL or not tensor_list_extend(self, length, status):
        object_release(self)
        return NULL
    self.dtype = dtype
    self.push_limit = UNKNOWN
    self.element_shape = element_shape[0]
    return self


cdef TensorList* tensor_list_copy(const TensorList* source, Status* status) noexcept nogil:
    cdef TensorList* copy = tensor_list_new(source.dtype, &source.element_shape, source.items.count, status)
    cdef size_t i
    if copy == NULL:
        return NULL
    copy.push_limit = source.push_limit
    for i in range(source.items.count):
        tensor_share(tensor_list_item(copy, i), tensor_list_item(source, i))
    return copy


cdef TensorList* tensor_list_of(const Tensor* handle, TF_DataType dtype, Status* status) noexcept nogil:
    cdef Object* instance = (<Object**>handle.data)[0] if handle.shape.rank == 0 else NULL
    if instance == NULL or instance.kind != OBJECT_TENSOR_LIST:
        status_fail(status, TF_INVALID_ARGUMENT, "the variant is not a scalar that holds a list")
    elif dtype and (<TensorList*>instance).dtype != dtype:
        status_fail(status, TF_INVALID_ARGUMENT, "the list holds %s, not %s",
                    dtype_name((<TensorList*>instance).dtype), dtype_name(dtype))
    else:
        return <TensorList*>instance
    return NULL
