from libtfc cimport (TF_ATTR_TENSOR, TF_AttrMetadata, TF_DeleteTensor, TF_OperationGetAttrMetadata,
                     TF_OperationGetAttrName, TF_OperationGetAttrNameLength, TF_OperationGetAttrTensor,
                     TF_OperationGetAttrTensorList, TF_OperationGetAttrValueProto, TF_OperationGetNumAttrs,
                     TF_SetAttrTensor, TF_SetAttrTensorList, TF_SetAttrValueProto, TF_Tensor)

from tfc._bindings.scratch cimport Array, Buffer, decode
from tfc._bindings.status cimport Status
from tfc._bindings.tensor cimport Tensor, tensor_of_tf_tensor

from tfc._attr_values import decode_attribute


cdef set_attribute(TF_OperationDescription* description, bytes name, value, TF_Status* status):
    if isinstance(value, bytes):
        TF_SetAttrValueProto(description, name, <const char*>value, len(value), status)
        return
    cdef list values = value if isinstance(value, list) else [value]
    cdef Array storage = Array(len(values), sizeof(TF_Tensor*))
    cdef TF_Tensor** tensors = <TF_Tensor**>storage.data
    try:
        for index in range(len(values)):
            tensors[index] = (<Tensor?>values[index]).resolve()
        if isinstance(value, list):
            TF_SetAttrTensorList(description, name, tensors, len(values), status)
        else:
            TF_SetAttrTensor(description, name, tensors[0], status)
    finally:
        for index in range(len(values)):
            TF_DeleteTensor(tensors[index])


cdef read_tensors(TF_Operation* operation, const char* name, TF_AttrMetadata metadata):
    cdef Status status = Status()
    cdef int count = metadata.list_size if metadata.is_list else 1
    cdef Array storage = Array(count, sizeof(TF_Tensor*))
    cdef TF_Tensor** tensors = <TF_Tensor**>storage.data
    if metadata.is_list:
        TF_OperationGetAttrTensorList(operation, name, tensors, count, status.pointer)
    else:
        TF_OperationGetAttrTensor(operation, name, tensors, status.pointer)
    status.raise_if_failed()
    values = [tensor_of_tf_tensor(tensors[index]) for index in range(count)]
    return values if metadata.is_list else values[0]


cdef read_attribute(TF_Operation* operation, const char* name):
    cdef Status status = Status()
    cdef Buffer serialized = Buffer()
    cdef TF_AttrMetadata metadata = TF_OperationGetAttrMetadata(operation, name, status.pointer)
    status.raise_if_failed()
    if metadata.type == TF_ATTR_TENSOR:
        return read_tensors(operation, name, metadata)
    TF_OperationGetAttrValueProto(operation, name, serialized.pointer, status.pointer)
    status.raise_if_failed()
    return decode_attribute(serialized.read())


cdef dict read_attributes(TF_Operation* operation):
    cdef Status status = Status()
    cdef Array name
    attributes = {}
    for index in range(TF_OperationGetNumAttrs(operation)):
        name = Array(TF_OperationGetAttrNameLength(operation, index) + 1, 1)
        TF_OperationGetAttrName(operation, index, <char*>name.data, status.pointer)
        status.raise_if_failed()
        attributes[decode(<char*>name.data)] = read_attribute(operation, <char*>name.data)
    return attributes
