from libtfc cimport TFE_ContextOptions, TFE_DeleteContextOptions, TFE_NewContext, TFE_NewContextOptions

from tfc._bindings.status cimport check_status, shared_status


cdef TFE_Context* new_context() except NULL:
    cdef TFE_ContextOptions* options = TFE_NewContextOptions()
    if options == NULL:
        raise MemoryError
    cdef TFE_Context* result = TFE_NewContext(options, shared_status)
    TFE_DeleteContextOptions(options)
    check_status(shared_status)
    return result


context = new_context()
