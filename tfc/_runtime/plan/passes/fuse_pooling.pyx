from tfc._runtime.core.base cimport slice_make
from tfc._runtime.core.tensor cimport tensor_int
from tfc._runtime.ops.bindings.pool cimport PoolGeometry, zero_padded_max_pool_f32
from tfc._runtime.ops.context cimport input_shape
from tfc._runtime.ops.families.pooling cimport pooling_geometry, pooling_window
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.window cimport PADDING_VALID, Window
from tfc._runtime.plan.fused cimport become
from tfc._runtime.plan.ir cimport Ir, Node, ir_node, node_context, node_is
from tfc._runtime.plan.passes.matching cimport is_float_array, known_input, node_is_settled


cdef bint padded_pooling_compute(OpContext* ctx) noexcept nogil:
    zero_padded_max_pool_f32(ctx.compute, <const PoolGeometry*>ctx.state, <const float*>ctx.inputs[0].data,
                             <float*>ctx.outputs[0].data)
    return True


cdef bint pads_pixels(const Node* pad) noexcept nogil:
    return (node_is(pad, "Pad") and node_is_settled(pad) and known_input(pad, 1) != NULL
            and is_float_array(pad.inputs[0])
            and pad.inputs[0].tensor.shape.dims[0] == pad.output_tensors[0].shape.dims[0]
            and pad.inputs[0].tensor.shape.dims[3] == pad.output_tensors[0].shape.dims[3])


cdef bint absorb_padding(Ir* ir, Node* node, const Node* pad) noexcept nogil:
    cdef OpContext ctx = node_context(ir, node)
    cdef PoolGeometry geometry
    cdef Window window
    if not pooling_window(&ctx, input_shape(&ctx, 0), &window):
        return False
    if window.padding != PADDING_VALID or window.channels_first or window.channel_stride != 1:
        return True
    geometry = pooling_geometry(&window)
    geometry.height.input = pad.inputs[0].tensor.shape.dims[1]
    geometry.width.input = pad.inputs[0].tensor.shape.dims[2]
    geometry.height.padding = tensor_int(known_input(pad, 1), 2)
    geometry.width.padding = tensor_int(known_input(pad, 1), 4)
    return become(ir, node, "FusedMaxPool", padded_pooling_compute, 0, slice_make(&geometry, sizeof(geometry)),
                  pad.inputs, 1)


cdef bint fuse_pooling(Ir* ir) noexcept nogil:
    cdef Node* node
    cdef size_t position
    for position in range(ir.nodes.count):
        node = ir_node(ir, position)
        if (node_is(node, "MaxPool") and node_is_settled(node) and is_float_array(node.outputs)
                and not node.inputs[0].is_constant and pads_pixels(node.inputs[0].producer)
                and not absorb_padding(ir, node, node.inputs[0].producer)):
            return False
    return True
