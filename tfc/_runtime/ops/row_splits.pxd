# Vectors that say where each row of a ragged tensor starts, and where the last one ends.

from libc.stdint cimport int64_t

from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int
from tfc._runtime.ops.context cimport check_rank
from tfc._runtime.ops.kernel cimport OpContext


# How many rows such an input describes, or UNKNOWN.
cdef inline bint row_splits_rows(OpContext* ctx, int index, int64_t* rows) noexcept nogil:
    cdef int64_t length = ctx.inputs[index].size
    rows[0] = UNKNOWN if length == UNKNOWN else length - 1
    return check_rank(ctx, index, 1, 1, "row splits") and (
        length != 0 or status_fail(ctx.status, TF_INVALID_ARGUMENT, "row splits cannot be empty"))

cdef inline bint check_row_splits(OpContext* ctx, const Tensor* splits) noexcept nogil:
    cdef int64_t i
    for i in range(splits.size):
        if tensor_int(splits, i) < tensor_int(splits, i - 1) if i else tensor_int(splits, 0) != 0:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "row splits must start at 0 and never decrease, but "
                               "element %ld is %ld", i, tensor_int(splits, i))
    return True
