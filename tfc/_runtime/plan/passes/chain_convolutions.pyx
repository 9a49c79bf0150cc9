from libc.stdint cimport int64_t
from libc.string cimport memcmp

from tfc._runtime.core.base cimport copy_bytes, slice_make
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.status cimport allocated
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.bindings.conv cimport ConvGeometry
from tfc._runtime.ops.bindings.conv_chain cimport (
    CHAIN_MOST_CONVOLUTIONS, COVER_ALL_IMAGES, COVER_EACH_IMAGE, COVER_EVERY_PIXEL, ChainArrays, ConvChain, Cover,
    conv_can_be_chained, conv_chain_f32, conv_chain_is_efficient, is_worth_chaining,
)
from tfc._runtime.ops.bindings.elementwise cimport PROGRAM_MAX_OPERANDS
from tfc._runtime.ops.families.reductions cimport reduction_axes
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.plan.fused cimport FusedContraction, become, contraction_of, program_of
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_new, ir_node, node_context, node_is
from tfc._runtime.plan.passes.matching cimport (
    before_views, known_input, node_is_settled, node_is_settled_view, sole_reader,
)


cdef enum:
    IMAGE_AXES = 0b110

# A chain's step takes the operands, each convolution's packed weights, and perhaps a residual.
cdef struct Links:
    ConvChain chain
    Value* operands[PROGRAM_MAX_OPERANDS]
    Node* nodes[CHAIN_MOST_CONVOLUTIONS]


cdef bint chain_compute(OpContext* ctx) noexcept nogil:
    cdef const ConvChain* chain = <const ConvChain*>ctx.state
    cdef int i, arrays_end = chain.operand_count + chain.count
    cdef ChainArrays arrays
    for i in range(chain.operand_count):
        arrays.operands[i] = <const float*>ctx.inputs[i].data
    for i in range(chain.count):
        arrays.packed[i] = <const float*>ctx.inputs[chain.operand_count + i].data
    arrays.residual = <const float*>ctx.inputs[arrays_end].data if ctx.input_count > arrays_end else NULL
    arrays.output = <float*>ctx.outputs[0].data
    arrays.means = <float*>ctx.outputs[1].data if ctx.output_count > 1 else NULL
    return allocated(conv_chain_f32(ctx.compute, chain, &arrays), ctx.status)


cdef bint has_input_of(const Shape* shape, const ConvGeometry* geometry) noexcept nogil:
    cdef int64_t dims[4]
    dims[:] = [geometry.batch, geometry.height.input, geometry.width.input, geometry.in_channels]
    return shape.rank == 4 and memcmp(shape.dims, dims, sizeof(dims)) == 0


cdef bint has_output_of(const Shape* shape, const ConvGeometry* geometry) noexcept nogil:
    cdef int64_t dims[4]
    dims[:] = [geometry.batch, geometry.height.output, geometry.width.output, geometry.out_channels]
    return shape.rank == 4 and memcmp(shape.dims, dims, sizeof(dims)) == 0


cdef bint is_large(const Ir* ir, const Value* value) noexcept nogil:
    return is_worth_chaining(value.tensor.size, ir.run.compute.threads)


cdef bint append(Ir* ir, Links* links, Node* node) noexcept nogil:
    """Leaves the links alone unless the node is a convolution with which they still make an efficient chain."""
    cdef const FusedContraction* contraction = contraction_of(node)
    cdef ConvChain* chain = &links.chain
    if (contraction == NULL or not contraction.is_convolution or chain.count == CHAIN_MOST_CONVOLUTIONS
            or not conv_can_be_chained(&contraction.geometry)):
        return False
    chain.geometries[chain.count] = contraction.geometry
    chain.epilogues[chain.count] = contraction.epilogue
    links.nodes[chain.count] = node
    chain.count += 1
    if conv_chain_is_efficient(chain, ir.run.compute.threads):
        return True
    chain.count -= 1
    return False


cdef bint start(Ir* ir, Links* links, Node* node) noexcept nogil:
    links.chain.prologue, links.chain.count, links.chain.operand_count = NULL, 0, 1
    if not append(ir, links, node):
        return False
    links.operands[0] = node.inputs[0]
    return True


cdef bint extend(Ir* ir, Links* links) noexcept nogil:
    cdef Node* last = links.nodes[links.chain.count - 1]
    cdef const Value* value = last.outputs
    cdef Node* reader = sole_reader(value)
    while node_is_settled_view(reader):
        value = reader.outputs
        reader = sole_reader(value)
    return (last.input_count == 2 and is_large(ir, value) and contraction_of(reader) != NULL
            and reader.inputs[0] == value
            and has_output_of(&value.tensor.shape, &links.chain.geometries[links.chain.count - 1])
            and has_input_of(&value.tensor.shape, &contraction_of(reader).geometry) and append(ir, links, reader))


cdef bint find_cover(const Tensor* operand, const Tensor* whole, Cover* cover) noexcept nogil:
    cdef const Shape* shape = &operand.shape
    if operand.size == whole.size:
        cover[0] = COVER_EVERY_PIXEL
        return True
    if shape.rank == 0 or shape.dims[shape.rank - 1] != whole.shape.dims[3]:
        return False
    cover[0] = COVER_ALL_IMAGES if operand.size == whole.shape.dims[3] else COVER_EACH_IMAGE
    return cover[0] == COVER_ALL_IMAGES or (shape.rank == 4 and shape.dims[1] == shape.dims[2] == 1)


cdef void absorb_prologue(Ir* ir, Links* links) noexcept nogil:
    cdef const Value* input = links.operands[0]
    cdef const Node* source = input.producer
    cdef int i
    if (input.uses != 1 or input.is_constant or program_of(source) == NULL or not is_large(ir, input)
            or not has_input_of(&input.tensor.shape, links.chain.geometries)):
        return
    for i in range(source.input_count):
        if not find_cover(source.inputs[i].tensor, input.tensor, &links.chain.covers[i]):
            return
    links.chain.prologue = program_of(source)
    if not conv_chain_is_efficient(&links.chain, ir.run.compute.threads):
        links.chain.prologue = NULL
        return
    links.chain.operand_count = source.input_count
    copy_bytes(links.operands, source.inputs, source.input_count * sizeof(Value*))


cdef bint become_chain(Ir* ir, const Links* links) noexcept nogil:
    """The last convolution takes over. The others are left without uses."""
    cdef Value* inputs[PROGRAM_MAX_OPERANDS + CHAIN_MOST_CONVOLUTIONS + 1]
    cdef Node* last = links.nodes[links.chain.count - 1]
    cdef int i, count = links.chain.operand_count + links.chain.count
    copy_bytes(inputs, links.operands, links.chain.operand_count * sizeof(Value*))
    for i in range(links.chain.count):
        inputs[links.chain.operand_count + i] = links.nodes[i].inputs[1]
        if links.nodes[i] != last:
            links.nodes[i].outputs[0].uses = 0
            last.flops += links.nodes[i].flops
    inputs[count] = last.inputs[last.input_count - 1]
    return become(ir, last, "FusedConvolutionChain", chain_compute, 0, slice_make(&links.chain, sizeof(ConvChain)),
                  inputs, count + last.input_count - 2)


cdef bint add_means(Ir* ir, Node* node, Value* means) noexcept nogil:
    """A node's outputs lie together, so both are made anew."""
    cdef Value* outputs = <Value*>ir_new(ir, 2, sizeof(Value) + sizeof(Tensor))
    cdef Value* old
    cdef int i
    if outputs == NULL:
        return False
    node.output_tensors = <Tensor*>(outputs + 2)
    for i in range(2):
        old = means if i else node.outputs
        node.output_tensors[i] = old.tensor[0]
        outputs[i] = old[0]
        outputs[i].tensor, outputs[i].producer = &node.output_tensors[i], node
        old.replacement = &outputs[i]
    node.outputs, node.output_count = outputs, 2
    return True


cdef bint absorb_mean(Ir* ir, Node* mean) noexcept nogil:
    cdef OpContext ctx = node_context(ir, mean)
    cdef const Value* source = before_views(mean.inputs[0])
    cdef Node* node = source.producer
    cdef const ConvChain* chain
    cdef Links links
    if (source.is_constant or node == NULL or node.output_count != 1 or not is_large(ir, source)
            or known_input(mean, 1) == NULL or reduction_axes(&ctx) != IMAGE_AXES):
        return True
    if start(ir, &links, node):
        chain = &links.chain
    elif node.kernel.compute == chain_compute:
        chain = <const ConvChain*>node.state
    else:
        return True
    if not has_output_of(&mean.inputs[0].tensor.shape, &chain.geometries[chain.count - 1]):
        return True
    return (chain != &links.chain or become_chain(ir, &links)) and add_means(ir, node, mean.outputs)


cdef bint chain_convolutions(Ir* ir) noexcept nogil:
    cdef Links links
    cdef Node* node
    cdef size_t position
    for position in range(ir.nodes.count):
        node = ir_node(ir, position)
        if node_is(node, "Mean") and node_is_settled(node) and not absorb_mean(ir, node):
            return False
        if not start(ir, &links, node) or node.outputs[0].uses == 0:
            continue
        absorb_prologue(ir, &links)
        while extend(ir, &links):
            pass
        if (links.chain.count > 1 or links.chain.prologue != NULL) and not become_chain(ir, &links):
            return False
    return True
