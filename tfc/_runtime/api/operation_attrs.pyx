"""Reading an operation's attributes."""

from libc.stdint cimport int64_t

from tfc._runtime.api.support cimport attr_tensors_for_client, begin_call, buffer_delete, buffer_fill, buffer_from
from tfc._runtime.core.attribute cimport Attr, attr_type_name, attrs_find
from tfc._runtime.core.base cimport WireWriter, copy_bytes, slice_of, wire_writer
from tfc._runtime.core.public_types cimport (
    TF_ATTR_BOOL, TF_ATTR_FLOAT, TF_ATTR_INT, TF_ATTR_SHAPE, TF_ATTR_STRING, TF_ATTR_TENSOR, TF_ATTR_TYPE,
    TF_INVALID_ARGUMENT, TF_NOT_FOUND, TF_OUT_OF_RANGE, TF_AttrMetadata, TF_AttrType, TF_Buffer, TF_DataType,
)
from tfc._runtime.core.shape cimport UNKNOWN
from tfc._runtime.core.status cimport Status, either, not_null, status_clear, status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.attr_value cimport attr_value_write
from tfc._runtime.formats.tensor_proto cimport shape_proto_write
from tfc._runtime.graph.graph cimport Operation


cdef const Attr* find(const Operation* operation, const char* name, Status* status) noexcept nogil:
    cdef const Attr* attr
    if not begin_call(operation, "the operation", status):
        return NULL
    attr = attrs_find(operation.attrs, slice_of(name))
    if attr == NULL:
        status_fail(status, TF_INVALID_ARGUMENT, "node '%s' has no attribute '%s'", operation.name,
                    either(name == NULL, "", name))
    return attr


cdef const Attr* find_typed(const Operation* operation, const char* name, TF_AttrType type, bint is_list,
                            Status* status) noexcept nogil:
    cdef const Attr* attr = find(operation, name, status)
    if attr == NULL or (attr.is_list == is_list and (attr.type == type if attr.count else is_list)):
        return attr
    status_fail(status, TF_INVALID_ARGUMENT, "attribute '%s' of node '%s' is of type %s, not %s", name, operation.name,
                attr_type_name(attr.type, attr.is_list), attr_type_name(type, is_list))
    return NULL


cdef const Attr* find_value(const Operation* operation, const char* name, TF_AttrType type, bint is_list,
                            Status* status) noexcept nogil:
    """For the getters to which TensorFlow gives a code of their own for an absent attribute."""
    cdef const Attr* attr = find_typed(operation, name, type, is_list, status)
    if attr == NULL and operation != NULL and attrs_find(operation.attrs, slice_of(name)) == NULL:
        status.code = TF_NOT_FOUND
    return attr


cdef bint has_place(const void* place, size_t size, Status* status) noexcept nogil:
    return size == 0 or not_null(place, "the place for the result", status)


cdef bint copy_out(void* place, const void* data, size_t size, Status* status) noexcept nogil:
    if not has_place(place, size, status):
        return False
    copy_bytes(place, data, size)
    return True


cdef int count_of(const Attr* attr, const void* values, int most, Status* status) noexcept nogil:
    """How many of the attribute's values to store."""
    cdef int count = 0 if attr == NULL else max(min(attr.count, most), 0)
    return count if has_place(values, count, status) else 0


cdef public TF_AttrMetadata TF_OperationGetAttrMetadata(Operation* operation, const char* name,
                                                        Status* status) noexcept nogil:
    cdef TF_AttrMetadata metadata = TF_AttrMetadata(is_list=0, list_size=-1, type=TF_ATTR_STRING, total_size=-1)
    cdef const Attr* attr = find(operation, name, status)
    cdef int i
    if attr == NULL:
        return metadata
    metadata.type = attr.type
    metadata.is_list = attr.is_list
    metadata.list_size = attr.count if attr.is_list else -1
    if attr.type in (TF_ATTR_STRING, TF_ATTR_SHAPE) and attr.count > 0:
        metadata.total_size = 0
    for i in range(attr.count):
        if attr.type == TF_ATTR_STRING:
            metadata.total_size += attr.values.strings[i].size
        elif attr.type == TF_ATTR_SHAPE:
            metadata.total_size += max(attr.values.shapes[i].rank, 0 if attr.is_list else <int>UNKNOWN)
    return metadata


cdef public int TF_OperationGetNumAttrs(Operation* operation) noexcept nogil:
    return 0 if operation == NULL else operation.attrs.count


cdef public int TF_OperationGetAttrNameLength(Operation* operation, int index) noexcept nogil:
    return <int>operation.attrs.items[index].name.size if 0 <= index < TF_OperationGetNumAttrs(operation) else -1


cdef public void TF_OperationGetAttrName(Operation* operation, int index, char* output, Status* status) noexcept nogil:
    status_clear(status)
    if 0 <= index < TF_OperationGetNumAttrs(operation):
        copy_out(output, operation.attrs.items[index].name.data, operation.attrs.items[index].name.size, status)
    else:
        status_fail(status, TF_OUT_OF_RANGE, "the operation has no attribute of index %d", index)


cdef void get_numbers(const Operation* operation, const char* name, TF_AttrType type, bint is_list, void* values,
                      int most, Status* status) noexcept nogil:
    cdef const Attr* attr = (find_typed(operation, name, type, True, status) if is_list
                             else find_value(operation, name, type, False, status))
    cdef int i
    for i in range(count_of(attr, values, most, status)):
        if type == TF_ATTR_FLOAT:
            (<float*>values)[i] = attr.values.floats[i]
        elif type == TF_ATTR_BOOL:
            (<unsigned char*>values)[i] = <unsigned char>attr.values.ints[i]
        elif type == TF_ATTR_TYPE:
            (<TF_DataType*>values)[i] = <TF_DataType>attr.values.ints[i]
        else:
            (<int64_t*>values)[i] = attr.values.ints[i]


cdef public void TF_OperationGetAttrInt(Operation* operation, const char* name, int64_t* value,
                                        Status* status) noexcept nogil:
    get_numbers(operation, name, TF_ATTR_INT, False, value, 1, status)


cdef public void TF_OperationGetAttrIntList(Operation* operation, const char* name, int64_t* values, int most,
                                            Status* status) noexcept nogil:
    get_numbers(operation, name, TF_ATTR_INT, True, values, most, status)


cdef public void TF_OperationGetAttrFloat(Operation* operation, const char* name, float* value,
                                          Status* status) noexcept nogil:
    get_numbers(operation, name, TF_ATTR_FLOAT, False, value, 1, status)


cdef public void TF_OperationGetAttrFloatList(Operation* operation, const char* name, float* values, int most,
                                              Status* status) noexcept nogil:
    get_numbers(operation, name, TF_ATTR_FLOAT, True, values, most, status)


cdef public void TF_OperationGetAttrBool(Operation* operation, const char* name, unsigned char* value,
                                         Status* status) noexcept nogil:
    get_numbers(operation, name, TF_ATTR_BOOL, False, value, 1, status)


cdef public void TF_OperationGetAttrBoolList(Operation* operation, const char* name, unsigned char* values, int most,
                                             Status* status) noexcept nogil:
    get_numbers(operation, name, TF_ATTR_BOOL, True, values, most, status)


cdef public void TF_OperationGetAttrType(Operation* operation, const char* name, TF_DataType* value,
                                         Status* status) noexcept nogil:
    get_numbers(operation, name, TF_ATTR_TYPE, False, value, 1, status)


cdef public void TF_OperationGetAttrTypeList(Operation* operation, const char* name, TF_DataType* values, int most,
                                             Status* status) noexcept nogil:
    get_numbers(operation, name, TF_ATTR_TYPE, True, values, most, status)


cdef public void TF_OperationGetAttrString(Operation* operation, const char* name, void* value, size_t max_length,
                                           Status* status) noexcept nogil:
    cdef const Attr* attr = find_typed(operation, name, TF_ATTR_STRING, False, status)
    if attr != NULL:
        copy_out(value, attr.values.strings.data, min(attr.values.strings.size, max_length), status)


cdef public void TF_OperationGetAttrStringList(Operation* operation, const char* name, void** values, size_t* lengths,
                                               int most, void* storage, size_t storage_size,
                                               Status* status) noexcept nogil:
    cdef const Attr* attr = find_typed(operation, name, TF_ATTR_STRING, True, status)
    cdef size_t used = 0
    cdef int i
    for i in range(count_of(attr, NULL if lengths == NULL else values, most, status)):
        lengths[i] = attr.values.strings[i].size
        if lengths[i] > storage_size - used:
            status_fail(status, TF_INVALID_ARGUMENT, "the strings of '%s' need more than %zu bytes", name, storage_size)
            return
        values[i] = <char*>storage + used
        if not copy_out(values[i], attr.values.strings[i].data, lengths[i], status):
            return
        used += lengths[i]


cdef public void TF_OperationGetAttrShape(Operation* operation, const char* name, int64_t* dims, int num_dims,
                                          Status* status) noexcept nogil:
    cdef const Attr* attr = find_value(operation, name, TF_ATTR_SHAPE, False, status)
    if attr != NULL:
        copy_out(dims, attr.values.shapes.dims, max(min(attr.values.shapes.rank, num_dims), 0) * sizeof(int64_t),
                 status)


cdef public void TF_OperationGetAttrShapeList(Operation* operation, const char* name, int64_t** dims, int* ranks,
                                              int most, int64_t* storage, int storage_size,
                                              Status* status) noexcept nogil:
    cdef const Attr* attr = find_value(operation, name, TF_ATTR_SHAPE, True, status)
    cdef int i, used = 0
    for i in range(count_of(attr, NULL if ranks == NULL else dims, most, status)):
        ranks[i] = attr.values.shapes[i].rank
        if ranks[i] > storage_size - used:
            status_fail(status, TF_INVALID_ARGUMENT, "the shapes of '%s' need more than %d sizes", name, storage_size)
            return
        dims[i] = storage + used
        if not copy_out(dims[i], attr.values.shapes[i].dims, max(ranks[i], 0) * sizeof(int64_t), status):
            return
        used += max(ranks[i], 0)


cdef public void TF_OperationGetAttrTensorShapeProto(Operation* operation, const char* name, TF_Buffer* value,
                                                     Status* status) noexcept nogil:
    cdef const Attr* attr = find_typed(operation, name, TF_ATTR_SHAPE, False, status)
    cdef WireWriter writer = wire_writer()
    if attr != NULL:
        shape_proto_write(&writer, attr.values.shapes)
        buffer_fill(value, &writer, status)


cdef public void TF_OperationGetAttrTensorShapeProtoList(Operation* operation, const char* name, TF_Buffer** values,
                                                         int most, Status* status) noexcept nogil:
    cdef const Attr* attr = find_typed(operation, name, TF_ATTR_SHAPE, True, status)
    cdef WireWriter writer
    cdef int i, made
    for made in range(count_of(attr, values, most, status)):
        writer = wire_writer()
        shape_proto_write(&writer, &attr.values.shapes[made])
        values[made] = buffer_from(&writer, status)
        if values[made] == NULL:
            for i in range(made):
                buffer_delete(values[i])
                values[i] = NULL
            return


cdef void get_tensors(const Operation* operation, const char* name, bint is_list, Tensor** values, int most,
                      Status* status) noexcept nogil:
    cdef const Attr* attr = find_value(operation, name, TF_ATTR_TENSOR, is_list, status)
    attr_tensors_for_client(attr, values, count_of(attr, values, most, status), status)


cdef public void TF_OperationGetAttrTensor(Operation* operation, const char* name, Tensor** value,
                                           Status* status) noexcept nogil:
    if value != NULL:
        value[0] = NULL
    get_tensors(operation, name, False, value, 1, status)


cdef public void TF_OperationGetAttrTensorList(Operation* operation, const char* name, Tensor** values, int most,
                                               Status* status) noexcept nogil:
    get_tensors(operation, name, True, values, most, status)


cdef public void TF_OperationGetAttrValueProto(Operation* operation, const char* name, TF_Buffer* value,
                                               Status* status) noexcept nogil:
    cdef const Attr* attr = find(operation, name, status)
    cdef WireWriter writer = wire_writer()
    if attr != NULL:
        attr_value_write(&writer, attr)
        buffer_fill(value, &writer, status)
