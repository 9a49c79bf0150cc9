from tfc._runtime.api.support cimport begin_call
from tfc._runtime.core.public_types cimport TF_NOT_FOUND, TF_Buffer
from tfc._runtime.core.status cimport Status, status_fail
from tfc._runtime.plugins.op_library cimport OpLibrary, op_library_load


cdef public OpLibrary* TF_LoadLibrary(const char* path, Status* status) noexcept nogil:
    if not begin_call(path, "the library's name", status):
        return NULL
    if path[0] == 0:
        status_fail(status, TF_NOT_FOUND, "the library's name is empty")
        return NULL
    return op_library_load(path, status)


cdef public OpLibrary* TF_LoadPluggableDeviceLibrary(const char* path, Status* status) noexcept nogil:
    return TF_LoadLibrary(path, status)


cdef public TF_Buffer TF_GetOpList(OpLibrary* library) noexcept nogil:
    if library == NULL:
        return TF_Buffer(data=NULL, length=0, data_deallocator=NULL)
    return TF_Buffer(data=library.ops.bytes.items, length=library.ops.bytes.count, data_deallocator=NULL)


cdef public void TF_DeletePluggableDeviceLibraryHandle(OpLibrary* library) noexcept nogil:
    """No effect: a library is never unloaded, and all who load it share one handle."""


cdef public void TF_DeleteLibraryHandle(OpLibrary* library) noexcept nogil:
    """No effect: a library is never unloaded, and all who load it share one handle."""
