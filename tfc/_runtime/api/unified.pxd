# What the modules of the unified API share.
#
# A client's TF_ExecutionContext* is a serial number and no address. Finalising deletes a context in passing, which is
# easy to overlook, and a number that is never reused turns any later use into an error.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Vector
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.public_types cimport TF_Code
from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.tracing.tracer cimport Tracer


cdef extern from "tensorflow/c/eager/c_api_unified_experimental.h":
    ctypedef struct TF_ExecutionContext:
        pass
    ctypedef struct TF_AbstractTensor:  # A Handle.
        pass
    ctypedef struct TF_AbstractFunction:  # A Function.
        pass
    ctypedef struct TF_Shape:
        int num_dims
        int64_t* dim_sizes

cdef struct UnifiedContext:
    Object header
    TF_ExecutionContext* serial
    UnifiedContext* older
    EagerContext* eager  # One of these two is NULL.
    Tracer* tracer
    const char* function_name

cdef struct OutputList "TF_OutputList":
    Vector handles

# For the caller to release. Resets the status.
cdef extern UnifiedContext* unified_context_find(TF_ExecutionContext* serial, Status* status) noexcept nogil

# Fails with this code unless all are symbols of the trace. `what` is the singular of what they are.
cdef extern bint unified_check_symbols(const Tracer* tracer, Handle** handles, int count, TF_Code code,
                                       const char* what, Status* status) noexcept nogil
