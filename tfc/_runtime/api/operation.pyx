"""Inspecting an operation and its edges. A NULL operation reads as one with no name and no edges."""

from tfc._runtime.api.support cimport begin_call, buffer_fill
from tfc._runtime.core.base cimport WireWriter, mutex_lock, mutex_unlock, slice_of, wire_writer
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_Buffer, TF_DataType
from tfc._runtime.core.status cimport Status, either, status_fail
from tfc._runtime.formats.graph_def cimport CONTROL_SLOT
from tfc._runtime.graph.exporter cimport operation_write
from tfc._runtime.graph.graph cimport Edge, Operation, TF_Input, TF_Output
from tfc._runtime.graph.operation cimport operation_arg_dtype
from tfc._runtime.ops.signature cimport args_find


cdef public const char* TF_OperationName(Operation* operation) noexcept nogil:
    return <const char*>"" if operation == NULL else operation.name


cdef public const char* TF_OperationOpType(Operation* operation) noexcept nogil:
    return <const char*>"" if operation == NULL else operation.type.signature.name


cdef public const char* TF_OperationDevice(Operation* operation) noexcept nogil:
    return <const char*>"" if operation == NULL else operation.device


cdef public void TF_OperationToNodeDef(Operation* operation, TF_Buffer* node_def, Status* status) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    if begin_call(operation, "the operation", status):
        mutex_lock(&operation.graph.lock)
        operation_write(&writer, operation)
        mutex_unlock(&operation.graph.lock)
        buffer_fill(node_def, &writer, status)


cdef public int TF_OperationNumInputs(Operation* operation) noexcept nogil:
    return 0 if operation == NULL else operation.input_count


cdef public int TF_OperationNumOutputs(Operation* operation) noexcept nogil:
    return 0 if operation == NULL else operation.output_count


cdef public TF_DataType TF_OperationInputType(TF_Input input) noexcept nogil:
    if not 0 <= input.index < TF_OperationNumInputs(input.oper):
        return <TF_DataType>0
    return operation_arg_dtype(input.oper, input.oper.type.signature.inputs, input.index)


cdef public TF_DataType TF_OperationOutputType(TF_Output output) noexcept nogil:
    if not 0 <= output.index < TF_OperationNumOutputs(output.oper):
        return <TF_DataType>0
    return operation_arg_dtype(output.oper, output.oper.type.signature.outputs, output.index)


cdef int list_length(const Operation* operation, bint is_input, const char* name, Status* status) noexcept nogil:
    cdef int start, length = 0
    if not begin_call(operation, "the operation", status):
        return -1
    if args_find(operation.type.signature.inputs if is_input else operation.type.signature.outputs, operation.attrs,
                 slice_of(name), &start, &length):
        return length
    status_fail(status, TF_INVALID_ARGUMENT, "%s has no %s named '%s'", operation.type.signature.name,
                either(is_input, "input", "output"), either(name == NULL, "", name))
    return -1


cdef public int TF_OperationInputListLength(Operation* operation, const char* name, Status* status) noexcept nogil:
    return list_length(operation, True, name, status)


cdef public int TF_OperationOutputListLength(Operation* operation, const char* name, Status* status) noexcept nogil:
    return list_length(operation, False, name, status)


cdef public TF_Output TF_OperationInput(TF_Input input) noexcept nogil:
    if not 0 <= input.index < TF_OperationNumInputs(input.oper):
        return TF_Output(NULL, -1)
    return input.oper.inputs[input.index].source


cdef public void TF_OperationAllInputs(Operation* operation, TF_Output* inputs, int max_inputs) noexcept nogil:
    cdef int i
    for i in range(0 if inputs == NULL else min(TF_OperationNumInputs(operation), max_inputs)):
        inputs[i] = operation.inputs[i].source


cdef public int TF_OperationNumControlInputs(Operation* operation) noexcept nogil:
    return 0 if operation == NULL else operation.control_count


cdef public int TF_OperationGetControlInputs(Operation* operation, Operation** sources, int most) noexcept nogil:
    cdef int i
    for i in range(0 if sources == NULL else min(TF_OperationNumControlInputs(operation), most)):
        sources[i] = operation.inputs[operation.input_count + i].source.oper
    return TF_OperationNumControlInputs(operation)


cdef int find_consumers(TF_Output output, TF_Input* inputs, Operation** operations, int most) noexcept nogil:
    """Counts them all, and stores the first few in whichever array is given."""
    cdef const Edge* edge
    cdef int count = 0
    if output.oper == NULL:
        return 0
    mutex_lock(&output.oper.graph.lock)
    edge = output.oper.first_consumer
    while edge != NULL:
        if edge.source.index == output.index:
            if count < most and inputs != NULL:
                inputs[count] = TF_Input(edge.target, <int>(edge - edge.target.inputs))
            elif count < most and operations != NULL:
                operations[count] = edge.target
            count += 1
        edge = edge.next_consumer
    mutex_unlock(&output.oper.graph.lock)
    return count


cdef public int TF_OperationOutputNumConsumers(TF_Output output) noexcept nogil:
    return find_consumers(output, NULL, NULL, 0)


cdef public int TF_OperationOutputConsumers(TF_Output output, TF_Input* consumers, int most) noexcept nogil:
    return find_consumers(output, consumers, NULL, most)


cdef public int TF_OperationNumControlOutputs(Operation* operation) noexcept nogil:
    return find_consumers(TF_Output(operation, CONTROL_SLOT), NULL, NULL, 0)


cdef public int TF_OperationGetControlOutputs(Operation* operation, Operation** targets, int most) noexcept nogil:
    return find_consumers(TF_Output(operation, CONTROL_SLOT), NULL, targets, most)
