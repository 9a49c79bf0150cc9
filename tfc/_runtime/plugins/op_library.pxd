# Shared libraries of ops and kernels, and what each registered while it was loaded.

from tfc._runtime.core.base cimport Slice, WireWriter
from tfc._runtime.core.status cimport Status


cdef struct OpLibrary "TF_Library":
    void* handle
    void* initializer  # Its TF_InitKernel, if it has one.
    WireWriter ops  # An OpList.
    bint has_kernels
    bint has_optimizer  # Its TF_InitGraph has succeeded.
    Status failure  # Of its first registration that failed.
    OpLibrary* next

# The same one for the same file, which lasts for the life of the process. NULL on failure.
cdef extern OpLibrary* op_library_load(const char* path, Status* status) noexcept nogil

# Tell the library that this thread is loading, if any, how a registration went.
cdef extern void library_note_op(Slice op_def, const Status* outcome) noexcept nogil
cdef extern void library_note_kernel(const Status* outcome) noexcept nogil
