# Joining checkpoints into one, whose shards are their data files.

from tfc._runtime.core.base cimport Slice
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor


# The checkpoints under `prefixes` are removed once the new one is in place, and with `removes_folders` so are the
# folders that this leaves empty.
cdef extern bint checkpoint_merge(const Tensor* prefixes, Slice destination, bint skips_missing, bint removes_folders,
                                  Status* status) noexcept nogil
