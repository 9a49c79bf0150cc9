from tfc._runtime.core.base cimport Compute
from tfc._runtime.ops.bindings.elementwise cimport Formula
from tfc._runtime.ops.bindings.gemm cimport Matrix


cdef extern from "kernels/cell.h" nogil:
    enum:
        CELL_MAX_ARRAYS, CELL_MAX_INSTRUCTIONS
    ctypedef enum CellPlace:
        CELL_NUMBER, CELL_INPUT, CELL_MASK, CELL_STATE, CELL_NEXT_STATE, CELL_OUTPUT, CELL_TEMPORARY
    ctypedef struct CellArray:
        CellPlace place
        int index
        size_t offset
        size_t step_stride
        size_t row_stride
        bint wide
        float number
    ctypedef enum CellOperation:
        CELL_FORMULA, CELL_PRODUCT, CELL_COPY
    ctypedef struct CellInstruction:
        CellOperation operation
        int result
        int a
        int b
        int c
        Formula formula
        int weights
        size_t depth
    ctypedef struct Cell:
        size_t steps
        size_t rows
        size_t units
        int state_count
        int array_count
        int instruction_count
        CellArray arrays[CELL_MAX_ARRAYS]
        CellInstruction instructions[CELL_MAX_INSTRUCTIONS]
    ctypedef enum CellOutcome:
        CELL_FINISHED, CELL_OUT_OF_MEMORY
    size_t cell_packed_floats(size_t depth, size_t units)
    void cell_pack(size_t depth, size_t units, Matrix weights, float* packed)
    void cell_schedule(Cell* cell)
    CellOutcome cell_run(Compute* compute, const Cell* cell, const void** inputs, float** outputs,
                         bint (*may_continue)(void*) noexcept nogil, void* argument)
