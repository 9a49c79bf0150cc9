"""Ops that match and replace regular expressions. The Static ones take as attributes what the others take as inputs."""

from libc.stdint cimport SIZE_MAX, int64_t, uint8_t

from tfc._runtime.core.base cimport Slice, WireWriter, slice_make, slice_of, wire_append
from tfc._runtime.core.dtype cimport ALL_TYPES
from tfc._runtime.core.tensor cimport tensor_string
from tfc._runtime.ops.bindings.text cimport ascii_is_digit, text_add, text_find, text_from, utf8_take
from tfc._runtime.ops.context cimport (
    allocate_output, attr_int, attr_string, check_rank, input_shape, same_shape_as_input,
)
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.regex.matcher cimport (
    REGEX_GROUPS, Matcher, matcher_close, matcher_copy, matcher_open, matcher_search, matcher_set_subject,
)
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.string_elements cimport strings_make


cdef struct Replacement:
    Matcher matcher
    Slice rewrite
    bint is_global
    bint has_groups  # Whether the pattern has every group that the rewrite names. If not, nothing is replaced.


cdef bint regex_shape(OpContext* ctx) noexcept nogil:
    return ((ctx.input_count < 2 or check_rank(ctx, 1, 0, 0, "the pattern"))
            and (ctx.input_count < 3 or check_rank(ctx, 2, 0, 0, "the rewrite")) and same_shape_as_input(ctx))


cdef Slice input_or_attr(OpContext* ctx, int index, const char* name) noexcept nogil:
    return tensor_string(ctx.inputs[index], 0) if index < ctx.input_count else attr_string(ctx, name)


cdef bint begin_matching(OpContext* ctx, Matcher* matcher) noexcept nogil:
    """The ops allocate their own output so that a bad pattern is refused even if there is nothing to match."""
    return (matcher_open(matcher, input_or_attr(ctx, 1, "pattern"), ctx.status)
            and allocate_output(ctx, 0, input_shape(ctx, 0)))


cdef bint full_match_compute(OpContext* ctx) noexcept nogil:
    cdef Matcher matcher
    cdef int64_t i
    try:
        if not begin_matching(ctx, &matcher):
            return False
        for i in range(ctx.inputs[0].size):
            if not (matcher_set_subject(&matcher, tensor_string(ctx.inputs[0], i))
                    and matcher_search(&matcher, 0, True)):
                return False
            (<uint8_t*>ctx.outputs[0].data)[i] = matcher.groups_set > 0
        return True
    finally:
        matcher_close(&matcher)


cdef int highest_group(Slice rewrite) noexcept nogil:
    cdef int highest = 0
    cdef size_t i = 0
    while i + 1 < rewrite.size:
        if rewrite.data[i] == c"\\":
            i += 1
            if ascii_is_digit(rewrite.data[i]):
                highest = max(highest, rewrite.data[i] - c"0")
        i += 1
    return highest


cdef bint add_rewrite(const Matcher* matcher, Slice rewrite, WireWriter* text) noexcept nogil:
    """Stops at an escape that means nothing, and returns false."""
    cdef size_t plain
    cdef int group
    while True:
        plain = text_find(rewrite, slice_of("\\"))
        wire_append(text, slice_make(rewrite.data, plain))
        if plain + 1 >= rewrite.size:
            return plain == rewrite.size
        group = rewrite.data[plain + 1] - c"0"
        if rewrite.data[plain + 1] == c"\\":
            text_add(text, "\\")
        elif not 0 <= group < REGEX_GROUPS:
            return False
        elif group < matcher.groups_set and matcher.offsets[2 * group] != SIZE_MAX:
            matcher_copy(matcher, matcher.offsets[2 * group], matcher.offsets[2 * group + 1], text)
        rewrite = text_from(rewrite, plain + 2)


cdef bint replace_matches(OpContext* ctx, int64_t index, WireWriter* text, void* argument) noexcept nogil:
    cdef Replacement* replacement = <Replacement*>argument
    cdef Matcher* matcher = &replacement.matcher
    cdef size_t start = 0, copied = 0, last_end = SIZE_MAX
    cdef Slice rest
    if not matcher_set_subject(matcher, tensor_string(ctx.inputs[0], index)):
        return False
    while replacement.has_groups:
        if not matcher_search(matcher, start, False):
            return False
        if matcher.groups_set == 0:
            break
        if matcher.offsets[1] == last_end:  # An empty match may not touch the one before it.
            rest = text_from(matcher.subject, start)
            if rest.size == 0:
                break
            utf8_take(&rest)
            start = matcher.subject.size - rest.size
            continue
        matcher_copy(matcher, copied, matcher.offsets[0], text)
        start = copied = last_end = matcher.offsets[1]
        if not add_rewrite(matcher, replacement.rewrite, text) and not replacement.is_global:
            text.bytes.count = copied = 0  # As RE2 does, which keeps a rewrite that broke off only when replacing all.
        if not replacement.is_global:
            break
    matcher_copy(matcher, copied, matcher.subject.size, text)
    return True


cdef bint replace_compute(OpContext* ctx) noexcept nogil:
    cdef Replacement replacement
    try:
        if not begin_matching(ctx, &replacement.matcher):
            return False
        replacement.rewrite = input_or_attr(ctx, 2, "rewrite")
        replacement.is_global = attr_int(ctx, "replace_global") != 0
        replacement.has_groups = highest_group(replacement.rewrite) <= replacement.matcher.regex.group_count
        return strings_make(ctx, replace_matches, &replacement)
    finally:
        matcher_close(&replacement.matcher)


cdef public void define_regular_expression_ops() noexcept nogil:
    define_op("RegexFullMatch", regex_shape, full_match_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("StaticRegexFullMatch", regex_shape, full_match_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("RegexReplace", regex_shape, replace_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("StaticRegexReplace", regex_shape, replace_compute, ALL_TYPES, OP_OWN_OUTPUTS)
