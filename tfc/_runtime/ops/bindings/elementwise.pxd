from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Compute


cdef extern from "kernels/elementwise.h" nogil:
    ctypedef enum Formula:
        FORMULA_NONE, FORMULA_ADD, FORMULA_SUB, FORMULA_MUL, FORMULA_DIV, FORMULA_MAXIMUM, FORMULA_MINIMUM
        FORMULA_SQUARED_DIFFERENCE, FORMULA_POW, FORMULA_LEAKY_RELU, FORMULA_FIRST_UNARY, FORMULA_ABS, FORMULA_NEG
        FORMULA_SQUARE, FORMULA_SQRT, FORMULA_RSQRT, FORMULA_RECIPROCAL, FORMULA_FLOOR, FORMULA_CEIL, FORMULA_ROUND
        FORMULA_EXP, FORMULA_LOG, FORMULA_TANH, FORMULA_SIGMOID, FORMULA_ERF, FORMULA_ERFC, FORMULA_RELU, FORMULA_RELU6
        FORMULA_ELU, FORMULA_SELU, FORMULA_SOFTPLUS, FORMULA_SOFTSIGN, FORMULA_SWISH
        FORMULA_LOG1P, FORMULA_SIN, FORMULA_COS, FORMULA_GELU_ERF, FORMULA_GELU_ERFC, FORMULA_GELU_TANH
        FORMULA_HARD_SIGMOID, FORMULA_HARD_SWISH
    enum:
        PROGRAM_MAX_OPERANDS, PROGRAM_MAX_INSTRUCTIONS
    ctypedef enum SourceKind:
        SOURCE_OPERAND, SOURCE_RESULT, SOURCE_CONSTANT
    ctypedef struct Source:
        SourceKind kind
        int index
        float constant
    ctypedef struct Instruction:
        Formula formula
        Source a
        Source b
    ctypedef struct Program:
        int count
        Instruction instructions[PROGRAM_MAX_INSTRUCTIONS]
    ctypedef struct Operand:
        const float* data
        int rank
        const int64_t* dims
    void program_run(Compute* compute, const Program* program, int operand_count, const Operand* operands, int rank,
                     const int64_t* dims, float* output)
