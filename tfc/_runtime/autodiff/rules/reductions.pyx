"""Reductions along axes, and the ops that repeat a value."""

from libc.stdint cimport int64_t

from tfc._runtime.autodiff.algebra cimport (
    cast, int32_scalar, int_vector, ones_like, rank_of_term, shape_of_term, sum_to_shape_of,
)
from tfc._runtime.autodiff.builder cimport Term, apply
from tfc._runtime.autodiff.rule cimport LINEAR, Backward, define_rule, forward_int
from tfc._runtime.core.public_types cimport TF_INT32
from tfc._runtime.core.shape cimport Shape, shape_is_known
from tfc._runtime.core.tensor cimport Tensor, tensor_int


cdef Term* shape_with_kept_axes(Backward* op) noexcept nogil:
    """The output's shape, had the reduced axes been kept as ones."""
    cdef Shape shape = op.x[0].tensor.shape
    cdef const Tensor* axes = op.x[1].tensor
    cdef Term* rank
    cdef Term* positions
    cdef int64_t i
    if shape.rank > 0 and axes.data != NULL:
        for i in range(axes.size):
            shape.dims[(tensor_int(axes, i) % shape.rank + shape.rank) % shape.rank] = 1
        if shape_is_known(&shape):
            return int_vector(op.builder, TF_INT32, &shape.dims[0], shape.rank)
    rank = rank_of_term(op.x[0])
    positions = apply("FloorMod", cast(op.x[1], TF_INT32), rank)
    return apply("DynamicStitch", apply("Range", int32_scalar(op.builder, 0), rank, int32_scalar(op.builder, 1)),
                 positions, shape_of_term(op.x[0]), ones_like(positions))


cdef Term* with_kept_axes(Backward* op, Term* reduced) noexcept nogil:
    if forward_int(op, "keep_dims") or reduced.tensor.shape.rank == 0:
        return reduced
    return apply("Reshape", reduced, shape_with_kept_axes(op))


cdef void sum_rule(Backward* op) noexcept nogil:
    op.dx[0] = apply("BroadcastTo", with_kept_axes(op, op.dy[0]), shape_of_term(op.x[0]))


cdef void broadcast_rule(Backward* op) noexcept nogil:
    op.dx[0] = sum_to_shape_of(op.dy[0], op.x[0])


cdef void fill_rule(Backward* op) noexcept nogil:
    op.dx[1] = sum_to_shape_of(op.dy[0], op.x[1])


cdef public void define_reduction_rules() noexcept nogil:
    define_rule("Sum", sum_rule, LINEAR)
    define_rule("BroadcastTo", broadcast_rule, LINEAR)
    define_rule("Fill", fill_rule, LINEAR)
