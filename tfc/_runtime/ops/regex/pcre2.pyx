from libc.stdio cimport snprintf
from libc.string cimport memcpy, strcmp
from posix.dlfcn cimport RTLD_NOW, dlerror, dlopen, dlsym

from tfc._runtime.core.base cimport Once, run_once
from tfc._runtime.core.public_types cimport TF_FAILED_PRECONDITION
from tfc._runtime.core.status cimport Status, status_fail


cdef Once loading
cdef Pcre2 library
cdef char load_error[256]


cdef bint find_function(void* handle, const char* name, void* place) noexcept nogil:
    cdef void* function = dlsym(handle, name)
    memcpy(place, &function, sizeof(void*))
    return function != NULL


cdef void load_library() noexcept nogil:
    cdef void* handle = dlopen("libpcre2-8.so.0", RTLD_NOW)
    cdef char version[64]
    if (handle != NULL and find_function(handle, "pcre2_config_8", &library.config)
            and find_function(handle, "pcre2_get_error_message_8", &library.get_error_message)
            and find_function(handle, "pcre2_compile_8", &library.compile)
            and find_function(handle, "pcre2_code_free_8", &library.code_free)
            and find_function(handle, "pcre2_match_context_create_8", &library.match_context_create)
            and find_function(handle, "pcre2_match_context_free_8", &library.match_context_free)
            and find_function(handle, "pcre2_set_match_limit_8", &library.set_match_limit)
            and find_function(handle, "pcre2_set_heap_limit_8", &library.set_heap_limit)
            and find_function(handle, "pcre2_match_data_create_8", &library.match_data_create)
            and find_function(handle, "pcre2_match_data_free_8", &library.match_data_free)
            and find_function(handle, "pcre2_get_ovector_pointer_8", &library.get_ovector_pointer)
            and find_function(handle, "pcre2_match_8", &library.match)):
        library.config(PCRE2_CONFIG_VERSION, version)
        library.has_script_extensions = strcmp(version, "10.40") >= 0
    else:
        snprintf(load_error, sizeof(load_error), "%s", dlerror())


cdef const Pcre2* pcre2_library(Status* status) noexcept nogil:
    run_once(&loading, load_library)
    if library.match != NULL:
        return &library
    status_fail(status, TF_FAILED_PRECONDITION, "regular expressions need the PCRE2 library: install the package "
                "libpcre2-8-0 (Debian, Ubuntu) or pcre2 (others), and restart the program (%s)", load_error)
    return NULL
