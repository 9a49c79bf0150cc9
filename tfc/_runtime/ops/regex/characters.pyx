from libc.limits cimport INT_MAX
from libc.stdint cimport int32_t
from libc.string cimport memchr, strchr, strlen

from tfc._runtime.core.base cimport Slice, slice_equal, slice_is, slice_make, slice_of, slice_width, wire_append
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport either, status_fail
from tfc._runtime.ops.bindings.text cimport (
    LAST_CODE_POINT, UTF8_INVALID, ascii_is_digit, ascii_is_letter, text_add, text_find, text_format, text_from,
    text_starts_with, utf8_take,
)


cdef bint pattern_take(PatternReader* reader, const char* text) noexcept nogil:
    if not text_starts_with(reader.rest, text):
        return False
    reader.rest = text_from(reader.rest, strlen(text))
    return True


cdef bint pattern_refuse(PatternReader* reader, const char* fault) noexcept nogil:
    return status_fail(reader.status, TF_INVALID_ARGUMENT, "%s near byte %zu", fault, reader.size - reader.rest.size)


cdef bint pattern_take_plain_character(PatternReader* reader, int32_t* code) noexcept nogil:
    if reader.rest.size == 0:
        return pattern_refuse(reader, "an unfinished class or escape")
    code[0] = utf8_take(&reader.rest)
    return code[0] != UTF8_INVALID or pattern_refuse(reader, "invalid UTF-8")


cdef void pattern_add_character(PatternReader* reader, int32_t code) noexcept nogil:
    text_format(reader.translated, "\\x{%x}", code)


cdef int take_digits(PatternReader* reader, int base, int most, int32_t* code) noexcept nogil:
    """Appends them to the code, and returns how many there were."""
    cdef int byte, digit, count = 0
    while count < most and reader.rest.size and code[0] <= LAST_CODE_POINT:
        byte = reader.rest.data[0]
        digit = byte - c"0" if ascii_is_digit(byte) else (byte | 0x20) - c"a" + 10 if ascii_is_letter(byte) else base
        if digit >= base:
            break
        code[0] = code[0] * base + digit
        reader.rest = text_from(reader.rest, 1)
        count += 1
    return count


cdef bint take_escaped_character(PatternReader* reader, int32_t* code) noexcept nogil:
    cdef const char* controls = "a\af\fn\nr\rt\tv\v"
    cdef int digits
    code[0] = 0
    if pattern_take(reader, "x{"):
        return take_digits(reader, 16, INT_MAX, code) > 0 and code[0] <= LAST_CODE_POINT and pattern_take(reader, "}")
    if pattern_take(reader, "x"):
        return take_digits(reader, 16, 2, code) == 2
    digits = take_digits(reader, 8, 3, code)
    if digits > 0:
        return digits > 1 or code[0] == 0  # Otherwise it is a back reference.
    if reader.rest.size == 0:
        return False
    code[0] = utf8_take(&reader.rest)
    if ascii_is_letter(code[0]) and strchr(controls, code[0]) != NULL:
        code[0] = strchr(controls, code[0])[1]
        return True
    return 0 <= code[0] < 0x80 and not (ascii_is_letter(code[0]) or ascii_is_digit(code[0]))


cdef bint translate_character(PatternReader* reader) noexcept nogil:
    cdef int32_t code
    if pattern_take(reader, "\\"):
        if not take_escaped_character(reader, &code):
            return pattern_refuse(reader, "an invalid escape")
    elif not pattern_take_plain_character(reader, &code):
        return False
    pattern_add_character(reader, code)
    return True


cdef bint is_listed(Slice name, const char* names) noexcept nogil:
    """Each of the names is followed by a space."""
    cdef Slice rest = slice_of(names)
    cdef size_t size
    while rest.size:
        size = text_find(rest, slice_of(" "))
        if slice_equal(name, slice_make(rest.data, size)):
            return True
        rest = text_from(rest, size + 1)
    return False


cdef bint translate_property(PatternReader* reader, bint negated, bint ignores_case) noexcept nogil:
    cdef const char* prefix = ""
    cdef bint has_braces = pattern_take(reader, "{")
    cdef Slice name
    if has_braces and pattern_take(reader, "^"):
        negated = not negated
    name = slice_make(reader.rest.data, text_find(reader.rest, slice_of("}")) if has_braces else 1)
    if name.size + has_braces > reader.rest.size:
        return pattern_refuse(reader, "an unfinished Unicode class")
    reader.rest = text_from(reader.rest, name.size + has_braces)
    if slice_is(name, "C"):  # PCRE2's own includes the unassigned code points.
        text_add(reader.translated, either(negated, "\\pL\\pM\\pN\\pP\\pS\\pZ\\p{Cn}", "\\p{Cc}\\p{Cf}\\p{Co}"))
        return True
    if ignores_case and is_listed(name, "Ll Lt Lu "):
        name = slice_of("L&")
    elif not is_listed(name, "Any Cc Cf Co Cs L Ll Lm Lo Lt Lu M Mc Me Mn N Nd Nl No P Pc Pd Pe Pf Pi Po Ps "
                             "S Sc Sk Sm So Z Zl Zp Zs "):
        if not (name.size > 2 and c"A" <= name.data[0] <= c"Z" or slice_is(name, "Yi")):
            return pattern_refuse(reader, "an unknown Unicode class")
        prefix = either(reader.dialect.has_script_extensions, "sc:", "")
    text_format(reader.translated, "\\%c{%s", c"P" if negated else c"p", prefix)
    wire_append(reader.translated, name)
    text_add(reader.translated, "}")
    return True


cdef bint is_class_escape(Slice text) noexcept nogil:
    return text.size > 1 and text.data[0] == c"\\" and memchr("dDsSwWpP", text.data[1], 8) != NULL


cdef bint translate_class_escape(PatternReader* reader, bint ignores_case) noexcept nogil:
    """Gives members of a class, without the brackets."""
    cdef char letter = reader.rest.data[1]
    reader.rest = text_from(reader.rest, 2)
    if letter == c"p" or letter == c"P":
        return translate_property(reader, letter == c"P", ignores_case)
    if letter == c"s" or letter == c"S":  # PCRE2 counts the vertical tab as a space.
        text_add(reader.translated, either(letter == c"s", "\\t\\n\\f\\r ", "\\S\\x0b"))
    elif letter == c"w":  # Spelt out, it takes part in case folding.
        text_add(reader.translated, "0-9A-Z_a-z")
    else:
        text_format(reader.translated, "\\%c", letter)
    return True


cdef bint translate_member(PatternReader* reader, bint ignores_case) noexcept nogil:
    cdef Slice start = reader.rest, name
    cdef bint negated
    if is_class_escape(start):
        return translate_class_escape(reader, ignores_case)
    if pattern_take(reader, "[:"):
        negated = pattern_take(reader, "^")
        name = slice_make(reader.rest.data, text_find(reader.rest, slice_of(":]")))
        if name.size < reader.rest.size:
            if not is_listed(name, "alnum alpha ascii blank cntrl digit graph lower print punct space upper word "
                                   "xdigit "):
                return pattern_refuse(reader, "an unknown named class")
            reader.rest = text_from(reader.rest, name.size + 2)
            text_format(reader.translated, "[:%s%.*s:]", either(negated, "^", ""), slice_width(name), name.data)
            return True
        reader.rest = start
    if not translate_character(reader):
        return False
    if text_starts_with(reader.rest, "-]") or not pattern_take(reader, "-"):
        return True
    text_add(reader.translated, "-")
    return translate_character(reader)


cdef bint translate_class(PatternReader* reader, bint ignores_case) noexcept nogil:
    if pattern_take(reader, "."):
        text_add(reader.translated, ".")
        return True
    if pattern_take(reader, "\\W"):
        text_add(reader.translated, "[^0-9A-Z_a-z]")
        return True
    if pattern_take(reader, "["):
        text_add(reader.translated, either(pattern_take(reader, "^"), "[^", "["))
        while True:
            if not translate_member(reader, ignores_case):
                return False
            if pattern_take(reader, "]"):
                break
    else:
        text_add(reader.translated, "[")
        if not translate_class_escape(reader, ignores_case):
            return False
    text_add(reader.translated, "]")
    return True


cdef bint pattern_translate_set(PatternReader* reader, bint ignores_case) noexcept nogil:
    if not (reader.rest.data[0] == c"." or reader.rest.data[0] == c"[" or is_class_escape(reader.rest)):
        return translate_character(reader)
    if reader.dialect.avoids_stray_bytes:
        text_format(reader.translated, "(?:(?![\\x{%x}-\\x{%x}])", STRAY_BYTE_BASE + 0x80, STRAY_BYTE_BASE + 0xff)
    if not translate_class(reader, ignores_case):
        return False
    text_add(reader.translated, either(reader.dialect.avoids_stray_bytes, ")", ""))
    return True
