from tfc._runtime.core.attribute cimport attrs_find
from tfc._runtime.core.base cimport (
    Slice, hash_map_free, hash_map_get, hash_map_put, memory_alloc_zeroed, memory_free, slice_equal, slice_of,
    vector_free, vector_push, vector_push_pointer,
)
from tfc._runtime.core.public_types cimport TF_OK, TF_UNIMPLEMENTED
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.graph.graph cimport Edge, Operation, TF_Output
from tfc._runtime.graph.request cimport operation_key
from tfc._runtime.ops.dataflow_roles cimport (
    DATAFLOW_ENTER, DATAFLOW_EXIT, DATAFLOW_MERGE, DATAFLOW_NEXT_ITERATION, DATAFLOW_SWITCH, DataflowRole,
)
from tfc._runtime.ops.registry cimport op_type_is


cdef struct Visit:
    Operation* node
    const Construct* construct
    int next_input


cdef bint refuse_node(const Operation* node, const char* reason, Status* status) noexcept nogil:
    return status_fail(status, TF_UNIMPLEMENTED, "cannot differentiate node '%s' (%s): %s", node.name,
                       node.type.signature.name, reason)


cdef bint node_set_add(NodeSet* self, Operation* node, Status* status) noexcept nogil:
    return node_set_has(self, node) or allocated(
        vector_push_pointer(&self.nodes, node) and hash_map_put(&self.members, operation_key(node), node), status)


cdef bint add_inputs(NodeSet* self, const Operation* node, bint with_control_inputs, Status* status) noexcept nogil:
    cdef int i
    for i in range(node.input_count + (node.control_count if with_control_inputs else 0)):
        if not node_set_add(self, input_of(node, i).oper, status):
            return False
    return True


cdef bint node_set_add_ancestors(NodeSet* self, bint with_control_inputs, Status* status) noexcept nogil:
    cdef size_t i = 0
    while i < self.nodes.count and add_inputs(self, node_at(&self.nodes, i), with_control_inputs, status):
        i += 1
    return status.code == TF_OK


cdef void node_set_free(NodeSet* self) noexcept nogil:
    vector_free(&self.nodes)
    hash_map_free(&self.members)


cdef Operation* input_with_role(const Operation* node, DataflowRole role) noexcept nogil:
    cdef int i
    for i in range(0 if node == NULL else node.input_count):
        if role_of(input_of(node, i).oper) == role:
            return input_of(node, i).oper
    return NULL


cdef TF_Output branch_of(TF_Output value) noexcept nogil:
    """Follows first inputs back, past any nested choice. No way without a cycle is longer than the graph."""
    cdef size_t _step, depth = 0
    cdef Operation* node
    cdef Operation* enter
    for _step in range(value.oper.graph.operations.count):
        node = value.oper
        enter = input_with_role(node, DATAFLOW_ENTER) if input_with_role(node, DATAFLOW_NEXT_ITERATION) else NULL
        if role_of(node) == DATAFLOW_SWITCH and not is_loop_switch(node):
            if depth == 0:
                return value
            depth -= 1
        depth += role_of(node) == DATAFLOW_MERGE and enter == NULL
        if node.input_count + node.control_count == 0:
            break
        value = input_of(node, 0) if enter == NULL else TF_Output(enter, 0)
    return TF_Output(NULL, 0)


cdef TF_Output predicate_of(const Operation* switch) noexcept nogil:
    """Before any Identity."""
    cdef TF_Output value = input_of(switch, 1)
    while op_type_is(&value.oper.type, "Identity") and input_of(value.oper, 0).oper.id < value.oper.id:
        value = input_of(value.oper, 0)
    return value


cdef bint switches_on(const Operation* node, TF_Output predicate) noexcept nogil:
    return (role_of(node) == DATAFLOW_SWITCH and predicate_of(node).oper == predicate.oper
            and predicate_of(node).index == predicate.index)


cdef Slice frame_name(const Operation* enter) noexcept nogil:
    return attrs_find(enter.attrs, slice_of("frame_name")).values.strings[0]


cdef bint find_gates(Construct* self, const Operation* an_enter, Status* status) noexcept nogil:
    cdef Operation* node
    cdef size_t i = 0
    while i < self.inside.nodes.count and status.code == TF_OK:
        node = node_at(&self.inside.nodes, i)
        if (role_of(node) == DATAFLOW_ENTER and slice_equal(frame_name(node), frame_name(an_enter)) if self.is_loop
                else switches_on(node, self.predicate)):
            allocated(vector_push_pointer(&self.gates, node), status)
        else:
            add_inputs(&self.inside, node, self.is_loop, status)
        i += 1
    return status.code == TF_OK


cdef bint add_exit(Dataflow* self, Construct* construct, Operation* exit) noexcept nogil:
    return node_set_add(&construct.inside, exit, self.status) and allocated(
        vector_push_pointer(&construct.exits, exit) and hash_map_put(&self.constructs, operation_key(exit), construct),
        self.status)


cdef Operation* enter_before(const Operation* exit) noexcept nogil:
    """NULL unless it is the Exit of a loop variable."""
    cdef TF_Output left = input_of(exit, 0)
    if not (is_loop_switch(left.oper) and left.index == 0):
        return NULL
    return input_with_role(input_with_role(left.oper, DATAFLOW_MERGE), DATAFLOW_ENTER)


cdef bint add_exits_after(Dataflow* self, Construct* loop, const Operation* switch) noexcept nogil:
    cdef const Edge* edge = switch.first_consumer
    while edge != NULL:
        if (edge.source.index == 0 and role_of(edge.target) == DATAFLOW_EXIT and enter_before(edge.target) != NULL
                and node_set_has(&self.relevant, edge.target) and not add_exit(self, loop, edge.target)):
            return False
        edge = edge.next_consumer
    return True


cdef bint find_loop(Dataflow* self, Construct* loop, Operation* exit) noexcept nogil:
    cdef const Edge* edge
    if enter_before(exit) == NULL:
        return refuse_node(exit, "it does not follow an Enter, a Merge and a Switch on a LoopCond", self.status)
    loop.is_loop, loop.predicate = True, input_of(input_of(exit, 0).oper, 1)
    edge = loop.predicate.oper.first_consumer
    while edge != NULL:
        if role_of(edge.target) == DATAFLOW_SWITCH and edge == &edge.target.inputs[1]:
            if not add_exits_after(self, loop, edge.target):
                return False
        edge = edge.next_consumer
    return find_gates(loop, enter_before(exit), self.status)


cdef bint find_choice(Dataflow* self, Construct* choice, Operation* merge) noexcept nogil:
    cdef TF_Output first = branch_of(input_of(merge, 0)), second = branch_of(input_of(merge, merge.input_count - 1))
    if not (merge.input_count == 2 and first.oper != NULL and second.oper != NULL and first.index + second.index == 1
            and switches_on(second.oper, predicate_of(first.oper))):
        return refuse_node(merge, "in a loop, a Merge must join the two branches of one predicate", self.status)
    choice.predicate = predicate_of(first.oper)
    return add_exit(self, choice, merge) and find_gates(choice, NULL, self.status)


cdef Construct* dataflow_construct(Dataflow* self, Operation* exit) noexcept nogil:
    cdef Construct* construct = <Construct*>hash_map_get(&self.constructs, operation_key(exit))
    if construct != NULL:
        return construct
    construct = <Construct*>memory_alloc_zeroed(1, sizeof(Construct))
    if not allocated(construct != NULL, self.status):
        return NULL
    construct.previous, self.last_construct = self.last_construct, construct
    if role_of(exit) == DATAFLOW_EXIT:
        return construct if find_loop(self, construct, exit) else NULL
    return construct if find_choice(self, construct, exit) else NULL


cdef void dataflow_free(Dataflow* self) noexcept nogil:
    cdef Construct* construct
    while self.last_construct != NULL:
        construct, self.last_construct = self.last_construct, self.last_construct.previous
        node_set_free(&construct.inside)
        vector_free(&construct.gates)
        vector_free(&construct.exits)
        memory_free(construct)
    node_set_free(&self.relevant)
    hash_map_free(&self.constructs)


cdef bint begin_visit(Sequence* self, Dataflow* dataflow, TF_Output value) noexcept nogil:
    cdef Operation* node = value.oper
    cdef DataflowRole role = role_of(node)
    cdef Construct* construct = NULL
    cdef Visit* visit
    if node_set_has(&self.listed, node) or not self.takes(self.data, value):
        return True
    if role == DATAFLOW_ENTER or role == DATAFLOW_NEXT_ITERATION or input_with_role(node, DATAFLOW_NEXT_ITERATION):
        return refuse_node(node, "a gradient can pass through a loop, but not start or end inside it", dataflow.status)
    if hash_map_get(&self.begun, operation_key(node)) != NULL:
        return refuse_node(node, "it is part of a cycle", dataflow.status)
    if role == DATAFLOW_EXIT or (role == DATAFLOW_MERGE and self.spans_choices):
        construct = dataflow_construct(dataflow, node)
        if construct == NULL:
            return False
    visit = <Visit*>vector_push(&self.pending, sizeof(Visit))
    if visit != NULL:
        visit[0] = Visit(node, construct, 0)
    return allocated(visit != NULL and hash_map_put(&self.begun, operation_key(node), node), dataflow.status)


cdef TF_Output next_input(Visit* visit) noexcept nogil:
    """The operation is NULL after the last."""
    cdef const Construct* construct = visit.construct
    cdef int i = visit.next_input
    visit.next_input += 1
    if construct == NULL:
        if i < (1 if is_loop_switch(visit.node) else visit.node.input_count):
            return input_of(visit.node, i)
    elif <size_t>i < construct.gates.count:
        return input_of(node_at(&construct.gates, i), 0)
    elif <size_t>i == construct.gates.count and not construct.is_loop:
        return construct.predicate
    return TF_Output(NULL, 0)


cdef bint sequence_add(Sequence* self, Dataflow* dataflow, TF_Output target) noexcept nogil:
    cdef bint is_ok = begin_visit(self, dataflow, target)
    cdef TF_Output value
    cdef Visit* last
    while is_ok and self.pending.count > 0:
        last = <Visit*>self.pending.items + self.pending.count - 1
        value = next_input(last)
        if value.oper != NULL:
            is_ok = begin_visit(self, dataflow, value)
        else:
            self.pending.count -= 1
            is_ok = node_set_add(&self.listed, last.node, dataflow.status)
    return is_ok


cdef void sequence_free(Sequence* self) noexcept nogil:
    node_set_free(&self.listed)
    hash_map_free(&self.begun)
    vector_free(&self.pending)
