from tfc._runtime.core.base cimport (
    Arena, HashMap, Slice, hash_map_get, hash_map_put, hash_map_reserve, slice_is, slice_width,
)
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, allocated, arena_new, status_fail
from tfc._runtime.formats.graph_def cimport NodeDef, NodeDefs


cdef enum Progress:
    UNSEEN
    OPEN
    PLACED

cdef struct Visit:
    Progress progress
    int next_input
    const NodeDef* caller


cdef bint nodes_index(NodeDefs nodes, HashMap* by_name, Status* status) noexcept nogil:
    cdef Slice name
    cdef size_t i
    if not allocated(hash_map_reserve(by_name, nodes.count), status):
        return False
    for i in range(nodes.count):
        name = nodes.items[i].name
        hash_map_put(by_name, name, &nodes.items[i])
        if by_name.count == i:
            return status_fail(status, TF_INVALID_ARGUMENT, "two nodes are named '%.*s'", slice_width(name), name.data)
    return True


cdef bint is_back_edge(const NodeDef* source, const NodeDef* target) noexcept nogil:
    return ((slice_is(target.op, "Merge") or slice_is(target.op, "RefMerge"))
            and (slice_is(source.op, "NextIteration") or slice_is(source.op, "RefNextIteration")))


cdef const NodeDef** nodes_order(NodeDefs nodes, const HashMap* by_name, Arena* arena, Status* status) noexcept nogil:
    cdef const NodeDef** order = <const NodeDef**>arena_new(arena, nodes.count, sizeof(NodeDef*), status)
    cdef Visit* visits = <Visit*>arena_new(arena, nodes.count, sizeof(Visit), status)
    cdef const NodeDef* node
    cdef const NodeDef* source
    cdef Visit* visit
    cdef size_t root, placed = 0
    if order == NULL or visits == NULL:
        return NULL
    for root in range(nodes.count):
        node = &nodes.items[root] if visits[root].progress == UNSEEN else NULL
        while node != NULL:  # Depth first, with the stack kept in `visits`.
            visit = &visits[node - nodes.items]
            visit.progress = OPEN
            if visit.next_input == node.input_count:
                visit.progress = PLACED
                order[placed] = node
                placed += 1
                node = visit.caller
                continue
            source = <const NodeDef*>hash_map_get(by_name, node.inputs[visit.next_input].node)
            visit.next_input += 1
            if source == NULL or visits[source - nodes.items].progress == PLACED or is_back_edge(source, node):
                continue
            if visits[source - nodes.items].progress == OPEN:
                status_fail(status, TF_INVALID_ARGUMENT, "node '%.*s' is part of a cycle", slice_width(source.name),
                            source.name.data)
                return NULL
            visits[source - nodes.items].caller = node
            node = source
    return order
