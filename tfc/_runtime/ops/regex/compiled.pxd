# Compiled patterns, which all threads share. The most recently compiled ones are kept.

from tfc._runtime.core.base cimport Slice
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.status cimport Status
from tfc._runtime.ops.regex.pcre2 cimport Pcre2


cdef struct CompiledRegex:
    Object header
    const Pcre2* library
    void* code
    int group_count
    bint avoids_stray_bytes
    Slice pattern

# A new reference, or NULL.
cdef extern CompiledRegex* regex_compile(Slice pattern, bint avoids_stray_bytes, Status* status) noexcept nogil
