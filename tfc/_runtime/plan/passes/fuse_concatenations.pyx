from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport copy_bytes, slice_make
from tfc._runtime.core.copy cimport copy_strided
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.tensor cimport tensor_int
from tfc._runtime.ops.bindings.conv cimport conv_can_stride_output
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.plan.fused cimport FusedContraction, become, contraction_of, contraction_run
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_new, ir_node, node_is
from tfc._runtime.plan.passes.matching cimport is_float_array, known_input, node_is_settled, sole_source


# The step's inputs are, for each part in turn, a tensor to copy, or a contraction's input and packed weights.
cdef struct Part:
    int64_t channels
    const FusedContraction* contraction  # NULL for a copy.


cdef bint concatenation_compute(OpContext* ctx) noexcept nogil:
    cdef const Part* part = <const Part*>ctx.state
    cdef const Shape* shape = &ctx.outputs[0].shape
    cdef float* output = <float*>ctx.outputs[0].data
    cdef int64_t channels = shape.dims[shape.rank - 1]
    cdef int64_t dims[2]
    cdef int64_t dense[2]
    cdef int64_t strided[2]
    cdef int input = 0
    strided[:] = [channels, 1]
    while input < ctx.input_count:
        if part.contraction == NULL:
            dims[:] = [ctx.outputs[0].size // channels, part.channels]
            dense[:] = [part.channels, 1]
            copy_strided(ctx.compute, sizeof(float), 2, dims, ctx.inputs[input].data, dense, output, strided)
        elif not contraction_run(ctx, part.contraction, ctx.inputs + input, NULL, output):
            return False
        input += 1 if part.contraction == NULL else 2
        output += part.channels
        part += 1
    return True


cdef bint joins_channels(const Node* node) noexcept nogil:
    cdef int i
    if not (node_is(node, "ConcatV2") and node_is_settled(node) and known_input(node, node.input_count - 1) != NULL):
        return False
    for i in range(node.input_count - 1):
        if not is_float_array(node.inputs[i]):
            return False
    return tensor_int(known_input(node, node.input_count - 1), 0) in (-1, node.output_tensors[0].shape.rank - 1)


cdef Node* writer_of(const Value* value, int64_t channels) noexcept nogil:
    """The contraction that could write this part in place, if there is one."""
    cdef Node* node = sole_source(value)
    cdef const FusedContraction* contraction = contraction_of(node)
    if contraction == NULL or node.input_count != 2 or <int64_t>contraction.geometry.out_channels != channels:
        return NULL
    return node if not contraction.is_convolution or conv_can_stride_output(&contraction.geometry) else NULL


cdef bint fuse(Ir* ir, Node* node) noexcept nogil:
    cdef int i, input_count = 0, count = node.input_count - 1, axis = node.output_tensors[0].shape.rank - 1
    cdef Part* parts = <Part*>ir_new(ir, count, sizeof(Part))
    cdef Value** inputs = <Value**>ir_new(ir, 2 * count, sizeof(Value*))
    cdef Node* writer
    if parts == NULL or inputs == NULL:
        return False
    for i in range(count):
        parts[i].channels = node.inputs[i].tensor.shape.dims[axis]
        writer = writer_of(node.inputs[i], parts[i].channels)
        if writer == NULL:
            inputs[input_count] = node.inputs[i]
            input_count += 1
            continue
        contraction_of(writer).epilogue.output_stride = node.output_tensors[0].shape.dims[axis]
        parts[i].contraction = contraction_of(writer)
        copy_bytes(inputs + input_count, writer.inputs, 2 * sizeof(Value*))
        input_count += 2
        node.flops += writer.flops
    return input_count == count or become(ir, node, "FusedConcatenation", concatenation_compute, 0,
                                          slice_make(parts, count * sizeof(Part)), inputs, input_count)


cdef bint fuse_concatenations(Ir* ir) noexcept nogil:
    cdef size_t position
    for position in range(ir.nodes.count):
        if joins_channels(ir_node(ir, position)) and not fuse(ir, ir_node(ir, position)):
            return False
    return True
