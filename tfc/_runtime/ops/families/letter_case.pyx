"""Ops that change the case of letters, in ASCII or by Unicode's rules for no particular language."""

from libc.stdint cimport int32_t, int64_t

from tfc._runtime.core.base cimport Slice, WireWriter, slice_is, slice_make, slice_width, wire_append
from tfc._runtime.core.dtype cimport ALL_TYPES
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport tensor_string
from tfc._runtime.ops.bindings.text cimport UTF8_INVALID, ascii_is_letter, text_add, text_find, utf8_add, utf8_take
from tfc._runtime.ops.context cimport attr_string, same_shape_as_input
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.string_elements cimport strings_make


cdef extern from "ops/case_table.h" nogil:
    ctypedef struct CaseRun:
        int32_t first
        int32_t last
        int32_t step
        int32_t value
    ctypedef struct CaseTable:
        const CaseRun* runs
        int count
    enum:
        FIRST_CASE_EXPANSION, CASE_EXPANSION_SIZE, ROLE_CASED, ROLE_IGNORABLE
    const CaseTable lower_case_table
    const CaseTable upper_case_table
    const CaseTable case_role_table
    const char case_expansions[][CASE_EXPANSION_SIZE]

cdef enum TargetCase:
    TO_LOWER, TO_UPPER

cdef enum:
    CAPITAL_SIGMA = 0x3a3
    FINAL_SIGMA = 0x3c2
    REPLACEMENT_CHARACTER = 0xfffd


cdef int32_t look_up(const CaseTable* table, int32_t code) noexcept nogil:
    cdef int middle, low = 0, high = table.count
    cdef const CaseRun* run
    while low < high:
        middle = (low + high) // 2
        run = &table.runs[middle]
        if code < run.first:
            high = middle
        elif code > run.last:
            low = middle + 1
        else:
            return run.value if (code - run.first) % run.step == 0 else 0
    return 0


cdef bint continues_word(Slice text) noexcept nogil:
    cdef int role = ROLE_IGNORABLE
    while text.size and role == ROLE_IGNORABLE:
        role = look_up(&case_role_table, utf8_take(&text))
    return role == ROLE_CASED


cdef bint convert_unicode(OpContext* ctx, int64_t index, WireWriter* text, void* argument) noexcept nogil:
    cdef Slice rest = tensor_string(ctx.inputs[0], index)
    cdef bint lowers = ctx.kernel.variant == TO_LOWER, in_word = False
    cdef int32_t code, change, role
    rest.size = text_find(rest, slice_make("", 1))  # TensorFlow stops at a NUL.
    while rest.size:
        code = utf8_take(&rest)
        change = look_up(&lower_case_table if lowers else &upper_case_table, code)
        if code == UTF8_INVALID:
            utf8_add(text, REPLACEMENT_CHARACTER)
        elif code == CAPITAL_SIGMA and in_word and not continues_word(rest):
            utf8_add(text, FINAL_SIGMA)
        elif change >= FIRST_CASE_EXPANSION:
            text_add(text, case_expansions[change - FIRST_CASE_EXPANSION])
        else:
            utf8_add(text, code + change)
        if lowers:
            role = look_up(&case_role_table, code)
            in_word = role == ROLE_CASED or (role == ROLE_IGNORABLE and in_word)
    return True


cdef bint convert_ascii(OpContext* ctx, int64_t index, WireWriter* text, void* argument) noexcept nogil:
    cdef char case_bit = 0x20 if ctx.kernel.variant == TO_LOWER else 0
    cdef char* letters
    cdef size_t i
    wire_append(text, tensor_string(ctx.inputs[0], index))
    letters = <char*>text.bytes.items
    for i in range(text.bytes.count):
        if ascii_is_letter(letters[i]):
            letters[i] = letters[i] & ~0x20 | case_bit
    return True


cdef bint case_shape(OpContext* ctx) noexcept nogil:
    cdef Slice encoding = attr_string(ctx, "encoding")
    if encoding.size and not slice_is(encoding, "utf-8"):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the encoding must be '' or 'utf-8', but is '%.*s'",
                           slice_width(encoding), encoding.data)
    return same_shape_as_input(ctx)


cdef bint case_compute(OpContext* ctx) noexcept nogil:
    if attr_string(ctx, "encoding").size:
        return strings_make(ctx, convert_unicode, NULL)
    return strings_make(ctx, convert_ascii, NULL)


cdef public void define_letter_case_ops() noexcept nogil:
    define_op("StringLower", case_shape, case_compute, ALL_TYPES, 0).variant = TO_LOWER
    define_op("StringUpper", case_shape, case_compute, ALL_TYPES, 0).variant = TO_UPPER
