from tfc._runtime.core.base cimport (
    Arena, Vector, arena_alloc, copy_bytes, hash_map_free, hash_map_put, hash_map_reserve, vector_empty, vector_free,
    vector_over, vector_pointer, vector_push_pointer, vector_reserve,
)
from tfc._runtime.core.shape cimport UNKNOWN
from tfc._runtime.core.status cimport allocated, arena_new
from tfc._runtime.graph.graph cimport Operation, TF_Output
from tfc._runtime.graph.operation cimport operation_check_runnable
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
    int round  # A task's `visit` is 2 * round while its inputs are being visited, and one more afterwards.
    Vector stack


cdef void schedule_free(Schedule* schedule) noexcept nogil:
    vector_free(&schedule.order)
    hash_map_free(&schedule.tasks)


cdef Task* leader(Task* task) noexcept nogil:
    while task.group != NULL and task.group != task:
        task.group = task.group.group
        task = task.group
    return task


cdef Task* source_task(Scheduler* self, const TF_Output* source) noexcept nogil:
    """NULL for what comes from outside: a feed, or the input of one of the frame's own Enter nodes."""
    if self.selection != NULL and selection_feed(self.selection, source) != NULL:
        return NULL
    return task_of(self.schedule, source.oper)


cdef size_t edge_total(const Operation* operation) noexcept nogil:
    return operation.input_count + operation.control_count


cdef const TF_Output* take_edge(Task* task) noexcept nogil:
    cdef size_t index = task.next_edge
    if index == (edge_total(task.operation) if task.loop == NULL else task.loop_edges.count):
        return NULL
    task.next_edge += 1
    if task.loop == NULL:
        return &task.operation.inputs[index].source
    return <const TF_Output*>vector_pointer(&task.loop_edges, index)


cdef bint begin_visit(Scheduler* self, Task* task) noexcept nogil:
    if task.visit == 2 * self.round:
        return refuse_node(self.ir, task.operation, "it depends on itself, and not through a NextIteration")
    if task.visit > 2 * self.round:
        return True
    task.visit, task.next_edge = 2 * self.round, 0
    return allocated(vector_push_pointer(&self.stack, task), self.ir.status)


cdef bint append_after_inputs(Scheduler* self, Task* task) noexcept nogil:
    cdef const TF_Output* source
    if not begin_visit(self, leader(task)):
        return False
    while self.stack.count > 0:
        task = <Task*>vector_pointer(&self.stack, self.stack.count - 1)
        source = take_edge(task)
        if source == NULL:
            task.visit += 1
            self.stack.count -= 1
            vector_push_pointer(&self.schedule.order, task)
        elif not is_back_edge(source[0]) and source_task(self, source) != NULL:
            if not begin_visit(self, leader(source_task(self, source))):
                return False
    return True


cdef bint sort(Scheduler* self, Task* tasks, size_t count) noexcept nogil:
    cdef size_t i
    self.round += 1
    self.schedule.order.count = 0
    for i in range(count):
        if not append_after_inputs(self, &tasks[i]):
            return False
    return True


cdef bint place(Scheduler* self, Task* task, bint is_root) noexcept nogil:
    """Loops are told apart by their edges, so it does not matter if two have the same frame name."""
    cdef const Operation* operation = task.operation
    cdef DataflowRole role = dataflow_role(&operation.type)
    cdef int depth = UNKNOWN
    cdef Task* source
    cdef size_t i
    for i in range(edge_total(operation)):
        if is_back_edge(operation.inputs[i].source):
            continue
        source = source_task(self, &operation.inputs[i].source)
        if depth not in (UNKNOWN, 0 if source == NULL else source.depth):
            return refuse_node(self.ir, operation, "its inputs come from different frames")
        depth = 0 if source == NULL else source.depth
        if depth > 0 and task.group == NULL:
            task.group = leader(source)
        elif depth > 0:
            leader(source).group = leader(task)
    if depth <= 0 and is_root and role in (DATAFLOW_EXIT, DATAFLOW_NEXT_ITERATION):
        return refuse_node(self.ir, operation, "it is not inside a loop")
    if depth <= 0 and role == DATAFLOW_ENTER:
        task.group = task
    task.depth = max(depth, 0) + (role == DATAFLOW_ENTER) - (role == DATAFLOW_EXIT and depth > 0)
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


cdef bint join_loop(Scheduler* self, Task* task) noexcept nogil:
    cdef DataflowRole role = dataflow_role(&task.operation.type)
    cdef Arena* kept = &self.ir.kept
    cdef Task* whole = leader(task)
    cdef size_t i
    if whole.loop == NULL:
        whole.loop = <DataflowLoop*>arena_alloc(kept, 1, sizeof(DataflowLoop))
    if whole.loop == NULL or not push(kept, &whole.loop.operations, task.operation):
        return False
    if role == DATAFLOW_ENTER and task.depth == 1:
        for i in range(edge_total(task.operation)):
            if not push(&self.ir.scratch, &whole.loop_edges, &task.operation.inputs[i].source):
                return False
        return push(kept, &whole.loop.enters, task.operation)
    return task.depth > 0 or push(kept, &whole.loop.exits, task.operation)


cdef bint find_nexts(Scheduler* self, Task* whole) noexcept nogil:
    cdef DataflowLoop* loop = whole.loop
    cdef const Operation* merge
    cdef const Task* enter
    cdef size_t i
    cdef int back
    loop.nexts = <const Operation**>arena_new(&self.ir.kept, loop.enters.count, sizeof(void*), self.ir.status)
    if loop.nexts == NULL:
        return False
    for i in range(loop.enters.count):
        task_of(self.schedule, operation_at(&loop.enters, i)).next_edge = i
    for i in range(loop.operations.count):
        merge = operation_at(&loop.operations, i)
        if dataflow_role(&merge.type) != DATAFLOW_MERGE or merge.input_count != 2:
            continue
        back = is_back_edge(merge.inputs[1].source)
        enter = task_of(self.schedule, merge.inputs[1 - back].source.oper)
        if (is_back_edge(merge.inputs[back].source) and enter != NULL and enter.depth == 1
                and dataflow_role(&enter.operation.type) == DATAFLOW_ENTER):
            if loop.nexts[enter.next_edge] != NULL:
                return refuse_node(self.ir, enter.operation, "it begins two variables of a loop")
            loop.nexts[enter.next_edge] = merge.inputs[back].source.oper
    return True


cdef bint gather_loops(Scheduler* self, bint is_root, bint* has_loops) noexcept nogil:
    cdef const Vector* order = &self.schedule.order
    cdef Task* task
    cdef size_t i
    for i in range(order.count):
        task = <Task*>vector_pointer(order, i)
        if not task.is_argument and not place(self, task, is_root):
            return False
    for i in range(order.count):
        task = <Task*>vector_pointer(order, i)
        if task.group != NULL and not allocated(join_loop(self, task), self.ir.status):
            return False
    for i in range(order.count):
        task = <Task*>vector_pointer(order, i)
        has_loops[0] |= task.loop != NULL
        if task.loop != NULL and not find_nexts(self, task):
            return False
    return True


cdef bint schedule_make(Ir* ir, const Vector* operations, const DataflowLoop* frame, const Selection* selection,
                        Schedule* schedule) noexcept nogil:
    cdef Scheduler self = Scheduler(ir=ir, schedule=schedule, selection=selection, round=0, stack=vector_empty())
    cdef size_t i, count = operations.count
    cdef Task* tasks = <Task*>ir_new(ir, count, sizeof(Task))
    cdef bint succeeded, has_loops = False
    if not allocated(tasks != NULL and hash_map_reserve(&schedule.tasks, count)
                     and vector_reserve(&schedule.order, count, sizeof(void*)), ir.status):
        return False
    for i in range(count):
        tasks[i].operation = operation_at(operations, i)
        if not operation_check_runnable(tasks[i].operation, ir.status):
            return blame_node(ir.status, tasks[i].operation.name, tasks[i].operation.type.signature.name)
        hash_map_put(&schedule.tasks, operation_key(tasks[i].operation), &tasks[i])
    for i in range(0 if frame == NULL else frame.enters.count):
        task_of(schedule, operation_at(&frame.enters, i)).is_argument = True
    succeeded = (sort(&self, tasks, count) and gather_loops(&self, frame == NULL, &has_loops)
                 and (not has_loops or sort(&self, tasks, count)))
    vector_free(&self.stack)
    return succeeded
