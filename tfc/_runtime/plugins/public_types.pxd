# The types of kernels.h. A module that uses any of them has its entry points checked against that header.

from tfc._runtime.core.base cimport Slice


cdef extern from "tensorflow/c/kernels_experimental.h" nogil:
    ctypedef struct TF_AsyncOpKernelDoneCallback
    ctypedef struct TF_VariableInputLockHolder
    ctypedef struct TF_AllocatorAttributes:
        size_t struct_size
    ctypedef struct TF_StringView:
        const char* data
        size_t len
    ctypedef struct TF_InputRange_Args:
        int start
        int stop
        void* status

cdef inline TF_StringView view_of(Slice text) noexcept nogil:
    return TF_StringView(data=text.data, len=text.size)
