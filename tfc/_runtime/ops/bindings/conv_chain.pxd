from tfc._runtime.core.base cimport Compute
from tfc._runtime.ops.bindings.conv cimport ConvGeometry
from tfc._runtime.ops.bindings.elementwise cimport Program
from tfc._runtime.ops.bindings.gemm cimport Epilogue


cdef extern from "kernels/conv_chain.h" nogil:
    enum:
        CHAIN_MOST_CONVOLUTIONS
    ctypedef enum Cover:
        COVER_EVERY_PIXEL, COVER_EACH_IMAGE, COVER_ALL_IMAGES
    ctypedef struct ConvChain:
        const Program* prologue
        int operand_count
        int count
        Cover* covers
        ConvGeometry* geometries
        Epilogue* epilogues
    ctypedef struct ChainArrays:
        const float** operands
        const float** packed
        const float* residual
        float* output
        float* means
    bint conv_can_be_chained(const ConvGeometry* geometry)
    bint is_worth_chaining(size_t floats, int threads)
    bint conv_chain_is_efficient(const ConvChain* chain, int threads)
    bint conv_chain_f32(Compute* compute, const ConvChain* chain, const ChainArrays* arrays)
