from tfc._runtime.core.base cimport (
    Slice, WireWriter, copy_bytes, monitor_enter, monitor_leave, slice_equal, slice_make, slice_width, wire_writer,
    wire_writer_free, wire_written,
)
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new, object_release, object_retain
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, allocated, status_fail, status_prefix
from tfc._runtime.ops.regex.characters cimport Dialect
from tfc._runtime.ops.regex.pcre2 cimport (
    PCRE2_ALT_CIRCUMFLEX, PCRE2_DOLLAR_ENDONLY, PCRE2_ERROR_HEAP_FAILED, PCRE2_UTF, Pcre2, pcre2_library,
)
from tfc._runtime.ops.regex.syntax cimport regex_translate


cdef enum:
    CACHE_SIZE = 256

# The monitor guards both.
cdef CompiledRegex* cache[CACHE_SIZE]
cdef int oldest_entry


cdef CompiledRegex* cache_find(Slice pattern, bint avoids_stray_bytes) noexcept nogil:
    cdef CompiledRegex* found = NULL
    cdef int i = 0
    monitor_enter()
    while found == NULL and i < CACHE_SIZE and cache[i] != NULL:
        if cache[i].avoids_stray_bytes == avoids_stray_bytes and slice_equal(cache[i].pattern, pattern):
            found = <CompiledRegex*>object_retain(cache[i])
        i += 1
    monitor_leave()
    return found


cdef void cache_add(CompiledRegex* regex) noexcept nogil:
    global oldest_entry
    cdef CompiledRegex* evicted
    monitor_enter()
    evicted = cache[oldest_entry]
    cache[oldest_entry] = <CompiledRegex*>object_retain(regex)
    oldest_entry = (oldest_entry + 1) % CACHE_SIZE
    monitor_leave()
    object_release(evicted)


cdef void finalize_regex(void* instance) noexcept nogil:
    cdef CompiledRegex* regex = <CompiledRegex*>instance
    regex.library.code_free(regex.code)


cdef bint compile_translation(CompiledRegex* regex, Slice translated, Status* status) noexcept nogil:
    cdef char message[256]
    cdef size_t offset
    cdef int error
    regex.code = regex.library.compile(translated.data, translated.size,
                                       PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_CIRCUMFLEX, &error, &offset, NULL)
    if regex.code != NULL:
        return True
    regex.library.get_error_message(error, message, sizeof(message))
    return allocated(error != PCRE2_ERROR_HEAP_FAILED, status) and status_fail(status, TF_INVALID_ARGUMENT, "%s",
                                                                               message)


cdef bint compile_pattern(CompiledRegex* regex, Status* status) noexcept nogil:
    cdef WireWriter translated = wire_writer()
    cdef Dialect dialect = Dialect(avoids_stray_bytes=regex.avoids_stray_bytes,
                                   has_script_extensions=regex.library.has_script_extensions)
    cdef bint compiled = (regex_translate(regex.pattern, dialect, &translated, &regex.group_count, status)
                          and allocated(not translated.out_of_memory, status)
                          and compile_translation(regex, wire_written(&translated), status))
    wire_writer_free(&translated)
    return compiled or status_prefix(status, "the pattern '%.*s'", slice_width(regex.pattern), regex.pattern.data)


cdef CompiledRegex* regex_compile(Slice pattern, bint avoids_stray_bytes, Status* status) noexcept nogil:
    cdef CompiledRegex* regex = cache_find(pattern, avoids_stray_bytes)
    cdef const Pcre2* library = pcre2_library(status)
    if regex != NULL or library == NULL:
        return regex
    regex = <CompiledRegex*>object_new(sizeof(CompiledRegex) + pattern.size, OBJECT_INTERNAL, finalize_regex, status)
    if regex == NULL:
        return NULL
    regex.library = library
    regex.avoids_stray_bytes = avoids_stray_bytes
    regex.pattern = slice_make(regex + 1, pattern.size)
    copy_bytes(regex + 1, pattern.data, pattern.size)
    if not compile_pattern(regex, status):
        object_release(regex)
        return NULL
    cache_add(regex)
    return regex
