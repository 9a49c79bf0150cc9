from libc.string cimport memset

from tfc._runtime.autodiff.algebra cimport int32_scalar, int_vector
from tfc._runtime.autodiff.array_flows cimport (
    ARRAY_CONCAT, ARRAY_GATHER, ARRAY_NEW, ARRAY_READ, ARRAY_SCATTER, ARRAY_SPLIT, ARRAY_WRITE, NO_ARRAY_OP, ArrayOp,
    array_op, find_untaken_write, is_alias,
)
from tfc._runtime.autodiff.bodies cimport (
    Body, Caller, TermList, body_argument, body_close, body_is_stateful, body_open, body_publish, list_add, with_dtypes,
    with_shapes,
)
from tfc._runtime.autodiff.builder cimport (
    Builder, Draft, Term, apply, builder_array, builder_is_ok, draft, draft_finish, draft_give, draft_give_several,
    draft_new, draft_set, nth, term_of_handle, with_function, with_int,
)
from tfc._runtime.autodiff.dataflow cimport (
    Construct, Sequence, branch_of, dataflow_construct, input_of, input_with_role, is_loop_switch, node_at,
    node_set_has, refuse_node, role_of, sequence_add, sequence_free,
)
from tfc._runtime.core.attribute cimport attrs_find
from tfc._runtime.core.base cimport hash_map_empty, hash_map_free, hash_map_put, slice_of
from tfc._runtime.core.dtype cimport OBJECT_TYPES, dtype_in
from tfc._runtime.core.public_types cimport TF_INT32, TF_VARIANT
from tfc._runtime.core.shape cimport UNKNOWN, Shape
from tfc._runtime.core.status cimport allocated, arena_new, either
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.graph.graph cimport Edge, Operation, TF_Output, edge_link, edge_unlink
from tfc._runtime.graph.operation cimport operation_check_runnable
from tfc._runtime.graph.request cimport operation_key
from tfc._runtime.ops.dataflow_roles cimport (
    DATAFLOW_ENTER, DATAFLOW_EXIT, DATAFLOW_MERGE, DATAFLOW_NEXT_ITERATION, DATAFLOW_NONE, DATAFLOW_SWITCH,
    DataflowRole,
)
from tfc._runtime.ops.invoke cimport blame_node
from tfc._runtime.ops.registry cimport op_type_is
from tfc._runtime.ops.signature cimport declared_attrs
from tfc._runtime.tracing.dispatch cimport dispatch_call
from tfc._runtime.tracing.op_call cimport OpCall, op_call_drop_outputs
from tfc._runtime.tracing.tracer cimport tracer_symbol


cdef enum:
    MAX_NESTING = 50

# One function of a construct's twin. Its arguments stand for the gates.
cdef struct Part:
    Body body
    Twins twins


cdef bint is_repeatable(const Operation* node) noexcept nogil:
    """A twin leaves out what has no outputs, so it prints nothing twice."""
    cdef (const char*)[12] harmless = [
        "ReadVariableOp", "ResourceGather", "ResourceGatherNd", "VariableShape", "VarIsInitializedOp", "Assert",
        "LookupTableFindV2", "LookupTableSizeV2", "CheckNumerics", "CheckNumericsV2", "PrintV2", "TensorArrayCloseV3"]
    cdef const char* name
    if role_of(node) != DATAFLOW_NONE or array_op(node) != NO_ARRAY_OP:
        return True
    for name in harmless:
        if op_type_is(&node.type, name):
            return True
    return not (node.type.signature.is_stateful
                or (node.type.signature.inputs.count > 0 and node.type.signature.inputs.items[0].is_ref))


cdef Operation* find_unrepeatable(const Construct* loop) noexcept nogil:
    cdef size_t i
    for i in range(loop.inside.nodes.count):
        if not is_repeatable(node_at(&loop.inside.nodes, i)):
            return node_at(&loop.inside.nodes, i)
    return NULL


cdef Term* refuse(Twins* self, const Operation* node, const char* reason) noexcept nogil:
    if builder_is_ok(self.builder):
        refuse_node(node, reason, self.builder.status)
    return &self.builder.failed_term


cdef Term* twin_of(Twins* self, TF_Output output) noexcept nogil:
    cdef Term** outputs = twins_of_node(self, output.oper)
    if not builder_is_ok(self.builder):
        return &self.builder.failed_term
    if outputs != NULL and outputs[output.index] != NULL:
        return outputs[output.index]
    if self.is_outermost:
        return term_of_handle(self.builder, tracer_symbol(self.builder.site.tracer, output, self.builder.status))
    return refuse(self, output.oper, "a loop uses one of its outputs where that has no value")


cdef void set_twin(Twins* self, Operation* node, int index, Term* twin) noexcept nogil:
    cdef Term** outputs = twins_of_node(self, node)
    if outputs == NULL:
        outputs = <Term**>builder_array(self.builder, node.output_count, sizeof(Term*))
    if outputs != NULL and allocated(hash_map_put(&self.outputs, operation_key(node), outputs), self.builder.status):
        outputs[index] = twin


cdef void set_twins(Twins* self, Operation* node, Term* first) noexcept nogil:
    cdef int i
    for i in range(node.output_count):
        set_twin(self, node, i, nth(first, i))


cdef Term* twin_input(Twins* self, const Operation* node, int index) noexcept nogil:
    return twin_of(self, input_of(node, index))


cdef void copy_node(Twins* self, Operation* node) noexcept nogil:
    cdef Builder* builder = self.builder
    cdef Handle** handles = <Handle**>builder_array(builder, node.input_count + node.output_count, sizeof(Handle*))
    cdef OpCall call
    cdef int i
    for i in range(0 if handles == NULL else node.input_count):
        handles[i] = twin_input(self, node, i).handle
    if not builder_is_ok(builder):
        return
    call = OpCall(type=node.type, attrs=declared_attrs(node.type.signature, node.attrs), name=node.name, origin=NULL,
                  inputs=handles, input_count=node.input_count, outputs=handles + node.input_count,
                  output_count=node.output_count, custom_gradient=NULL)
    if not (operation_check_runnable(node, builder.status) and dispatch_call(builder.site, &call, builder.status)):
        blame_node(builder.status, node.name, node.type.signature.name)
        return
    for i in range(node.output_count):
        set_twin(self, node, i, term_of_handle(builder, call.outputs[i]))
    op_call_drop_outputs(&call)


cdef Term* item_shape(Builder* builder, const Shape* shape, int skipped) noexcept nogil:
    if shape.rank < skipped:
        return int32_scalar(builder, UNKNOWN)
    return int_vector(builder, TF_INT32, &shape.dims[skipped], shape.rank - skipped)


cdef Term* finish_for_array(Draft* listing, const Operation* node) noexcept nogil:
    return draft_finish(draft_set(listing, "element_dtype", attrs_find(node.attrs, slice_of("dtype")).values.any, 1))


cdef Term* use_list(Twins* self, const Operation* node, Term* items) noexcept nogil:
    cdef const Shape* shape = &node.outputs[0].shape
    cdef ArrayOp kind = array_op(node)
    cdef Term* first = twin_input(self, node, 1)
    if kind == ARRAY_WRITE:
        return draft_finish(with_int(draft("TensorListSetItem", items, first, twin_input(self, node, 2)),
                                     "resize_if_index_out_of_bounds", True))
    if kind == ARRAY_SCATTER:
        return apply("TensorListScatterIntoExistingList", items, twin_input(self, node, 2), first)
    if kind == ARRAY_SPLIT:
        return apply("TensorListSplit", first, int32_scalar(self.builder, UNKNOWN), twin_input(self, node, 2))
    if kind == ARRAY_READ:
        return finish_for_array(draft("TensorListGetItem", items, first, item_shape(self.builder, shape, 0)), node)
    if kind == ARRAY_GATHER:
        return finish_for_array(draft("TensorListGather", items, first, item_shape(self.builder, shape, 1)), node)
    if kind == ARRAY_CONCAT:
        return finish_for_array(draft("TensorListConcat", items), node)
    return apply("TensorListLength", items)


cdef void copy_array_op(Twins* self, Operation* node) noexcept nogil:
    cdef Term* last = twin_input(self, node, node.input_count - 1)
    cdef const Operation* missed
    cdef const Shape* shape
    if array_op(node) == ARRAY_NEW:
        missed = find_untaken_write(&self.dataflow.relevant, self.builder.status)
        if missed != NULL:
            refuse(self, missed, "the ops that follow it do not take its flow")
        shape = attrs_find(node.attrs, slice_of("element_shape")).values.shapes
        set_twin(self, node, 1, finish_for_array(draft("TensorListReserve", item_shape(self.builder, shape, 0), last),
                                                 node))
        set_twin(self, node, 0, NULL if self.is_outermost else last)  # Nothing reads the handle's twin.
    elif last.tensor.dtype == TF_VARIANT:
        set_twins(self, node, use_list(self, node, last))
    else:
        refuse(self, node, "its flow does not come straight from the ops of its TensorArray")


cdef void copy_with_new_types(Twins* self, Operation* node) noexcept nogil:
    cdef Draft* copy = draft_new(self.builder, node.type.signature.name)
    cdef int i
    for i in range(node.input_count):
        draft_give(copy, twin_input(self, node, i))
    set_twins(self, node, draft_finish(copy))


cdef bint open_part(Part* self, Twins* outer) noexcept nogil:
    cdef Caller caller = Caller(op=NULL, builder=outer.builder, tracer=outer.builder.site.tracer, node=NULL)
    self.twins = Twins(&self.body.builder, outer.dataflow, False, hash_map_empty())
    return body_open(&self.body, &caller, NULL)


cdef void close_part(Part* self) noexcept nogil:
    hash_map_free(&self.twins.outputs)
    body_close(&self.body)


cdef bint lacks_twin(void* twins, TF_Output output) noexcept nogil:
    return twins_of_node(<Twins*>twins, output.oper) == NULL


cdef void add_result(Part* self, TF_Output result) noexcept nogil:
    cdef Sequence sequence
    cdef size_t i = 0
    memset(&sequence, 0, sizeof(sequence))
    sequence.takes, sequence.data, sequence.spans_choices = lacks_twin, &self.twins, True
    if builder_is_ok(&self.body.builder) and sequence_add(&sequence, self.twins.dataflow, result):
        while i < sequence.listed.nodes.count and twins_add(&self.twins, node_at(&sequence.listed.nodes, i)):
            i += 1
    sequence_free(&sequence)
    list_add(&self.body.results, twin_of(&self.twins, result))


cdef void copy_choice(Twins* self, const Construct* choice, Part* branches) noexcept nogil:
    cdef Operation* merge = node_at(&choice.exits, 0)
    cdef bint is_stateful = False
    cdef Operation* gate
    cdef Draft* twin
    cdef int input, side
    cdef size_t i
    for input in range(2):
        side = branch_of(input_of(merge, input)).index
        for i in range(choice.gates.count):
            gate = node_at(&choice.gates, i)
            set_twin(&branches[side].twins, gate, side,
                     body_argument(&branches[side].body, twin_input(self, gate, 0), NULL))
        add_result(&branches[side], input_of(merge, input))
        is_stateful |= body_is_stateful(&branches[side].body)
    twin = draft(either(is_stateful, "If", "StatelessIf"), twin_of(self, choice.predicate))
    for i in range(choice.gates.count):
        draft_give(twin, twin_input(self, node_at(&choice.gates, i), 0))
    with_function(twin, "else_branch", body_publish(&branches[0].body, "twin_else"))
    with_function(twin, "then_branch", body_publish(&branches[1].body, "twin_then"))
    set_twin(self, merge, 0, draft_finish(with_dtypes(twin, "Tout", &branches[0].body.results)))


cdef Operation* merge_after(const Construct* loop, const Operation* enter) noexcept nogil:
    """NULL unless the Enter starts a loop variable."""
    cdef const Edge* edge = enter.first_consumer
    while edge != NULL:
        if (edge.source.index == 0 and role_of(edge.target) == DATAFLOW_MERGE and edge.target.input_count == 2
                and input_with_role(edge.target, DATAFLOW_NEXT_ITERATION) and node_set_has(&loop.inside, edge.target)):
            return edge.target
        edge = edge.next_consumer
    return NULL


cdef void bind_gate(Part* part, const Construct* loop, Operation* enter, Term* initial) noexcept nogil:
    cdef Operation* merge = merge_after(loop, enter)
    cdef bint keeps_shape = merge == NULL or dtype_in(initial.tensor.dtype, OBJECT_TYPES)
    cdef Term* argument = body_argument(&part.body, initial, NULL if keeps_shape else &merge.outputs[0].shape)
    if merge != NULL or attrs_find(enter.attrs, slice_of("is_constant")).values.ints[0]:
        set_twin(&part.twins, enter if merge == NULL else merge, 0, argument)


cdef void wait_like_gates(Builder* builder, Operation* twin, const Construct* loop) noexcept nogil:
    cdef int j, count = twin.input_count + twin.control_count
    cdef const Operation* gate
    cdef Edge* edges
    cdef size_t i, room = count
    for i in range(loop.gates.count):
        room += node_at(&loop.gates, i).control_count
    edges = <Edge*>arena_new(&builder.site.tracer.arena, room, sizeof(Edge), builder.status)
    if edges == NULL:
        return
    for j in range(count):
        edge_unlink(&twin.inputs[j])
        edges[j].source = input_of(twin, j)
    for i in range(loop.gates.count):
        gate = node_at(&loop.gates, i)
        for j in range(gate.control_count):
            edges[count].source = input_of(gate, gate.input_count + j)
            count += 1
    twin.inputs, twin.control_count, twin.spare_edges = edges, count - twin.input_count, 0
    for j in range(count):
        edges[j].target = twin
        edge_link(&edges[j])


cdef void set_twins_of_exits(Twins* self, const Construct* loop, Term* first) noexcept nogil:
    cdef Operation* exit
    cdef Operation* merge
    cdef size_t i, j
    for i in range(loop.exits.count):
        exit = node_at(&loop.exits, i)
        merge = input_with_role(input_of(exit, 0).oper, DATAFLOW_MERGE)
        for j in range(loop.gates.count):
            if node_at(&loop.gates, j) == input_with_role(merge, DATAFLOW_ENTER):
                set_twin(self, exit, 0, nth(first, j))
        if twins_of_node(self, exit) == NULL or merge_after(loop, input_with_role(merge, DATAFLOW_ENTER)) != merge:
            refuse(self, exit, "it does not end a variable of its loop")


cdef void copy_loop(Twins* self, const Construct* loop, Part* condition, Part* step) noexcept nogil:
    cdef TermList initial = TermList(NULL, 0, 0)
    cdef Operation* gate
    cdef Operation* merge
    cdef Draft* twin
    cdef Term* value
    cdef size_t i
    for i in range(loop.gates.count):
        gate = node_at(&loop.gates, i)
        value = list_add(&initial, twin_input(self, gate, 0))
        bind_gate(condition, loop, gate, value)
        bind_gate(step, loop, gate, value)
    add_result(condition, loop.predicate)
    for i in range(loop.gates.count if builder_is_ok(self.builder) else 0):
        merge = merge_after(loop, node_at(&loop.gates, i))
        if merge == NULL:
            list_add(&step.body.results, step.body.arguments.items[i])
        else:
            add_result(step, input_of(input_with_role(merge, DATAFLOW_NEXT_ITERATION), 0))
    twin = draft_new(self.builder, either(body_is_stateful(&condition.body) or body_is_stateful(&step.body), "While",
                                          "StatelessWhile"))
    with_function(twin, "cond", body_publish(&condition.body, "twin_condition"))
    with_function(twin, "body", body_publish(&step.body, "twin_body"))
    with_shapes(twin, "output_shapes", &step.body.arguments)
    value = draft_finish(draft_give_several(twin, initial.items, initial.count))
    if self.is_outermost and builder_is_ok(self.builder):
        wait_like_gates(self.builder, value.handle.symbol.oper, loop)
    set_twins_of_exits(self, loop, value)


cdef void copy_construct(Twins* self, Operation* exit) noexcept nogil:
    cdef Part* parts = <Part*>builder_array(self.builder, 2, sizeof(Part))
    cdef const Construct* construct = NULL if parts == NULL else dataflow_construct(self.dataflow, exit)
    if construct == NULL:
        return
    if self.builder.site.depth > MAX_NESTING:
        refuse(self, exit, "loops and choices nest too deeply")
    elif open_part(&parts[0], self) and open_part(&parts[1], self):
        if construct.is_loop:
            copy_loop(self, construct, &parts[0], &parts[1])
        else:
            copy_choice(self, construct, parts)
    close_part(&parts[1])
    close_part(&parts[0])


cdef bint twins_add(Twins* self, Operation* node) noexcept nogil:
    cdef DataflowRole role = role_of(node)
    if twins_of_node(self, node) != NULL:
        return True
    if role == DATAFLOW_EXIT or (role == DATAFLOW_MERGE and not self.is_outermost):
        copy_construct(self, node)
    elif array_op(node) != NO_ARRAY_OP:
        copy_array_op(self, node)
    elif is_alias(node) or is_loop_switch(node):
        set_twin(self, node, role == DATAFLOW_SWITCH, twin_input(self, node, 0))
    elif self.is_outermost:
        copy_with_new_types(self, node)
    elif role != DATAFLOW_NONE or node.input_count + node.control_count == 0:
        refuse(self, node, "a loop or a branch reads it without an Enter or a Switch of its own")
    else:
        copy_node(self, node)
    return builder_is_ok(self.builder)
