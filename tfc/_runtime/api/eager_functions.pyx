from tfc._runtime.api.support cimport begin_call, buffer_check_empty, buffer_copy, client_bytes
from tfc._runtime.core.base cimport slice_of
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_NOT_FOUND, TF_Buffer
from tfc._runtime.core.status cimport Status, not_null, status_fail
from tfc._runtime.eager.context cimport (
    EagerContext, context_add_function, context_find_function, context_remove_function,
)
from tfc._runtime.eager.thread_settings cimport context_settle
from tfc._runtime.graph.function cimport Function, function_new


cdef public void TFE_ContextAddFunctionDef(EagerContext* context, const char* proto, size_t length,
                                           Status* status) noexcept nogil:
    if begin_call(context, "the context", status):
        context_add_function(context, client_bytes(proto, length), status)


cdef public void TFE_ContextAddFunction(EagerContext* context, Function* function, Status* status) noexcept nogil:
    if begin_call(context, "the context", status) and not_null(function, "the function", status):
        context_add_function(context, function.definition.proto, status)


cdef public void TFE_ContextRemoveFunction(EagerContext* context, const char* name, Status* status) noexcept nogil:
    if begin_call(context, "the context", status):
        context_settle(context)
        context_remove_function(context, slice_of(name), status)


cdef public unsigned char TFE_ContextHasFunction(EagerContext* context, const char* name) noexcept nogil:
    cdef Function* function = NULL if context == NULL else context_find_function(context, slice_of(name))
    cdef bint exists = function != NULL
    object_release(function)
    return exists


cdef Function* find(EagerContext* context, const char* name, Status* status) noexcept nogil:
    cdef Function* function = NULL
    if begin_call(context, "the context", status):
        function = context_find_function(context, slice_of(name))
        if function == NULL:
            status_fail(status, TF_NOT_FOUND, "the context has no function '%s'", slice_of(name).data)
    return function


cdef public Function* TFE_ContextGetFunction(EagerContext* context, const char* name, Status* status) noexcept nogil:
    cdef Function* function = find(context, name, status)
    cdef Function* copy = NULL if function == NULL else function_new(function.definition.proto, status)
    object_release(function)
    return copy


cdef public void TFE_ContextGetFunctionDef(EagerContext* context, const char* name, TF_Buffer* buffer,
                                           Status* status) noexcept nogil:
    cdef Function* function = find(context, name, status)
    if function != NULL:
        buffer_copy(buffer, function.definition.proto, status)
    object_release(function)


cdef public void TFE_ContextGetGraphDebugInfo(EagerContext* context, const char* name, TF_Buffer* buffer,
                                              Status* status) noexcept nogil:
    cdef Function* function = find(context, name, status)
    if function != NULL:
        buffer_check_empty(buffer, status)
    object_release(function)
