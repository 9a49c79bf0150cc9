from tfc._runtime.core.attribute cimport Attr, AttrMap
from tfc._runtime.core.base cimport (
    Arena, Slice, Vector, WireReader, WireWriter, arena_adopt, arena_empty, arena_free, counter_add, lock_alone,
    lock_release, mutex_lock, mutex_unlock, slice_equal, slice_make, vector_empty, vector_free, vector_pointer,
    vector_push_pointer, vector_reserve, wire_append, wire_is_valid, wire_next, wire_put_bytes, wire_reader,
    wire_writer, wire_writer_free,
)
from tfc._runtime.core.public_types cimport TF_INTERNAL, TF_INVALID_ARGUMENT, TF_OUT_OF_RANGE
from tfc._runtime.core.shape cimport Shape, shape_merge, shape_text
from tfc._runtime.core.status cimport Status, allocated, arena_new, arena_text, status_clear, status_fail, status_ok
from tfc._runtime.formats.attr_value cimport attr_value_parse
from tfc._runtime.formats.fields cimport NODE_FULL_TYPE, keep_written
from tfc._runtime.formats.graph_def cimport CONTROL_SLOT, NODE_ATTR
from tfc._runtime.formats.op_def cimport NO_ATTR, op_def_find_attr
from tfc._runtime.formats.tensor_proto cimport malformed
from tfc._runtime.graph.graph cimport Edge, Graph, Operation, TF_Output, edge_link, edge_unlink, output_tensor
from tfc._runtime.graph.operation cimport (
    operation_check_input, operation_check_inputs, operation_describe, operation_infer,
)
from tfc._runtime.ops.registry cimport op_type_is
from tfc._runtime.ops.signature cimport args_describe


cdef void edit_begin(Graph* graph) noexcept nogil:
    lock_alone(&graph.editing)
    mutex_lock(&graph.lock)


cdef void edit_end(Graph* graph) noexcept nogil:
    counter_add(&graph.revision, 1)
    edit_end_unchanged(graph)


cdef void edit_end_unchanged(Graph* graph) noexcept nogil:
    mutex_unlock(&graph.lock)
    lock_release(&graph.editing)


cdef bint forget_own_values(Operation* operation) noexcept nogil:
    cdef bint had_any = False
    cdef int i
    for i in range(operation.output_count):
        had_any |= operation.outputs[i].data != NULL
        operation.outputs[i].data = NULL
    return had_any


cdef bint forget_values(Operation* operation, Status* status) noexcept nogil:
    """Drops the small constants that were worked out from it. They only ever spare some work."""
    cdef Vector pending = vector_empty()
    cdef const Edge* edge
    if not allocated(vector_reserve(&pending, operation.graph.operations.count, sizeof(void*)), status):
        return False
    forget_own_values(operation)
    vector_push_pointer(&pending, operation)
    while pending.count > 0:
        edge = (<Operation*>vector_pointer(&pending, pending.count - 1)).first_consumer
        pending.count -= 1
        while edge != NULL:
            if edge.source.index != CONTROL_SLOT and forget_own_values(edge.target):
                vector_push_pointer(&pending, edge.target)
            edge = edge.next_consumer
    vector_free(&pending)
    return True


cdef bint edit_replace_input(Operation* operation, int position, TF_Output source, Status* status) noexcept nogil:
    cdef Shape shape = output_tensor(source).shape
    cdef Edge* edge
    if not 0 <= position < operation.input_count:
        return status_fail(status, TF_OUT_OF_RANGE, "it has %d inputs, so none of index %d", operation.input_count,
                           position)
    edge = &operation.inputs[position]
    if not shape_merge(&shape, &output_tensor(edge.source).shape):
        return status_fail(status, TF_INVALID_ARGUMENT, "input %d has shape %s, which conflicts with %s", position,
                           shape_text(&output_tensor(edge.source).shape).chars, shape_text(&shape).chars)
    if not (operation_check_input(operation, position, source, status) and forget_values(operation, status)):
        return False
    edge_unlink(edge)
    edge.source = source
    edge_link(edge)
    return True


cdef void move_edge(Edge* place, Edge* edge) noexcept nogil:
    edge_unlink(edge)
    place[0] = edge[0]
    edge_link(place)


cdef bint insert_edge(Operation* operation, int position, TF_Output source, Status* status) noexcept nogil:
    cdef int i, count = operation.input_count + operation.control_count
    cdef Edge* edges = operation.inputs
    if operation.spare_edges == 0:
        edges = <Edge*>arena_new(&operation.graph.arena, 2 * <size_t>count + 1, sizeof(Edge), status)
        if edges == NULL:
            return False
        for i in range(count):
            move_edge(&edges[i], &operation.inputs[i])
        operation.inputs = edges
        operation.spare_edges = count + 1
    for i in range(count, position, -1):
        move_edge(&edges[i], &edges[i - 1])
    edges[position].source = source
    edges[position].target = operation
    edge_link(&edges[position])
    operation.spare_edges -= 1
    operation.control_count += source.index == CONTROL_SLOT
    operation.input_count += source.index != CONTROL_SLOT
    return True


cdef bint is_functional_loop(const Operation* operation) noexcept nogil:
    return op_type_is(&operation.type, "While") or op_type_is(&operation.type, "StatelessWhile")


cdef bint edit_add_loop_input(Operation* operation, TF_Output source, Status* status) noexcept nogil:
    if not is_functional_loop(operation):
        return status_fail(status, TF_INTERNAL, "only a While or a StatelessWhile can be given more inputs")
    return (operation_check_input(operation, operation.input_count, source, status)
            and insert_edge(operation, operation.input_count, source, status))


cdef bint waits_for(const Operation* operation, const Operation* source) noexcept nogil:
    """Looks from both ends in step, so that a wide fan on one side costs nothing."""
    cdef const Edge* leaving = source.first_consumer
    cdef int i = 0
    while leaving != NULL and i < operation.control_count:
        if (operation.inputs[operation.input_count + i].source.oper == source
                or (leaving.target == operation and leaving.source.index == CONTROL_SLOT)):
            return True
        leaving = leaving.next_consumer
        i += 1
    return False


cdef bint edit_add_control(Operation* operation, Operation* source, Status* status) noexcept nogil:
    return waits_for(operation, source) or insert_edge(operation, operation.input_count + operation.control_count,
                                                       TF_Output(source, CONTROL_SLOT), status)


cdef void edit_remove_controls(Operation* operation) noexcept nogil:
    while operation.control_count > 0:
        operation.control_count -= 1
        operation.spare_edges += 1
        edge_unlink(&operation.inputs[operation.input_count + operation.control_count])


cdef bint replace_attr(AttrMap* attrs, Slice name, const Slice* proto, Arena* arena, Status* status) noexcept nogil:
    cdef AttrMap old = attrs[0]
    cdef Attr* added
    cdef const char* kept
    cdef int i
    attrs[0] = AttrMap(items=<Attr*>arena_new(arena, old.count + 1, sizeof(Attr), status), count=0)
    if attrs.items == NULL:
        return False
    for i in range(old.count):
        if not slice_equal(old.items[i].name, name):
            attrs.items[attrs.count] = old.items[i]
            attrs.count += 1
    if proto == NULL:
        return True
    added = &attrs.items[attrs.count]
    attrs.count += 1
    added.name = slice_make(arena_text(arena, name, status), name.size)
    kept = arena_text(arena, proto[0], status)
    return (added.name.data != NULL and kept != NULL
            and attr_value_parse(slice_make(kept, proto.size), added, arena, status))


cdef bint check_neighbours(const Operation* changed, const Operation* original, Status* status) noexcept nogil:
    cdef const Edge* edge = original.first_consumer
    cdef int i
    while edge != NULL:
        i = edge.source.index
        if i != CONTROL_SLOT and (i >= changed.output_count or changed.outputs[i].dtype != original.outputs[i].dtype):
            return status_fail(status, TF_INVALID_ARGUMENT, "output %d, which '%s' reads, would go or change its dtype",
                               i, edge.target.name)
        edge = edge.next_consumer
    if not is_functional_loop(changed):
        return operation_check_inputs(changed, status)
    for i in range(changed.input_count):  # More may follow, by edit_add_loop_input.
        if not operation_check_input(changed, i, changed.inputs[i].source, status):
            return False
    return True


cdef void infer_again(Operation* operation, Arena* arena) noexcept nogil:
    """Several edits may be needed before the attributes agree, so a failure is left for a run to report."""
    cdef Status ignored = status_ok()
    if not (operation_check_inputs(operation, &ignored) and operation_infer(operation, arena, &ignored)):
        args_describe(operation.type.signature.outputs, operation.attrs, operation.outputs)
    status_clear(&ignored)


cdef bint edit_attr(Operation* operation, Slice name, const Slice* proto, Status* status) noexcept nogil:
    cdef bint is_declared = op_def_find_attr(operation.type.signature, name) != NO_ATTR
    cdef Operation changed = operation[0]
    cdef Arena arena = arena_empty()
    if not replace_attr(&changed.attrs, name, proto, &arena, status) or (is_declared and not (
            operation_describe(&changed, &arena, status) and check_neighbours(&changed, operation, status)
            and forget_values(operation, status))):
        arena_free(&arena)
        return False
    operation.attrs = changed.attrs
    if is_declared:
        operation.is_generic = changed.is_generic
        operation.outputs = changed.outputs
        operation.output_count = changed.output_count
        infer_again(operation, &arena)
    arena_adopt(&operation.graph.arena, &arena)
    return True


cdef bint edit_device(Operation* operation, Slice device, Status* status) noexcept nogil:
    cdef const char* kept = arena_text(&operation.graph.arena, device, status)
    if kept != NULL:
        operation.device = kept
    return kept != NULL


cdef bint edit_full_type(Operation* operation, Slice proto, Status* status) noexcept nogil:
    cdef WireReader reader = wire_reader(operation.imported_from)
    cdef WireWriter writer = wire_writer()
    cdef bint succeeded
    cdef Slice kept
    if not wire_is_valid(proto):
        return malformed(status, "FullTypeDef")
    while wire_next(&reader):
        if reader.number > NODE_ATTR and reader.number != NODE_FULL_TYPE:
            wire_append(&writer, reader.whole)
    wire_put_bytes(&writer, NODE_FULL_TYPE, proto)
    succeeded = keep_written(&writer, &kept, &operation.graph.arena, status)
    if succeeded:
        operation.imported_from = kept
    wire_writer_free(&writer)
    return succeeded
