# Changing rows of a tensor in place, by index. Updates apply in order, so repeated indices give one result.

from libc.stdint cimport int64_t

from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport OpContext


cdef enum UpdateKind:
    UPDATE_ASSIGN  # Any dtype.
    UPDATE_ADD  # Numbers; also joins strings, and is "or" for bools.
    UPDATE_SUBTRACT
    UPDATE_MULTIPLY
    UPDATE_DIVIDE  # Integers truncate. A zero among them is TF_INVALID_ARGUMENT, before anything changes.
    UPDATE_MINIMUM  # Real numbers. A NaN in the source changes nothing.
    UPDATE_MAXIMUM
    UPDATE_MINIMUM_OR_NAN  # A NaN on either side wins.
    UPDATE_MAXIMUM_OR_NAN

# Which row of a source goes to which row of a target. All of them exist.
cdef struct RowPairs:
    int64_t count
    int64_t width  # Elements in a row of the target.
    const int64_t* targets  # NO_SLICE skips the pair. NULL stands for 0, 1, 2 and so on.
    const int64_t* sources  # NULL likewise.
    int64_t source_stride  # Elements from one row of the source to the next.
    bint spreads  # A row of the source is one element, which applies to the whole row of the target.

cdef inline RowPairs row_pairs(int64_t count, int64_t width, const int64_t* targets,
                               const int64_t* sources) noexcept nogil:
    return RowPairs(count=count, width=width, targets=targets, sources=sources, source_stride=width, spreads=False)

# For a source of one element.
cdef inline RowPairs row_pairs_of_scalar(int64_t count, int64_t width, const int64_t* targets) noexcept nogil:
    return RowPairs(count=count, width=width, targets=targets, sources=NULL, source_stride=0, spreads=True)

# The tensors share no memory. Their dtypes are equal, or for arithmetic widen to the same one. Uses no scratch memory.
cdef extern bint update_rows(OpContext* ctx, UpdateKind kind, Tensor* target, const Tensor* source,
                             RowPairs pairs) noexcept nogil
