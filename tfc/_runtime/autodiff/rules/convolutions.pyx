"""Convolutions. Each kind is three ops, which give one of images, filter and output from the other two."""

from libc.stdint cimport int64_t

from tfc._runtime.autodiff.algebra cimport concat, dim_of_term, int32_scalar, int_vector, reshape_like, shape_of_term
from tfc._runtime.autodiff.builder cimport (
    Draft, Term, apply, draft, draft_finish, draft_give, draft_new, draft_set, nth, with_int, with_string,
)
from tfc._runtime.autodiff.rule cimport BILINEAR, USES_X0, Backward, define_rule, finish_like, forward_attr, forward_int
from tfc._runtime.core.attribute cimport Attr
from tfc._runtime.core.base cimport slice_is
from tfc._runtime.core.public_types cimport TF_INT32
from tfc._runtime.core.status cimport either


cdef enum:  # A rule's variant.
    PLANAR, VOLUMETRIC, DEPTHWISE


cdef const char* named_by_kind(int kind, const char* planar, const char* volumetric,
                               const char* depthwise) noexcept nogil:
    return planar if kind == PLANAR else volumetric if kind == VOLUMETRIC else depthwise


cdef Draft* convolution(int kind, Term* images, Term* filter) noexcept nogil:
    return draft(named_by_kind(kind, "Conv2D", "Conv3D", "DepthwiseConv2dNative"), images, filter)


cdef Draft* images_gradient(int kind, Term* images, Term* filter, Term* dy) noexcept nogil:
    """Needs only the images' shape."""
    return draft(named_by_kind(kind, "Conv2DBackpropInput", "Conv3DBackpropInputV2",
                               "DepthwiseConv2dNativeBackpropInput"), shape_of_term(images), filter, dy)


cdef Draft* filter_gradient(int kind, Term* images, Term* filter, Term* dy) noexcept nogil:
    """Needs only the filter's shape."""
    return draft(named_by_kind(kind, "Conv2DBackpropFilter", "Conv3DBackpropFilterV2",
                               "DepthwiseConv2dNativeBackpropFilter"), images, shape_of_term(filter), dy)


cdef void convolution_rule(Backward* op) noexcept nogil:
    if op.wanted[0]:
        op.dx[0] = finish_like(op, images_gradient(op.rule.variant, op.x[0], op.x[1], op.dy[0]))
    if op.wanted[1]:
        op.dx[1] = finish_like(op, filter_gradient(op.rule.variant, op.x[0], op.x[1], op.dy[0]))


cdef Term* split(Term* x, int axis, int64_t count) noexcept nogil:
    return draft_finish(with_int(draft("Split", int32_scalar(x.builder, axis), x), "num_split", count))


cdef void differentiate_by_groups(Backward* op, int channel_axis, int64_t count) noexcept nogil:
    cdef Term* images = split(op.x[0], channel_axis, count) if op.wanted[1] else NULL
    cdef Term* filters = split(op.x[1], 3, count) if op.wanted[0] else NULL
    cdef Term* dys = split(op.dy[0], channel_axis, count)
    cdef int64_t[4] divisors = [1, 1, 1, 1]
    cdef Draft* parts
    cdef Term* shape
    cdef int i
    if op.wanted[0]:
        divisors[channel_axis] = count
        shape = apply("FloorDiv", shape_of_term(op.x[0]), int_vector(op.builder, TF_INT32, divisors, 4))
        parts = draft_new(op.builder, "ConcatV2")
        for i in range(count):
            draft_give(parts, finish_like(op, draft("Conv2DBackpropInput", shape, nth(filters, i), nth(dys, i))))
        op.dx[0] = draft_finish(draft_give(parts, int32_scalar(op.builder, channel_axis)))
    if op.wanted[1]:
        divisors[1], divisors[3] = 1, count
        shape = apply("FloorDiv", shape_of_term(op.x[1]), int_vector(op.builder, TF_INT32, divisors, 4))
        parts = draft_new(op.builder, "ConcatV2")
        for i in range(count):
            draft_give(parts, finish_like(op, draft("Conv2DBackpropFilter", nth(images, i), shape, nth(dys, i))))
        op.dx[1] = draft_finish(draft_give(parts, int32_scalar(op.builder, 3)))


cdef void differentiate_as_depthwise(Backward* op, Term* channels) noexcept nogil:
    cdef Term* shape = apply("Pack", dim_of_term(op.x[1], 0), dim_of_term(op.x[1], 1),
                             channels, apply("FloorDiv", dim_of_term(op.x[1], 3), channels))
    if op.wanted[0]:
        op.dx[0] = finish_like(op, images_gradient(DEPTHWISE, op.x[0], apply("Reshape", op.x[1], shape), op.dy[0]))
    if op.wanted[1]:
        op.dx[1] = finish_like(op, draft("DepthwiseConv2dNativeBackpropFilter", op.x[0], shape, op.dy[0]))
        op.dx[1] = reshape_like(op.dx[1], op.x[1])


cdef void planar_convolution_rule(Backward* op) noexcept nogil:
    """The backward kernels have no groups. Where the channels are not known yet, they refuse them when they run."""
    cdef int axis = 1 if slice_is(forward_attr(op, "data_format").values.strings[0], "NCHW") else 3
    cdef const int64_t* strides = forward_attr(op, "strides").values.ints
    cdef int64_t channels = op.x[0].tensor.shape.dims[axis], group_channels = op.x[1].tensor.shape.dims[2]
    if op.x[0].tensor.shape.rank != 4 or op.x[1].tensor.shape.rank != 4 or not 0 < group_channels < channels:
        convolution_rule(op)
    elif group_channels == 1 and strides[2] == strides[3 if axis == 1 else 1]:
        differentiate_as_depthwise(op, int32_scalar(op.builder, channels))
    else:
        differentiate_by_groups(op, axis, channels // group_channels)


cdef void images_gradient_rule(Backward* op) noexcept nogil:
    if op.wanted[1]:
        op.dx[1] = finish_like(op, filter_gradient(op.rule.variant, op.dy[0], op.x[1], op.x[2]))
    if op.wanted[2]:
        op.dx[2] = finish_like(op, convolution(op.rule.variant, op.dy[0], op.x[1]))


cdef void filter_gradient_rule(Backward* op) noexcept nogil:
    if op.wanted[0]:
        op.dx[0] = finish_like(op, images_gradient(op.rule.variant, op.x[0], op.dy[0], op.x[2]))
    if op.wanted[2]:
        op.dx[2] = finish_like(op, convolution(op.rule.variant, op.x[0], op.dy[0]))


cdef Term* with_one_batch_axis(Backward* op, Term* images) noexcept nogil:
    cdef int64_t zero = 0, rest = -1, batch_rank = forward_int(op, "batch_dims")
    if batch_rank == 1:
        return images
    cdef Term* shape = shape_of_term(images)
    cdef Term* first = int_vector(op.builder, TF_INT32, &zero, 1)
    cdef Term* border = int_vector(op.builder, TF_INT32, &batch_rank, 1)
    cdef Term* batch = draft_finish(with_int(draft("Prod", apply("Slice", shape, first, border), first),
                                             "keep_dims", True))
    return apply("Reshape", images,
                 concat(batch, apply("Slice", shape, border, int_vector(op.builder, TF_INT32, &rest, 1))))


cdef Term* finish_like_general(Backward* op, Draft* gradient) noexcept nogil:
    """Conv has its own names for the formats, and may leave its dilations out."""
    cdef int rank = forward_attr(op, "strides").count
    cdef int64_t[5] ones = [1, 1, 1, 1, 1]
    if slice_is(forward_attr(op, "data_format").values.strings[0], "CHANNELS_FIRST"):
        with_string(gradient, "data_format", either(rank == 4, "NCHW", "NCDHW"))
    else:
        with_string(gradient, "data_format", either(rank == 4, "NHWC", "NDHWC"))
    if forward_attr(op, "dilations").count == 0:
        draft_set(gradient, "dilations", ones, min(rank, 5))
    if rank == 5 and forward_attr(op, "explicit_paddings").count > 0:
        with_string(gradient, "padding", "VALID")
    return finish_like(op, gradient)


cdef void general_convolution_rule(Backward* op) noexcept nogil:
    cdef int kind = PLANAR if forward_attr(op, "strides").count == 4 else VOLUMETRIC
    cdef Term* dy = with_one_batch_axis(op, op.dy[0])
    cdef Term* images = with_one_batch_axis(op, op.x[0])
    cdef const Attr* amounts = forward_attr(op, "explicit_paddings")
    cdef Term* sizes = shape_of_term(images)
    cdef int64_t[2] pairs = [5, 2]
    cdef Term* padding = NULL
    if kind == VOLUMETRIC and amounts.count > 0:  # The backward ops of Conv3D have no explicit padding.
        padding = apply("Reshape", int_vector(op.builder, TF_INT32, amounts.values.ints, amounts.count),
                        int_vector(op.builder, TF_INT32, pairs, 2))
        images = apply("Pad", images, padding)
    if op.wanted[0]:
        op.dx[0] = finish_like_general(op, images_gradient(kind, images, op.x[1], dy))
        if padding != NULL:
            op.dx[0] = apply("Slice", op.dx[0], apply("GatherV2", padding, int32_scalar(op.builder, 0),
                                                      int32_scalar(op.builder, 1)), sizes)
        op.dx[0] = reshape_like(op.dx[0], op.x[0])
    if op.wanted[1]:
        op.dx[1] = finish_like_general(op, filter_gradient(kind, images, op.x[1], dy))


cdef void define_backward(int kind, const char* of_images, const char* of_filter) noexcept nogil:
    define_rule(of_images, images_gradient_rule, BILINEAR).variant = kind
    define_rule(of_filter, filter_gradient_rule, BILINEAR).variant = kind


cdef public void define_convolution_rules() noexcept nogil:
    define_rule("Conv2D", planar_convolution_rule, BILINEAR).variant = PLANAR
    define_rule("Conv3D", convolution_rule, BILINEAR).variant = VOLUMETRIC
    define_rule("DepthwiseConv2dNative", convolution_rule, BILINEAR).variant = DEPTHWISE
    define_backward(PLANAR, "Conv2DBackpropInput", "Conv2DBackpropFilter")
    define_backward(VOLUMETRIC, "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2")
    define_backward(DEPTHWISE, "DepthwiseConv2dNativeBackpropInput", "DepthwiseConv2dNativeBackpropFilter")
    define_rule("Conv", general_convolution_rule, BILINEAR | USES_X0)
