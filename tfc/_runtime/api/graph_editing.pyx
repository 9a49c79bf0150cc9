"""Changing operations that are in a graph."""

from tfc._runtime.api.support cimport begin_call, buffer_bytes, buffer_from, client_bytes
from tfc._runtime.core.base cimport Slice, WireWriter, mutex_lock, mutex_unlock, slice_of, wire_writer
from tfc._runtime.core.public_types cimport CBool, TF_Buffer
from tfc._runtime.core.status cimport Status, not_null, status_clear, status_ok
from tfc._runtime.graph.edit cimport (
    edit_add_control, edit_add_loop_input, edit_attr, edit_begin, edit_device, edit_end, edit_full_type,
    edit_remove_controls, edit_replace_input,
)
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Input, TF_Output, graph_check_operation, graph_check_output
from tfc._runtime.graph.handle_data cimport handle_data_set, handle_data_write
from tfc._runtime.ops.invoke cimport blame_node


cdef bint begin(Graph* graph, const Operation* operation, Status* status) noexcept nogil:
    if not (begin_call(graph, "the graph", status) and graph_check_operation(graph, operation, status)):
        return False
    edit_begin(graph)
    return True


cdef void end(Operation* operation, bint succeeded, Status* status) noexcept nogil:
    if not succeeded:
        blame_node(status, operation.name, operation.type.signature.name)
    edit_end(operation.graph)


cdef void end_without_status(Operation* operation, bint succeeded, const Status* problem) noexcept nogil:
    if not succeeded:
        operation.refused_edit = problem.code
    edit_end(operation.graph)


cdef public void TF_UpdateEdge(Graph* graph, TF_Output source, TF_Input input, Status* status) noexcept nogil:
    if begin(graph, input.oper, status):
        end(input.oper, graph_check_output(graph, source, status)
            and edit_replace_input(input.oper, input.index, source, status), status)


cdef public void TF_AddWhileInputHack(Graph* graph, TF_Output source, Operation* loop, Status* status) noexcept nogil:
    if begin(graph, loop, status):
        end(loop, graph_check_output(graph, source, status) and edit_add_loop_input(loop, source, status), status)


cdef public void TF_SetAttr(Graph* graph, Operation* operation, const char* name, TF_Buffer* value,
                            Status* status) noexcept nogil:
    cdef Slice proto = buffer_bytes(value)
    if begin(graph, operation, status):
        end(operation, not_null(value, "the value", status) and edit_attr(operation, slice_of(name), &proto, status),
            status)


cdef public void TF_ClearAttr(Graph* graph, Operation* operation, const char* name, Status* status) noexcept nogil:
    if begin(graph, operation, status):
        end(operation, edit_attr(operation, slice_of(name), NULL, status), status)


cdef public void TF_AddOperationControlInput(Graph* graph, Operation* operation, Operation* source) noexcept nogil:
    cdef Status problem = status_ok()
    if begin(graph, operation, &problem):
        end_without_status(operation, graph_check_operation(graph, source, &problem)
                           and edit_add_control(operation, source, &problem), &problem)
    status_clear(&problem)


cdef public void TF_RemoveAllControlInputs(Graph* graph, Operation* operation) noexcept nogil:
    cdef Status problem = status_ok()
    if begin(graph, operation, &problem):
        edit_remove_controls(operation)
        edit_end(graph)
    status_clear(&problem)


cdef public void TF_SetRequestedDevice(Graph* graph, Operation* operation, const char* device) noexcept nogil:
    cdef Status problem = status_ok()
    if begin(graph, operation, &problem):
        end_without_status(operation, edit_device(operation, slice_of(device), &problem), &problem)
    status_clear(&problem)


cdef public void TF_SetFullType(Graph* graph, Operation* operation, const TF_Buffer* full_type) noexcept nogil:
    cdef Status problem = status_ok()
    if begin(graph, operation, &problem):
        end_without_status(operation, edit_full_type(operation, buffer_bytes(full_type), &problem), &problem)
    status_clear(&problem)


cdef public void TF_SetRequireShapeInferenceFns(Graph* graph, CBool require) noexcept nogil:
    """No effect: an op without a shape function always gets unknown shapes, so that every valid graph loads."""


cdef public void TF_SetHandleShapeAndType(Graph* graph, TF_Output output, const void* proto, size_t length,
                                          Status* status) noexcept nogil:
    if begin_call(graph, "the graph", status) and graph_check_output(graph, output, status):
        mutex_lock(&graph.lock)
        handle_data_set(output, client_bytes(proto, length), status)
        mutex_unlock(&graph.lock)


cdef public TF_Buffer* TF_GetHandleShapeAndType(Graph* graph, TF_Output output) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    cdef Status ignored = status_ok()
    cdef TF_Buffer* buffer = NULL
    if graph_check_output(graph, output, &ignored):
        mutex_lock(&graph.lock)
        if handle_data_write(&writer, output):
            buffer = buffer_from(&writer, &ignored)
        mutex_unlock(&graph.lock)
    status_clear(&ignored)
    return buffer
