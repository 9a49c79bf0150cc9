from libc.errno cimport errno
from libc.stdio cimport snprintf
from libc.string cimport strcspn, strstr
from posix.dlfcn cimport RTLD_NOW, dlerror, dlopen, dlsym

from tfc._runtime.core.base cimport Slice, slice_of
from tfc._runtime.core.public_types cimport TF_NOT_FOUND, TF_UNIMPLEMENTED
from tfc._runtime.core.status cimport Status, status_fail, status_from_errno
from tfc._runtime.ops.bindings.text cimport text_starts_with


cdef extern from "<dlfcn.h>" nogil:
    enum:
        RTLD_NOLOAD
    ctypedef struct Dl_info:
        const char* dli_fname
    int dladdr(const void* address, Dl_info* found)

cdef extern from "base/stub_library.h" nogil:
    ctypedef struct StubLibrary:
        pass
    bint stub_library_open(StubLibrary* stub, const char* soname, const char* const* needed, size_t count)
    void stub_library_close(StubLibrary* stub)

cdef enum:
    MAX_STAND_INS = 3


cdef bint refuse_cpp(Status* status) noexcept nogil:
    return status_fail(status, TF_UNIMPLEMENTED, "it needs TensorFlow's C++ internals, which tfc does not have; "
                       "only libraries written with tensorflow/c/ops.h and kernels.h can be loaded")


cdef bint check_free_of_tensorflow(void* handle, Status* status) noexcept nogil:
    return dlsym(handle, "_ZN10tensorflow10OpRegistry6GlobalEv") == NULL or refuse_cpp(status)


cdef bint names_cpp_internals(const char* complaint) noexcept nogil:
    cdef const char* symbol = strstr(complaint, ": _Z")
    return symbol != NULL and (strstr(symbol, "10tensorflow") != NULL or strstr(symbol, "3tsl") != NULL
                               or strstr(symbol, "4absl") != NULL or strstr(symbol, "8protobuf") != NULL)


cdef bint names_tensorflow_file(const char* complaint) noexcept nogil:
    """The loader's complaint about a file that it cannot find begins with the name that was asked for."""
    cdef Slice text = slice_of(complaint)
    return (text_starts_with(text, "libtensorflow.so") or text_starts_with(text, "libtensorflow_framework.so")
            or text_starts_with(text, "libtensorflow_cc.so"))


cdef bint report(const char* complaint, Status* status) noexcept nogil:
    if complaint == NULL:
        return status_from_errno(status, errno, "preparing to load it")
    if names_cpp_internals(complaint):
        return refuse_cpp(status)
    return status_fail(status, TF_NOT_FOUND, "%s", complaint)


cdef bint open_beside_tfc(const char* path, int stand_ins, Status* status) noexcept nogil:
    """A stub needs first libtfc and then the plug-in. Each missing file of TensorFlow's gets a stub of its name."""
    cdef const char* needed[2]
    cdef const char* complaint
    cdef char soname[64]
    cdef StubLibrary stub
    cdef Dl_info own
    dladdr(<void*>report, &own)
    needed[0], needed[1] = own.dli_fname, path
    if stub_library_open(&stub, NULL, needed, 2):
        return True
    complaint = dlerror()
    if complaint == NULL or stand_ins == MAX_STAND_INS or not names_tensorflow_file(complaint):
        return report(complaint, status)
    snprintf(soname, sizeof(soname), "%.*s", <int>strcspn(complaint, ":"), complaint)
    if not stub_library_open(&stub, soname, NULL, 0):
        return report(dlerror(), status)
    if open_beside_tfc(path, stand_ins + 1, status):
        return True
    stub_library_close(&stub)
    return False


cdef void* link_plugin(const char* path, Status* status) noexcept nogil:
    cdef void* handle = dlopen(path, RTLD_NOW | RTLD_NOLOAD)
    if handle == NULL and open_beside_tfc(path, 0, status):
        handle = dlopen(path, RTLD_NOW | RTLD_NOLOAD)
        if handle == NULL:
            status_fail(status, TF_NOT_FOUND, "the loader does not know it by this name")
    return handle
