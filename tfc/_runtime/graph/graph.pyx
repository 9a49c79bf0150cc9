from tfc._runtime.core.base cimport (
    Slice, arena_free, hash_map_free, hash_map_get, hash_map_put, hash_map_remove, hash_map_reserve, slice_of,
    vector_free, vector_push_pointer, vector_reserve,
)
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_OUT_OF_RANGE
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.formats.graph_def cimport FunctionDef
from tfc._runtime.ops.registry cimport OpType, op_type_of_function, registry_find


cdef void graph_clear(Graph* graph) noexcept nogil:
    vector_free(&graph.operations)
    vector_free(&graph.functions)
    hash_map_free(&graph.operations_by_name)
    hash_map_free(&graph.functions_by_name)
    hash_map_free(&graph.gradients)
    hash_map_free(&graph.handle_data)
    vector_free(&graph.imports)
    arena_free(&graph.arena)
    graph.producer = GRAPH_DEF_VERSION
    graph.min_consumer = 0


cdef void finalize(void* instance) noexcept nogil:
    graph_clear(<Graph*>instance)


cdef Graph* graph_new(Status* status) noexcept nogil:
    cdef Graph* graph = <Graph*>object_new(sizeof(Graph), OBJECT_INTERNAL, finalize, status)
    if graph != NULL:
        graph_clear(graph)
    return graph


cdef bint graph_find_type(const Graph* graph, Slice name, OpType* found, Status* status) noexcept nogil:
    cdef const FunctionDef* function = <const FunctionDef*>hash_map_get(&graph.functions_by_name, name)
    if function == NULL:
        return registry_find(name, found, status)
    found[0] = op_type_of_function(function)
    return True


cdef bint graph_reserve(Graph* graph, size_t operations, size_t functions, Status* status) noexcept nogil:
    return allocated(vector_reserve(&graph.operations, operations, sizeof(void*))
                     and hash_map_reserve(&graph.operations_by_name, operations)
                     and vector_reserve(&graph.functions, functions, sizeof(void*))
                     and hash_map_reserve(&graph.functions_by_name, functions), status)


cdef void edge_link(Edge* edge) noexcept nogil:
    cdef Operation* source = edge.source.oper
    edge.previous_consumer = source.last_consumer
    edge.next_consumer = NULL
    if source.last_consumer == NULL:
        source.first_consumer = edge
    else:
        source.last_consumer.next_consumer = edge
    source.last_consumer = edge


cdef void edge_unlink(Edge* edge) noexcept nogil:
    if edge.previous_consumer == NULL:
        edge.source.oper.first_consumer = edge.next_consumer
    else:
        edge.previous_consumer.next_consumer = edge.next_consumer
    if edge.next_consumer == NULL:
        edge.source.oper.last_consumer = edge.previous_consumer
    else:
        edge.next_consumer.previous_consumer = edge.previous_consumer


cdef void graph_add_operation(Graph* graph, Operation* operation) noexcept nogil:
    cdef int i
    operation.graph = graph
    operation.id = graph.operations.count
    vector_push_pointer(&graph.operations, operation)
    hash_map_put(&graph.operations_by_name, slice_of(operation.name), operation)
    for i in range(operation.input_count + operation.control_count):
        operation.inputs[i].target = operation
        edge_link(&operation.inputs[i])


cdef void graph_add_function(Graph* graph, const FunctionDef* function) noexcept nogil:
    vector_push_pointer(&graph.functions, function)
    hash_map_put(&graph.functions_by_name, slice_of(function.signature.name), function)


cdef void graph_remove_function(Graph* graph, const FunctionDef* function) noexcept nogil:
    cdef const FunctionDef** functions = <const FunctionDef**>graph.functions.items
    cdef size_t position = graph.functions.count - 1
    while functions[position] != function:
        position -= 1
    graph.functions.count -= 1
    functions[position] = functions[graph.functions.count]
    hash_map_remove(&graph.functions_by_name, slice_of(function.signature.name))


cdef bint graph_check_operation(const Graph* graph, const Operation* operation, Status* status) noexcept nogil:
    if operation == NULL:
        return status_fail(status, TF_INVALID_ARGUMENT,
                           "the operation is NULL, as TF_GraphOperationByName gives for a name that is not there")
    if operation.graph != graph:
        return status_fail(status, TF_INVALID_ARGUMENT, "node '%s' belongs to another graph", operation.name)
    return True


cdef bint graph_check_output(const Graph* graph, TF_Output output, Status* status) noexcept nogil:
    if not graph_check_operation(graph, output.oper, status):
        return False
    if 0 <= output.index < output.oper.output_count:
        return True
    return status_fail(status, TF_OUT_OF_RANGE, "node '%s' (%s) has %d outputs, so none of index %d", output.oper.name,
                       output.oper.type.signature.name, output.oper.output_count, output.index)


cdef bint node_name_is_valid(Slice name) noexcept nogil:
    cdef size_t i
    cdef char letter
    for i in range(name.size):
        letter = name.data[i]
        if not (c"a" <= letter <= c"z" or c"A" <= letter <= c"Z" or c"0" <= letter <= c"9" or letter in (c".", c"_")
                or (i > 0 and letter in (c"/", c"-", c">"))):
            return False
    return name.size > 0
