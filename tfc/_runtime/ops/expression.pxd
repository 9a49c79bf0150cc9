# Builds a float32 elementwise program a formula at a time, and runs it on the vector kernels.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Compute
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.bindings.elementwise cimport (
    PROGRAM_MAX_OPERANDS, SOURCE_CONSTANT, SOURCE_OPERAND, SOURCE_RESULT, Formula, Instruction, Operand, Program,
    Source, program_run,
)


cdef struct Expression:
    Program program
    int operand_count
    Operand operands[PROGRAM_MAX_OPERANDS]

cdef inline void expression_start(Expression* expression) noexcept nogil:
    expression.program.count = expression.operand_count = 0

# A dense array that broadcasts to the output. The dims must last until the expression has run.
cdef inline Source expression_array(Expression* expression, const void* data, int rank,
                                    const int64_t* dims) noexcept nogil:
    expression.operands[expression.operand_count] = Operand(data=<const float*>data, rank=rank, dims=dims)
    expression.operand_count += 1
    return Source(kind=SOURCE_OPERAND, index=expression.operand_count - 1, constant=0)

cdef inline Source expression_tensor(Expression* expression, const Tensor* tensor) noexcept nogil:
    return expression_array(expression, tensor.data, tensor.shape.rank, tensor.shape.dims)

cdef inline Source expression_constant(float value) noexcept nogil:
    return Source(kind=SOURCE_CONSTANT, index=0, constant=value)

# A formula of one number takes it as both a and b.
cdef inline Source expression_apply(Expression* expression, Formula formula, Source a, Source b) noexcept nogil:
    expression.program.instructions[expression.program.count] = Instruction(formula=formula, a=a, b=b)
    expression.program.count += 1
    return Source(kind=SOURCE_RESULT, index=expression.program.count - 1, constant=0)

# Fills an output, which is not empty, with the last formula's results.
cdef inline void expression_run(Compute* compute, const Expression* expression, int rank, const int64_t* dims,
                                void* output) noexcept nogil:
    program_run(compute, &expression.program, expression.operand_count, expression.operands, rank, dims, <float*>output)
