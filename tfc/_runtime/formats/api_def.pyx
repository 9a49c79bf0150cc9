"""An op keeps its OpDef and its overrides as they came, and they are merged when it is written."""

from libc.stdint cimport uint32_t

from tfc._runtime.core.base cimport (
    WIRE_VARINT, Slice, Vector, WireReader, WireWriter, arena_alloc, hash_map_get, hash_map_put, slice_equal,
    slice_make, slice_of, slice_width, vector_empty, vector_free, vector_pointer, vector_push_pointer, wire_append,
    wire_begin, wire_count, wire_end, wire_find, wire_get_bytes, wire_get_value, wire_is_valid_with, wire_next,
    wire_put_bytes, wire_put_number, wire_reader,
)
from tfc._runtime.core.public_types cimport TF_FAILED_PRECONDITION
from tfc._runtime.core.status cimport Status, arena_new, arena_text, status_fail, status_out_of_memory
from tfc._runtime.formats.fields cimport (
    ARG_DESCRIPTION, ATTR_DEFAULT, ATTR_DESCRIPTION, OP_ATTR, OP_DESCRIPTION, OP_INPUT, OP_LIST_OP, OP_NAME, OP_SUMMARY,
)
from tfc._runtime.formats.tensor_proto cimport malformed


cdef enum:
    API_DEFS_OP = 1
    API_NAME = 1
    API_VISIBILITY = 2
    API_ENDPOINT = 3
    API_INPUT = 4
    API_OUTPUT = 5
    API_ATTR = 6
    API_SUMMARY = 7
    API_DESCRIPTION = 8
    API_DESCRIPTION_PREFIX = 9
    API_DESCRIPTION_SUFFIX = 10
    API_ARG_ORDER = 11
    API_VISIBLE = 1
    ENDPOINT_NAME = 1
    MEMBER_OFFSET = API_INPUT - <int>OP_INPUT  # Inputs, outputs and attributes are in the same order in both messages.

cdef enum:
    MEMBER_NAME = 1  # In the OpDef too.
    MEMBER_NEW_NAME = 2
    MEMBER_DEFAULT = 3
    MEMBER_ARG_DESCRIPTION = 3
    MEMBER_ATTR_DESCRIPTION = 4

cdef struct Override:
    Slice proto
    Override* earlier

cdef struct Entry:
    Slice op
    Override* latest


cdef bint api_defs_start(ApiDefMap* map, Slice op_list, Status* status) noexcept nogil:
    cdef WireReader ops
    cdef Entry* entry
    if not wire_is_valid_with(op_list, 1 << OP_LIST_OP):
        return malformed(status, "OpList")
    op_list.data = arena_text(&map.arena, op_list, status)
    if op_list.data == NULL:
        return False
    ops = wire_reader(op_list)
    while wire_find(&ops, OP_LIST_OP):
        entry = <Entry*>arena_alloc(&map.arena, 1, sizeof(Entry))
        if entry == NULL or not hash_map_put(&map.by_name, wire_get_bytes(ops.bytes, OP_NAME), entry):
            return status_out_of_memory(status)
        entry.op = ops.bytes
    return True


cdef Slice find_member(Slice message, uint32_t field, Slice name) noexcept nogil:
    """Empty if there is none."""
    cdef WireReader members = wire_reader(message)
    while wire_find(&members, field):
        if slice_equal(wire_get_bytes(members.bytes, MEMBER_NAME), name):
            return members.bytes
    return slice_of("")


cdef bint orders_the_inputs(Slice override, Slice op) noexcept nogil:
    cdef WireReader order, inputs = wire_reader(op)
    cdef bint found
    while wire_find(&inputs, OP_INPUT):
        order, found = wire_reader(override), False
        while not found and wire_find(&order, API_ARG_ORDER):
            found = slice_equal(order.bytes, wire_get_bytes(inputs.bytes, MEMBER_NAME))
        if not found:
            return False
    return wire_count(override, API_ARG_ORDER) == wire_count(op, OP_INPUT)


cdef bint check_override(Slice override, Slice op, Status* status) noexcept nogil:
    cdef WireReader reader = wire_reader(override)
    cdef Slice name, op_name = wire_get_bytes(op, OP_NAME)
    while wire_next(&reader):
        if API_INPUT <= reader.number <= API_ATTR:
            name = wire_get_bytes(reader.bytes, MEMBER_NAME)
            if find_member(op, reader.number - MEMBER_OFFSET, name).size == 0:
                return status_fail(status, TF_FAILED_PRECONDITION, "%.*s has no such argument or attribute as '%.*s'",
                                   slice_width(op_name), op_name.data, slice_width(name), name.data)
    return wire_count(override, API_ARG_ORDER) == 0 or orders_the_inputs(override, op) or status_fail(
        status, TF_FAILED_PRECONDITION, "arg_order must list each input of %.*s once", slice_width(op_name),
        op_name.data)


cdef Entry* entry_for(const ApiDefMap* map, Slice override) noexcept nogil:
    return <Entry*>hash_map_get(&map.by_name, wire_get_bytes(override, API_NAME))


cdef bint api_defs_override(ApiDefMap* map, Slice api_defs, Status* status) noexcept nogil:
    cdef WireReader reader = wire_reader(api_defs)
    cdef Override* override
    cdef Entry* entry
    while wire_find(&reader, API_DEFS_OP):
        entry = entry_for(map, reader.bytes)
        if entry != NULL and not check_override(reader.bytes, entry.op, status):
            return False
    override = <Override*>arena_new(&map.arena, wire_count(api_defs, API_DEFS_OP), sizeof(Override), status)
    api_defs.data = arena_text(&map.arena, api_defs, status)
    if override == NULL or api_defs.data == NULL:
        return False
    reader = wire_reader(api_defs)
    while wire_find(&reader, API_DEFS_OP):
        entry = entry_for(map, reader.bytes)
        if entry != NULL:
            override[0] = Override(proto=reader.bytes, earlier=entry.latest)
            entry.latest = override
            override += 1
    return True


cdef const Override* latest_with(const Entry* entry, uint32_t field) noexcept nogil:
    cdef const Override* override = entry.latest
    while override != NULL and wire_get_bytes(override.proto, field).size + wire_get_value(override.proto, field) == 0:
        override = override.earlier
    return override


cdef Slice latest_text(const Entry* entry, uint32_t field, uint32_t op_field) noexcept nogil:
    cdef const Override* override = latest_with(entry, field)
    return wire_get_bytes(entry.op, op_field) if override == NULL else wire_get_bytes(override.proto, field)


cdef Slice member_text(const Entry* entry, uint32_t kind, Slice name, uint32_t field, Slice original) noexcept nogil:
    cdef const Override* override = entry.latest
    cdef Slice text
    while override != NULL:
        text = wire_get_bytes(find_member(override.proto, kind, name), field)
        if text.size > 0:
            return text
        override = override.earlier
    return original


cdef void append_renamed(WireWriter* writer, const Entry* entry, Slice text) noexcept nogil:
    """Prose refers to arguments and attributes between backquotes."""
    cdef size_t i, start = 0
    cdef Slice piece
    cdef uint32_t kind
    for i in range(text.size):
        if text.data[i] == c"`":
            piece = slice_make(text.data + start, i - start)
            for kind in range(API_INPUT, API_ATTR + 1 if start > 0 else 0):
                piece = member_text(entry, kind, slice_make(text.data + start, i - start), MEMBER_NEW_NAME, piece)
            wire_append(writer, piece)
            wire_append(writer, slice_of("`"))
            start = i + 1
    wire_append(writer, slice_make(text.data + start, text.size - start))


cdef void write_prose(WireWriter* writer, uint32_t field, const Entry* entry, Slice text) noexcept nogil:
    cdef size_t begun
    if text.size > 0:
        begun = wire_begin(writer, field)
        append_renamed(writer, entry, text)
        wire_end(writer, begun)


cdef void write_member(WireWriter* writer, const Entry* entry, uint32_t kind, Slice member) noexcept nogil:
    cdef Slice default, name = wire_get_bytes(member, MEMBER_NAME)
    cdef uint32_t field = MEMBER_ATTR_DESCRIPTION if kind == API_ATTR else MEMBER_ARG_DESCRIPTION
    cdef Slice description = wire_get_bytes(member, ATTR_DESCRIPTION if kind == API_ATTR else ARG_DESCRIPTION)
    cdef size_t begun = wire_begin(writer, kind)
    wire_put_bytes(writer, MEMBER_NAME, name)
    wire_put_bytes(writer, MEMBER_NEW_NAME, member_text(entry, kind, name, MEMBER_NEW_NAME, name))
    if kind == API_ATTR:
        default = member_text(entry, kind, name, MEMBER_DEFAULT, wire_get_bytes(member, ATTR_DEFAULT))
        if default.size > 0:
            wire_put_bytes(writer, MEMBER_DEFAULT, default)
    write_prose(writer, field, entry, member_text(entry, kind, name, field, description))
    wire_end(writer, begun)


cdef void write_description(WireWriter* writer, const Entry* entry) noexcept nogil:
    """Each override since the last description wraps it in its own prefix and suffix."""
    cdef const Override* replacing = latest_with(entry, API_DESCRIPTION)
    cdef const Override* stop = NULL if replacing == NULL else replacing.earlier
    cdef const Override* override = entry.latest
    cdef Vector wrappers = vector_empty()
    cdef size_t i, begun = wire_begin(writer, API_DESCRIPTION)
    cdef Slice text
    while override != stop:
        writer.out_of_memory |= not vector_push_pointer(&wrappers, override)
        text = wire_get_bytes(override.proto, API_DESCRIPTION_PREFIX)
        append_renamed(writer, entry, text)
        wire_append(writer, slice_make("\n", text.size > 0))
        override = override.earlier
    append_renamed(writer, entry, latest_text(entry, API_DESCRIPTION, OP_DESCRIPTION))
    for i in range(wrappers.count):
        override = <const Override*>vector_pointer(&wrappers, wrappers.count - 1 - i)
        text = wire_get_bytes(override.proto, API_DESCRIPTION_SUFFIX)
        wire_append(writer, slice_make("\n", text.size > 0))
        append_renamed(writer, entry, text)
    wire_end(writer, begun)
    vector_free(&wrappers)


cdef bint write_overridden_list(WireWriter* writer, const Entry* entry, uint32_t field) noexcept nogil:
    cdef const Override* override = latest_with(entry, field)
    cdef WireReader reader = wire_reader(slice_of("") if override == NULL else override.proto)
    while wire_find(&reader, field):
        wire_append(writer, reader.whole)
    return override != NULL


cdef bint api_def_write(WireWriter* writer, const ApiDefMap* map, Slice name) noexcept nogil:
    cdef const Entry* entry = <const Entry*>hash_map_get(&map.by_name, name)
    cdef const Override* visibility
    cdef WireReader reader
    cdef bint is_reordered
    cdef size_t begun
    if entry == NULL:
        return False
    wire_put_bytes(writer, API_NAME, name)
    visibility = latest_with(entry, API_VISIBILITY)
    wire_put_number(writer, API_VISIBILITY, WIRE_VARINT,
                    API_VISIBLE if visibility == NULL else wire_get_value(visibility.proto, API_VISIBILITY))
    if not write_overridden_list(writer, entry, API_ENDPOINT):
        begun = wire_begin(writer, API_ENDPOINT)
        wire_put_bytes(writer, ENDPOINT_NAME, name)
        wire_end(writer, begun)
    is_reordered = write_overridden_list(writer, entry, API_ARG_ORDER)
    reader = wire_reader(entry.op)
    while wire_next(&reader):
        if OP_INPUT <= reader.number <= OP_ATTR:
            write_member(writer, entry, reader.number + MEMBER_OFFSET, reader.bytes)
        if reader.number == OP_INPUT and not is_reordered:
            wire_put_bytes(writer, API_ARG_ORDER, wire_get_bytes(reader.bytes, MEMBER_NAME))
    write_prose(writer, API_SUMMARY, entry, latest_text(entry, API_SUMMARY, OP_SUMMARY))
    write_description(writer, entry)
    return True
