from libc.stdint cimport INT64_MIN, int64_t, uint32_t

from tfc._runtime.core.attribute cimport attr_type_name
from tfc._runtime.core.base cimport (
    Arena, Slice, WireReader, slice_equal, slice_is, slice_width, wire_count, wire_find, wire_get_bytes, wire_get_value,
    wire_is_valid, wire_reader,
)
from tfc._runtime.core.public_types cimport (
    TF_ATTR_FUNC, TF_ATTR_INT, TF_ATTR_TYPE, TF_INVALID_ARGUMENT, TF_AttrType, TF_DataType,
)
from tfc._runtime.core.status cimport Status, arena_new, arena_text, status_fail
from tfc._runtime.formats.attr_value cimport attr_value_parse
from tfc._runtime.formats.fields cimport (
    ARG_IS_REF, ARG_NAME, ARG_NUMBER_ATTR, ARG_TYPE, ARG_TYPE_ATTR, ARG_TYPE_LIST_ATTR, ATTR_ALLOWED, ATTR_DEFAULT,
    ATTR_HAS_MINIMUM, ATTR_MINIMUM, ATTR_NAME, ATTR_TYPE, OP_ATTR, OP_INPUT, OP_IS_STATEFUL, OP_NAME, OP_OUTPUT,
)
from tfc._runtime.formats.tensor_proto cimport malformed


cdef enum:
    MAX_DECLARED_ATTRS = 10_000  # Each argument and placeholder searches them.


cdef int op_def_find_attr(const OpDef* op, Slice name) noexcept nogil:
    cdef int i
    for i in range(op.attr_count):
        if slice_equal(op.attrs[i].name, name):
            return i
    return NO_ATTR


cdef bint parse_attr_type(Slice text, AttrDef* attr, Status* status) noexcept nogil:
    cdef int type, is_list
    for type in range(<int>TF_ATTR_FUNC + 1):
        for is_list in range(2):
            if slice_is(text, attr_type_name(<TF_AttrType>type, is_list)):
                attr.type = <TF_AttrType>type
                attr.is_list = is_list
                return True
    return status_fail(status, TF_INVALID_ARGUMENT, "'%.*s' is not a type of attribute", slice_width(text), text.data)


cdef bint parse_attr(Slice proto, AttrDef* attr, Arena* arena, Status* status) noexcept nogil:
    attr.name = wire_get_bytes(proto, ATTR_NAME)
    attr.name.data = arena_text(arena, attr.name, status)  # Clients get it as a C string.
    if attr.name.data == NULL:
        return False
    attr.default.name = attr.name
    attr.has_default = wire_count(proto, ATTR_DEFAULT) > 0
    attr.minimum = INT64_MIN
    if wire_get_value(proto, ATTR_HAS_MINIMUM):
        attr.minimum = <int64_t>wire_get_value(proto, ATTR_MINIMUM)
    return (parse_attr_type(wire_get_bytes(proto, ATTR_TYPE), attr, status)
            and attr_value_parse(wire_get_bytes(proto, ATTR_DEFAULT), &attr.default, arena, status)
            and attr_value_parse(wire_get_bytes(proto, ATTR_ALLOWED), &attr.allowed, arena, status))


cdef bint link_attr(const OpDef* op, Slice name, TF_AttrType type, bint is_list, int* index,
                    Status* status) noexcept nogil:
    index[0] = op_def_find_attr(op, name) if name.size else NO_ATTR
    if name.size == 0 or (index[0] != NO_ATTR and op.attrs[index[0]].type == type
                          and op.attrs[index[0]].is_list == is_list):
        return True
    return status_fail(status, TF_INVALID_ARGUMENT, "an argument needs an attribute '%.*s' of type %s",
                       slice_width(name), name.data, attr_type_name(type, is_list))


cdef bint parse_arg(const OpDef* op, Slice proto, ArgDef* arg, Status* status) noexcept nogil:
    arg.name = wire_get_bytes(proto, ARG_NAME)
    arg.dtype = <TF_DataType>wire_get_value(proto, ARG_TYPE)
    arg.is_ref = wire_get_value(proto, ARG_IS_REF) != 0
    return ((wire_is_valid(proto) or malformed(status, "ArgDef"))
            and link_attr(op, wire_get_bytes(proto, ARG_TYPE_ATTR), TF_ATTR_TYPE, False, &arg.type_attr, status)
            and link_attr(op, wire_get_bytes(proto, ARG_NUMBER_ATTR), TF_ATTR_INT, False, &arg.number_attr, status)
            and link_attr(op, wire_get_bytes(proto, ARG_TYPE_LIST_ATTR), TF_ATTR_TYPE, True, &arg.type_list_attr,
                          status))


cdef bint parse_args(const OpDef* op, uint32_t field, ArgDefs* args, Arena* arena, Status* status) noexcept nogil:
    cdef WireReader reader = wire_reader(op.proto)
    args.count = 0
    args.items = <ArgDef*>arena_new(arena, wire_count(op.proto, field), sizeof(ArgDef), status)
    if args.items == NULL:
        return False
    while wire_find(&reader, field):
        if not parse_arg(op, reader.bytes, &args.items[args.count], status):
            return False
        args.count += 1
    return True


cdef bint op_def_parse(Slice proto, OpDef* op, Arena* arena, Status* status) noexcept nogil:
    cdef WireReader reader = wire_reader(proto)
    if not wire_is_valid(proto):
        return malformed(status, "OpDef")
    if wire_count(proto, OP_ATTR) > MAX_DECLARED_ATTRS:
        return status_fail(status, TF_INVALID_ARGUMENT, "an op or a function may declare at most %d attributes",
                           MAX_DECLARED_ATTRS)
    op.proto = proto
    op.is_stateful = wire_get_value(proto, OP_IS_STATEFUL) != 0
    op.name = arena_text(arena, wire_get_bytes(proto, OP_NAME), status)
    op.attrs = <AttrDef*>arena_new(arena, wire_count(proto, OP_ATTR), sizeof(AttrDef), status)
    op.attr_count = 0
    if op.name == NULL or op.attrs == NULL:
        return False
    while wire_find(&reader, OP_ATTR):
        if not parse_attr(reader.bytes, &op.attrs[op.attr_count], arena, status):
            return False
        op.attr_count += 1
    return parse_args(op, OP_INPUT, &op.inputs, arena, status) and parse_args(op, OP_OUTPUT, &op.outputs, arena, status)
