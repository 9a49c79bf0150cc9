"""Reductions and scans along axes, and the ops that repeat a value."""

from libc.stdint cimport int64_t

from tfc._runtime.autodiff.algebra cimport (
    cast, concat, conjugate, int32_scalar, int_vector, mul, number_like, ones_like, rank_of_term, reshape_like,
    shape_of_term, shape_of_term_as, size_of_term, sum_to_shape_of,
)
from tfc._runtime.autodiff.builder cimport Term, apply, draft, draft_finish, term_constant, with_int
from tfc._runtime.autodiff.pointwise cimport (
    broadcast_like, compare_with_zero, counting_dtype, divide_by_count, flatten_term, range_below, sum_keeping_axes,
    without_imaginary_part,
)
from tfc._runtime.autodiff.rule cimport LINEAR, USES_X0, USES_Y, Backward, define_rule, finish_like, forward_int
from tfc._runtime.core.public_types cimport TF_INT32, TF_INT64
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_is_known, shape_of_rank, shape_size
from tfc._runtime.core.tensor cimport Tensor, tensor_int


cdef int known_axes(const Backward* op) noexcept nogil:
    """A bit for each axis that is reduced, or UNKNOWN."""
    cdef const Tensor* axes = op.x[1].tensor
    cdef int mask = 0, rank = op.x[0].tensor.shape.rank
    cdef int64_t i
    if rank == 0 or axes.size == 0:
        return 0
    if rank == UNKNOWN or axes.data == NULL:
        return UNKNOWN
    for i in range(axes.size):
        mask |= 1 << (tensor_int(axes, i) % rank + rank) % rank
    return mask


cdef Term* axis_positions(Backward* op) noexcept nogil:
    return apply("FloorMod", flatten_term(cast(op.x[1], TF_INT32)), rank_of_term(op.x[0]))


cdef Term* with_kept_axes(Backward* op, Term* reduced) noexcept nogil:
    """Gives something of the output's shape one that broadcasts against the input."""
    cdef Shape shape = op.x[0].tensor.shape
    cdef int axis, mask = known_axes(op)
    cdef Term* positions
    if forward_int(op, "keep_dims") or reduced.tensor.shape.rank == 0:
        return reduced
    if mask == UNKNOWN:
        positions = axis_positions(op)
        return apply("Reshape", reduced, apply("DynamicStitch", range_below(rank_of_term(op.x[0])), positions,
                                               shape_of_term(op.x[0]), ones_like(positions)))
    if mask & (mask + 1) == 0:  # Broadcasting restores leading axes.
        return reduced
    for axis in range(shape.rank):
        shape.dims[axis] = 1 if mask >> axis & 1 else shape.dims[axis]
    if shape_is_known(&shape):
        return apply("Reshape", reduced, int_vector(op.builder, TF_INT32, &shape.dims[0], shape.rank))
    for axis in range(shape.rank):
        if mask >> axis & 1:
            reduced = apply("ExpandDims", reduced, int32_scalar(op.builder, axis))
    return reduced


cdef Term* reduced_count(Backward* op) noexcept nogil:
    """How many elements each output is made from."""
    cdef Shape shape = op.x[0].tensor.shape, scalar = shape_of_rank(0)
    cdef int axis, mask = known_axes(op)
    cdef int64_t count
    for axis in range(shape.rank):
        shape.dims[axis] = shape.dims[axis] if mask >> axis & 1 else 1
    count = shape_size(&shape)
    if mask != UNKNOWN and count != UNKNOWN:
        return term_constant(op.builder, TF_INT64, &scalar, &count)
    return apply("Prod", apply("GatherV2", shape_of_term_as(op.x[0], TF_INT64), axis_positions(op),
                               int32_scalar(op.builder, 0)), int32_scalar(op.builder, 0))


cdef void sum_rule(Backward* op) noexcept nogil:
    op.dx[0] = broadcast_like(with_kept_axes(op, op.dy[0]), op.x[0])


cdef void mean_rule(Backward* op) noexcept nogil:
    op.dx[0] = broadcast_like(with_kept_axes(op, divide_by_count(op.dy[0], reduced_count(op))), op.x[0])


cdef void extremum_rule(Backward* op) noexcept nogil:
    """Ties share equally."""
    cdef Term* is_extreme = apply("Equal", op.x[0], with_kept_axes(op, op.y[0]))
    cdef Term* weights = cast(is_extreme, counting_dtype(op.x[0]))
    cdef Term* share = divide_by_count(with_kept_axes(op, op.dy[0]), sum_keeping_axes(weights, op.x[1]))
    op.dx[0] = mul(share, cast(weights, share.tensor.dtype))


cdef Term* scan(const char* name, Term* x, Term* axis, bint is_exclusive, bint is_reversed) noexcept nogil:
    return draft_finish(with_int(with_int(draft(name, x, axis), "exclusive", is_exclusive), "reverse", is_reversed))


cdef Term* product_of_others(Term* x, Term* axis) noexcept nogil:
    """Without dividing, so that zeros do no harm."""
    return mul(scan("Cumprod", x, axis, True, False), scan("Cumprod", x, axis, True, True))


cdef Term* product_of_others_on_axes(Backward* op) noexcept nogil:
    """Makes the reduced axes one."""
    cdef Term* positions = axis_positions(op)
    cdef Term* order = concat(positions, apply("ListDiff", range_below(rank_of_term(op.x[0])), positions))
    cdef Term* moved = apply("Transpose", op.x[0], order)
    cdef Term* matrix = apply("Reshape", moved, apply("Pack", cast(reduced_count(op), TF_INT32), size_of_term(op.y[0])))
    cdef Term* products = reshape_like(product_of_others(matrix, int32_scalar(op.builder, 0)), moved)
    return apply("Transpose", products, apply("InvertPermutation", order))


cdef void prod_rule(Backward* op) noexcept nogil:
    cdef Term* others
    if known_axes(op) == 0:
        op.dx[0] = op.dy[0]
        return
    if op.x[1].tensor.size == 1:
        others = product_of_others(op.x[0], reshape_like(op.x[1], int32_scalar(op.builder, 0)))
    else:
        others = product_of_others_on_axes(op)
    op.dx[0] = mul(with_kept_axes(op, op.dy[0]), conjugate(others))


cdef void euclidean_norm_rule(Backward* op) noexcept nogil:
    op.dx[0] = mul(apply("DivNoNan", op.x[0], with_kept_axes(op, op.y[0])),
                   with_kept_axes(op, without_imaginary_part(op.dy[0])))


cdef void l2_loss_rule(Backward* op) noexcept nogil:
    op.dx[0] = mul(op.x[0], op.dy[0])


cdef Term* sum_backwards(Backward* op, Term* x) noexcept nogil:
    return scan("Cumsum", x, op.x[1], forward_int(op, "exclusive"), not forward_int(op, "reverse"))


cdef void cumsum_rule(Backward* op) noexcept nogil:
    op.dx[0] = sum_backwards(op, op.dy[0])


cdef void cumprod_rule(Backward* op) noexcept nogil:
    """An element is divided out of the products. A line's first zero cannot be, so they are taken again without it."""
    cdef Term* x = conjugate(op.x[0])
    cdef Term* is_zero = compare_with_zero("Equal", x)
    cdef Term* zeros_before = scan("Cumsum", cast(is_zero, TF_INT32), op.x[1], True, forward_int(op, "reverse"))
    cdef Term* is_first_zero = apply("LogicalAnd", is_zero, compare_with_zero("Equal", zeros_before))
    cdef Term* bridged = finish_like(op, draft("Cumprod", apply("SelectV2", is_first_zero, number_like(x, 1), x),
                                               op.x[1]))
    op.dx[0] = apply("SelectV2", is_first_zero, sum_backwards(op, mul(op.dy[0], bridged)),
                     apply("DivNoNan", sum_backwards(op, mul(op.dy[0], conjugate(op.y[0]))), x))


cdef void broadcast_rule(Backward* op) noexcept nogil:
    op.dx[0] = sum_to_shape_of(op.dy[0], op.x[0])


cdef void fill_rule(Backward* op) noexcept nogil:
    op.dx[1] = sum_to_shape_of(op.dy[0], op.x[1])


cdef public void define_reduction_rules() noexcept nogil:
    define_rule("Sum", sum_rule, LINEAR)
    define_rule("Mean", mean_rule, LINEAR)
    define_rule("Max", extremum_rule, USES_X0 | USES_Y)
    define_rule("Min", extremum_rule, USES_X0 | USES_Y)
    define_rule("Prod", prod_rule, USES_X0)
    define_rule("EuclideanNorm", euclidean_norm_rule, USES_X0 | USES_Y)
    define_rule("L2Loss", l2_loss_rule, USES_X0)
    define_rule("Cumsum", cumsum_rule, LINEAR)
    define_rule("Cumprod", cumprod_rule, USES_X0 | USES_Y)
    define_rule("BroadcastTo", broadcast_rule, LINEAR)
    define_rule("Fill", fill_rule, LINEAR)
