# The scatter ops' definitions, for ops whose target is not an input. The target changes in place, and only once the
# shapes and all indices have been found good. It shares no memory with the updates.

from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.updates cimport UpdateKind


# As ScatterNd and TensorScatterAdd: the last axis of the indices holds coordinates.
cdef extern bint scatter_at_tuples(OpContext* ctx, UpdateKind kind, Tensor* target, const Tensor* indices,
                                   const Tensor* updates) noexcept nogil

# Its check of the shapes, as far as they are known.
cdef extern bint check_tuple_updates(OpContext* ctx, const Shape* target, const Shape* indices,
                                     const Shape* updates) noexcept nogil

# As ResourceScatterAdd: each index is one along the first axis, and the updates may be a scalar.
cdef extern bint scatter_at_rows(OpContext* ctx, UpdateKind kind, Tensor* target, const Tensor* indices,
                                 const Tensor* updates) noexcept nogil

# Gives an op with OP_OWN_OUTPUTS input 0's value as an output 0 that it may change. Reuses the input if it can, so
# that a loop that fills a large tensor bit by bit does not copy it each time.
cdef extern bint start_output_from_input(OpContext* ctx) noexcept nogil
