from libtfc cimport (TF_Buffer, TF_DeleteBuffer, TF_DeleteTensor, TF_GetAllOpList, TF_Tensor, TFC_ExecuteUnobserved,
                     TFE_DeleteOp, TFE_Execute, TFE_NewOp, TFE_Op, TFE_OpAddInput, TFE_OpAddInputList,
                     TFE_OpGetOutputLength, TFE_OpSetAttrTensor, TFE_OpSetAttrValueProto, TFE_OpSetDevice)

from tfc._bindings.context cimport context
from tfc._bindings.handles cimport Handles, borrowed_handles, empty_handles
from tfc._bindings.status cimport Status
from tfc._bindings.tensor cimport Tensor


def serialized_op_list():
    cdef TF_Buffer* buffer = TF_GetAllOpList()
    if buffer == NULL:
        raise MemoryError
    try:
        return (<const char*>buffer.data)[:buffer.length]
    finally:
        TF_DeleteBuffer(buffer)


cdef add_input(TFE_Op* op, argument, Status status):
    cdef Handles handles
    if isinstance(argument, Tensor):
        TFE_OpAddInput(op, (<Tensor>argument).handle, status.pointer)
    else:
        handles = borrowed_handles(<list?>argument)
        TFE_OpAddInputList(op, handles.items, handles.count, status.pointer)
    status.raise_if_failed()


cdef set_attribute(TFE_Op* op, bytes name, value, Status status):
    cdef TF_Tensor* tensor
    cdef bytes serialized
    if isinstance(value, Tensor):
        tensor = (<Tensor>value).resolve()
        TFE_OpSetAttrTensor(op, name, tensor, status.pointer)
        TF_DeleteTensor(tensor)
    else:
        serialized = value
        TFE_OpSetAttrValueProto(op, name, <const char*>serialized, len(serialized), status.pointer)
    status.raise_if_failed()


cdef list run(TFE_Op* op, int count, bint is_observed, Status status):
    cdef Handles results = empty_handles(count)
    with nogil:
        if is_observed:
            TFE_Execute(op, results.items, &count, status.pointer)
        else:
            TFC_ExecuteUnobserved(op, results.items, &count, status.pointer)
    status.raise_if_failed()
    return results.take()


def execute(str op_name not None, list inputs not None, dict attributes not None, output_names, *,
            bint is_observed=True, bytes device=None):
    """Run an op, and return a list of Tensors for each of the named outputs.

    Each input is a Tensor or a list of them. Each attribute is a serialized AttrValue or a Tensor. An op that is not
    observed runs at once even during a trace, and no tape records it.
    """
    cdef Status status = Status()
    cdef TFE_Op* op = TFE_NewOp(context, op_name.encode(), status.pointer)
    cdef list bounds = [0]
    status.raise_if_failed()
    try:
        if device is not None:
            TFE_OpSetDevice(op, device, status.pointer)
            status.raise_if_failed()
        for argument in inputs:
            add_input(op, argument, status)
        for name, value in attributes.items():
            set_attribute(op, name.encode(), value, status)
        for name in output_names:
            # A bad attribute gives no length. TFE_Execute then says what is wrong with it.
            bounds.append(bounds[-1] + max(0, TFE_OpGetOutputLength(op, name.encode(), status.pointer)))
        results = run(op, bounds[-1], is_observed, status)
    finally:
        TFE_DeleteOp(op)
    return [results[start:end] for start, end in zip(bounds, bounds[1:])]
