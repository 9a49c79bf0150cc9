# Lists of tensors, which graphs pass around as scalar variants. One that is shared never changes.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Vector
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor


cdef struct TensorList:
    Object header
    TF_DataType dtype
    Shape element_shape  # As far as it was declared.
    int64_t push_limit  # The length at which pushing fails, or UNKNOWN.
    Vector items  # Of Tensor, without data until it is set.

cdef extern TensorList* tensor_list_new(TF_DataType dtype, const Shape* element_shape, int64_t length,
                                        Status* status) noexcept nogil

# A new list that shares the items.
cdef extern TensorList* tensor_list_copy(const TensorList* source, Status* status) noexcept nogil

# The list in a variant tensor, or NULL with TF_INVALID_ARGUMENT if there is none of this dtype. Dtype 0 means any.
cdef extern TensorList* tensor_list_of(const Tensor* handle, TF_DataType dtype, Status* status) noexcept nogil

# Adds unset items until it is at least this long.
cdef extern bint tensor_list_extend(TensorList* self, int64_t length, Status* status) noexcept nogil

# Adds one unset item, within the limit.
cdef extern bint tensor_list_push(TensorList* self, Status* status) noexcept nogil

# Drops items until it is at most this long.
cdef extern void tensor_list_truncate(TensorList* self, size_t length) noexcept nogil

cdef extern bint tensor_list_check_index(const TensorList* self, int64_t index, Status* status) noexcept nogil

# For functions that recurse into lists of lists, each of which takes some stack.
cdef extern bint tensor_list_check_depth(int depth, Status* status) noexcept nogil

cdef inline Tensor* tensor_list_item(const TensorList* self, size_t index) noexcept nogil:
    return <Tensor*>self.items.items + index
