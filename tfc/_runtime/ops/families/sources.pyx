"""Ops through which values enter a graph, and ops that pass them on unchanged."""

from tfc._runtime.core.dtype cimport ALL_TYPES, dtype_name
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport Shape, shape_merge, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.tensor_proto cimport tensor_proto_describe, tensor_proto_parse
from tfc._runtime.ops.context cimport (
    attr_named, attr_string, input_shape, same_shape_as_input, set_output_shape, share_output,
)
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OP_VIEW, OpContext
from tfc._runtime.ops.registry cimport define_op


cdef bint const_shape(OpContext* ctx) noexcept nogil:
    cdef Tensor described
    if not tensor_proto_describe(attr_string(ctx, "value"), &described, ctx.status):
        return False
    if described.dtype != ctx.outputs[0].dtype:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the value is %s, but the attribute dtype is %s",
                           dtype_name(described.dtype), dtype_name(ctx.outputs[0].dtype))
    return set_output_shape(ctx, 0, &described.shape)


cdef bint const_compute(OpContext* ctx) noexcept nogil:
    return tensor_proto_parse(attr_string(ctx, "value"), &ctx.outputs[0], ctx.status)


cdef bint placeholder_shape(OpContext* ctx) noexcept nogil:
    return set_output_shape(ctx, 0, attr_named(ctx, "shape").values.shapes)


cdef bint placeholder_compute(OpContext* ctx) noexcept nogil:
    return status_fail(ctx.status, TF_INVALID_ARGUMENT, "this placeholder must be fed a tensor of %s%s",
                       dtype_name(ctx.outputs[0].dtype), shape_text(&ctx.outputs[0].shape).chars)


cdef bint placeholder_with_default_shape(OpContext* ctx) noexcept nogil:
    cdef Shape declared = attr_named(ctx, "shape").values.shapes[0]
    if not shape_merge(&declared, input_shape(ctx, 0)):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the default has shape %s, which does not fit %s",
                           shape_text(input_shape(ctx, 0)).chars, shape_text(&declared).chars)
    return same_shape_as_input(ctx)


cdef bint identity_n_shape(OpContext* ctx) noexcept nogil:
    cdef int i
    for i in range(ctx.input_count):
        set_output_shape(ctx, i, input_shape(ctx, i))
    return True


cdef bint identity_n_compute(OpContext* ctx) noexcept nogil:
    """Also serves NoOp, which has nothing to pass on."""
    cdef int i
    for i in range(ctx.input_count):
        if not share_output(ctx, i, ctx.inputs[i]):
            return False
    return True


cdef public void define_source_ops() noexcept nogil:
    define_op("Const", const_shape, const_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("Placeholder", placeholder_shape, placeholder_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("PlaceholderV2", placeholder_shape, placeholder_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("PlaceholderWithDefault", placeholder_with_default_shape, NULL, ALL_TYPES, OP_VIEW)
    define_op("Identity", same_shape_as_input, NULL, ALL_TYPES, OP_VIEW)
    define_op("Snapshot", same_shape_as_input, NULL, ALL_TYPES, OP_VIEW)
    define_op("StopGradient", same_shape_as_input, NULL, ALL_TYPES, OP_VIEW)
    define_op("PreventGradient", same_shape_as_input, NULL, ALL_TYPES, OP_VIEW)
    define_op("IdentityN", identity_n_shape, identity_n_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("NoOp", identity_n_shape, identity_n_compute, ALL_TYPES, OP_OWN_OUTPUTS)
