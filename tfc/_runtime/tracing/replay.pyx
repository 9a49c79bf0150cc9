from libc.string cimport memset

from tfc._runtime.core.attribute cimport AttrMap, FunctionRef
from tfc._runtime.core.base cimport (
    HashMap, Slice, arena_free, copy_bytes, hash_map_empty, hash_map_free, hash_map_get, memory_alloc_zeroed,
    memory_free,
)
from tfc._runtime.core.dtype cimport dtype_name
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport (
    TF_INVALID_ARGUMENT, TF_NOT_FOUND, TF_RESOURCE_EXHAUSTED, TF_UNIMPLEMENTED, TF_DataType,
)
from tfc._runtime.core.status cimport Status, allocated, arena_new, status_fail, status_prefix
from tfc._runtime.eager.handle cimport Handle, handles_release
from tfc._runtime.formats.graph_def cimport FunctionBody, FunctionDef, NodeDef, NodeDefs, function_body_parse
from tfc._runtime.graph.function_operations cimport TypeFinder, function_operations, has_dataflow
from tfc._runtime.graph.graph cimport Operation, TF_Output, output_tensor
from tfc._runtime.graph.ordering cimport nodes_index, nodes_order
from tfc._runtime.graph.request cimport Selection, operation_key, request_select, selection_free
from tfc._runtime.ops.registry cimport OpType, op_type_is
from tfc._runtime.tracing.dispatch cimport dispatch_call
from tfc._runtime.tracing.op_call cimport OpCall, objects_release
from tfc._runtime.tracing.tracer cimport Site, find_op_type


cdef enum:
    MAX_DEPTH = 100

# Of one run.
cdef struct Slots:
    Handle** values
    int* readers  # That are still to come.
    Handle** gathered


cdef bint find_type(void* owner, Slice name, OpType* type) noexcept nogil:
    cdef Replay* self = <Replay*>owner
    return find_op_type(self.site.context, self.site.tracer, name, type, &self.functions, self.status)


cdef size_t slot_of(const Replay* self, TF_Output output) noexcept nogil:
    return self.first_slots[output.oper.id] + output.index


cdef bint count_readers(Replay* self, const Operation* operations, size_t count) noexcept nogil:
    cdef const Operation* step
    cdef size_t i
    cdef int input
    self.first_slots = <size_t*>arena_new(&self.arena, count, sizeof(size_t), self.status)
    if self.first_slots == NULL:
        return False
    for i in range(count):
        self.first_slots[i] = self.slot_count
        self.slot_count += operations[i].output_count
    self.readers = <int*>arena_new(&self.arena, self.slot_count, sizeof(int), self.status)
    if self.readers == NULL:
        return False
    for i in range(self.step_count):
        step = self.steps[i]
        self.most_inputs = max(self.most_inputs, step.input_count)
        for input in range(step.input_count):
            self.readers[slot_of(self, step.inputs[input].source)] += 1
    for input in range(self.request.fetch_count):
        self.readers[slot_of(self, self.request.fetches[input])] += 1
    return True


cdef bint list_steps(Replay* self, NodeDefs nodes, Operation* operations) noexcept nogil:
    cdef HashMap by_name = hash_map_empty()
    cdef const NodeDef** order = NULL
    cdef Operation* operation
    cdef Selection needed
    cdef size_t i
    memset(&needed, 0, sizeof(needed))
    self.steps = <Operation**>arena_new(&self.arena, nodes.count, sizeof(Operation*), self.status)
    if (self.steps != NULL and nodes_index(nodes, &by_name, self.status)
            and request_select(&self.request, &needed, self.status)):
        order = nodes_order(nodes, &by_name, &self.arena, self.status)
    for i in range(0 if order == NULL else nodes.count):
        operation = &operations[order[i] - <const NodeDef*>nodes.items]
        if hash_map_get(&needed.seen, operation_key(operation)) != NULL and not op_type_is(&operation.type, "NoOp"):
            self.steps[self.step_count] = operation
            self.step_count += 1
    hash_map_free(&by_name)
    selection_free(&needed)
    return order != NULL


cdef bint read_body(Replay* self, const FunctionDef* function, AttrMap attrs) noexcept nogil:
    cdef Operation* operations
    cdef FunctionBody body
    if self.site.depth > MAX_DEPTH:
        return status_fail(self.status, TF_RESOURCE_EXHAUSTED, "calls nest more than %d deep", MAX_DEPTH)
    if not function_body_parse(function, &body, &self.arena, self.status):
        return False
    if has_dataflow(&body):
        return status_fail(self.status, TF_UNIMPLEMENTED,
                           "a function with TF1's Switch and Merge can be neither traced nor differentiated")
    operations = function_operations(function, &body, attrs, TypeFinder(find_type, self), &self.request, &self.arena,
                                     self.status)
    return (operations != NULL and list_steps(self, body.nodes, operations)
            and count_readers(self, operations, body.nodes.count + function.signature.inputs.count))


cdef bint blame_function(const Replay* self) noexcept nogil:
    return status_prefix(self.status, "function '%s'", self.name)


cdef bint replay_open(Replay* self, Site site, FunctionRef function, Status* status) noexcept nogil:
    cdef OpType type
    memset(self, 0, sizeof(Replay))
    self.site, self.status = site, status
    self.site.depth += 1
    if not find_type(self, function.name, &type):
        return False
    if type.function == NULL:
        return status_fail(status, TF_NOT_FOUND, "'%s' is an op, not a function", type.signature.name)
    self.name = type.signature.name
    return read_body(self, type.function, function.attrs) or blame_function(self)


cdef void replay_close(Replay* self) noexcept nogil:
    objects_release(&self.functions)
    arena_free(&self.arena)


cdef void drop_if_unread(Slots* slots, size_t slot) noexcept nogil:
    if slots.readers[slot] == 0:
        object_release(slots.values[slot])
        slots.values[slot] = NULL


cdef bint run_step(Replay* self, const Operation* step, Slots* slots) noexcept nogil:
    cdef size_t slot, first = self.first_slots[step.id]
    cdef OpCall call = OpCall(type=step.type, attrs=step.attrs, name=step.name, origin=NULL, inputs=slots.gathered,
                              input_count=step.input_count, outputs=slots.values + first,
                              output_count=step.output_count, custom_gradient=NULL)
    cdef int i
    for i in range(step.input_count):
        slots.gathered[i] = slots.values[slot_of(self, step.inputs[i].source)]
        if slots.gathered[i] == NULL:
            return status_fail(self.status, TF_INVALID_ARGUMENT, "node '%s' is part of a cycle", step.name)
    if op_type_is(&step.type, "Identity"):
        call.outputs[0] = <Handle*>object_retain(call.inputs[0])
    elif not dispatch_call(self.site, &call, self.status):
        return status_prefix(self.status, "node '%s'", step.name)
    for i in range(step.input_count):
        slot = slot_of(self, step.inputs[i].source)
        slots.readers[slot] -= 1
        drop_if_unread(slots, slot)
    for i in range(step.output_count):
        drop_if_unread(slots, first + i)
    return True


cdef bint run_steps(Replay* self, Slots* slots, Handle** arguments, Handle** results) noexcept nogil:
    cdef TF_DataType expected
    cdef size_t step
    cdef int i
    copy_bytes(slots.readers, self.readers, self.slot_count * sizeof(int))
    for i in range(self.request.feed_count):
        expected = output_tensor(self.request.feeds[i]).dtype
        if arguments[i].value.dtype != expected:
            return status_fail(self.status, TF_INVALID_ARGUMENT, "argument %d must be %s, but is %s", i,
                               dtype_name(expected), dtype_name(arguments[i].value.dtype))
        slots.values[slot_of(self, self.request.feeds[i])] = <Handle*>object_retain(arguments[i])
    for step in range(self.step_count):
        if not run_step(self, self.steps[step], slots):
            return False
    for i in range(self.request.fetch_count):
        results[i] = <Handle*>object_retain(slots.values[slot_of(self, self.request.fetches[i])])
    return True


cdef bint replay_run(Replay* self, Handle** arguments, int argument_count, Handle** results,
                     int result_count) noexcept nogil:
    cdef size_t pointers = self.slot_count + self.most_inputs
    cdef Slots slots
    if argument_count != self.request.feed_count or result_count != self.request.fetch_count:
        status_fail(self.status, TF_INVALID_ARGUMENT, "it takes %d tensors and returns %d, not %d and %d",
                    self.request.feed_count, self.request.fetch_count, argument_count, result_count)
        return blame_function(self)
    slots.values = <Handle**>memory_alloc_zeroed(1, (pointers + 1) * sizeof(Handle*) + self.slot_count * sizeof(int))
    if not allocated(slots.values != NULL, self.status):
        return False
    slots.gathered, slots.readers = slots.values + self.slot_count, <int*>(slots.values + pointers)
    try:
        return run_steps(self, &slots, arguments, results) or blame_function(self)
    finally:
        handles_release(slots.values, <int>self.slot_count)
        memory_free(slots.values)
