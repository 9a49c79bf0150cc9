from libc.stdint cimport uint64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport strtol, strtoull
from libc.string cimport memchr, memcmp, memcpy, memset, strlen

from tfc._runtime.core.base cimport (
    WIRE_BYTES, Slice, WireWriter, float_to_bits, slice_make, slice_width, wire_append, wire_begin, wire_end,
    wire_put_number,
)
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, allocated, status_fail, status_prefix
from tfc._runtime.formats.text_schema cimport (
    MAX_TEXT_DEPTH, TEXT_DOUBLE, TEXT_FLOAT, TEXT_STRING, TextField, TextType, text_field_named, text_wire_type,
)


cdef extern from "<locale.h>" nogil:
    ctypedef void* locale_t
    enum:
        LC_ALL_MASK
    locale_t newlocale(int mask, const char* name, locale_t base)
    void freelocale(locale_t locale)
    double strtod_l(const char* text, char** end, locale_t locale)

cdef struct Parser:
    const char* next
    const char* end
    WireWriter* proto
    Status* status


cdef char peek(Parser* self) noexcept nogil:
    """The next character that is neither space nor comment, or 0 at the end."""
    cdef bint in_comment = False
    while self.next < self.end:
        in_comment = (in_comment or self.next[0] == c"#") and self.next[0] != c"\n"
        if not in_comment and self.next[0] not in (c" ", c"\t", c"\r", c"\n"):
            return self.next[0]
        self.next += 1
    return 0


cdef bint accept(Parser* self, char mark) noexcept nogil:
    cdef bint found = peek(self) == mark
    self.next += found
    return found


cdef Slice take_word(Parser* self) noexcept nogil:
    cdef char letter = peek(self)
    cdef const char* start = self.next
    while c"a" <= letter <= c"z" or c"A" <= letter <= c"Z" or c"0" <= letter <= c"9" or letter in (c"_", c".", c"+",
                                                                                                   c"-"):
        self.next += 1
        letter = self.next[0] if self.next < self.end else 0
    return slice_make(start, self.next - start)


cdef bint expected(Parser* self, const char* what) noexcept nogil:
    return status_fail(self.status, TF_INVALID_ARGUMENT, "expected %s", what)


cdef char take_code(Parser* self, int base, int most_digits) noexcept nogil:
    cdef char digits[4]
    cdef char* after
    cdef char code
    memset(digits, 0, sizeof(digits))
    memcpy(digits, self.next, min(most_digits, self.end - self.next))
    code = <char>strtol(digits, &after, base)
    self.next += after - digits
    return code


cdef char take_escape(Parser* self) noexcept nogil:
    cdef const char* letters = "abtnvfr"  # For the codes from 7 on.
    cdef char letter = self.next[0]
    cdef const char* found = <const char*>memchr(letters, letter, strlen(letters))
    if c"0" <= letter <= c"7":
        return take_code(self, 8, 3)
    self.next += 1
    if letter == c"x":
        return take_code(self, 16, 2)
    return letter if found == NULL else 7 + (found - letters)


cdef bint parse_quoted(Parser* self) noexcept nogil:
    cdef char letter, quote = self.next[0]
    self.next += 1
    while self.next < self.end and self.next[0] != c"\n":
        letter = self.next[0]
        self.next += 1
        if letter == quote:
            return True
        if letter == c"\\" and self.next < self.end:
            letter = take_escape(self)
        wire_append(self.proto, slice_make(&letter, 1))
    return expected(self, "a closing quote")


cdef bint parse_lines(Parser* self) noexcept nogil:
    cdef Slice marker = take_word(self)
    cdef const char* first = <const char*>memchr(self.next, c"\n", self.end - self.next)
    cdef const char* newline = first
    while marker.size > 0 and newline != NULL and <size_t>(self.end - newline) > marker.size:
        if memcmp(newline + 1, marker.data, marker.size) == 0:
            wire_append(self.proto, slice_make(first + 1, max(newline - first - 1, 0)))
            self.next = newline + 1 + marker.size
            return True
        newline = <const char*>memchr(newline + 1, c"\n", self.end - newline - 1)
    return expected(self, "a later line that starts with the word after <<")


cdef bint parse_string(Parser* self) noexcept nogil:
    if accept(self, c"<") and accept(self, c"<"):
        return parse_lines(self)
    if peek(self) not in (c'"', c"'"):
        return expected(self, "a string")
    while peek(self) in (c'"', c"'"):
        if not parse_quoted(self):
            return False
    return True


cdef uint64_t real_bits(const char* digits, char** after, int type) noexcept nogil:
    cdef locale_t plain = newlocale(LC_ALL_MASK, "C", NULL)  # This one is built in, so cannot fail.
    cdef double real = strtod_l(digits, after, plain)
    cdef uint64_t bits
    freelocale(plain)
    after[0] += after[0] != digits and after[0][0] == c"f"
    memcpy(&bits, &real, sizeof(bits))
    return float_to_bits(<float>real) if type == TEXT_FLOAT else bits


cdef bint parse_number(Parser* self, const TextField* field) noexcept nogil:
    cdef Slice word = take_word(self)
    cdef const TextField* choice = text_field_named(field.type, word)
    cdef char digits[64]
    cdef char* after
    cdef uint64_t value
    snprintf(digits, sizeof(digits), "%.*s", slice_width(word), word.data)
    if choice != NULL:
        value, after = choice.number, digits + word.size
    elif field.type in (TEXT_FLOAT, TEXT_DOUBLE):
        value = real_bits(digits, &after, field.type)
    else:
        value = strtoull(digits, &after, 0)
    wire_put_number(self.proto, field.number, text_wire_type(field.type), value)
    return (word.size > 0 and <size_t>(after - digits) == word.size) or status_fail(
        self.status, TF_INVALID_ARGUMENT, "'%s' is not a value for '%s'", digits, field.name)


cdef bint parse_value(Parser* self, const TextField* field, int depth) noexcept nogil:
    cdef size_t begun
    cdef bint succeeded
    if text_wire_type(field.type) != WIRE_BYTES:
        return parse_number(self, field)
    begun = wire_begin(self.proto, field.number)
    if field.type == TEXT_STRING:
        succeeded = parse_string(self)
    elif accept(self, c"<"):
        succeeded = parse_fields(self, field.type, depth + 1) and (accept(self, c">") or expected(self, "'>'"))
    else:
        succeeded = ((accept(self, c"{") or expected(self, "'{'")) and parse_fields(self, field.type, depth + 1)
                     and (accept(self, c"}") or expected(self, "'}'")))
    wire_end(self.proto, begun)
    return succeeded


cdef bint parse_list(Parser* self, const TextField* field, int depth) noexcept nogil:
    while not accept(self, c"]"):
        if not (parse_value(self, field, depth)
                and (accept(self, c",") or peek(self) == c"]" or expected(self, "']'"))):
            return False
    return True


cdef bint parse_fields(Parser* self, int type, int depth) noexcept nogil:
    cdef const TextField* field
    cdef Slice name
    if depth > MAX_TEXT_DEPTH:
        return status_fail(self.status, TF_INVALID_ARGUMENT, "messages are nested more than %d deep", MAX_TEXT_DEPTH)
    while peek(self) not in (0, c"}", c">"):
        name = take_word(self)
        field = text_field_named(type, name)
        if field == NULL:
            return status_fail(self.status, TF_INVALID_ARGUMENT, "there is no field '%.*s' here", slice_width(name),
                               name.data)
        accept(self, c":")
        if not (parse_list(self, field, depth) if accept(self, c"[") else parse_value(self, field, depth)):
            return False
        if not accept(self, c","):
            accept(self, c";")
    return True


cdef bint text_parse(Slice text, TextType type, WireWriter* proto, Status* status) noexcept nogil:
    cdef Parser self = Parser(next=text.data, end=text.data + text.size, proto=proto, status=status)
    cdef size_t i, line = 1
    if parse_fields(&self, type, 0) and (self.next == self.end or expected(&self, "a field's name")):
        return allocated(not proto.out_of_memory, status)
    for i in range(<size_t>(self.next - text.data)):
        line += text.data[i] == c"\n"
    return status_prefix(status, "line %zu", line)
