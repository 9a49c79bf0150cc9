from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport memory_alloc_aligned, memory_free, slice_make
from tfc._runtime.core.shape cimport Shape, shape_equal
from tfc._runtime.core.status cimport allocated
from tfc._runtime.ops.bindings.conv cimport ConvGeometry, conv_f32, conv_pack, conv_packed_size
from tfc._runtime.ops.bindings.elementwise cimport FORMULA_ADD, FORMULA_RELU, FORMULA_RELU6
from tfc._runtime.ops.families.transposed_convolution cimport LEAST_PHASE_CHANNELS
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.plan.flops cimport contraction_flops
from tfc._runtime.plan.fused cimport FusedContraction, become
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_node
from tfc._runtime.plan.passes.contraction_heads cimport Head, match_any_head
from tfc._runtime.plan.passes.matching cimport Arithmetic, match_arithmetic, sole_reader


cdef bint live_convolution_compute(OpContext* ctx) noexcept nogil:
    cdef const FusedContraction* self = <const FusedContraction*>ctx.state
    cdef const float* bias = <const float*>(ctx.inputs[2].data if ctx.input_count > 2 else NULL)
    cdef float* packed = <float*>memory_alloc_aligned(conv_packed_size(&self.geometry))
    cdef bint has_memory = (
        packed != NULL and conv_pack(ctx.compute, &self.geometry, <const float*>ctx.inputs[1].data, NULL, bias, packed)
        and conv_f32(ctx.compute, &self.geometry, <const float*>ctx.inputs[0].data, packed, &self.epilogue,
                     <float*>ctx.outputs[0].data))
    memory_free(packed)
    return allocated(has_memory, ctx.status)


cdef Node* next_step(Ir* ir, const Head* head, Arithmetic* step) noexcept nogil:
    cdef Node* node = sole_reader(head.output)
    if node != NULL and match_arithmetic(ir, node, step) and shape_equal(&node.output_tensors[0].shape,
                                                                         &head.output.tensor.shape):
        return node
    return NULL


cdef Value* absorb_bias(Ir* ir, Head* head) noexcept nogil:
    cdef int64_t channels = head.contraction.geometry.out_channels
    cdef Arithmetic step
    cdef Node* node = next_step(ir, head, &step)
    cdef const Shape* shape
    cdef Value* bias
    if node == NULL or step.formula != FORMULA_ADD:
        return NULL
    bias = step.b.value if step.a.value == head.output else step.a.value
    if bias == NULL or bias.tensor.size != channels or bias.tensor.shape.rank == 0:
        return NULL
    shape = &bias.tensor.shape
    if shape.dims[shape.rank - 1] != channels:
        return NULL
    head.output = node.outputs
    return bias


cdef void absorb_relu(Ir* ir, Head* head) noexcept nogil:
    cdef Arithmetic step
    cdef Node* node = next_step(ir, head, &step)
    if node != NULL and step.formula in (FORMULA_RELU, FORMULA_RELU6):
        head.contraction.epilogue.low = 0
        head.contraction.epilogue.high = 6 if step.formula == FORMULA_RELU6 else INFINITY
        head.output = node.outputs


cdef bint fuse(Ir* ir, Head* head, const char* name) noexcept nogil:
    cdef Value* inputs[3]
    cdef Node* last
    inputs[:] = [head.input, head.weights, absorb_bias(ir, head)]
    absorb_relu(ir, head)
    last = head.output.producer
    last.name, last.flops = name, contraction_flops(&head.contraction)
    return become(ir, last, "LiveConvolution", live_convolution_compute, 0,
                  slice_make(&head.contraction, sizeof(FusedContraction)), inputs, 2 if inputs[2] == NULL else 3)


cdef bint gains(const ConvGeometry* geometry) noexcept nogil:
    """The op itself has a better way for other gradients of an input."""
    return not geometry.is_transposed or (geometry.height.stride == 1 and geometry.width.stride == 1
                                          and geometry.out_channels >= LEAST_PHASE_CHANNELS)


cdef bint fuse_live_convolutions(Ir* ir) noexcept nogil:
    cdef size_t position
    cdef Head head
    for position in range(ir.nodes.count):
        if (match_any_head(ir, ir_node(ir, position), &head) and head.contraction.is_convolution
                and gains(&head.contraction.geometry) and not fuse(ir, &head, ir_node(ir, position).name)):
            return False
    return True
