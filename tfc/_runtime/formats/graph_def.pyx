from libc.stdint cimport INT32_MAX, uint32_t, uint64_t
from libc.string cimport memchr

from tfc._runtime.core.base cimport (
    Arena, Fingerprint, HashMap, Slice, WireReader, arena_alloc, arena_empty, arena_free, fingerprint_add_bytes,
    fingerprint_start, hash_map_empty, hash_map_free, hash_map_get, hash_map_put, slice_equal, slice_make, slice_of,
    slice_width, wire_count, wire_find, wire_get_bytes, wire_get_value, wire_is_valid, wire_next, wire_reader,
)
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, arena_new, status_fail, status_out_of_memory
from tfc._runtime.formats.attr_value cimport MAP_KEY, MAP_VALUE
from tfc._runtime.formats.fields cimport (
    FUNCTION_CONTROL_RESULT, FUNCTION_LAST_MAP, FUNCTION_NODE, FUNCTION_RESULT, FUNCTION_SIGNATURE,
)
from tfc._runtime.formats.op_def cimport op_def_parse
from tfc._runtime.formats.tensor_proto cimport malformed


cdef enum:
    LONGEST_INDEX = 9  # Digits.


cdef InputName input_name_parse(Slice text) noexcept nogil:
    cdef InputName name = InputName(node=text, output=slice_of(""), index=0, has_index=False)
    cdef size_t i, digits = 0
    cdef const char* colon
    if text.size > 0 and text.data[0] == c"^":
        name.node = slice_make(text.data + 1, text.size - 1)
        name.index = CONTROL_SLOT
        return name
    while digits < min(text.size, <size_t>LONGEST_INDEX) and c"0" <= text.data[text.size - 1 - digits] <= c"9":
        digits += 1
    if 0 < digits < text.size and text.data[text.size - 1 - digits] == c":":
        name.has_index = True
        name.node.size -= digits + 1
        for i in range(text.size - digits, text.size):
            name.index = 10 * name.index + text.data[i] - c"0"
    colon = <const char*>memchr(name.node.data, c":", name.node.size) if name.node.size else NULL
    if colon != NULL:
        name.output = slice_make(colon + 1, name.node.data + name.node.size - colon - 1)
        name.node.size = colon - name.node.data
    return name


cdef bint parse_node(Slice proto, NodeDef* node, Arena* arena, Status* status) noexcept nogil:
    cdef WireReader reader = wire_reader(proto)
    node.proto = proto
    node.name = node.op = node.device = slice_of("")
    node.inputs = <InputName*>arena_new(arena, wire_count(proto, NODE_INPUT), sizeof(InputName), status)
    if node.inputs == NULL:
        return False
    while wire_next(&reader):
        if reader.number == NODE_NAME:
            node.name = reader.bytes
        elif reader.number == NODE_OP:
            node.op = reader.bytes
        elif reader.number == NODE_DEVICE:
            node.device = reader.bytes
        elif reader.number == NODE_INPUT:
            node.inputs[node.input_count] = input_name_parse(reader.bytes)
            node.input_count += 1
    if reader.malformed:
        return malformed(status, "NodeDef")
    if node.name.size == 0:
        return status_fail(status, TF_INVALID_ARGUMENT, "a node of type '%.*s' has no name", slice_width(node.op),
                           node.op.data)
    return True


cdef bint parse_nodes(Slice message, uint32_t field, NodeDefs* nodes, Arena* arena, Status* status) noexcept nogil:
    cdef WireReader reader = wire_reader(message)
    nodes.count = 0
    nodes.items = <NodeDef*>arena_new(arena, wire_count(message, field), sizeof(NodeDef), status)
    if nodes.items == NULL:
        return False
    while wire_find(&reader, field):
        if not parse_node(reader.bytes, &nodes.items[nodes.count], arena, status):
            return False
        nodes.count += 1
    return True


cdef bint function_def_parse(Slice proto, FunctionDef* function, Arena* arena, Status* status) noexcept nogil:
    function.proto = proto
    if not wire_is_valid(proto):
        return malformed(status, "FunctionDef")
    return op_def_parse(wire_get_bytes(proto, FUNCTION_SIGNATURE), &function.signature, arena, status)


cdef bint same_but_for_order(Slice a, Slice b, uint32_t first_map, uint32_t last_map, bint is_function) noexcept nogil:
    """The fields first_map to last_map are maps. Serializers write fields in order, so only their entries can move."""
    cdef WireReader ours = wire_reader(a)
    cdef WireReader theirs = wire_reader(b)
    cdef Fingerprint our_entry, their_entry
    cdef uint64_t difference = 0
    while wire_next(&ours):
        if not wire_next(&theirs) or ours.number != theirs.number:
            return False
        if first_map <= ours.number <= last_map:
            our_entry = their_entry = fingerprint_start()
            fingerprint_add_bytes(&our_entry, ours.whole)
            fingerprint_add_bytes(&their_entry, theirs.whole)
            difference += our_entry.low - their_entry.low
        elif is_function and ours.number == FUNCTION_NODE:
            if not same_but_for_order(ours.bytes, theirs.bytes, NODE_ATTR, NODE_ATTR, False):
                return False
        elif not slice_equal(ours.whole, theirs.whole):
            return False
    return difference == 0 and a.size == b.size


cdef bint function_defs_match(const FunctionDef* a, const FunctionDef* b) noexcept nogil:
    return same_but_for_order(a.proto, b.proto, FUNCTION_RESULT, FUNCTION_LAST_MAP, True)


cdef bint parse_libraries(Slice proto, GraphDef* graph, Arena* arena, Status* status) noexcept nogil:
    """Concatenated GraphDefs are a GraphDef, so there may be several libraries."""
    cdef WireReader libraries = wire_reader(proto)
    cdef WireReader functions
    cdef size_t count = 0
    while wire_find(&libraries, GRAPH_LIBRARY):
        if not wire_is_valid(libraries.bytes):
            return malformed(status, "FunctionDefLibrary")
        count += wire_count(libraries.bytes, LIBRARY_FUNCTION)
    graph.function_count = 0
    graph.functions = <FunctionDef*>arena_new(arena, count, sizeof(FunctionDef), status)
    if graph.functions == NULL:
        return False
    libraries = wire_reader(proto)
    while wire_find(&libraries, GRAPH_LIBRARY):
        functions = wire_reader(libraries.bytes)
        while wire_find(&functions, LIBRARY_FUNCTION):
            if not function_def_parse(functions.bytes, &graph.functions[graph.function_count], arena, status):
                return False
            graph.function_count += 1
    return True


cdef bint graph_def_parse(Slice proto, GraphDef* graph, Arena* arena, Status* status) noexcept nogil:
    cdef Slice versions = wire_get_bytes(proto, GRAPH_VERSIONS)
    if proto.size > INT32_MAX or not wire_is_valid(proto) or not wire_is_valid(versions):
        return malformed(status, "GraphDef")
    graph.producer = <int>wire_get_value(versions, VERSIONS_PRODUCER)
    graph.min_consumer = <int>wire_get_value(versions, VERSIONS_MIN_CONSUMER)
    return parse_nodes(proto, GRAPH_NODE, &graph.nodes, arena, status) and parse_libraries(proto, graph, arena, status)


cdef bint parse_results(const FunctionDef* function, InputName* results, Status* status) noexcept nogil:
    cdef WireReader reader = wire_reader(function.proto)
    cdef HashMap entries = hash_map_empty()
    cdef const InputName* found
    cdef Arena scratch = arena_empty()
    cdef InputName* source
    cdef Slice name
    cdef int i
    try:
        while wire_find(&reader, FUNCTION_RESULT):
            source = <InputName*>arena_alloc(&scratch, 1, sizeof(InputName))
            if source == NULL or not hash_map_put(&entries, wire_get_bytes(reader.bytes, MAP_KEY), source):
                return status_out_of_memory(status)
            source[0] = input_name_parse(wire_get_bytes(reader.bytes, MAP_VALUE))
        for i in range(function.signature.outputs.count):
            name = function.signature.outputs.items[i].name
            found = <const InputName*>hash_map_get(&entries, name)
            if found == NULL:
                return status_fail(status, TF_INVALID_ARGUMENT, "nothing is returned for the output '%.*s'",
                                   slice_width(name), name.data)
            results[i] = found[0]
        return True
    finally:
        hash_map_free(&entries)
        arena_free(&scratch)


cdef bint function_body_parse(const FunctionDef* function, FunctionBody* body, Arena* arena,
                              Status* status) noexcept nogil:
    cdef WireReader reader = wire_reader(function.proto)
    body.effect_count = 0
    body.effects = <Slice*>arena_new(arena, wire_count(function.proto, FUNCTION_CONTROL_RESULT), sizeof(Slice), status)
    body.results = <InputName*>arena_new(arena, function.signature.outputs.count, sizeof(InputName), status)
    if body.effects == NULL or body.results == NULL:
        return False
    while wire_find(&reader, FUNCTION_CONTROL_RESULT):
        body.effects[body.effect_count] = wire_get_bytes(reader.bytes, MAP_VALUE)
        body.effect_count += 1
    return (parse_nodes(function.proto, FUNCTION_NODE, &body.nodes, arena, status)
            and parse_results(function, body.results, status))
