from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.attribute cimport Attr, AttrMap, attrs_find
from tfc._runtime.core.base cimport (
    Arena, HashMap, Slice, hash_map_empty, hash_map_free, hash_map_get, hash_map_put, lock_release, lock_shared,
    mutex_lock, mutex_unlock, slice_is, slice_make, slice_of, slice_width, vector_free, vector_push, vector_reserve,
)
from tfc._runtime.core.objects cimport OBJECT_TABLE, OBJECT_VARIABLE
from tfc._runtime.core.public_types cimport TF_ATTR_BOOL, TF_ATTR_STRING, TF_FAILED_PRECONDITION, TF_UNIMPLEMENTED
from tfc._runtime.core.resources cimport Resources, resource_name_is_anonymous, resources_obtain
from tfc._runtime.core.status cimport Status, allocated, arena_new, either, status_fail, status_prefix
from tfc._runtime.core.tensor cimport Tensor, tensor_of_type, tensor_release
from tfc._runtime.core.variable cimport Variable, variable_describe, variable_new, variable_read
from tfc._runtime.formats.attr_value cimport attr_map_parse
from tfc._runtime.formats.graph_def cimport NODE_ATTR, FunctionBody, GraphDef, NodeDef, NodeDefs, function_body_parse
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output
from tfc._runtime.graph.request cimport Request, request_of
from tfc._runtime.ops.lookup_table cimport LookupTable, lookup_export, lookup_new
from tfc._runtime.plan.session cimport Session, session_run


cdef struct Survey:
    Snapshot* snapshot
    Session* session
    const HashMap* needed
    HashMap seen  # The objects that were reached through a shared name.
    Arena* arena
    Status* status

cdef struct Sighting:
    const void* instance
    int64_t is_reference  # TensorFlow keeps the two kinds of variable apart even under one name.


cdef bint is_reference_variable(Slice op) noexcept nogil:
    return slice_is(op, "VariableV2") or slice_is(op, "Variable")


cdef bint is_variable(Slice op) noexcept nogil:
    return is_reference_variable(op) or slice_is(op, "VarHandleOp")


cdef bint is_reference_table(Slice op) noexcept nogil:
    return slice_is(op, "HashTable") or slice_is(op, "MutableHashTable") or slice_is(op, "MutableHashTableOfTensors")


cdef bint is_table(Slice op) noexcept nogil:
    return (is_reference_table(op) or slice_is(op, "HashTableV2") or slice_is(op, "MutableHashTableV2")
            or slice_is(op, "MutableHashTableOfTensorsV2"))


cdef Slice text_attr(AttrMap attrs, const char* name) noexcept nogil:
    cdef const Attr* attr = attrs_find(attrs, slice_of(name))
    return attr.values.strings[0] if attr != NULL and attr.type == TF_ATTR_STRING and attr.count else slice_of("")


cdef bint flag_attr(AttrMap attrs, const char* name) noexcept nogil:
    cdef const Attr* attr = attrs_find(attrs, slice_of(name))
    return attr != NULL and attr.type == TF_ATTR_BOOL and attr.count and attr.values.ints[0] != 0


cdef void* fetch_object(Survey* self, const Holding* holding) noexcept nogil:
    """For a table that belongs to its node. The session keeps it alive."""
    cdef Graph* graph = self.session.engine.graph
    cdef TF_Output output
    cdef Request request = request_of(NULL, 0, &output, 1, NULL, 0)
    cdef Tensor handle
    if holding.is_reference:
        status_fail(self.status, TF_UNIMPLEMENTED, "a table of this older op needs a shared name")
        return NULL
    mutex_lock(&graph.lock)
    output = TF_Output(<Operation*>hash_map_get(&graph.operations_by_name, holding.node.name), 0)
    mutex_unlock(&graph.lock)
    if not session_run(self.session, &request, NULL, &handle, 0, NULL, self.status):
        return NULL
    cdef void* instance = (<void**>handle.data)[0]
    tensor_release(&handle)
    return instance


cdef void* find_object(Survey* self, const Holding* holding, AttrMap attrs) noexcept nogil:
    cdef Resources* resources = &self.session.engine.resources
    cdef Slice container = text_attr(attrs, "container"), name = text_attr(attrs, "shared_name")
    if is_variable(holding.node.op):
        name = holding.node.name if name.size == 0 and holding.is_reference else name
        return resources_obtain(resources, OBJECT_VARIABLE, container, name, variable_new, self.status)
    if name.size == 0 and not flag_attr(attrs, "use_node_name_sharing"):
        return fetch_object(self, holding)
    return resources_obtain(resources, OBJECT_TABLE, container, name if name.size else holding.node.name, lookup_new,
                            self.status)


cdef bint note_sighting(Survey* self, const void* instance, bint is_reference, bint* is_first) noexcept nogil:
    cdef Sighting* sighting = <Sighting*>arena_new(self.arena, 1, sizeof(Sighting), self.status)
    if sighting == NULL:
        return False
    sighting[0] = Sighting(instance, is_reference)
    is_first[0] = hash_map_get(&self.seen, slice_make(sighting, sizeof(Sighting))) == NULL
    return allocated(hash_map_put(&self.seen, slice_make(sighting, sizeof(Sighting)), instance), self.status)


cdef bint read_parts(Survey* self, Holding* holding, void* instance) noexcept nogil:
    """Leaves it without parts if it has not been initialised."""
    cdef LookupTable* table = <LookupTable*>instance
    cdef Tensor value
    cdef bint is_filled
    if is_variable(holding.node.op):
        if variable_describe(<Variable*>instance, &value) == 0:
            return True
        holding.part_count = 1
        return variable_read(<Variable*>instance, value.dtype, holding.parts, self.status)
    lock_shared(&table.lock)
    is_filled = table.is_filled
    lock_release(&table.lock)
    if not is_filled:
        return True
    holding.part_count = 2
    holding.parts[0] = tensor_of_type(table.type.key_dtype, NULL)
    holding.parts[1] = tensor_of_type(table.type.value_dtype, NULL)
    return lookup_export(table, &holding.parts[0], &holding.parts[1], self.status)


cdef bint may_be_uninitialised(Survey* self, const Holding* holding) noexcept nogil:
    cdef Slice op = holding.node.op
    return (holding.is_in_function or hash_map_get(self.needed, holding.node.name) == NULL
            or not (is_variable(op) or slice_is(op, "HashTable") or slice_is(op, "HashTableV2")))


cdef bint fill_holding(Survey* self, Holding* holding, bint* is_kept) noexcept nogil:
    cdef AttrMap attrs
    cdef bint is_first = True
    if not attr_map_parse(holding.node.proto, NODE_ATTR, False, &attrs, self.arena, self.status):
        return False
    cdef Slice name = text_attr(attrs, "shared_name")
    if resource_name_is_anonymous(name) or (holding.is_in_function and name.size == 0):
        return True
    cdef void* instance = find_object(self, holding, attrs)
    if instance == NULL or not (read_parts(self, holding, instance) and (
            name.size == 0 or note_sighting(self, instance, holding.is_reference, &is_first))):
        return False
    is_kept[0] = is_first and holding.part_count > 0
    return holding.part_count > 0 or may_be_uninitialised(self, holding) or status_fail(
        self.status, TF_FAILED_PRECONDITION, "a signature depends on it, but it has not been initialised")


cdef void release_parts(Holding* holding) noexcept nogil:
    tensor_release(&holding.parts[0])
    tensor_release(&holding.parts[1])


cdef bint survey_node(Survey* self, const NodeDef* node, bint is_in_function) noexcept nogil:
    cdef Holding holding
    cdef bint is_kept = False
    if not allocated(vector_reserve(&self.snapshot.holdings, 1, sizeof(Holding)), self.status):
        return False
    memset(&holding, 0, sizeof(holding))
    holding.node, holding.is_in_function = node[0], is_in_function
    holding.is_reference = is_reference_variable(node.op) or is_reference_table(node.op)
    cdef bint succeeded = fill_holding(self, &holding, &is_kept)
    if is_kept:
        (<Holding*>vector_push(&self.snapshot.holdings, sizeof(Holding)))[0] = holding
        self.snapshot.part_count += holding.part_count
    else:
        release_parts(&holding)
    return succeeded or status_prefix(self.status, "%s '%.*s'", either(is_variable(node.op), "variable", "table"),
                                      slice_width(node.name), node.name.data)


cdef bint survey_nodes(Survey* self, NodeDefs nodes, bint are_in_function) noexcept nogil:
    cdef size_t i
    for i in range(nodes.count):
        if ((is_variable(nodes.items[i].op) or is_table(nodes.items[i].op))
                and not survey_node(self, &nodes.items[i], are_in_function)):
            return False
    return True


cdef bint snapshot_take(Snapshot* snapshot, Session* session, const GraphDef* graph, const HashMap* needed,
                        Arena* arena, Status* status) noexcept nogil:
    cdef Survey self = Survey(snapshot, session, needed, hash_map_empty(), arena, status)
    cdef bint succeeded = survey_nodes(&self, graph.nodes, False)
    cdef FunctionBody body
    cdef size_t i
    for i in range(graph.function_count):
        succeeded = (succeeded and function_body_parse(&graph.functions[i], &body, arena, status)
                     and survey_nodes(&self, body.nodes, True))
    hash_map_free(&self.seen)
    return succeeded


cdef void snapshot_free(Snapshot* snapshot) noexcept nogil:
    cdef size_t i
    for i in range(snapshot.holdings.count):
        release_parts(snapshot_holding(snapshot, i))
    vector_free(&snapshot.holdings)
