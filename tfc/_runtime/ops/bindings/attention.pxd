from tfc._runtime.core.base cimport Compute


cdef extern from "kernels/attention.h" nogil:
    enum:
        ATTENTION_MAX_STEPS
    ctypedef struct HeadMatrices:
        void* data
        size_t* offsets
        size_t row_stride
        size_t col_stride
    ctypedef enum ScoreAction:
        SCORE_KEEP, SCORE_ADD, SCORE_SUBTRACT, SCORE_MULTIPLY, SCORE_KEEP_IF, SCORE_KEEP_UNLESS
    ctypedef struct ScoreStep:
        ScoreAction action
        float scale
        float filler
        HeadMatrices operand
    ctypedef struct Attention:
        size_t heads
        size_t queries
        size_t depth
        size_t keys
        size_t value_depth
        HeadMatrices query
        HeadMatrices key
        HeadMatrices value
        HeadMatrices output
        int step_count
        ScoreStep steps[ATTENTION_MAX_STEPS]
        ScoreStep weight_step
    bint attention_f32(Compute* compute, const Attention* attention)
