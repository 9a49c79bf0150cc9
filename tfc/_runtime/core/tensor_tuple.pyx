from tfc._runtime.core.base cimport memory_alloc_zeroed, memory_free
from tfc._runtime.core.dtype cimport dtype_name
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport Shape, shape_merge, shape_text
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_keep, tensor_release, tensor_share


cdef extern from *:
    """
    static _Thread_local void *tuples_to_free;
    static _Thread_local int is_freeing_tuples;
    """
    void* tuples_to_free
    bint is_freeing_tuples


cdef TensorTuple* tuple_new(int count, Status* status) noexcept nogil:
    cdef TensorTuple* self = <TensorTuple*>memory_alloc_zeroed(1, sizeof(TensorTuple) + count * sizeof(Tensor))
    if allocated(self != NULL, status):
        self.items, self.count = <Tensor*>(self + 1), count
    return self


cdef TensorTuple* tuple_keep(Tensor** tensors, int count, Status* status) noexcept nogil:
    cdef TensorTuple* self = tuple_new(count, status)
    cdef int i
    for i in range(0 if self == NULL else count):
        if not tensor_keep(&self.items[i], tensors[i], status):
            tuple_free(self)
            return NULL
    return self


cdef TensorTuple* tuple_share(const TensorTuple* source, int first, int count, Status* status) noexcept nogil:
    cdef TensorTuple* self = tuple_new(count, status)
    cdef int i
    for i in range(0 if self == NULL else count):
        tensor_share(&self.items[i], &source.items[first + i])
    return self


cdef void tuple_free(TensorTuple* self) noexcept nogil:
    global tuples_to_free, is_freeing_tuples
    cdef int i
    if self == NULL:
        return
    self.next_to_free = <TensorTuple*>tuples_to_free
    tuples_to_free = self
    if is_freeing_tuples:
        return
    is_freeing_tuples = True
    while tuples_to_free != NULL:
        self = <TensorTuple*>tuples_to_free
        tuples_to_free = self.next_to_free
        for i in range(self.count):
            tensor_release(&self.items[i])
        memory_free(self)
    is_freeing_tuples = False


cdef bint tuple_check(const TensorTuple* self, const Tensor* expected, int count, Status* status) noexcept nogil:
    cdef const Tensor* item
    cdef Shape shape
    cdef int i
    if self.count != count:
        return status_fail(status, TF_INVALID_ARGUMENT, "expected %d components, but there are %d", count, self.count)
    for i in range(count):
        item, shape = &self.items[i], expected[i].shape
        if item.dtype != expected[i].dtype or not shape_merge(&shape, &item.shape):
            return status_fail(status, TF_INVALID_ARGUMENT, "expected component %d to be %s %s, but it is %s %s", i,
                               dtype_name(expected[i].dtype), shape_text(&shape).chars, dtype_name(item.dtype),
                               shape_text(&item.shape).chars)
    return True
