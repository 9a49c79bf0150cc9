# A fixed number of tensors of any dtypes: an element of a dataset, or the value of an optional.

from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor


cdef struct TensorTuple:
    Tensor* items
    int count
    TensorTuple* next_to_free

# With zeroed items. These three give NULL on failure.
cdef extern TensorTuple* tuple_new(int count, Status* status) noexcept nogil

# Holds each tensor as tensor_keep does.
cdef extern TensorTuple* tuple_keep(Tensor** tensors, int count, Status* status) noexcept nogil

# Shares `count` items, from `first` on.
cdef extern TensorTuple* tuple_share(const TensorTuple* source, int first, int count, Status* status) noexcept nogil

# Ignores NULL. However deeply tuples hold each other through variants, this does not recurse.
cdef extern void tuple_free(TensorTuple* self) noexcept nogil

# TF_INVALID_ARGUMENT unless the items have the expected dtypes, and shapes that do not conflict with theirs.
cdef extern bint tuple_check(const TensorTuple* self, const Tensor* expected, int count, Status* status) noexcept nogil
