"""Ops that sample images at other positions.

Where no kernel does the backward work, the op itself tells what it reads: resizing an identity matrix gives its
weights, and sampling an image of coordinates gives its positions. So the rules share the kernels' rounding.
"""

from libc.stdint cimport int64_t

from tfc._runtime.autodiff.algebra cimport (
    add, add_gradients, cast, dim_of_term, divide, int32_scalar, int_vector, mul, number_like, reshape_like, sub,
    zeros_like,
)
from tfc._runtime.autodiff.builder cimport (
    Draft, Term, apply, draft, draft_finish, draft_give, with_float, with_int, with_string,
)
from tfc._runtime.autodiff.rule cimport (
    LINEAR, USES_X0, USES_X1, USES_X2, USES_X3, Backward, define_rule, define_without_gradient, finish_like,
    forward_attr,
)
from tfc._runtime.core.base cimport slice_is
from tfc._runtime.core.dtype cimport FLOAT_TYPES, dtype_in
from tfc._runtime.core.public_types cimport TF_FLOAT, TF_INT32, TF_INT64, TF_DataType
from tfc._runtime.core.status cimport either


cdef enum:  # The channels of an image of coordinates.
    ROW, COLUMN, COVERAGE

cdef struct Neighbours:  # Of positions along one axis.
    Term* pixels[2]  # At or before, and at or after.
    Term* weights[2]


cdef Term* image_size(Term* images) noexcept nogil:
    return apply("Pack", dim_of_term(images, 1), dim_of_term(images, 2))


cdef Term* axis_number(Term* like, int axis) noexcept nogil:
    return int32_scalar(like.builder, axis)


cdef bint wants_images(const Backward* op) noexcept nogil:
    return op.wanted[0] and dtype_in(op.x[0].tensor.dtype, FLOAT_TYPES)


cdef void bilinear_rule(Backward* op) noexcept nogil:
    if wants_images(op):
        op.dx[0] = finish_like(op, draft("ResizeBilinearGrad", op.dy[0], op.x[0]))


cdef void bilinear_gradient_rule(Backward* op) noexcept nogil:
    if op.wanted[0]:
        op.dx[0] = finish_like(op, draft("ResizeBilinear", op.dy[0], image_size(op.x[0])))


cdef void nearest_rule(Backward* op) noexcept nogil:
    cdef const char* name = either(op.rule.variant, "ResizeNearestNeighbor", "ResizeNearestNeighborGrad")
    op.dx[0] = finish_like(op, draft(name, op.dy[0], image_size(op.x[0])))


cdef Term* pair_of(Term* pair, int axis, double second) noexcept nogil:
    """Puts one axis's setting first."""
    return apply("Pack", apply("GatherV2", pair, axis_number(pair, axis), axis_number(pair, 0)),
                 number_like(pair, second))


cdef Term* filter_weights(Backward* op, int axis) noexcept nogil:
    """A row for each output position, and a column for each source position."""
    cdef Term* one = int32_scalar(op.builder, 1)
    cdef Term* length = dim_of_term(op.x[0], 1 + axis)
    cdef Term* identity = apply("Diag", apply("Fill", apply("Pack", length), number_like(op.dy[0], 1)))
    cdef Draft* resized = draft(op.rule.op_name, apply("Reshape", identity, apply("Pack", one, length, one, length)),
                                pair_of(op.x[1], axis, 1))
    if op.input_count == 4:
        draft_give(draft_give(resized, pair_of(op.x[2], axis, 1)), pair_of(op.x[3], axis, 0))
    return apply("Reshape", finish_like(op, resized), apply("Pack", int32_scalar(op.builder, -1), length))


cdef Term* contract(const char* equation, Term* a, Term* b) noexcept nogil:
    return draft_finish(with_string(draft("Einsum", a, b), "equation", equation))


cdef void separable_filter_rule(Backward* op) noexcept nogil:
    """As in TensorFlow, a scale and a translation count as constants."""
    cdef Term* by_rows
    if wants_images(op):
        by_rows = contract("yh,nyxc->nhxc", filter_weights(op, 0), op.dy[0])
        op.dx[0] = cast(contract("xw,nhxc->nhwc", filter_weights(op, 1), by_rows), op.x[0].tensor.dtype)


cdef Term* counting_to(Term* count, TF_DataType dtype) noexcept nogil:
    return cast(apply("Range", int32_scalar(count.builder, 0), count, int32_scalar(count.builder, 1)), dtype)


cdef Term* coordinates(Term* images) noexcept nogil:
    """One image of this size, whose pixels hold their row, their column and 1."""
    cdef Term* size = image_size(images)
    cdef Term* rows = apply("ExpandDims", counting_to(dim_of_term(images, 1), TF_FLOAT), axis_number(images, 1))
    cdef Draft* channels = draft("Pack", apply("BroadcastTo", rows, size),
                                 apply("BroadcastTo", counting_to(dim_of_term(images, 2), TF_FLOAT), size),
                                 apply("Fill", size, number_like(rows, 1)))
    return apply("ExpandDims", draft_finish(with_int(channels, "axis", 2)), axis_number(images, 0))


cdef Term* channel(Term* images, int index) noexcept nogil:
    return apply("GatherV2", images, axis_number(images, index), axis_number(images, 3))


cdef Term* weighted(Term* images, Term* weights) noexcept nogil:
    return mul(images, apply("ExpandDims", weights, axis_number(images, 3)))


cdef Term* side(Term* images, int axis) noexcept nogil:
    return cast(dim_of_term(images, axis), TF_INT64)


cdef Neighbours neighbours(Term* images, Term* sampled_coordinates, int axis) noexcept nogil:
    cdef Term* positions = channel(sampled_coordinates, axis)
    cdef Term* length = side(images, 1 + axis)
    cdef Term* last = sub(length, number_like(length, 1))
    cdef Term* before = apply("Floor", positions)
    cdef Neighbours found
    found.pixels[0] = apply("Minimum", cast(before, TF_INT64), last)
    found.pixels[1] = apply("Minimum", cast(apply("Ceil", positions), TF_INT64), last)
    found.weights[1] = sub(positions, before)
    found.weights[0] = sub(number_like(positions, 1), found.weights[1])
    return found


cdef struct Samples:
    Term* pixels[2][2]  # Around each sample, numbered across the batch.
    Neighbours rows
    Neighbours columns


cdef Samples locate(Term* images, Term* image_indices, Term* sampled_coordinates) noexcept nogil:
    cdef int64_t[3] dims = [-1, 1, 1]
    cdef Term* tops = mul(apply("Reshape", image_indices, int_vector(images.builder, TF_INT32, dims, 3)),
                          side(images, 1))
    cdef Samples samples
    cdef Term* starts
    cdef int i, j
    samples.rows = neighbours(images, sampled_coordinates, ROW)
    samples.columns = neighbours(images, sampled_coordinates, COLUMN)
    for i in range(2):
        starts = mul(add(tops, samples.rows.pixels[i]), side(images, 2))
        for j in range(2):
            samples.pixels[i][j] = add(starts, samples.columns.pixels[j])
    return samples


cdef Term* pixels_in_batch(Term* images) noexcept nogil:
    return mul(mul(side(images, 0), side(images, 1)), side(images, 2))


cdef Term* spread_to_pixels(Term* images, const Samples* samples, Term* dy, bint interpolates) noexcept nogil:
    cdef Term* count = pixels_in_batch(images)
    cdef Term* total = NULL
    cdef Term* share = dy
    cdef int i, j
    for i in range(1 + interpolates):
        for j in range(1 + interpolates):
            if interpolates:
                share = weighted(dy, cast(mul(samples.rows.weights[i], samples.columns.weights[j]), dy.tensor.dtype))
            total = add_gradients(total, apply("UnsortedSegmentSum", share, samples.pixels[i][j], count))
    return reshape_like(total, images)


cdef Term* edge_gradients(Backward* op, Term* dpositions, int axis) noexcept nogil:
    """For each box, those of where it begins and ends along an axis. A lone sample lies half way."""
    cdef Term* count = dim_of_term(op.dy[0], 1 + axis)
    cdef Term* one = number_like(dpositions, 1)
    cdef Term* steps = sub(cast(count, TF_FLOAT), one)
    cdef Term* divisor = apply("Maximum", steps, one)
    cdef Term* way = divide(add(counting_to(count, TF_FLOAT), mul(sub(divisor, steps), number_like(one, 0.5))), divisor)
    cdef Term* slopes = mul(apply("Pack", sub(one, way), way), sub(cast(dim_of_term(op.x[0], 1 + axis), TF_FLOAT), one))
    return contract(either(axis == ROW, "byx,ey->be", "byx,ex->be"), dpositions, slopes)


cdef Term* boxes_gradient(Backward* op, const Samples* samples, Term* dy) noexcept nogil:
    cdef Term* pixels = apply("Reshape", op.x[0], apply("Pack", pixels_in_batch(op.x[0]), side(op.x[0], 3)))
    cdef Term* products[2][2]
    cdef Term* values
    cdef Term* drows = NULL
    cdef Term* dcolumns = NULL
    cdef int i, j
    for i in range(2):
        for j in range(2):
            values = cast(apply("GatherV2", pixels, samples.pixels[i][j], axis_number(dy, 0)), TF_FLOAT)
            products[i][j] = apply("Sum", mul(dy, values), axis_number(dy, 3))
    for i in range(2):
        drows = add_gradients(drows, mul(sub(products[1][i], products[0][i]), samples.columns.weights[i]))
        dcolumns = add_gradients(dcolumns, mul(sub(products[i][1], products[i][0]), samples.rows.weights[i]))
    cdef Draft* corners = draft("Pack", edge_gradients(op, drows, ROW), edge_gradients(op, dcolumns, COLUMN))
    return reshape_like(draft_finish(with_int(corners, "axis", 2)), op.x[1])


cdef void crop_rule(Backward* op) noexcept nogil:
    cdef bint interpolates = slice_is(forward_attr(op, "method").values.strings[0], "bilinear")
    cdef Draft* cropping = draft("CropAndResize", coordinates(op.x[0]), op.x[1], zeros_like(op.x[2]), op.x[3])
    cdef Term* sampled = finish_like(op, with_float(cropping, "extrapolation_value", 0))
    cdef Samples samples = locate(op.x[0], cast(op.x[2], TF_INT64), sampled)
    cdef Term* dy = weighted(op.dy[0], channel(sampled, COVERAGE))
    if wants_images(op):
        op.dx[0] = cast(spread_to_pixels(op.x[0], &samples, dy, interpolates), op.x[0].tensor.dtype)
    if op.wanted[1] and interpolates:
        op.dx[1] = boxes_gradient(op, &samples, dy)


cdef Draft* warped(Backward* op, Term* images) noexcept nogil:
    return draft("ImageProjectiveTransformV3", images, op.x[1], op.x[2], number_like(images, 0))


cdef Term* sum_of_all(Term* images) noexcept nogil:
    cdef int64_t[4] axes = [0, 1, 2, 3]
    return apply("Sum", cast(images, TF_FLOAT), int_vector(images.builder, TF_INT32, axes, 4))


cdef void projective_transform_rule(Backward* op) noexcept nogil:
    """As in TensorFlow, the transforms count as constants.

    Near an edge, a sample that takes in the fill value is a share of the sample at the nearest position inside.
    """
    if not dtype_in(op.x[0].tensor.dtype, FLOAT_TYPES) or not (op.wanted[0] or op.wanted[op.input_count - 1]):
        return
    cdef bint interpolates = slice_is(forward_attr(op, "interpolation").values.strings[0], "BILINEAR")
    cdef Term* one = int32_scalar(op.builder, 1)
    cdef Term* grids = apply("Tile", coordinates(op.x[0]), apply("Pack", dim_of_term(op.x[1], 0), one, one, one))
    cdef Term* sampled = finish_like(op, warped(op, grids))
    cdef Term* dy = weighted(op.dy[0], cast(channel(sampled, COVERAGE), op.dy[0].tensor.dtype))
    cdef Samples samples
    if op.wanted[0]:
        if interpolates and slice_is(forward_attr(op, "fill_mode").values.strings[0], "CONSTANT"):
            sampled = finish_like(op, with_string(warped(op, grids), "fill_mode", "NEAREST"))
        samples = locate(op.x[0], counting_to(dim_of_term(op.x[0], 0), TF_INT64), sampled)
        op.dx[0] = spread_to_pixels(op.x[0], &samples, dy, interpolates)
    if op.input_count == 4 and op.wanted[3]:
        op.dx[3] = sum_of_all(sub(op.dy[0], dy))


cdef public void define_resampling_rules() noexcept nogil:
    define_rule("ResizeBilinear", bilinear_rule, LINEAR | USES_X0)
    define_rule("ResizeBilinearGrad", bilinear_gradient_rule, LINEAR)
    define_rule("ResizeNearestNeighbor", nearest_rule, LINEAR)
    define_rule("ResizeNearestNeighborGrad", nearest_rule, LINEAR).variant = True
    define_rule("ResizeArea", separable_filter_rule, LINEAR)
    define_rule("ResizeBicubic", separable_filter_rule, LINEAR)
    define_rule("ScaleAndTranslate", separable_filter_rule, USES_X2 | USES_X3)
    define_rule("CropAndResize", crop_rule, USES_X0 | USES_X1)
    define_rule("ImageProjectiveTransformV2", projective_transform_rule, USES_X1)
    define_rule("ImageProjectiveTransformV3", projective_transform_rule, USES_X1)
    define_without_gradient("NonMaxSuppressionV5 CombinedNonMaxSuppression",
                            "suppression has no gradient; gather the boxes and scores by their indices instead")
