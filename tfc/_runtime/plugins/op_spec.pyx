from libc.stdint cimport int64_t, uint32_t
from libc.string cimport strlen

from tfc._runtime.core.attribute cimport attr_type_name
from tfc._runtime.core.base cimport (
    WIRE_VARINT, HashMap, Slice, WireReader, WireWriter, checked_add, checked_mul, hash_map_empty, hash_map_free,
    hash_map_get, hash_map_put, memory_alloc_zeroed, memory_free, slice_equal, slice_is, slice_make, slice_of,
    slice_width, wire_begin, wire_count, wire_end, wire_find, wire_get_bytes, wire_get_value, wire_put_bytes,
    wire_put_number, wire_reader, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.dtype cimport NUMBER_TYPES, QUANTIZED_TYPES, REAL_TYPES, dtype_in, dtype_name, dtype_size
from tfc._runtime.core.public_types cimport (
    TF_ATTR_BOOL, TF_ATTR_FLOAT, TF_ATTR_FUNC, TF_ATTR_INT, TF_ATTR_PLACEHOLDER, TF_ATTR_STRING, TF_ATTR_TYPE,
    TF_DOUBLE, TF_FLOAT, TF_HALF, TF_INVALID_ARGUMENT, TF_RESOURCE, TF_AttrType, TF_DataType,
)
from tfc._runtime.core.status cimport Status, allocated, either, status_fail, status_prefix
from tfc._runtime.formats.fields cimport (
    ARG_IS_REF, ARG_NAME, ARG_NUMBER_ATTR, ARG_TYPE, ARG_TYPE_ATTR, ARG_TYPE_LIST_ATTR, ATTR_ALLOWED, ATTR_DEFAULT,
    ATTR_HAS_MINIMUM, ATTR_MINIMUM, ATTR_NAME, ATTR_TYPE, OP_ATTR, OP_INPUT, OP_IS_STATEFUL, OP_NAME, OP_OUTPUT,
)
from tfc._runtime.formats.text_parser cimport text_parse
from tfc._runtime.formats.text_schema cimport TEXT_VALUE, text_field_named
from tfc._runtime.ops.bindings.text cimport (
    ascii_is_digit, ascii_is_letter, text_format, text_from, text_starts_with, text_strip_front,
)


cdef enum:
    DTYPE_LIMIT = 63

cdef struct AttrSpec:
    Slice name
    TF_AttrType type
    bint is_list
    bint has_minimum
    int64_t minimum
    WireWriter allowed  # A ListValue.
    WireWriter default  # An AttrValue.

cdef struct Compiler:
    Slice draft
    Slice rest  # Of the string that is being read.
    AttrSpec* attrs
    size_t attr_count
    HashMap names
    bint takes_resource
    Status* status


cdef bint expected(Compiler* self, const char* what) noexcept nogil:
    return status_fail(self.status, TF_INVALID_ARGUMENT, "expected %s", what)


cdef bint accept(Compiler* self, const char* mark) noexcept nogil:
    self.rest = text_strip_front(self.rest)
    if not text_starts_with(self.rest, mark):
        return False
    self.rest = text_from(self.rest, strlen(mark))
    return True


cdef bint is_word_character(char letter) noexcept nogil:
    return ascii_is_letter(letter) or ascii_is_digit(letter) or letter == c"_"


cdef Slice take_word(Compiler* self) noexcept nogil:
    cdef Slice text = text_strip_front(self.rest)
    cdef size_t size = 0
    while size < text.size and is_word_character(text.data[size]):
        size += 1
    self.rest = text_from(text, size)
    return slice_make(text.data, size)


cdef bint at_end(Compiler* self) noexcept nogil:
    return text_strip_front(self.rest).size == 0 or status_fail(
        self.status, TF_INVALID_ARGUMENT, "did not expect \"%.*s\"", slice_width(self.rest), self.rest.data)


cdef bint take_name(Compiler* self, bint is_argument, Slice* name) noexcept nogil:
    cdef size_t i
    name[0] = take_word(self)
    if name.size == 0 or not ascii_is_letter(name.data[0]) or not accept(self, ":"):
        return expected(self, "a name and a colon")
    for i in range(name.size if is_argument else 0):
        if c"A" <= name.data[i] <= c"Z":
            return expected(self, "a name without capital letters")
    if hash_map_get(&self.names, name[0]) != NULL:
        return status_fail(self.status, TF_INVALID_ARGUMENT, "another attribute or argument has this name")
    return allocated(hash_map_put(&self.names, name[0], self), self.status)


cdef int dtype_named(Slice name) noexcept nogil:
    """0 if there is none."""
    cdef int dtype
    for dtype in range(1, DTYPE_LIMIT):
        if dtype_size(<TF_DataType>dtype) != 0 and slice_is(name, dtype_name(<TF_DataType>dtype)):
            return dtype
    if slice_is(name, "float") or slice_is(name, "double"):
        return TF_FLOAT if slice_is(name, "float") else TF_DOUBLE
    return TF_HALF if slice_is(name, "half") else 0


cdef int64_t family_named(Slice name) noexcept nogil:
    if slice_is(name, "numbertype") or slice_is(name, "numerictype"):
        return NUMBER_TYPES | QUANTIZED_TYPES
    if slice_is(name, "realnumbertype") or slice_is(name, "realnumerictype"):
        return REAL_TYPES
    return QUANTIZED_TYPES if slice_is(name, "quantizedtype") else 0


cdef const char* text_name_of(TF_AttrType type) noexcept nogil:
    """The field that holds such a value in protobuf's text format."""
    if type in (TF_ATTR_STRING, TF_ATTR_INT):
        return either(type == TF_ATTR_STRING, "s", "i")
    if type in (TF_ATTR_FLOAT, TF_ATTR_BOOL):
        return either(type == TF_ATTR_FLOAT, "f", "b")
    return attr_type_name(type, False)


cdef bint serialize_value(Compiler* self, TF_AttrType type, bint is_list, Slice value,
                          WireWriter* proto) noexcept nogil:
    cdef WireWriter text = wire_writer()
    text_format(&text, "%s%s: %.*s%s", either(is_list, "list {", ""), text_name_of(type), slice_width(value),
                value.data, either(is_list, "}", ""))
    try:
        return (allocated(not text.out_of_memory, self.status)
                and text_parse(wire_written(&text), TEXT_VALUE, proto, self.status))
    finally:
        wire_writer_free(&text)


cdef bint allow_string(Compiler* self, AttrSpec* attr) noexcept nogil:
    cdef Slice text = text_strip_front(self.rest)
    cdef size_t end = 1
    if text.size == 0 or text.data[0] not in (c"'", c'"'):
        return expected(self, "a quoted string")
    while end < text.size and text.data[end] != text.data[0]:
        end += 1 + (text.data[end] == c"\\")
    if end >= text.size:
        return expected(self, "a closing quote")
    self.rest = text_from(text, end + 1)
    # A string has the same field in an AttrValue as in a ListValue.
    return serialize_value(self, TF_ATTR_STRING, False, slice_make(text.data, end + 1), &attr.allowed)


cdef bint allow_dtypes(Compiler* self, AttrSpec* attr, Slice name) noexcept nogil:
    cdef uint32_t field = text_field_named(TEXT_VALUE, slice_of("type")).number
    cdef int64_t types = family_named(name) or <int64_t>1 << dtype_named(name)
    cdef int dtype
    if types == 1:
        return status_fail(self.status, TF_INVALID_ARGUMENT, "'%.*s' is not a dtype", slice_width(name), name.data)
    for dtype in range(DTYPE_LIMIT):
        if dtype_in(<TF_DataType>dtype, types):
            wire_put_number(&attr.allowed, field, WIRE_VARINT, dtype)
    return True


cdef bint take_choices(Compiler* self, AttrSpec* attr) noexcept nogil:
    cdef Slice text = text_strip_front(self.rest)
    attr.type = TF_ATTR_STRING if text_starts_with(text, "'") or text_starts_with(text, '"') else TF_ATTR_TYPE
    while allow_string(self, attr) if attr.type == TF_ATTR_STRING else allow_dtypes(self, attr, take_word(self)):
        if not accept(self, ","):
            return accept(self, "}") or expected(self, "',' or '}'")
        if accept(self, "}"):
            return True
    return False


cdef bint take_kind(Compiler* self, AttrSpec* attr) noexcept nogil:
    cdef Slice word
    cdef int type
    if accept(self, "{"):
        return take_choices(self, attr)
    word = take_word(self)
    attr.type = TF_ATTR_TYPE
    if family_named(word) != 0:
        return allow_dtypes(self, attr, word)
    for type in range(<int>TF_ATTR_FUNC + 1):
        attr.type = <TF_AttrType>type
        if attr.type != TF_ATTR_PLACEHOLDER and slice_is(word, attr_type_name(attr.type, False)):
            return True
    return status_fail(self.status, TF_INVALID_ARGUMENT, "'%.*s' is not a kind of attribute", slice_width(word),
                       word.data)


cdef bint take_minimum(Compiler* self, AttrSpec* attr) noexcept nogil:
    cdef bint is_negative = accept(self, "-")
    cdef Slice digits = take_word(self)
    cdef size_t i
    if not (attr.is_list or attr.type == TF_ATTR_INT) or (attr.is_list and is_negative):
        return status_fail(self.status, TF_INVALID_ARGUMENT, "only an int or a length can have such a minimum")
    attr.has_minimum = True
    for i in range(digits.size):
        if not (ascii_is_digit(digits.data[i]) and checked_mul(attr.minimum, 10, &attr.minimum)
                and checked_add(attr.minimum, (digits.data[i] - c"0") * (-1 if is_negative else 1), &attr.minimum)):
            return expected(self, "an integer")
    return digits.size > 0 or expected(self, "an integer")


cdef bint take_attr(Compiler* self, AttrSpec* attr) noexcept nogil:
    if not take_name(self, False, &attr.name):
        return False
    if dtype_named(attr.name) != 0:
        return status_fail(self.status, TF_INVALID_ARGUMENT, "an attribute cannot have the name of a dtype")
    attr.is_list = accept(self, "list")
    if not ((not attr.is_list or accept(self, "(") or expected(self, "'('")) and take_kind(self, attr)
            and (not attr.is_list or accept(self, ")") or expected(self, "')'"))
            and (not accept(self, ">=") or take_minimum(self, attr))):
        return False
    if not accept(self, "="):
        return at_end(self)
    if text_starts_with(text_strip_front(self.rest), "[") != attr.is_list:
        return expected(self, either(attr.is_list, "a default in square brackets", "a default that is no list"))
    return serialize_value(self, attr.type, attr.is_list, self.rest, &attr.default)


cdef AttrSpec* attr_spec_named(Compiler* self, Slice name) noexcept nogil:
    cdef size_t i
    for i in range(self.attr_count):
        if slice_equal(self.attrs[i].name, name):
            return &self.attrs[i]
    return NULL


cdef void use_as_length(AttrSpec* attr) noexcept nogil:
    if not attr.has_minimum:
        attr.has_minimum, attr.minimum = True, 1


cdef bint write_number_attr(Compiler* self, Slice name, WireWriter* proto) noexcept nogil:
    cdef AttrSpec* attr = attr_spec_named(self, name)
    if attr == NULL or attr.type != TF_ATTR_INT or attr.is_list or attr.minimum < 0:
        return status_fail(self.status, TF_INVALID_ARGUMENT, "'%.*s' is not an int attribute that is never negative",
                           slice_width(name), name.data)
    use_as_length(attr)
    wire_put_bytes(proto, ARG_NUMBER_ATTR, name)
    return True


cdef bint write_arg_type(Compiler* self, Slice name, bint may_be_list, WireWriter* proto) noexcept nogil:
    cdef AttrSpec* attr = attr_spec_named(self, name)
    if dtype_named(name) != 0:
        self.takes_resource |= dtype_named(name) == TF_RESOURCE
        wire_put_number(proto, ARG_TYPE, WIRE_VARINT, dtype_named(name))
        return True
    if attr == NULL or attr.type != TF_ATTR_TYPE or (attr.is_list and not may_be_list):
        return status_fail(self.status, TF_INVALID_ARGUMENT, "'%.*s' is neither a dtype nor an attribute with one",
                           slice_width(name), name.data)
    if attr.is_list:
        use_as_length(attr)
    wire_put_bytes(proto, ARG_TYPE_LIST_ATTR if attr.is_list else ARG_TYPE_ATTR, name)
    return True


cdef bint write_arg(Compiler* self, WireWriter* proto) noexcept nogil:
    cdef bint is_ref, is_repeated
    cdef Slice word
    if not take_name(self, True, &word):
        return False
    wire_put_bytes(proto, ARG_NAME, word)
    word = take_word(self)
    is_ref = slice_is(word, "Ref") and accept(self, "(")
    if is_ref:
        wire_put_number(proto, ARG_IS_REF, WIRE_VARINT, True)
        word = take_word(self)
    is_repeated = accept(self, "*")
    if is_repeated:
        if not write_number_attr(self, word, proto):
            return False
        word = take_word(self)
    return (write_arg_type(self, word, not is_repeated, proto)
            and (not is_ref or accept(self, ")") or expected(self, "')'")) and at_end(self))


cdef bint blame_spec(Compiler* self, const char* what, Slice spec) noexcept nogil:
    return status_prefix(self.status, "%s \"%.*s\"", what, slice_width(spec), spec.data)


cdef bint read_attrs(Compiler* self) noexcept nogil:
    cdef WireReader specs = wire_reader(self.draft)
    while wire_find(&specs, OP_ATTR):
        self.rest = specs.bytes
        self.attr_count += 1
        if not take_attr(self, &self.attrs[self.attr_count - 1]):
            return blame_spec(self, "attribute", specs.bytes)
    return True


cdef bint write_args(Compiler* self, uint32_t field, WireWriter* proto) noexcept nogil:
    cdef WireReader specs = wire_reader(self.draft)
    cdef size_t begun
    while wire_find(&specs, field):
        self.rest = specs.bytes
        begun = wire_begin(proto, field)
        if not write_arg(self, proto):
            return blame_spec(self, either(field == OP_INPUT, "input", "output"), specs.bytes)
        wire_end(proto, begun)
    return True


cdef void write_attr(const AttrSpec* attr, WireWriter* proto) noexcept nogil:
    cdef size_t allowed, begun = wire_begin(proto, OP_ATTR)
    wire_put_bytes(proto, ATTR_NAME, attr.name)
    wire_put_bytes(proto, ATTR_TYPE, slice_of(attr_type_name(attr.type, attr.is_list)))
    if attr.default.bytes.count > 0:
        wire_put_bytes(proto, ATTR_DEFAULT, wire_written(&attr.default))
    if attr.has_minimum:
        wire_put_number(proto, ATTR_HAS_MINIMUM, WIRE_VARINT, True)
        wire_put_number(proto, ATTR_MINIMUM, WIRE_VARINT, attr.minimum)
    if attr.allowed.bytes.count > 0:
        allowed = wire_begin(proto, ATTR_ALLOWED)
        wire_put_bytes(proto, text_field_named(TEXT_VALUE, slice_of("list")).number, wire_written(&attr.allowed))
        wire_end(proto, allowed)
    wire_end(proto, begun)
    proto.out_of_memory |= attr.allowed.out_of_memory


cdef void write_options(const Compiler* self, WireWriter* proto) noexcept nogil:
    cdef uint32_t field
    if wire_count(self.draft, OP_DEPRECATION) > 0:
        wire_put_bytes(proto, OP_DEPRECATION, wire_get_bytes(self.draft, OP_DEPRECATION))
    for field in range(<uint32_t>OP_IS_AGGREGATE, <uint32_t>OP_ALLOWS_UNINITIALIZED_INPUT + 1):
        if wire_get_value(self.draft, field) != 0 or (field == OP_IS_STATEFUL and self.takes_resource):
            wire_put_number(proto, field, WIRE_VARINT, True)


cdef bint check_op_name(Slice name, Status* status) noexcept nogil:
    cdef bint is_valid = name.size > 0 and (c"A" <= name.data[0] <= c"Z" or name.data[0] == c"_")
    cdef size_t i
    for i in range(name.size):
        is_valid = is_valid and (is_word_character(name.data[i]) or name.data[i] == c">")
    return is_valid or status_fail(status, TF_INVALID_ARGUMENT,
                                   "a name must be a capital letter, followed by letters, digits and underscores")


cdef bint write_op(Compiler* self, WireWriter* proto) noexcept nogil:
    cdef Slice name = wire_get_bytes(self.draft, OP_NAME)
    cdef size_t i
    wire_put_bytes(proto, OP_NAME, name)
    if not (check_op_name(name, self.status) and read_attrs(self) and write_args(self, OP_INPUT, proto)
            and write_args(self, OP_OUTPUT, proto)):
        return False
    for i in range(self.attr_count):
        write_attr(&self.attrs[i], proto)
    write_options(self, proto)
    return allocated(not proto.out_of_memory, self.status)


cdef bint op_spec_compile(Slice draft, WireWriter* proto, Status* status) noexcept nogil:
    cdef Compiler self = Compiler(
        draft=draft, rest=draft, attrs=<AttrSpec*>memory_alloc_zeroed(wire_count(draft, OP_ATTR) + 1, sizeof(AttrSpec)),
        attr_count=0, names=hash_map_empty(), takes_resource=False, status=status)
    cdef bint succeeded = allocated(self.attrs != NULL, status) and write_op(&self, proto)
    cdef size_t i
    for i in range(self.attr_count):
        wire_writer_free(&self.attrs[i].allowed)
        wire_writer_free(&self.attrs[i].default)
    memory_free(self.attrs)
    hash_map_free(&self.names)
    return succeeded
