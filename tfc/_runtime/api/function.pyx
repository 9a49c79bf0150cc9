from tfc._runtime.api.support cimport buffer_copy, client_bytes
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_Buffer
from tfc._runtime.core.status cimport Status, not_null, status_clear
from tfc._runtime.graph.function cimport Function, function_new


cdef public Function* TF_FunctionImportFunctionDef(const void* proto, size_t length, Status* status) noexcept nogil:
    status_clear(status)
    return function_new(client_bytes(proto, length), status)


cdef public void TF_DeleteFunction(Function* function) noexcept nogil:
    object_release(function)


cdef public const char* TF_FunctionName(Function* function) noexcept nogil:
    return <const char*>NULL if function == NULL else function.definition.signature.name


cdef public void TF_FunctionToFunctionDef(Function* function, TF_Buffer* buffer, Status* status) noexcept nogil:
    status_clear(status)
    if not_null(function, "the function", status):
        buffer_copy(buffer, function.definition.proto, status)
