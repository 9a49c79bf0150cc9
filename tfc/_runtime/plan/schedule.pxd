# The order in which to lower one frame of a graph: its root, or the body of one of TF1's loops. Each loop directly
# inside it is one task. Apart from what edges demand, the order is that of the graph.

from tfc._runtime.core.base cimport HashMap, Vector, hash_map_get, vector_pointer
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.graph.graph cimport Operation, TF_Output
from tfc._runtime.graph.request cimport Selection, operation_key
from tfc._runtime.ops.dataflow_roles cimport DATAFLOW_NEXT_ITERATION, dataflow_role
from tfc._runtime.ops.invoke cimport blame_node
from tfc._runtime.plan.guards cimport Guard
from tfc._runtime.plan.ir cimport Ir, Value


cdef struct DataflowLoop:
    Vector operations  # With its Enter and Exit nodes, and with the loops inside it.
    Vector enters  # Its arguments.
    Vector exits  # Its outputs.
    const Operation** nexts  # For each Enter, the NextIteration that replaces its value, or NULL.

cdef struct Task:
    const Operation* operation  # For a loop, its first Enter.
    DataflowLoop* loop  # In the IR's kept arena.
    # For lowering to fill in:
    bint is_awaited
    Value** outputs
    Guard* guard  # Of the operation, and so of its control edges.
    Guard** output_guards  # NULL if they are the same.
    # Private:
    bint is_argument  # One of the frame's own Enter nodes.
    Task* group  # Leads to the task of the loop that it lies in; NULL outside.
    int depth  # Of its outputs, in loops below the frame.
    int visit
    size_t next_edge
    Vector loop_edges

# A zeroed one is safe to free.
cdef struct Schedule:
    Vector order  # Of Task*.
    HashMap tasks  # By operation, for those inside loops too.

# `frame` is NULL for the root, and `selection`, which says what is fed, is NULL otherwise.
cdef extern bint schedule_make(Ir* ir, const Vector* operations, const DataflowLoop* frame, const Selection* selection,
                               Schedule* schedule) noexcept nogil
cdef extern void schedule_free(Schedule* schedule) noexcept nogil

cdef inline Task* task_of(const Schedule* schedule, const Operation* operation) noexcept nogil:
    return <Task*>hash_map_get(&schedule.tasks, operation_key(operation))

cdef inline const Operation* operation_at(const Vector* operations, size_t index) noexcept nogil:
    return <const Operation*>vector_pointer(operations, index)

cdef inline bint is_back_edge(TF_Output source) noexcept nogil:
    return dataflow_role(&source.oper.type) == DATAFLOW_NEXT_ITERATION

cdef inline bint refuse_node(Ir* ir, const Operation* operation, const char* reason) noexcept nogil:
    status_fail(ir.status, TF_INVALID_ARGUMENT, "%s", reason)
    return blame_node(ir.status, operation.name, operation.type.signature.name)
