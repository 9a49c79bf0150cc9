# Saving tensors as a checkpoint of one shard.

from tfc._runtime.core.base cimport Slice
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor


# `names` and `slices` have a string for each tensor. A slice is empty, or as tensor_slice_parse_text takes it.
cdef extern bint checkpoint_save(Slice prefix, const Tensor* names, const Tensor* slices, Tensor** tensors,
                                 Status* status) noexcept nogil
