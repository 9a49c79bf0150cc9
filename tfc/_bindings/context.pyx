from libtfc cimport TFE_ContextOptions, TFE_DeleteContextOptions, TFE_NewContext, TFE_NewContextOptions

from tfc._bindings.status cimport check_status, shared_status


cdef TFE_ContextOptions* options = TFE_NewContextOptions()
if options == NULL:
    raise MemoryError
context = TFE_NewContext(options, shared_status)
TFE_DeleteContextOptions(options)
check_status(shared_status)
