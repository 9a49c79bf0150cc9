"""Ops that select or average what lies under a sliding window: poolings, grayscale dilation and patches."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from tfc._runtime.autodiff.algebra cimport (
    add, cast, dim_of_term, int32_scalar, int_vector, mul, number_like, reshape_like, shape_of_term, size_of_term, sub,
)
from tfc._runtime.autodiff.builder cimport (
    Draft, Term, apply, draft, draft_finish, draft_give_several, draft_set, term_constant, with_int, with_string,
)
from tfc._runtime.autodiff.rule cimport (
    LINEAR, USES_X0, USES_X1, USES_Y, Backward, define_rule, finish_like, forward_attr,
)
from tfc._runtime.core.attribute cimport Attr
from tfc._runtime.core.public_types cimport TF_DOUBLE, TF_INT32, TF_INT64
from tfc._runtime.core.shape cimport Shape, shape_of_rank
from tfc._runtime.core.status cimport either


cdef enum:  # A pooling rule's variant.
    PLANAR, PLANAR_WITH_LIST_INPUTS, VOLUMETRIC


cdef void average_pool_rule(Backward* op) noexcept nogil:
    op.dx[0] = finish_like(op, draft(either(op.rule.variant == PLANAR, "AvgPoolGrad", "AvgPool3DGrad"),
                                     shape_of_term(op.x[0]), op.dy[0]))


cdef void average_pool_gradient_rule(Backward* op) noexcept nogil:
    op.dx[1] = finish_like(op, draft(either(op.rule.variant == PLANAR, "AvgPool", "AvgPool3D"), op.dy[0]))


cdef Term* finish_like_pooling(Backward* op, Draft* pooling) noexcept nogil:
    if op.rule.variant == PLANAR_WITH_LIST_INPUTS:
        draft_give_several(pooling, op.x + op.input_count - 2, 2)
    return finish_like(op, pooling)


cdef Term* sent_to_maxima(Backward* op, Term* maxima) noexcept nogil:
    cdef const char* name = either(op.rule.variant == PLANAR, "MaxPoolGrad",
                                   either(op.rule.variant == VOLUMETRIC, "MaxPool3DGrad", "MaxPoolGradV2"))
    return finish_like_pooling(op, draft(name, op.x[0], maxima, op.dy[0]))


cdef void max_pool_rule(Backward* op) noexcept nogil:
    if op.wanted[0] and op.dy[0] != NULL:
        op.dx[0] = sent_to_maxima(op, op.y[0])


cdef Term* padded(Term* x, const int64_t* amounts, int rank, double value) noexcept nogil:
    cdef Shape shape = shape_of_rank(2)
    shape.dims[0], shape.dims[1] = rank, 2
    return apply("PadV2", x, term_constant(x.builder, TF_INT64, &shape, amounts), number_like(x, value))


cdef void max_pool_gradient_rule(Backward* op) noexcept nogil:
    cdef const Attr* amounts = forward_attr(op, "explicit_paddings")
    cdef const char* name = either(op.rule.variant == PLANAR, "MaxPoolGradGrad",
                                   either(op.rule.variant == VOLUMETRIC, "MaxPool3DGradGrad", "MaxPoolGradGradV2"))
    cdef Draft* taken
    if not op.wanted[2]:
        return
    if amounts != NULL and amounts.count == 8:  # MaxPoolGradGrad has no explicit padding.
        taken = draft(name, padded(op.x[0], amounts.values.ints, 4, -INFINITY), op.x[1],
                      padded(op.dy[0], amounts.values.ints, 4, 0))
        with_string(taken, "padding", "VALID")
    else:
        taken = draft(name, op.x[0], op.x[1], op.dy[0])
    op.dx[2] = finish_like_pooling(op, taken)


cdef void max_pool_second_gradient_rule(Backward* op) noexcept nogil:
    if op.wanted[2]:
        op.dx[2] = sent_to_maxima(op, op.x[1])


cdef Term* sizes(Term* a, Term* b, Term* c, Term* d=NULL) noexcept nogil:
    return apply("Pack", a, b, c, d)


cdef Term* pixel_count(Term* images) noexcept nogil:
    return mul(dim_of_term(images, 1), dim_of_term(images, 2))


cdef Term* pixel_numbers(Term* images) noexcept nogil:
    """One image of one channel, which counts its pixels from 1. So under a window, 0 is padding."""
    cdef Term* one = int32_scalar(images.builder, 1)
    return apply("Reshape", apply("Range", one, add(pixel_count(images), one), one),
                 sizes(one, dim_of_term(images, 1), dim_of_term(images, 2), one))


cdef Term* with_first_axes_swapped(Term* x) noexcept nogil:
    cdef int64_t[3] order = [1, 0, 2]
    return apply("Transpose", x, int_vector(x.builder, TF_INT32, order, 3))


cdef void patches_rule(Backward* op) noexcept nogil:
    cdef int64_t rest = -1
    cdef Term* images = op.x[0]
    cdef Term* numbers = finish_like(op, draft("ExtractImagePatches", pixel_numbers(images)))
    cdef Term* pixels = sub(apply("Reshape", numbers, int_vector(op.builder, TF_INT32, &rest, 1)),
                            int32_scalar(op.builder, 1))
    cdef Term* taps = apply("Reshape", op.dy[0],
                            sizes(dim_of_term(images, 0), size_of_term(pixels), dim_of_term(images, 3)))
    cdef Term* sums = apply("UnsortedSegmentSum", with_first_axes_swapped(taps), pixels, pixel_count(images))
    op.dx[0] = reshape_like(with_first_axes_swapped(sums), images)


cdef void dilation_rule(Backward* op) noexcept nogil:
    if op.wanted[0]:
        op.dx[0] = finish_like(op, draft("Dilation2DBackpropInput", op.x[0], op.x[1], op.dy[0]))
    if op.wanted[1]:
        op.dx[1] = finish_like(op, draft("Dilation2DBackpropFilter", op.x[0], op.x[1], op.dy[0]))


cdef Term* tap_count(Term* filter) noexcept nogil:
    return mul(dim_of_term(filter, 0), dim_of_term(filter, 1))


cdef Term* by_tap(Term* filter) noexcept nogil:
    return apply("Reshape", filter, apply("Pack", tap_count(filter), dim_of_term(filter, 2)))


cdef Term* numbers_under_taps(Backward* op) noexcept nogil:
    """The pixel_numbers by row, column and tap. A convolution finds them, since its window may be of unknown size."""
    cdef const Attr* rates = forward_attr(op, "rates")
    cdef Term* one = int32_scalar(op.builder, 1)
    cdef Term* numbers = cast(pixel_numbers(op.x[0]), TF_DOUBLE)
    cdef Term* taps = tap_count(op.x[1])
    cdef Term* identity = apply("Diag", apply("Fill", apply("Pack", taps), number_like(numbers, 1)))
    identity = apply("Reshape", identity, sizes(dim_of_term(op.x[1], 0), dim_of_term(op.x[1], 1), one, taps))
    numbers = finish_like(op, draft_set(draft("Conv2D", numbers, identity), "dilations", rates.values.ints,
                                        rates.count))
    return apply("GatherV2", cast(numbers, TF_INT32), int32_scalar(op.builder, 0), int32_scalar(op.builder, 0))


cdef Term* under_taps(Term* images, Term* numbers, double padding) noexcept nogil:
    """By image, row, column, tap and channel."""
    cdef int64_t[6] amounts = [0, 0, 1, 0, 0, 0]
    cdef Term* pixels = apply("Reshape", images,
                              sizes(dim_of_term(images, 0), pixel_count(images), dim_of_term(images, 3)))
    return apply("GatherV2", padded(pixels, amounts, 3, padding), numbers, int32_scalar(images.builder, 1))


cdef void dilation_gradient_rule(Backward* op) noexcept nogil:
    """Each output takes dy from the pixel, or for the variant from the tap, that gave its largest sum."""
    if not op.wanted[2]:
        return
    cdef Term* tap_axis = int32_scalar(op.builder, 3)
    cdef Term* numbers = numbers_under_taps(op)
    cdef Term* winners = apply("ArgMax", add(under_taps(op.x[0], numbers, -INFINITY), by_tap(op.x[1])), tap_axis)
    cdef Term* mask = draft_finish(with_int(draft("OneHot", winners, tap_count(op.x[1]), number_like(op.x[0], 1),
                                                  number_like(op.x[0], 0)), "axis", 3))
    cdef Term* candidates = by_tap(op.dy[0]) if op.rule.variant else under_taps(op.dy[0], numbers, 0)
    op.dx[2] = apply("Sum", apply("MulNoNan", candidates, mask), tap_axis)


cdef void define_max_pooling(int kind, const char* forward, const char* gradient, const char* second) noexcept nogil:
    define_rule(forward, max_pool_rule, USES_X0 | USES_Y).variant = kind
    define_rule(gradient, max_pool_gradient_rule, USES_X0 | USES_X1).variant = kind
    define_rule(second, max_pool_second_gradient_rule, USES_X0 | USES_X1).variant = kind


cdef public void define_window_rules() noexcept nogil:
    define_rule("AvgPool", average_pool_rule, LINEAR).variant = PLANAR
    define_rule("AvgPool3D", average_pool_rule, LINEAR).variant = VOLUMETRIC
    define_rule("AvgPoolGrad", average_pool_gradient_rule, LINEAR).variant = PLANAR
    define_rule("AvgPool3DGrad", average_pool_gradient_rule, LINEAR).variant = VOLUMETRIC
    define_max_pooling(PLANAR, "MaxPool", "MaxPoolGrad", "MaxPoolGradGrad")
    define_max_pooling(PLANAR_WITH_LIST_INPUTS, "MaxPoolV2", "MaxPoolGradV2", "MaxPoolGradGradV2")
    define_max_pooling(VOLUMETRIC, "MaxPool3D", "MaxPool3DGrad", "MaxPool3DGradGrad")
    define_rule("MaxPoolWithArgmax", max_pool_rule, USES_X0 | USES_Y).variant = PLANAR
    define_rule("ExtractImagePatches", patches_rule, LINEAR)
    define_rule("Dilation2D", dilation_rule, USES_X0 | USES_X1)
    define_rule("Dilation2DBackpropInput", dilation_gradient_rule, USES_X0 | USES_X1)
    define_rule("Dilation2DBackpropFilter", dilation_gradient_rule, USES_X0 | USES_X1).variant = True
