from libc.string cimport memset

from tfc._runtime.core.base cimport (
    arena_alloc, arena_free, hash_map_free, hash_map_get, hash_map_put, vector_free, vector_pointer,
    vector_push_pointer,
)
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_keep, tensor_release, tensor_share
from tfc._runtime.formats.graph_def cimport CONTROL_SLOT
from tfc._runtime.graph.graph cimport Operation, TF_Output
from tfc._runtime.graph.request cimport Request, Selection, operation_key, request_select, selection_free
from tfc._runtime.ops.registry cimport op_type_is


cdef NodeProgress* node_of(const Progress* self, const Operation* operation) noexcept nogil:
    return <NodeProgress*>hash_map_get(&self.by_operation, operation_key(operation))


cdef OutputProgress* progress_of_output(const Progress* self, TF_Output output) noexcept nogil:
    cdef NodeProgress* node = node_of(self, output.oper)
    return NULL if node == NULL else &node.outputs[output.index]


cdef void release_values(Progress* self, bint even_if_awaited) noexcept nogil:
    cdef NodeProgress* node
    cdef size_t position
    cdef int i
    for position in range(self.nodes.count):
        node = progress_node(self, position)
        for i in range(node.operation.output_count):
            if even_if_awaited or not output_is_awaited(&node.outputs[i]):
                tensor_release(&node.outputs[i].value)


cdef void progress_free(Progress* self) noexcept nogil:
    release_values(self, True)
    vector_free(&self.nodes)
    hash_map_free(&self.by_operation)
    arena_free(&self.arena)


cdef bint add_node(Progress* self, const Operation* operation, bint is_finished) noexcept nogil:
    cdef NodeProgress* node = <NodeProgress*>arena_alloc(&self.arena, 1, sizeof(NodeProgress))
    if node == NULL:
        return False
    node.operation = <Operation*>operation
    node.is_finished = is_finished
    node.outputs = <OutputProgress*>arena_alloc(&self.arena, operation.output_count, sizeof(OutputProgress))
    return (node.outputs != NULL and hash_map_put(&self.by_operation, operation_key(operation), node)
            and vector_push_pointer(&self.nodes, node))


cdef bint add_nodes(Progress* self, const Request* declared, const Selection* selection) noexcept nogil:
    cdef const Operation* fed
    cdef size_t i
    for i in range(<size_t>declared.feed_count):
        fed = declared.feeds[i].oper
        if hash_map_get(&selection.seen, operation_key(fed)) == NULL and node_of(self, fed) == NULL:
            if not add_node(self, fed, True):
                return False
    for i in range(selection.operations.count):
        if not add_node(self, <const Operation*>vector_pointer(&selection.operations, i), False):
            return False
    return True


cdef bint refuse(TF_Output output, const char* reason, Status* status) noexcept nogil:
    return status_fail(status, TF_INVALID_ARGUMENT, "'%s:%d' %s", output.oper.name, output.index, reason)


cdef bint is_variable(const Operation* operation) noexcept nogil:
    """A reference is no value that could be kept, so such a node runs again in each step that needs it."""
    return op_type_is(&operation.type, "VariableV2") or op_type_is(&operation.type, "Variable")


cdef bint names_variable(const Progress* self, TF_Output source) noexcept nogil:
    return is_variable(source.oper) and progress_of_output(self, source).role not in (ROLE_TO_BE_FED, ROLE_FED)


cdef void count_readers(Progress* self, const Operation* operation, int change) noexcept nogil:
    cdef int i
    for i in range(operation.input_count):
        if not names_variable(self, operation.inputs[i].source):
            progress_of_output(self, operation.inputs[i].source).readers += change


cdef bint assign_roles(Progress* self, const Request* declared, Status* status) noexcept nogil:
    cdef OutputProgress* output
    cdef NodeProgress* node
    cdef size_t position
    cdef int i
    for i in range(declared.feed_count):
        progress_of_output(self, declared.feeds[i]).role = ROLE_TO_BE_FED
    self.outstanding = declared.feed_count
    for i in range(declared.fetch_count):
        output = progress_of_output(self, declared.fetches[i])
        if output.role == ROLE_TO_BE_FED:
            return refuse(declared.fetches[i], "is both fed and fetched", status)
        self.outstanding += output.role == ROLE_NONE
        output.role = ROLE_TO_BE_FETCHED
    for i in range(declared.target_count):
        node = node_of(self, declared.targets[i])
        node.is_target = node.is_awaited = True
    for position in range(self.nodes.count):
        node = progress_node(self, position)
        if not node.is_finished:
            count_readers(self, node.operation, 1)
            for i in range(node.operation.input_count, edge_count(node)):
                node_of(self, node.operation.inputs[i].source.oper).is_awaited = True
    return True


cdef bint progress_declare(Progress* self, const Request* declared, Status* status) noexcept nogil:
    cdef Selection selection
    memset(&selection, 0, sizeof(selection))
    try:
        return (request_select(declared, &selection, status)
                and allocated(add_nodes(self, declared, &selection), status) and assign_roles(self, declared, status))
    finally:
        selection_free(&selection)


cdef NodeProgress* unfinished_source(const Progress* self, TF_Output source) noexcept nogil:
    """The operation that has yet to run for this edge, if any."""
    cdef NodeProgress* node = node_of(self, source.oper)
    if node.is_finished or (source.index != CONTROL_SLOT
                            and node.outputs[source.index].role in (ROLE_TO_BE_FED, ROLE_FED)):
        return NULL
    return node


cdef bint edge_lacks_feed(const Progress* self, TF_Output source) noexcept nogil:
    cdef const NodeProgress* producer = unfinished_source(self, source)
    if source.index != CONTROL_SLOT and progress_of_output(self, source).role == ROLE_TO_BE_FED:
        return True
    return producer != NULL and producer.lacks_feed


cdef int edge_count(const NodeProgress* node) noexcept nogil:
    return node.operation.input_count + node.operation.control_count


# An edge may come from a later node, as in a loop. So these two say whether they marked any, and are then repeated.

cdef bint spread_lack_of_feeds(Progress* self) noexcept nogil:
    cdef bint changed = False
    cdef NodeProgress* node
    cdef size_t position
    cdef int i
    for position in range(self.nodes.count):
        node = progress_node(self, position)
        for i in range(0 if node.is_finished or node.lacks_feed else edge_count(node)):
            if edge_lacks_feed(self, node.operation.inputs[i].source):
                node.lacks_feed = changed = True
    return changed


cdef bint spread_to_sources(Progress* self) noexcept nogil:
    cdef bint changed = False
    cdef NodeProgress* producer
    cdef NodeProgress* node
    cdef size_t position
    cdef int i
    for position in range(self.nodes.count, 0, -1):
        node = progress_node(self, position - 1)
        for i in range(edge_count(node) if node.is_due else 0):
            producer = unfinished_source(self, node.operation.inputs[i].source)
            if producer != NULL and not producer.is_due:
                producer.is_due = changed = True
    return changed


cdef void mark_ready_targets(Progress* self) noexcept nogil:
    cdef NodeProgress* node
    cdef size_t position
    for position in range(self.nodes.count):
        progress_node(self, position).lacks_feed = False
    while spread_lack_of_feeds(self):
        pass
    for position in range(self.nodes.count):
        node = progress_node(self, position)
        node.is_due = node.is_target and not node.lacks_feed and not node.is_finished


cdef bint mark_requested(Progress* self, const Request* step, Status* status) noexcept nogil:
    cdef NodeProgress* node
    cdef int i
    mark_ready_targets(self)
    for i in range(step.target_count):
        node = node_of(self, step.targets[i])
        if node == NULL or not node.is_target:
            return status_fail(status, TF_INVALID_ARGUMENT, "'%s' was not declared as a target", step.targets[i].name)
    for i in range(step.fetch_count):
        node = node_of(self, step.fetches[i].oper)
        if node == NULL or node.outputs[step.fetches[i].index].role != ROLE_TO_BE_FETCHED:
            return refuse(step.fetches[i], "was not declared as a fetch, or has already been fetched", status)
        if node.lacks_feed:
            return refuse(step.fetches[i], "needs a feed that has not come yet", status)
        node.is_due = not node.is_finished
    return True


cdef void mark_sources(Progress* self) noexcept nogil:
    cdef size_t position
    while spread_to_sources(self):
        pass
    for position in range(self.nodes.count):
        if progress_node(self, position).is_due:
            count_readers(self, progress_node(self, position).operation, -1)


cdef bint take_feed(Progress* self, TF_Output feed, const Tensor* value, Status* status) noexcept nogil:
    cdef OutputProgress* output = progress_of_output(self, feed)
    if output == NULL or output.role != ROLE_TO_BE_FED:
        return refuse(feed, "was not declared as a feed, or has already been fed", status)
    if not tensor_keep(&output.value, value, status):
        return False
    output.role = ROLE_FED
    return True


cdef bint progress_begin_step(Progress* self, const Request* step, Tensor** values, Status* status) noexcept nogil:
    cdef int i, taken = 0
    while taken < step.feed_count and take_feed(self, step.feeds[taken], values[taken], status):
        taken += 1
    if taken == step.feed_count and mark_requested(self, step, status):
        mark_sources(self)
        self.outstanding -= taken
        return True
    for i in range(taken):
        progress_of_output(self, step.feeds[i]).role = ROLE_TO_BE_FED
        tensor_release(&progress_of_output(self, step.feeds[i]).value)
    return False


cdef void progress_end_step(Progress* self, const Request* step, Tensor* results) noexcept nogil:
    cdef OutputProgress* output
    cdef NodeProgress* node
    cdef size_t position
    cdef int i
    for position in range(self.nodes.count):
        node = progress_node(self, position)
        node.is_finished |= node.is_due and not is_variable(node.operation)
    for i in range(step.fetch_count):
        output = progress_of_output(self, step.fetches[i])
        tensor_share(&results[i], &output.value)
        self.outstanding -= output.role == ROLE_TO_BE_FETCHED
        output.role = ROLE_FETCHED
    release_values(self, False)
