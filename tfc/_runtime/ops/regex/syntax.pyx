from libc.stdint cimport int32_t, int64_t, uint8_t

from tfc._runtime.core.base cimport Slice, WireWriter, slice_make, slice_of, wire_append
from tfc._runtime.core.public_types cimport TF_UNIMPLEMENTED
from tfc._runtime.core.status cimport Status, status_fail
from tfc._runtime.ops.bindings.text cimport (
    ascii_is_digit, ascii_is_letter, text_add, text_find, text_format, text_from, text_starts_with, text_to_integer,
)
from tfc._runtime.ops.regex.characters cimport (
    Dialect, PatternReader, pattern_add_character, pattern_refuse, pattern_take, pattern_take_plain_character,
    pattern_translate_set,
)


cdef enum:
    MAX_NESTING = 240  # Within PCRE2's limit.
    MAX_REPEATS = 1000  # RE2's limit on the product of nested counts.
    UNBOUNDED = -1


cdef struct Group:
    bint ignores_case
    int most_repeats  # Of anything in it.


cdef struct Translation:
    PatternReader reader
    int group_count
    int operand_repeats  # The same for what a repetition would apply to. 0 if there is no such thing.
    int depth
    Group groups[MAX_NESTING]


cdef bint end_operand(Translation* work, int repeats) noexcept nogil:
    work.operand_repeats = repeats
    work.groups[work.depth].most_repeats = max(work.groups[work.depth].most_repeats, repeats)
    return True


cdef bint take_count(Slice* text, int* count) noexcept nogil:
    cdef size_t digits = 0
    while digits < text.size and ascii_is_digit(text.data[digits]):
        digits += 1
    if digits > 9 or (digits > 1 and text.data[0] == c"0"):
        return False
    text[0] = text_from(text[0], digits)
    return text_to_integer(slice_make(text.data - digits, digits), True, sizeof(int), count)


cdef bint take_repetition(PatternReader* reader, int* least, int* most) noexcept nogil:
    """False, taking nothing, if none comes next. Braces that spell no counts are ordinary characters."""
    cdef Slice start = reader.rest
    least[0] = text_starts_with(start, "+")
    most[0] = 1 if text_starts_with(start, "?") else UNBOUNDED
    if pattern_take(reader, "*") or pattern_take(reader, "+") or pattern_take(reader, "?"):
        return True
    if pattern_take(reader, "{") and take_count(&reader.rest, least):
        if pattern_take(reader, "}"):
            most[0] = least[0]
            return True
        if pattern_take(reader, ",}") or (pattern_take(reader, ",") and take_count(&reader.rest, most)
                                          and pattern_take(reader, "}")):
            return True
    reader.rest = start
    return False


cdef bint translate_repetition(Translation* work, const char* start, int least, int most) noexcept nogil:
    cdef PatternReader* reader = &work.reader
    cdef int64_t repeats = <int64_t>work.operand_repeats * max(least, most, 1)
    if repeats == 0:
        return pattern_refuse(reader, "nothing to repeat")
    if repeats > MAX_REPEATS or 0 <= most < least:
        return pattern_refuse(reader, "an invalid number of repetitions")
    pattern_take(reader, "?")
    wire_append(reader.translated, slice_make(start, reader.rest.data - start))
    end_operand(work, <int>repeats)
    work.operand_repeats = 0
    return True


cdef bint skip_group_name(PatternReader* reader) noexcept nogil:
    cdef size_t i, size = text_find(reader.rest, slice_of(">"))
    cdef uint8_t byte
    if size == 0 or size == reader.rest.size:
        return pattern_refuse(reader, "an invalid group name")
    for i in range(size):
        byte = reader.rest.data[i]
        if not (ascii_is_letter(byte) or ascii_is_digit(byte) or byte == c"_" or byte >= 0x80):
            return pattern_refuse(reader, "an invalid group name")
    reader.rest = text_from(reader.rest, size + 1)
    return True


cdef bint take_flags(PatternReader* reader, bint setting, bint* ignores_case) noexcept nogil:
    """Whether there were any."""
    cdef size_t size = reader.rest.size
    while True:
        if pattern_take(reader, "i"):
            ignores_case[0] = setting
        elif not (pattern_take(reader, "m") or pattern_take(reader, "s") or pattern_take(reader, "U")):
            return reader.rest.size < size


cdef bint translate_opening(Translation* work) noexcept nogil:
    cdef PatternReader* reader = &work.reader
    cdef const char* start = reader.rest.data
    cdef bint ignores_case = work.groups[work.depth].ignores_case
    work.operand_repeats = 0
    text_add(reader.translated, "(")
    if pattern_take(reader, "?P<") or pattern_take(reader, "?<"):
        work.group_count += 1
        if not skip_group_name(reader):
            return False
    elif pattern_take(reader, "?"):
        take_flags(reader, True, &ignores_case)
        if ((pattern_take(reader, "-") and not take_flags(reader, False, &ignores_case))
                or not (pattern_take(reader, ":") or pattern_take(reader, ")"))):
            return pattern_refuse(reader, "an unsupported kind of group")
        wire_append(reader.translated, slice_make(start, reader.rest.data - start))
        if (reader.rest.data - 1)[0] == c")":
            work.groups[work.depth].ignores_case = ignores_case
            return True
    else:
        work.group_count += 1
    work.depth += 1
    if work.depth == MAX_NESTING:
        return pattern_refuse(reader, "groups nested too deeply")
    work.groups[work.depth] = Group(ignores_case=ignores_case, most_repeats=1)
    return True


cdef bint translate_quotation(Translation* work) noexcept nogil:
    cdef PatternReader* reader = &work.reader
    cdef int32_t code
    while reader.rest.size and not pattern_take(reader, "\\E"):
        if not pattern_take_plain_character(reader, &code):
            return False
        pattern_add_character(reader, code)
        end_operand(work, 1)
    return True


cdef bint translate_next(Translation* work) noexcept nogil:
    cdef PatternReader* reader = &work.reader
    cdef const char* start = reader.rest.data
    cdef int least, most
    if take_repetition(reader, &least, &most):
        return translate_repetition(work, start, least, most)
    if pattern_take(reader, "("):
        return translate_opening(work)
    if pattern_take(reader, ")"):
        if work.depth == 0:
            return pattern_refuse(reader, "an unmatched )")
        text_add(reader.translated, ")")
        work.depth -= 1
        return end_operand(work, work.groups[work.depth + 1].most_repeats)
    if pattern_take(reader, "|"):
        text_add(reader.translated, "|")
        work.operand_repeats = 0
        return True
    if pattern_take(reader, "\\Q"):
        return translate_quotation(work)
    if pattern_take(reader, "\\C"):
        return status_fail(reader.status, TF_UNIMPLEMENTED, "\\C, which can split a character, is not supported")
    if (pattern_take(reader, "^") or pattern_take(reader, "$") or pattern_take(reader, "\\A")
            or pattern_take(reader, "\\z") or pattern_take(reader, "\\b") or pattern_take(reader, "\\B")):
        # PCRE2 repeats an assertion only if it is in a group.
        text_format(reader.translated, "(?:%.*s)", <int>(reader.rest.data - start), start)
        return end_operand(work, 1)
    return pattern_translate_set(reader, work.groups[work.depth].ignores_case) and end_operand(work, 1)


cdef bint regex_translate(Slice pattern, Dialect dialect, WireWriter* translated, int* group_count,
                          Status* status) noexcept nogil:
    cdef Translation work
    work.reader = PatternReader(rest=pattern, size=pattern.size, dialect=dialect, translated=translated, status=status)
    work.group_count = work.operand_repeats = work.depth = 0
    work.groups[0] = Group(ignores_case=False, most_repeats=1)
    text_add(translated, "(*LF)")
    while work.reader.rest.size:
        if not translate_next(&work):
            return False
    group_count[0] = work.group_count
    return work.depth == 0 or pattern_refuse(&work.reader, "a missing )")
