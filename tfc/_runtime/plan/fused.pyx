from tfc._runtime.core.base cimport Slice, copy_bytes, slice_make, slice_of
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.status cimport allocated, arena_new, either
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.bindings.conv cimport conv_f32
from tfc._runtime.ops.bindings.elementwise cimport PROGRAM_MAX_OPERANDS, Operand, Program, program_run
from tfc._runtime.ops.bindings.gemm cimport Epilogue, gemm_packed_f32
from tfc._runtime.ops.context cimport input_shape
from tfc._runtime.ops.kernel cimport OP_IN_PLACE, OP_VIEW, Kernel, OpContext, OpFunction
from tfc._runtime.plan.flops cimport contraction_flops
from tfc._runtime.plan.ir cimport Ir, Node, Value, node_rewrite


cdef struct FusedKernel:
    Kernel kernel
    double state[1]  # As long as need be.


cdef bint program_compute(OpContext* ctx) noexcept nogil:
    cdef Operand operands[PROGRAM_MAX_OPERANDS]
    cdef const Shape* shape = &ctx.outputs[0].shape
    cdef int i
    for i in range(ctx.input_count):
        operands[i] = Operand(<float*>ctx.inputs[i].data, input_shape(ctx, i).rank, &input_shape(ctx, i).dims[0])
    program_run(ctx.compute, <const Program*>ctx.state, ctx.input_count, operands, shape.rank, shape.dims,
                <float*>ctx.outputs[0].data)
    return True


cdef bint contraction_run(OpContext* ctx, const FusedContraction* self, Tensor** inputs, const float* residual,
                          float* output) noexcept nogil:
    cdef const float* input = <const float*>inputs[0].data
    cdef const float* packed = <const float*>inputs[1].data
    cdef Epilogue epilogue = self.epilogue
    epilogue.residual = residual
    if self.is_convolution:
        return allocated(conv_f32(ctx.compute, &self.geometry, input, packed, &epilogue, output), ctx.status)
    return allocated(gemm_packed_f32(ctx.compute, self.geometry.batch, self.geometry.in_channels,
                                     self.geometry.out_channels, input, packed, &epilogue, output), ctx.status)


cdef bint contraction_compute(OpContext* ctx) noexcept nogil:
    cdef const float* residual = <const float*>ctx.inputs[2].data if ctx.input_count > 2 else NULL
    return contraction_run(ctx, <const FusedContraction*>ctx.state, ctx.inputs, residual, <float*>ctx.outputs[0].data)


cdef bint become(Ir* ir, Node* node, const char* op_name, OpFunction compute, int flags, Slice state, Value** inputs,
                 int input_count) noexcept nogil:
    cdef FusedKernel* fused = <FusedKernel*>arena_new(&ir.kept, 1, sizeof(FusedKernel) + state.size, ir.status)
    cdef int i
    if fused == NULL or not node_rewrite(ir, node, op_name, &fused.kernel, inputs, input_count):
        return False
    fused.kernel.compute = compute
    fused.kernel.flags = flags
    copy_bytes(fused.state, state.data, state.size)
    node.state = fused.state
    node.output_count = 1
    for i in range(input_count):
        inputs[i].consumer = node
    return True


cdef bint become_view(Ir* ir, Node* node, Value* source) noexcept nogil:
    return become(ir, node, "View", NULL, OP_VIEW, slice_of(""), &source, 1)


cdef bint become_program(Ir* ir, Node* node, const Program* program, Value** operands,
                         int operand_count) noexcept nogil:
    return become(ir, node, "FusedElementwise", program_compute, OP_IN_PLACE, slice_make(program, sizeof(Program)),
                  operands, operand_count)


cdef bint become_contraction(Ir* ir, Node* node, const FusedContraction* contraction, Value* input, Value* packed,
                             Value* residual) noexcept nogil:
    cdef Value* inputs[3]
    inputs[:] = [input, packed, residual]
    node.flops = contraction_flops(contraction)
    return become(ir, node, either(contraction.is_convolution, "FusedConvolution", "FusedMatMul"), contraction_compute,
                  0, slice_make(contraction, sizeof(FusedContraction)), inputs, 2 if residual == NULL else 3)


cdef void* state_if(const Node* node, OpFunction compute) noexcept nogil:
    return node.state if node != NULL and node.kernel.compute == compute else NULL


cdef const Program* program_of(const Node* node) noexcept nogil:
    return <const Program*>state_if(node, program_compute)


cdef FusedContraction* contraction_of(const Node* node) noexcept nogil:
    return <FusedContraction*>state_if(node, contraction_compute)
