from libc.stdlib cimport qsort

from tfc._runtime.core.base cimport (
    hash_map_free, hash_map_get, hash_map_put, vector_free, vector_pointer, vector_push_pointer,
)
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, allocated, status_fail, status_out_of_memory, status_prefix
from tfc._runtime.formats.graph_def cimport CONTROL_SLOT
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output, graph_check_operation, graph_check_output
from tfc._runtime.ops.registry cimport op_type_is_placeholder


cdef bint request_check(const Graph* graph, const Request* request, Status* status) noexcept nogil:
    cdef int i
    if (min(request.feed_count, request.fetch_count, request.target_count) < 0
            or (request.feed_count and request.feeds == NULL) or (request.fetch_count and request.fetches == NULL)
            or (request.target_count and request.targets == NULL)):
        return status_fail(status, TF_INVALID_ARGUMENT, "a count is negative, or its array is NULL")
    for i in range(request.feed_count):
        if not graph_check_output(graph, request.feeds[i], status):
            return status_prefix(status, "input %d", i)
    for i in range(request.fetch_count):
        if not graph_check_output(graph, request.fetches[i], status):
            return status_prefix(status, "output %d", i)
    for i in range(request.target_count):
        if not graph_check_operation(graph, request.targets[i], status):
            return status_prefix(status, "target %d", i)
    return True


cdef bint request_check_purpose(const Request* request, Status* status) noexcept nogil:
    return request.fetch_count > 0 or request.target_count > 0 or status_fail(
        status, TF_INVALID_ARGUMENT, "a run needs at least one output or target")


cdef const TF_Output* selection_feed(const Selection* selection, const TF_Output* output) noexcept nogil:
    return <const TF_Output*>hash_map_get(&selection.feeds, output_key(output))


cdef bint need(Selection* selection, TF_Output source) noexcept nogil:
    cdef TF_Output first = TF_Output(source.oper, 0)
    if selection_feed(selection, &source) != NULL or hash_map_get(&selection.seen, operation_key(source.oper)) != NULL:
        return True
    if op_type_is_placeholder(&source.oper.type) and selection_feed(selection, &first) != NULL:
        return True  # Feeding a placeholder is all that running it could mean.
    return (hash_map_put(&selection.seen, operation_key(source.oper), source.oper)
            and vector_push_pointer(&selection.operations, source.oper))


cdef int by_id(const void* a, const void* b) noexcept nogil:
    return 1 if (<Operation**>a)[0].id > (<Operation**>b)[0].id else -1


cdef bint walk_back(const Request* request, Selection* selection) noexcept nogil:
    cdef const Operation* operation
    cdef size_t visited = 0
    cdef int i
    for i in range(request.finished_count):
        if not hash_map_put(&selection.seen, operation_key(request.finished[i]), request.finished[i]):
            return False
    for i in range(request.fetch_count):
        if not need(selection, request.fetches[i]):
            return False
    for i in range(request.target_count):
        if not need(selection, TF_Output(<Operation*>request.targets[i], CONTROL_SLOT)):
            return False
    while visited < selection.operations.count:
        operation = <const Operation*>vector_pointer(&selection.operations, visited)
        visited += 1
        for i in range(operation.input_count + operation.control_count):
            if not need(selection, operation.inputs[i].source):
                return False
    if visited > 1:
        qsort(selection.operations.items, visited, sizeof(void*), by_id)
    return True


cdef bint request_select(const Request* request, Selection* selection, Status* status) noexcept nogil:
    cdef const TF_Output* feed
    cdef int i
    for i in range(request.feed_count):
        feed = &request.feeds[i]
        if selection_feed(selection, feed) != NULL:
            return status_fail(status, TF_INVALID_ARGUMENT, "'%s:%d' is fed twice", feed.oper.name, feed.index)
        if not hash_map_put(&selection.feeds, output_key(feed), feed):
            return status_out_of_memory(status)
    return allocated(walk_back(request, selection), status)


cdef void selection_free(Selection* selection) noexcept nogil:
    vector_free(&selection.operations)
    hash_map_free(&selection.feeds)
    hash_map_free(&selection.seen)
