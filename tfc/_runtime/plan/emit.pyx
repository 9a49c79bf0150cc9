from libc.stdint cimport uint64_t

from tfc._runtime.core.base cimport (
    Vector, arena_adopt, arena_size, vector_empty, vector_free, vector_pointer, vector_push_pointer, vector_reserve,
)
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.status cimport allocated, arena_new
from tfc._runtime.core.tensor cimport storage_keep, tensor_share
from tfc._runtime.ops.kernel cimport MAX_EXPIRING_INPUTS, OP_VIEW
from tfc._runtime.plan.constants cimport constant_pin
from tfc._runtime.plan.engine cimport PASS_PLAN_MEMORY
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_new, ir_node
from tfc._runtime.plan.memory_plan cimport plan_memory
from tfc._runtime.plan.plan cimport NOT_IN_ARENA, Plan, Slot, Step, plan_new


cdef struct Emitter:
    Ir* ir
    Plan* plan
    int* last_reader  # For each slot, a step; step_count for arguments that nothing reads, and for results.


cdef void* plan_array(Emitter* self, size_t count, size_t item_size) noexcept nogil:
    self.plan.footprint += count * item_size
    return arena_new(&self.plan.arena, count, item_size, self.ir.status)


cdef bint number_slots(Emitter* self, Vector* values) noexcept nogil:
    """The arguments, then each node's outputs, with the constants before the first node that reads them."""
    cdef Ir* ir = self.ir
    cdef Node* node
    cdef size_t position
    cdef int i
    for i in range(ir.argument_count):
        if not give_slot(ir.arguments[i], values):
            return False
    for position in range(ir.nodes.count):
        node = ir_node(ir, position)
        self.plan.edge_count += node.input_count + (node.guard != NULL)
        for i in range(node.input_count + node.output_count):
            if not give_slot(node.inputs[i] if i < node.input_count else &node.outputs[i - node.input_count], values):
                return False
    for i in range(ir.result_count):
        if not give_slot(ir.results[i], values):
            return False
    return True


cdef bint give_slot(Value* value, Vector* values) noexcept nogil:
    if value.slot == 0:
        value.slot = <int>values.count + 1
        return vector_push_pointer(values, value)
    return True


cdef bint fill_slots(Emitter* self, const Vector* values) noexcept nogil:
    cdef Plan* plan = self.plan
    cdef Value* value
    cdef size_t i
    plan.slots = <Slot*>plan_array(self, values.count, sizeof(Slot))
    if plan.slots == NULL:
        return False
    for i in range(values.count):
        value = <Value*>vector_pointer(values, i)
        if value.is_constant and not constant_pin(self.ir, value):
            return False
        if value.tensor.storage != NULL:
            storage_keep(value.tensor.storage)
        tensor_share(&plan.slots[i].tensor, value.tensor)
        plan.slots[i].offset = NOT_IN_ARENA
        plan.slot_count += 1
    return True


cdef bint fill_steps(Emitter* self) noexcept nogil:
    cdef Plan* plan = self.plan
    cdef Node* node
    cdef int i, index, edge = 0
    plan.step_count = <int>self.ir.nodes.count
    plan.steps = <Step*>plan_array(self, plan.step_count, sizeof(Step))
    plan.edges = <int*>plan_array(self, plan.edge_count, sizeof(int))
    plan.results = <int*>plan_array(self, plan.result_count, sizeof(int))
    self.last_reader = <int*>ir_new(self.ir, plan.slot_count, sizeof(int))
    if plan.steps == NULL or plan.edges == NULL or plan.results == NULL or self.last_reader == NULL:
        return False
    for i in range(plan.argument_count):
        self.last_reader[i] = plan.step_count
    for index in range(plan.step_count):
        node = ir_node(self.ir, index)
        plan.steps[index] = Step(
            name=node.name, op_name=node.op_name, kernel=node.kernel, attrs=node.attrs, state=node.state,
            needs_inference=node.needs_inference, expiring_inputs=0, first_edge=edge, input_count=node.input_count,
            first_output=node.outputs[0].slot - 1 if node.output_count else 0, output_count=node.output_count,
            is_guarded=node.guard != NULL, first_release=0, release_count=0, flops=node.flops)
        for i in range(node.input_count + (node.guard != NULL)):
            plan.edges[edge] = (node.inputs[i] if i < node.input_count else node.guard).slot - 1
            self.last_reader[plan.edges[edge]] = index
            edge += 1
        for i in range(node.output_count):
            self.last_reader[node.outputs[i].slot - 1] = index
    for i in range(plan.result_count):
        plan.results[i] = self.ir.results[i].slot - 1
        self.last_reader[plan.results[i]] = plan.step_count
    return True


cdef bint release_if_done(Emitter* self, int slot, int step_index) noexcept nogil:
    """Schedules the release of a slot that holds counted storage, once only."""
    cdef Plan* plan = self.plan
    if (self.last_reader[slot] != step_index or plan.slots[slot].offset != NOT_IN_ARENA
            or plan.slots[slot].tensor.data != NULL):
        return False
    self.last_reader[slot] = -1
    plan.releases[plan.release_count] = slot
    plan.release_count += 1
    return True


cdef uint64_t inputs_on(const Plan* plan, const Step* step, int slot) noexcept nogil:
    cdef uint64_t bits = 0
    cdef int i
    for i in range(step.input_count):
        if plan.edges[step.first_edge + i] == slot:
            bits |= <uint64_t>1 << i
    return bits


cdef bint schedule_releases(Emitter* self) noexcept nogil:
    cdef Plan* plan = self.plan
    cdef Step* step
    cdef int i, index, slot
    plan.releases = <int*>plan_array(self, plan.slot_count, sizeof(int))
    if plan.releases == NULL:
        return False
    for index in range(plan.step_count):
        step = &plan.steps[index]
        step.first_release = plan.release_count
        for i in range(step.input_count + step.is_guarded):
            slot = plan.edges[step.first_edge + i]
            if release_if_done(self, slot, index) and i < step.input_count <= MAX_EXPIRING_INPUTS:
                if inputs_on(plan, step, slot) == <uint64_t>1 << i:
                    step.expiring_inputs |= <uint64_t>1 << i
        for i in range(step.output_count):
            release_if_done(self, step.first_output + i, index)
        step.release_count = plan.release_count - step.first_release
    plan.first_final_release = plan.release_count
    for slot in range(plan.slot_count):
        release_if_done(self, slot, plan.step_count)
    return True


cdef void drop_settled_views(Plan* plan) noexcept nogil:
    """A view of the arena whose shape is known has nothing left to do at run time."""
    cdef const Step* step
    cdef int index, kept = 0
    for index in range(plan.step_count):
        step = &plan.steps[index]
        if (not step.kernel.flags & OP_VIEW or step.needs_inference or step.release_count > 0
                or plan.slots[step.first_output].offset == NOT_IN_ARENA):
            plan.steps[kept] = step[0]
            kept += 1
    plan.step_count = kept


cdef Plan* emit_nodes(Ir* ir) noexcept nogil:
    cdef Emitter self = Emitter(ir=ir, plan=plan_new(ir.status), last_reader=NULL)
    cdef Vector values = vector_empty()
    cdef Plan* plan = self.plan
    cdef bint succeeded
    cdef size_t i
    if plan == NULL:
        return NULL
    plan.argument_count = ir.argument_count
    plan.result_count = ir.result_count
    succeeded = (allocated(number_slots(&self, &values), ir.status) and fill_slots(&self, &values) and fill_steps(&self)
                 and (not ir.run.engine.passes & PASS_PLAN_MEMORY
                      or plan_memory(plan, self.last_reader, &ir.scratch, ir.status))
                 and schedule_releases(&self))
    for i in range(values.count):
        (<Value*>vector_pointer(&values, i)).slot = 0  # A body shares constants with the plan around it.
    vector_free(&values)
    if not succeeded:
        object_release(plan)
        return NULL
    drop_settled_views(plan)
    return plan


cdef Plan* plan_emit_body(Ir* ir) noexcept nogil:
    cdef Plan* plan = emit_nodes(ir) if allocated(vector_reserve(&ir.bodies, 1, sizeof(Plan*)), ir.status) else NULL
    if plan != NULL:
        vector_push_pointer(&ir.bodies, plan)
    return plan


cdef Plan* plan_emit(Ir* ir) noexcept nogil:
    cdef Plan* plan = emit_nodes(ir)
    cdef size_t i
    if plan == NULL:
        return NULL
    for i in range(ir.bodies.count):
        plan.footprint += (<Plan*>vector_pointer(&ir.bodies, i)).footprint
    plan.bodies, ir.bodies = ir.bodies, vector_empty()
    plan.footprint += arena_size(&ir.kept) + ir.folded_bytes
    arena_adopt(&plan.arena, &ir.kept)
    plan.frozen, ir.frozen = ir.frozen, vector_empty()
    return plan
