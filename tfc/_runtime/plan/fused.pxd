# The planner's own kernels. They serve only nodes whose shapes are settled, so they have no shape functions.

from tfc._runtime.core.base cimport Slice
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.bindings.conv cimport ConvGeometry
from tfc._runtime.ops.bindings.elementwise cimport Program
from tfc._runtime.ops.bindings.gemm cimport Epilogue
from tfc._runtime.ops.kernel cimport OpContext, OpFunction
from tfc._runtime.plan.ir cimport Ir, Node, Value


# A float32 convolution or matrix product. Its inputs are the data, the packed weights and perhaps a residual.
cdef struct FusedContraction:
    bint is_convolution
    ConvGeometry geometry  # For a product: batch rows, in_channels deep, and out_channels columns.
    Epilogue epilogue

# Given its data and packed weights.
cdef extern bint contraction_run(OpContext* ctx, const FusedContraction* contraction, Tensor** inputs,
                                 const float* residual, float* output) noexcept nogil

# Each of these rewrites a node, leaving it only its first output. The first copies the state for the compute function.
cdef extern bint become(Ir* ir, Node* node, const char* op_name, OpFunction compute, int flags, Slice state,
                        Value** inputs, int input_count) noexcept nogil
cdef extern bint become_view(Ir* ir, Node* node, Value* source) noexcept nogil
cdef extern bint become_program(Ir* ir, Node* node, const Program* program, Value** operands,
                                int operand_count) noexcept nogil
cdef extern bint become_contraction(Ir* ir, Node* node, const FusedContraction* contraction, Value* input,
                                    Value* packed, Value* residual) noexcept nogil

# NULL unless the node has become one.
cdef extern const Program* program_of(const Node* node) noexcept nogil
cdef extern FusedContraction* contraction_of(const Node* node) noexcept nogil
