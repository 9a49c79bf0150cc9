# A sparse tensor is three tensors: a matrix with the coordinates of each entry, a vector of their values, and a vector
# that spells the dense shape, whose length is not bound by MAX_RANK.

from libc.stdint cimport int64_t

from tfc._runtime.core.shape cimport Shape
from tfc._runtime.ops.context cimport check_rank, input_with_rank, merge_dim
from tfc._runtime.ops.kernel cimport OpContext


cdef struct SparseLayout:
    int64_t count  # Of the entries. Both may be UNKNOWN.
    int64_t rank

cdef enum:
    NO_VALUES = -1

# Checks that the shapes of these three inputs fit each other.
cdef inline bint sparse_layout_of(OpContext* ctx, int indices, int values, int dense_shape,
                                  SparseLayout* layout) noexcept nogil:
    cdef Shape matrix
    if not (input_with_rank(ctx, indices, 2, "indices", &matrix) and check_rank(ctx, dense_shape, 1, 1, "the shape")):
        return False
    layout[0] = SparseLayout(count=matrix.dims[0], rank=matrix.dims[1])
    return (merge_dim(ctx, &layout.rank, ctx.inputs[dense_shape].size, "the lengths of an index and of the shape")
            and (values == NO_VALUES or check_rank(ctx, values, 1, 1, "values")
                 and merge_dim(ctx, &layout.count, ctx.inputs[values].size, "the numbers of indices and values")))
