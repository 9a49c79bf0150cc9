from libc.stdint cimport UINT32_MAX, int32_t, uint32_t, uint8_t
from libc.string cimport memset

from tfc._runtime.core.base cimport (
    Slice, WireWriter, slice_make, slice_of, slice_width, wire_append, wire_writer_free, wire_written,
)
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_RESOURCE_EXHAUSTED
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.ops.bindings.text cimport UTF8_INVALID, text_add_byte, text_from, utf8_add, utf8_take
from tfc._runtime.ops.regex.characters cimport STRAY_BYTE_BASE
from tfc._runtime.ops.regex.compiled cimport CompiledRegex, regex_compile
from tfc._runtime.ops.regex.pcre2 cimport (
    PCRE2_ANCHORED_BIT, PCRE2_ENDANCHORED, PCRE2_ERROR_NOMATCH, PCRE2_NO_UTF_CHECK, Pcre2,
)


cdef enum:
    BASIC_STEPS = 10000000
    STEPS_PER_BYTE = 100
    HEAP_KIBIBYTES = 512 * 1024


cdef bint matcher_open(Matcher* matcher, Slice pattern, Status* status) noexcept nogil:
    cdef const Pcre2* library
    memset(matcher, 0, sizeof(Matcher))
    matcher.status = status
    matcher.regex = regex_compile(pattern, False, status)
    if matcher.regex == NULL:
        return False
    library = matcher.regex.library
    matcher.limits = library.match_context_create(NULL)
    matcher.match_data = library.match_data_create(REGEX_GROUPS, NULL)
    if not allocated(matcher.limits != NULL and matcher.match_data != NULL, status):
        return False
    library.set_heap_limit(matcher.limits, HEAP_KIBIBYTES)
    matcher.offsets = library.get_ovector_pointer(matcher.match_data)
    return True


cdef void matcher_close(Matcher* matcher) noexcept nogil:
    if matcher.regex != NULL:
        matcher.regex.library.match_context_free(matcher.limits)
        matcher.regex.library.match_data_free(matcher.match_data)
    object_release(matcher.regex)
    object_release(matcher.stray_bytes_regex)
    wire_writer_free(&matcher.repaired)


cdef bint is_valid_utf8(Slice text) noexcept nogil:
    while text.size:
        if utf8_take(&text) == UTF8_INVALID:
            return False
    return True


cdef void repair(Slice text, WireWriter* repaired) noexcept nogil:
    """The few characters that stand for stray bytes count as stray bytes themselves, so that this can be undone."""
    cdef Slice rest
    cdef int32_t code
    while text.size:
        rest = text
        code = utf8_take(&rest)
        if code == UTF8_INVALID or code >= STRAY_BYTE_BASE + 0x80:
            code = STRAY_BYTE_BASE + <uint8_t>text.data[0]
            rest = text_from(text, 1)
        utf8_add(repaired, code)
        text = rest


cdef bint matcher_set_subject(Matcher* matcher, Slice subject) noexcept nogil:
    cdef size_t steps = min(BASIC_STEPS + STEPS_PER_BYTE * subject.size, UINT32_MAX)
    matcher.regex.library.set_match_limit(matcher.limits, <uint32_t>steps)
    matcher.subject = subject if subject.size else slice_of("")
    matcher.repaired.bytes.count = 0
    if is_valid_utf8(subject):
        return True
    repair(subject, &matcher.repaired)
    matcher.subject = wire_written(&matcher.repaired)
    if matcher.stray_bytes_regex == NULL:
        matcher.stray_bytes_regex = regex_compile(matcher.regex.pattern, True, matcher.status)
    return matcher.stray_bytes_regex != NULL and allocated(not matcher.repaired.out_of_memory, matcher.status)


cdef bint matcher_search(Matcher* matcher, size_t start, bint whole) noexcept nogil:
    cdef const CompiledRegex* regex = matcher.stray_bytes_regex if matcher.repaired.bytes.count else matcher.regex
    cdef uint32_t anchors = <uint32_t>1 << PCRE2_ANCHORED_BIT | PCRE2_ENDANCHORED if whole else 0
    cdef int result = regex.library.match(regex.code, matcher.subject.data, matcher.subject.size, start,
                                          anchors | PCRE2_NO_UTF_CHECK, matcher.match_data, matcher.limits)
    cdef char message[256]
    matcher.groups_set = REGEX_GROUPS if result == 0 else max(result, 0)
    if result >= PCRE2_ERROR_NOMATCH:
        return True
    regex.library.get_error_message(result, message, sizeof(message))
    return status_fail(matcher.status, TF_RESOURCE_EXHAUSTED, "the pattern '%.*s' needs too much backtracking: %s",
                       slice_width(regex.pattern), regex.pattern.data, message)


cdef void matcher_copy(const Matcher* matcher, size_t begin, size_t end, WireWriter* text) noexcept nogil:
    cdef Slice part = slice_make(matcher.subject.data + begin, end - begin)
    cdef int32_t code
    if matcher.repaired.bytes.count == 0:
        wire_append(text, part)
        return
    while part.size:
        code = utf8_take(&part)
        if code >= STRAY_BYTE_BASE + 0x80:
            text_add_byte(text, <char>(code - STRAY_BYTE_BASE))
        else:
            utf8_add(text, code)
