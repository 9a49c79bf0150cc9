from tfc._runtime.core.base cimport (
    Arena, Vector, arena_alloc, copy_bytes, hash_map_free, hash_map_put, hash_map_reserve, vector_empty, vector_free,
    vector_over, vector_pointer, vector_push_pointer, vector_reserve,
)
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN
from tfc._runtime.core.status cimport allocated, arena_new, status_fail
from tfc._runtime.graph.graph cimport Operation, TF_Output
from tfc._runtime.graph.request cimport Selection, operation_key, selection_feed
from tfc._runtime.ops.dataflow_roles cimport (
    DATAFLOW_ENTER, DATAFLOW_EXIT, DATAFLOW_MERGE, DATAFLOW_NEXT_ITERATION, DataflowRole, dataflow_role,
)
from tfc._runtime.ops.invoke cimport blame_node
from tfc._runtime.plan.ir cimport Ir, ir_new


cdef struct Scheduler:
    Ir* ir
    Schedule* schedule
    const Selection* selection
    int round  # A unit's `visit` is 2 * round while its inputs are being visited, and one more afterwards.
    Vector stack


cdef void schedule_free(Schedule* schedule) noexcept nogil:
    vector_free(&schedule.order)
    hash_map_free(&schedule.units)


cdef bint refuse(Scheduler* self, const Operation* operation, const char* reason) noexcept nogil:
    status_fail(self.ir.status, TF_INVALID_ARGUMENT, "%s", reason)
    return blame_node(self.ir.status, operation.name, operation.type.signature.name)


cdef Unit* leader(Unit* unit) noexcept nogil:
    while unit.group != NULL and unit.group != unit:
        unit.group = unit.group.group
        unit = unit.group
    return unit


cdef Unit* source_unit(Scheduler* self, const TF_Output* source) noexcept nogil:
    """NULL for what comes from outside: a feed, or the input of one of the frame's own Enter nodes."""
    if self.selection != NULL and selection_feed(self.selection, source) != NULL:
        return NULL
    return unit_of(self.schedule, source.oper)


cdef size_t edge_total(const Operation* operation) noexcept nogil:
    return operation.input_count + operation.control_count


cdef const TF_Output* take_edge(Unit* unit) noexcept nogil:
    cdef size_t index = unit.next_edge
    if index == (edge_total(unit.operation) if unit.loop == NULL else unit.loop_edges.count):
        return NULL
    unit.next_edge += 1
    if unit.loop == NULL:
        return &unit.operation.inputs[index].source
    return <const TF_Output*>vector_pointer(&unit.loop_edges, index)


cdef bint begin_visit(Scheduler* self, Unit* unit) noexcept nogil:
    if unit.visit == 2 * self.round:
        return refuse(self, unit.operation, "it depends on itself, and not through a NextIteration")
    if unit.visit > 2 * self.round:
        return True
    unit.visit, unit.next_edge = 2 * self.round, 0
    return allocated(vector_push_pointer(&self.stack, unit), self.ir.status)


cdef bint append_after_inputs(Scheduler* self, Unit* unit) noexcept nogil:
    cdef const TF_Output* source
    if not begin_visit(self, leader(unit)):
        return False
    while self.stack.count > 0:
        unit = <Unit*>vector_pointer(&self.stack, self.stack.count - 1)
        source = take_edge(unit)
        if source == NULL:
            unit.visit += 1
            self.stack.count -= 1
            vector_push_pointer(&self.schedule.order, unit)
        elif not is_back_edge(source[0]) and source_unit(self, source) != NULL:
            if not begin_visit(self, leader(source_unit(self, source))):
                return False
    return True


cdef bint sort(Scheduler* self, Unit* units, size_t count) noexcept nogil:
    cdef size_t i
    self.round += 1
    self.schedule.order.count = 0
    for i in range(count):
        if not append_after_inputs(self, &units[i]):
            return False
    return True


cdef bint place(Scheduler* self, Unit* unit, bint is_root) noexcept nogil:
    """Loops are told apart by their edges, so it does not matter if two have the same frame name."""
    cdef const Operation* operation = unit.operation
    cdef DataflowRole role = dataflow_role(&operation.type)
    cdef int depth = UNKNOWN
    cdef Unit* source
    cdef size_t i
    for i in range(edge_total(operation)):
        if is_back_edge(operation.inputs[i].source):
            continue
        source = source_unit(self, &operation.inputs[i].source)
        if depth not in (UNKNOWN, 0 if source == NULL else source.depth):
            return refuse(self, operation, "its inputs come from different frames")
        depth = 0 if source == NULL else source.depth
        if depth > 0 and unit.group == NULL:
            unit.group = leader(source)
        elif depth > 0:
            leader(source).group = leader(unit)
    if depth <= 0 and is_root and role in (DATAFLOW_EXIT, DATAFLOW_NEXT_ITERATION):
        return refuse(self, operation, "it is not inside a loop")
    if depth <= 0 and role == DATAFLOW_ENTER:
        unit.group = unit
    unit.depth = max(depth, 0) + (role == DATAFLOW_ENTER) - (role == DATAFLOW_EXIT and depth > 0)
    return True


cdef bint push(Arena* arena, Vector* vector, const void* pointer) noexcept nogil:
    """For a vector that lives in the arena."""
    cdef size_t count = vector.count
    cdef void* items
    if count & (count - 1) == 0:
        items = arena_alloc(arena, 2 * count + 1, sizeof(void*))
        if items == NULL:
            return False
        copy_bytes(items, vector.items, count * sizeof(void*))
        vector[0] = vector_over(items, 2 * count + 1)
        vector.count = count
    return vector_push_pointer(vector, pointer)


cdef bint join_loop(Scheduler* self, Unit* unit) noexcept nogil:
    cdef DataflowRole role = dataflow_role(&unit.operation.type)
    cdef Arena* kept = &self.ir.kept
    cdef Unit* whole = leader(unit)
    cdef size_t i
    if whole.loop == NULL:
        whole.loop = <DataflowLoop*>arena_alloc(kept, 1, sizeof(DataflowLoop))
    if whole.loop == NULL or not push(kept, &whole.loop.operations, unit.operation):
        return False
    if role == DATAFLOW_ENTER and unit.depth == 1:
        for i in range(edge_total(unit.operation)):
            if not push(&self.ir.scratch, &whole.loop_edges, &unit.operation.inputs[i].source):
                return False
        return push(kept, &whole.loop.enters, unit.operation)
    return unit.depth > 0 or push(kept, &whole.loop.exits, unit.operation)


cdef bint find_nexts(Scheduler* self, Unit* whole) noexcept nogil:
    cdef DataflowLoop* loop = whole.loop
    cdef const Operation* merge
    cdef const Unit* enter
    cdef size_t i
    cdef int back
    loop.nexts = <const Operation**>arena_new(&self.ir.kept, loop.enters.count, sizeof(void*), self.ir.status)
    if loop.nexts == NULL:
        return False
    for i in range(loop.enters.count):
        unit_of(self.schedule, operation_at(&loop.enters, i)).next_edge = i
    for i in range(loop.operations.count):
        merge = operation_at(&loop.operations, i)
        if dataflow_role(&merge.type) != DATAFLOW_MERGE or merge.input_count != 2:
            continue
        back = is_back_edge(merge.inputs[1].source)
        enter = unit_of(self.schedule, merge.inputs[1 - back].source.oper)
        if (is_back_edge(merge.inputs[back].source) and enter != NULL and enter.depth == 1
                and dataflow_role(&enter.operation.type) == DATAFLOW_ENTER):
            if loop.nexts[enter.next_edge] != NULL:
                return refuse(self, enter.operation, "it begins two variables of a loop")
            loop.nexts[enter.next_edge] = merge.inputs[back].source.oper
    return True


cdef bint gather_loops(Scheduler* self, bint is_root, bint* has_loops) noexcept nogil:
    cdef const Vector* order = &self.schedule.order
    cdef Unit* unit
    cdef size_t i
    for i in range(order.count):
        unit = <Unit*>vector_pointer(order, i)
        if not unit.is_argument and not place(self, unit, is_root):
            return False
    for i in range(order.count):
        unit = <Unit*>vector_pointer(order, i)
        if unit.group != NULL and not allocated(join_loop(self, unit), self.ir.status):
            return False
    for i in range(order.count):
        unit = <Unit*>vector_pointer(order, i)
        has_loops[0] |= unit.loop != NULL
        if unit.loop != NULL and not find_nexts(self, unit):
            return False
    return True


cdef bint schedule_make(Ir* ir, const Vector* operations, const DataflowLoop* frame, const Selection* selection,
                        Schedule* schedule) noexcept nogil:
    cdef Scheduler self = Scheduler(ir=ir, schedule=schedule, selection=selection, round=0, stack=vector_empty())
    cdef size_t i, count = operations.count
    cdef Unit* units = <Unit*>ir_new(ir, count, sizeof(Unit))
    cdef bint succeeded, has_loops = False
    if not allocated(units != NULL and hash_map_reserve(&schedule.units, count)
                     and vector_reserve(&schedule.order, count, sizeof(void*)), ir.status):
        return False
    for i in range(count):
        units[i].operation = operation_at(operations, i)
        hash_map_put(&schedule.units, operation_key(units[i].operation), &units[i])
    for i in range(0 if frame == NULL else frame.enters.count):
        unit_of(schedule, operation_at(&frame.enters, i)).is_argument = True
    succeeded = (sort(&self, units, count) and gather_loops(&self, frame == NULL, &has_loops)
                 and (not has_loops or sort(&self, units, count)))
    vector_free(&self.stack)
    return succeeded
