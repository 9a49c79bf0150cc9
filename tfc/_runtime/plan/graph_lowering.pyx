from libc.string cimport memset

from tfc._runtime.core.base cimport Vector, hash_map_free, slice_of, vector_pointer
from tfc._runtime.core.device cimport device_may_be_cpu
from tfc._runtime.core.dtype cimport REF_TYPE_OFFSET
from tfc._runtime.core.public_types cimport TF_BOOL, TF_INVALID_ARGUMENT, TF_RESOURCE, TF_VARIANT, TF_DataType
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.formats.graph_def cimport CONTROL_SLOT
from tfc._runtime.graph.graph cimport Operation, TF_Output, node_name_is_valid
from tfc._runtime.graph.operation cimport operation_arg_dtype
from tfc._runtime.graph.request cimport Request, Selection, request_select, selection_feed, selection_free
from tfc._runtime.ops.context cimport same_shape_as_input, share_output
from tfc._runtime.ops.dataflow_roles cimport (
    DATAFLOW_ENTER, DATAFLOW_MERGE, DATAFLOW_NONE, DATAFLOW_SWITCH, DATAFLOW_TRIGGER, DataflowRole, dataflow_role,
)
from tfc._runtime.ops.invoke cimport blame_node
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, Kernel, OpContext
from tfc._runtime.ops.plugin_table cimport kernel_takes, plugin_has_kernels, plugin_kernel_for
from tfc._runtime.ops.registry cimport OpType, op_type_has_effects, op_type_is
from tfc._runtime.ops.signature cimport signature_main_dtype
from tfc._runtime.plan.control_flow cimport dataflow_loop_kernel
from tfc._runtime.plan.guards cimport (
    Guard, Guards, add_merge, guard_enter, guard_intersect, guard_restrict, guard_unite, guard_value, require_live,
)
from tfc._runtime.plan.inlining cimport Values, lower_node
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_add_private_node, ir_add_scalar, ir_new, private_kernel
from tfc._runtime.plan.plugin_node cimport last_plugin_node
from tfc._runtime.plan.references cimport dereference, find_resource_form, is_reference, lower_as_resource_form
from tfc._runtime.plan.schedule cimport (
    DataflowLoop, Schedule, Task, is_back_edge, operation_at, refuse_node, schedule_free, schedule_make, task_of,
)


cdef struct Lowering:
    Ir* ir
    const Request* request  # Either this and its selection, or the frame.
    Selection selection
    const DataflowLoop* frame
    Value** arguments  # For the feeds, or for the frame's Enter nodes.
    Values results
    int depth  # Of calls; 0 for the graph itself.
    Schedule schedule
    Guards guards


cdef bint check_placement(Ir* ir, const Operation* operation) noexcept nogil:
    cdef const char* device = operation.device
    if not node_name_is_valid(slice_of(operation.name)):
        return status_fail(ir.status, TF_INVALID_ARGUMENT, "this is not a valid name for a node")
    if ir.run.engine.config.allows_soft_placement or device_may_be_cpu(device):
        return True
    return status_fail(ir.status, TF_INVALID_ARGUMENT,
                       "it is placed on '%s', but there is only the CPU; set allow_soft_placement to run it there",
                       device)


cdef Value* value_of(Lowering* self, const TF_Output* source) noexcept nogil:
    cdef const TF_Output* feed = selection_feed(&self.selection, source)
    cdef const Task* task = task_of(&self.schedule, source.oper)
    if feed != NULL:
        return self.arguments[feed - self.request.feeds]
    if task != NULL and task.outputs != NULL and task.outputs[source.index] != NULL:
        return task.outputs[source.index]
    refuse_node(self.ir, source.oper,
                "its output is read where it has no value, outside its loop or its pass of the loop")
    return NULL


cdef Value* elements_of(Lowering* self, const TF_Output* source) noexcept nogil:
    return dereference(self.ir, value_of(self, source), source[0])


cdef Guard* guard_of(Lowering* self, const TF_Output* source) noexcept nogil:
    cdef const Task* task = task_of(&self.schedule, source.oper)
    if task == NULL or selection_feed(&self.selection, source) != NULL:
        return NULL
    if task.output_guards == NULL or source.index == CONTROL_SLOT:
        return task.guard
    return task.output_guards[source.index]


cdef bint require_inputs(Lowering* self, const Operation* operation, Guard** guard) noexcept nogil:
    cdef int i
    for i in range(operation.input_count + operation.control_count):
        if not guard_intersect(&self.guards, operation.name, guard, guard_of(self, &operation.inputs[i].source)):
            return False
    return True


cdef bint takes_reference(const Operation* operation, int index) noexcept nogil:
    return <int>operation_arg_dtype(operation, operation.type.signature.inputs, index) > REF_TYPE_OFFSET


cdef TF_DataType exit_dtype(const Operation* exit) noexcept nogil:
    return TF_RESOURCE if takes_reference(exit, 0) else exit.outputs[0].dtype


cdef bint set_outputs(Lowering* self, Task* task, Value* first, Value* second) noexcept nogil:
    task.outputs = NULL if first == NULL else <Value**>ir_new(self.ir, 2, sizeof(Value*))
    if task.outputs != NULL:
        task.outputs[0], task.outputs[1] = first, second
    return task.outputs != NULL


cdef bint share_input(OpContext* ctx) noexcept nogil:
    return share_output(ctx, 0, ctx.inputs[0])


cdef bint lower_switch(Lowering* self, Task* task) noexcept nogil:
    cdef Node* view
    cdef Value* data = value_of(self, &task.operation.inputs[0].source)
    cdef Value* predicate = elements_of(self, &task.operation.inputs[1].source)
    cdef int sense
    task.output_guards = <Guard**>ir_new(self.ir, 2, sizeof(Guard*))
    if predicate == NULL or task.output_guards == NULL:
        return False
    for sense in range(2):
        task.output_guards[sense] = task.guard
        if not guard_restrict(&self.guards, task.operation.name, &task.output_guards[sense], predicate, sense):
            return False
    if self.frame == NULL or data == NULL or data.tensor.dtype != TF_VARIANT:
        return set_outputs(self, task, data, data)
    # Were the list itself to leave the loop, it would outlive every pass, and none could change it in place.
    guard_enter(&self.guards, task.output_guards[0])
    view = ir_add_private_node(self.ir, task.operation.name, "Switch",
                               private_kernel(same_shape_as_input, share_input, OP_OWN_OUTPUTS, 0), &data, 1, 1)
    if view != NULL:
        view.output_tensors[0].dtype = TF_VARIANT
    return view != NULL and set_outputs(self, task, view.outputs, data)


cdef bint lower_loop_variable(Lowering* self, Task* task, int back) noexcept nogil:
    cdef const Operation* merge = task.operation
    cdef const Task* enter = task_of(&self.schedule, merge.inputs[1 - back].source.oper) if back < 2 else NULL
    if (self.frame == NULL or merge.input_count != 2 or enter == NULL
            or dataflow_role(&enter.operation.type) != DATAFLOW_ENTER):
        return refuse_node(self.ir, merge,
                           "a Merge that follows a NextIteration must have one Enter as its other input")
    return set_outputs(self, task, value_of(self, &merge.inputs[1 - back].source), NULL)


cdef bint lower_merge(Lowering* self, Task* task) noexcept nogil:
    cdef const Operation* merge = task.operation
    cdef int i, count = merge.input_count
    cdef Value** inputs = <Value**>ir_new(self.ir, 2 * count, sizeof(Value*))
    cdef const TF_Output* source
    cdef Node* node
    if inputs == NULL:
        return False
    for i in range(count):
        if is_back_edge(merge.inputs[i].source):
            return lower_loop_variable(self, task, i if count == 2 else 2)
    task.guard = guard_of(self, &merge.inputs[0].source)
    for i in range(count):
        source = &merge.inputs[i].source
        guard_enter(&self.guards, guard_of(self, source))
        inputs[i] = guard_value(&self.guards, guard_of(self, source))
        inputs[count + i] = value_of(self, source) if takes_reference(merge, i) else elements_of(self, source)
        if (inputs[i] == NULL or inputs[count + i] == NULL
                or not guard_unite(&self.guards, merge.name, &task.guard, guard_of(self, source))):
            return False
        if inputs[count + i].tensor.dtype != inputs[count].tensor.dtype:
            return refuse_node(self.ir, merge, "a reference cannot be fed")
    guard_enter(&self.guards, task.guard)
    node = add_merge(self.ir, merge.name, inputs, count)
    return node != NULL and set_outputs(self, task, &node.outputs[0], &node.outputs[1])


cdef bint goes_to_plugin(const Operation* operation, const OpType* resource_form) noexcept nogil:
    cdef const Kernel* own = operation.type.kernel if resource_form == NULL else resource_form.kernel
    return plugin_has_kernels(slice_of(operation.type.signature.name)) and plugin_kernel_for(
        &operation.type, operation.attrs,
        kernel_takes(own, signature_main_dtype(operation.type.signature, operation.attrs))) != NULL


cdef void describe_to_plugin(Ir* ir, const Operation* operation, Values outputs) noexcept nogil:
    cdef int i
    last_plugin_node(ir).operation = operation
    for i in range(outputs.count):
        if <int>operation_arg_dtype(operation, operation.type.signature.outputs, i) > REF_TYPE_OFFSET:
            outputs.items[i].tensor.dtype = TF_RESOURCE


cdef bint lower_computation(Lowering* self, Task* task) noexcept nogil:
    cdef const Operation* operation = task.operation
    cdef Values outputs, inputs = Values(items=<Value**>ir_new(self.ir, operation.input_count, sizeof(Value*)),
                                         count=operation.input_count)
    cdef const TF_Output* source
    cdef OpType resource_form
    cdef bint succeeded, has_resource_form = find_resource_form(&operation.type, &resource_form)
    cdef bint is_plugins = goes_to_plugin(operation, &resource_form if has_resource_form else NULL)
    cdef int i
    if inputs.items == NULL:
        return False
    for i in range(inputs.count):
        source = &operation.inputs[i].source
        inputs.items[i] = (value_of(self, source) if (has_resource_form or is_plugins) and takes_reference(operation, i)
                           else elements_of(self, source))
        if inputs.items[i] == NULL:
            return False
    if has_resource_form and not is_plugins:
        succeeded = lower_as_resource_form(self.ir, operation, &resource_form, inputs, task.is_awaited, &outputs)
    else:
        succeeded = lower_node(self.ir, operation.name, &operation.type, operation.attrs, inputs,
                               task.is_awaited or op_type_has_effects(&operation.type), self.depth, &outputs)
    if succeeded:
        task.outputs = outputs.items
    if succeeded and is_plugins:
        describe_to_plugin(self.ir, operation, outputs)
    return succeeded


cdef bint lower_operation(Lowering* self, Task* task) noexcept nogil:
    cdef const Operation* operation = task.operation
    cdef DataflowRole role = dataflow_role(&operation.type)
    cdef Value* input
    if not check_placement(self.ir, operation):
        return blame_node(self.ir.status, operation.name, operation.type.signature.name)
    if role == DATAFLOW_MERGE:
        return lower_merge(self, task)
    if role in (DATAFLOW_ENTER, DATAFLOW_TRIGGER):
        return True
    if not require_inputs(self, operation, &task.guard):
        return False
    guard_enter(&self.guards, task.guard)
    if role == DATAFLOW_SWITCH:
        return lower_switch(self, task)
    if role != DATAFLOW_NONE or op_type_is(&operation.type, "Identity"):
        input = value_of(self, &operation.inputs[0].source)
        if input == NULL or role != DATAFLOW_NONE or is_reference(input, operation.inputs[0].source):
            return set_outputs(self, task, input, NULL)
    return lower_computation(self, task)


cdef bint lower_loop(Lowering* self, Task* whole) noexcept nogil:
    cdef const DataflowLoop* loop = whole.loop
    cdef Value** inputs = <Value**>ir_new(self.ir, loop.enters.count, sizeof(Value*))
    cdef const Operation* operation
    cdef const TF_Output* source
    cdef Guard* guard = NULL
    cdef Node* node
    cdef size_t i
    for i in range(loop.enters.count):
        if inputs == NULL or not require_inputs(self, operation_at(&loop.enters, i), &guard):
            return False
    guard_enter(&self.guards, guard)
    for i in range(loop.enters.count):
        operation = operation_at(&loop.enters, i)
        source = &operation.inputs[0].source
        inputs[i] = (value_of(self, source) if loop.nexts[i] == NULL or takes_reference(operation, 0)
                     else elements_of(self, source))
        if inputs[i] == NULL:
            return False
    node = ir_add_private_node(self.ir, whole.operation.name, "Enter", dataflow_loop_kernel(), inputs,
                               <int>loop.enters.count, <int>loop.exits.count)
    if node == NULL:
        return False
    node.state, node.is_required = whole.loop, True
    for i in range(loop.exits.count):
        operation = operation_at(&loop.exits, i)
        node.output_tensors[i].dtype = exit_dtype(operation)
        task_of(&self.schedule, operation).guard = guard
        if not set_outputs(self, task_of(&self.schedule, operation), &node.outputs[i], NULL):
            return False
    return True


cdef void mark_awaited(Lowering* self, const Operation* operation) noexcept nogil:
    cdef Task* task = task_of(&self.schedule, operation)
    if task != NULL:
        task.is_awaited = True


cdef bint lower_tasks(Lowering* self, const Vector* operations) noexcept nogil:
    cdef const Operation* operation
    cdef Task* task
    cdef size_t position
    cdef int i
    for position in range(operations.count):
        operation = operation_at(operations, position)
        for i in range(operation.control_count):
            mark_awaited(self, operation.inputs[operation.input_count + i].source.oper)
    for position in range(self.schedule.order.count):
        task = <Task*>vector_pointer(&self.schedule.order, position)
        if not (lower_operation(self, task) if task.loop == NULL else lower_loop(self, task)):
            return False
    return True


cdef bint add_result(Lowering* self, const TF_Output* source, bint keeps_reference) noexcept nogil:
    guard_enter(&self.guards, guard_of(self, source))
    self.results.items[self.results.count] = value_of(self, source) if keeps_reference else elements_of(self, source)
    self.results.count += 1
    return self.results.items[self.results.count - 1] != NULL


cdef bint lower_selection(Lowering* self) noexcept nogil:
    cdef Ir* ir = self.ir
    cdef const TF_Output* fetch
    cdef int i
    self.results.items = <Value**>ir_new(ir, self.request.fetch_count, sizeof(Value*))
    if not (self.results.items != NULL and request_select(self.request, &self.selection, ir.status)
            and schedule_make(ir, &self.selection.operations, NULL, &self.selection, &self.schedule)):
        return False
    for i in range(self.request.target_count):
        mark_awaited(self, self.request.targets[i])
    if not lower_tasks(self, &self.selection.operations):
        return False
    for i in range(self.request.fetch_count):
        fetch = &self.request.fetches[i]
        guard_enter(&self.guards, NULL)
        if self.depth == 0 and selection_feed(&self.selection, fetch) != NULL:
            return status_fail(ir.status, TF_INVALID_ARGUMENT, "'%s:%d' is both fed and fetched", fetch.oper.name,
                               fetch.index)
        if not (require_live(ir, fetch.oper.name, guard_of(self, fetch)) and add_result(self, fetch, False)):
            return False
    return True


cdef bint add_iteration_result(Lowering* self, const Operation* operation, TF_DataType dtype,
                               Guard** guard) noexcept nogil:
    cdef TF_Output output = TF_Output(<Operation*>operation, 0)
    if not (add_result(self, &output, dtype == TF_RESOURCE)
            and guard_intersect(&self.guards, operation.name, guard, guard_of(self, &output))):
        return False
    return self.results.items[self.results.count - 1].tensor.dtype == dtype or refuse_node(
        self.ir, operation, "it mixes a reference with a value")


cdef bint lower_frame(Lowering* self) noexcept nogil:
    cdef const DataflowLoop* loop = self.frame
    cdef size_t i, first_next = FIRST_EXIT_RESULT + loop.exits.count
    cdef Value** results = <Value**>ir_new(self.ir, first_next + loop.enters.count, sizeof(Value*))
    cdef const Operation* exit
    cdef Guard* goes_on = NULL
    cdef Guard* exits = NULL
    if results == NULL or not schedule_make(self.ir, &loop.operations, loop, NULL, &self.schedule):
        return False
    for i in range(loop.enters.count):
        task_of(&self.schedule, operation_at(&loop.enters, i)).outputs = &self.arguments[i]
    if not lower_tasks(self, &loop.operations):
        return False
    self.results = Values(items=results, count=FIRST_EXIT_RESULT)
    for i in range(loop.exits.count):
        exit = operation_at(&loop.exits, i)
        if not add_iteration_result(self, exit, exit_dtype(exit), &exits):
            return False
    for i in range(loop.enters.count):
        if loop.nexts[i] != NULL and not add_iteration_result(self, loop.nexts[i], self.arguments[i].tensor.dtype,
                                                              &goes_on):
            return False
    results[RESULT_EXITS] = guard_value(&self.guards, exits)
    results[RESULT_GOES_ON] = (guard_value(&self.guards, goes_on) if <size_t>self.results.count > first_next
                               else ir_add_scalar(self.ir, TF_BOOL, False))
    return results[RESULT_EXITS] != NULL and results[RESULT_GOES_ON] != NULL


cdef bint lower_part(Ir* ir, const Request* request, const DataflowLoop* frame, Value** arguments, int depth,
                     Value*** results, int* result_count) noexcept nogil:
    cdef Lowering self
    cdef bint succeeded
    memset(&self, 0, sizeof(self))
    self.ir = self.guards.ir = ir
    self.guards.base = ir.guard
    self.request, self.frame, self.arguments, self.depth = request, frame, arguments, depth
    succeeded = lower_selection(&self) if frame == NULL else lower_frame(&self)
    results[0], result_count[0] = self.results.items, self.results.count
    ir.guard = self.guards.base
    selection_free(&self.selection)
    schedule_free(&self.schedule)
    hash_map_free(&self.guards.known)
    return succeeded


cdef bint lower_request(Ir* ir, const Request* request) noexcept nogil:
    return lower_part(ir, request, NULL, ir.arguments, 0, &ir.results, &ir.result_count)


cdef bint lower_instance(Ir* ir, const Request* instance, Value** arguments, int depth, Values* results) noexcept nogil:
    return lower_part(ir, instance, NULL, arguments, depth, &results.items, &results.count)


cdef bint lower_iteration(Ir* ir, const DataflowLoop* loop, Value** arguments) noexcept nogil:
    return lower_part(ir, NULL, loop, arguments, 0, &ir.results, &ir.result_count)
