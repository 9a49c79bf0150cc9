# The system's PCRE2 library, 10.30 or later, which is loaded on first use.

from libc.stdint cimport uint32_t

from tfc._runtime.core.status cimport Status


cdef enum:  # Values of its ABI.
    PCRE2_DOLLAR_ENDONLY = 0x10
    PCRE2_UTF = 0x80000
    PCRE2_ALT_CIRCUMFLEX = 0x200000
    PCRE2_ENDANCHORED = 0x20000000
    PCRE2_NO_UTF_CHECK = 0x40000000
    PCRE2_ANCHORED_BIT = 31
    PCRE2_ERROR_HEAP_FAILED = 121
    PCRE2_ERROR_NOMATCH = -1
    PCRE2_CONFIG_VERSION = 11

cdef struct Pcre2:
    int (*config)(uint32_t what, void* answer) noexcept nogil
    int (*get_error_message)(int error, char* text, size_t size) noexcept nogil
    void* (*compile)(const char* pattern, size_t size, uint32_t options, int* error, size_t* error_offset,
                     void* context) noexcept nogil
    void (*code_free)(void* code) noexcept nogil
    void* (*match_context_create)(void* allocator) noexcept nogil
    void (*match_context_free)(void* context) noexcept nogil
    int (*set_match_limit)(void* context, uint32_t steps) noexcept nogil
    int (*set_heap_limit)(void* context, uint32_t kibibytes) noexcept nogil
    void* (*match_data_create)(uint32_t groups, void* allocator) noexcept nogil
    void (*match_data_free)(void* match_data) noexcept nogil
    size_t* (*get_ovector_pointer)(void* match_data) noexcept nogil
    int (*match)(const void* code, const char* subject, size_t size, size_t start, uint32_t options, void* match_data,
                 void* context) noexcept nogil
    bint has_script_extensions  # Then \p{Han} takes in punctuation too, and the script alone is \p{sc:Han}.

# NULL, with TF_FAILED_PRECONDITION, if it is not installed.
cdef extern const Pcre2* pcre2_library(Status* status) noexcept nogil
