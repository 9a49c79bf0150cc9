from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libtfc cimport (TF_Buffer, TF_DeleteBuffer, TF_DeleteTensor, TF_GetAllOpList, TF_Tensor, TFE_DeleteOp,
                     TFE_DeleteTensorHandle, TFE_Execute, TFE_NewOp, TFE_Op, TFE_OpAddInput, TFE_OpAddInputList,
                     TFE_OpGetOutputLength, TFE_OpSetAttrTensor, TFE_OpSetAttrValueProto, TFE_TensorHandle)

from tfc._bindings.context cimport context
from tfc._bindings.status cimport Status
from tfc._bindings.tensor cimport Tensor, tensor_of_handle


def serialized_op_list():
    cdef TF_Buffer* buffer = TF_GetAllOpList()
    if buffer == NULL:
        raise MemoryError
    try:
        return (<const char*>buffer.data)[:buffer.length]
    finally:
        TF_DeleteBuffer(buffer)


cdef TFE_TensorHandle** new_handle_array(size_t count) except NULL:
    cdef void* handles = PyMem_Calloc(count, sizeof(TFE_TensorHandle*))
    if handles == NULL:
        raise MemoryError
    return <TFE_TensorHandle**>handles


cdef add_input(TFE_Op* op, argument, Status status):
    cdef TFE_TensorHandle** handles
    if isinstance(argument, Tensor):
        TFE_OpAddInput(op, (<Tensor>argument).handle, status.pointer)
    else:
        handles = new_handle_array(len(argument))
        try:
            for index, tensor in enumerate(<list?>argument):
                handles[index] = (<Tensor?>tensor).handle
            TFE_OpAddInputList(op, handles, len(argument), status.pointer)
        finally:
            PyMem_Free(handles)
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


cdef list run(TFE_Op* op, int count, Status status):
    cdef TFE_TensorHandle** handles = new_handle_array(count)
    cdef TFE_TensorHandle* handle
    cdef list results = []
    cdef int index
    try:
        with nogil:
            TFE_Execute(op, handles, &count, status.pointer)
        status.raise_if_failed()
        for index in range(count):
            handle, handles[index] = handles[index], NULL
            results.append(tensor_of_handle(handle))
        return results
    finally:
        for index in range(count):
            TFE_DeleteTensorHandle(handles[index])
        PyMem_Free(handles)


def execute(str op_name, list inputs, dict attributes, output_names):
    """Run an op, and return a list of tensors for each of its outputs.

    An input is a Tensor or a list of them. An attribute is a serialized AttrValue or a Tensor.
    """
    cdef Status status = Status()
    cdef TFE_Op* op = TFE_NewOp(context, op_name.encode(), status.pointer)
    cdef list bounds = [0]
    status.raise_if_failed()
    try:
        for argument in inputs:
            add_input(op, argument, status)
        for name, value in attributes.items():
            set_attribute(op, name.encode(), value, status)
        for name in output_names:
            # A bad attribute gives no length. TFE_Execute then says what is wrong with it.
            bounds.append(bounds[-1] + max(0, TFE_OpGetOutputLength(op, name.encode(), status.pointer)))
        results = run(op, bounds[-1], status)
    finally:
        TFE_DeleteOp(op)
    return [results[start:end] for start, end in zip(bounds, bounds[1:])]
