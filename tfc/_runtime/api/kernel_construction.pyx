"""What a plug-in's kernel calls while it is made."""

from libc.stdint cimport int32_t, int64_t

from tfc._runtime.api.support cimport attr_tensors_for_client, begin_call, buffer_from
from tfc._runtime.core.attribute cimport Attr, attrs_find
from tfc._runtime.core.base cimport (
    WireWriter, copy_bytes, slice_of, wire_append, wire_put_bytes, wire_writer, wire_written,
)
from tfc._runtime.core.public_types cimport (
    TF_ATTR_BOOL, TF_ATTR_FLOAT, TF_ATTR_FUNC, TF_ATTR_INT, TF_ATTR_SHAPE, TF_ATTR_STRING, TF_ATTR_TENSOR, TF_ATTR_TYPE,
    TF_INVALID_ARGUMENT, TF_OK, CBool, TF_AttrType, TF_Buffer, TF_DataType,
)
from tfc._runtime.core.shape cimport UNKNOWN, shape_text
from tfc._runtime.core.status cimport Status, not_null, status_fail, status_pass_on
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.attr_value cimport FUNCTION_REF_ATTRS, FUNCTION_REF_NAME, attr_map_write
from tfc._runtime.plugins.instance cimport Construction, plugin_attr
from tfc._runtime.plugins.public_types cimport TF_StringView, view_of


cdef const Attr* find(const Construction* self, const char* name, TF_AttrType type, bint is_list, const void* values,
                      size_t room, Status* status) noexcept nogil:
    if begin_call(self, "the context", status) and (room == 0 or not_null(values, "the place for the value", status)):
        return plugin_attr(self.attrs, name, type, is_list, status)
    return NULL


cdef int count_of(const Attr* attr, int most) noexcept nogil:
    return 0 if attr == NULL else max(min(attr.count, most), 0)


cdef public void TF_OpKernelConstruction_Failure(Construction* self, Status* status) noexcept nogil:
    if self != NULL and status != NULL and self.failure.code == TF_OK:
        status_pass_on(status, &self.failure)


cdef public TF_StringView TF_OpKernelConstruction_GetName(Construction* self) noexcept nogil:
    return view_of(slice_of("") if self == NULL else slice_of(self.instance.name))


cdef public TF_Buffer* TF_OpKernelConstruction_GetNodeDef(Construction* self, Status* status) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    if not begin_call(self, "the context", status):
        return NULL
    wire_append(&writer, wire_written(&self.instance.node_def))
    return buffer_from(&writer, status)


cdef public CBool TF_OpKernelConstruction_HasAttr(Construction* self, const char* name, Status* status) noexcept nogil:
    return begin_call(self, "the context", status) and attrs_find(self.attrs, slice_of(name)) != NULL


cdef public void TF_OpKernelConstruction_GetAttrSize(Construction* self, const char* name, int32_t* list_size,
                                                     int32_t* total_size, Status* status) noexcept nogil:
    cdef const Attr* attr
    cdef int i
    if not (begin_call(self, "the context", status) and not_null(name, "the attribute's name", status)
            and not_null(list_size, "list_size", status) and not_null(total_size, "total_size", status)):
        return
    attr = attrs_find(self.attrs, slice_of(name))
    if attr == NULL:
        status_fail(status, TF_INVALID_ARGUMENT, "the node has no attribute '%s'", name)
        return
    list_size[0] = attr.count if attr.is_list else -1
    total_size[0] = 0 if attr.type in (TF_ATTR_STRING, TF_ATTR_SHAPE) and attr.count > 0 else -1
    for i in range(attr.count):
        if attr.type == TF_ATTR_STRING:
            total_size[0] += <int32_t>attr.values.strings[i].size
        elif attr.type == TF_ATTR_SHAPE:
            total_size[0] += max(attr.values.shapes[i].rank, 0 if attr.is_list else <int>UNKNOWN)


cdef void get_numbers(const Construction* self, const char* name, TF_AttrType type, bint is_list, void* values,
                      size_t width, int most, Status* status) noexcept nogil:
    cdef const Attr* attr = find(self, name, type, is_list, values, max(most, 0), status)
    cdef int i
    for i in range(count_of(attr, most)):
        if type == TF_ATTR_FLOAT:
            (<float*>values)[i] = attr.values.floats[i]
        elif width == sizeof(int64_t):
            (<int64_t*>values)[i] = attr.values.ints[i]
        elif width == 1:
            (<unsigned char*>values)[i] = attr.values.ints[i] != 0
        elif attr.values.ints[i] == <int32_t>attr.values.ints[i]:
            (<int32_t*>values)[i] = <int32_t>attr.values.ints[i]
        else:
            status_fail(status, TF_INVALID_ARGUMENT, "attribute '%s' holds %ld, which does not fit in int32", name,
                        attr.values.ints[i])
            return


cdef public void TF_OpKernelConstruction_GetAttrType(Construction* self, const char* name, TF_DataType* value,
                                                     Status* status) noexcept nogil:
    get_numbers(self, name, TF_ATTR_TYPE, False, value, sizeof(TF_DataType), 1, status)


cdef public void TF_OpKernelConstruction_GetAttrInt32(Construction* self, const char* name, int32_t* value,
                                                      Status* status) noexcept nogil:
    get_numbers(self, name, TF_ATTR_INT, False, value, sizeof(int32_t), 1, status)


cdef public void TF_OpKernelConstruction_GetAttrInt64(Construction* self, const char* name, int64_t* value,
                                                      Status* status) noexcept nogil:
    get_numbers(self, name, TF_ATTR_INT, False, value, sizeof(int64_t), 1, status)


cdef public void TF_OpKernelConstruction_GetAttrFloat(Construction* self, const char* name, float* value,
                                                      Status* status) noexcept nogil:
    get_numbers(self, name, TF_ATTR_FLOAT, False, value, sizeof(float), 1, status)


cdef public void TF_OpKernelConstruction_GetAttrBool(Construction* self, const char* name, unsigned char* value,
                                                     Status* status) noexcept nogil:
    get_numbers(self, name, TF_ATTR_BOOL, False, value, 1, 1, status)


cdef public void TF_OpKernelConstruction_GetAttrTypeList(Construction* self, const char* name, TF_DataType* values,
                                                         int most, Status* status) noexcept nogil:
    get_numbers(self, name, TF_ATTR_TYPE, True, values, sizeof(TF_DataType), most, status)


cdef public void TF_OpKernelConstruction_GetAttrInt32List(Construction* self, const char* name, int32_t* values,
                                                          int most, Status* status) noexcept nogil:
    get_numbers(self, name, TF_ATTR_INT, True, values, sizeof(int32_t), most, status)


cdef public void TF_OpKernelConstruction_GetAttrInt64List(Construction* self, const char* name, int64_t* values,
                                                          int most, Status* status) noexcept nogil:
    get_numbers(self, name, TF_ATTR_INT, True, values, sizeof(int64_t), most, status)


cdef public void TF_OpKernelConstruction_GetAttrFloatList(Construction* self, const char* name, float* values, int most,
                                                          Status* status) noexcept nogil:
    get_numbers(self, name, TF_ATTR_FLOAT, True, values, sizeof(float), most, status)


cdef public void TF_OpKernelConstruction_GetAttrBoolList(Construction* self, const char* name, unsigned char* values,
                                                         int most, Status* status) noexcept nogil:
    get_numbers(self, name, TF_ATTR_BOOL, True, values, 1, most, status)


cdef public void TF_OpKernelConstruction_GetAttrString(Construction* self, const char* name, char* value, size_t room,
                                                       Status* status) noexcept nogil:
    cdef const Attr* attr = find(self, name, TF_ATTR_STRING, False, value, room, status)
    if attr != NULL:
        copy_bytes(value, attr.values.strings.data, min(attr.values.strings.size, room))


cdef public void TF_OpKernelConstruction_GetAttrStringList(Construction* self, const char* name, char** values,
                                                           size_t* lengths, int most, void* storage, size_t room,
                                                           Status* status) noexcept nogil:
    cdef const Attr* attr = find(self, name, TF_ATTR_STRING, True, NULL if lengths == NULL else values, max(most, 0),
                                 status)
    cdef size_t used = 0
    cdef int i
    for i in range(count_of(attr, most)):
        lengths[i] = attr.values.strings[i].size
        if lengths[i] > (0 if storage == NULL else room - used):
            status_fail(status, TF_INVALID_ARGUMENT, "the strings of '%s' do not fit in the storage", name)
            return
        values[i] = <char*>storage + used
        copy_bytes(values[i], attr.values.strings[i].data, lengths[i])
        used += lengths[i]


cdef public void TF_OpKernelConstruction_GetAttrTensorShape(Construction* self, const char* name, int64_t* dims,
                                                            size_t rank, Status* status) noexcept nogil:
    cdef const Attr* attr = find(self, name, TF_ATTR_SHAPE, False, dims, rank, status)
    if attr == NULL:
        return
    if attr.values.shapes.rank == UNKNOWN or <size_t>attr.values.shapes.rank != rank:
        status_fail(status, TF_INVALID_ARGUMENT, "attribute '%s' is %s, which does not have rank %zu", name,
                    shape_text(attr.values.shapes).chars, rank)
    else:
        copy_bytes(dims, attr.values.shapes.dims, rank * sizeof(int64_t))


cdef void get_tensors(const Construction* self, const char* name, bint is_list, Tensor** values, int most,
                      Status* status) noexcept nogil:
    cdef const Attr* attr = find(self, name, TF_ATTR_TENSOR, is_list, values, max(most, 0), status)
    attr_tensors_for_client(attr, values, count_of(attr, most), status)


cdef public void TF_OpKernelConstruction_GetAttrTensor(Construction* self, const char* name, Tensor** value,
                                                       Status* status) noexcept nogil:
    get_tensors(self, name, False, value, 1, status)


cdef public void TF_OpKernelConstruction_GetAttrTensorList(Construction* self, const char* name, Tensor** values,
                                                           int most, Status* status) noexcept nogil:
    get_tensors(self, name, True, values, most, status)


cdef public TF_Buffer* TF_OpKernelConstruction_GetAttrFunction(Construction* self, const char* name,
                                                               Status* status) noexcept nogil:
    cdef const Attr* attr = find(self, name, TF_ATTR_FUNC, False, NULL, 0, status)
    cdef WireWriter writer = wire_writer()
    if attr == NULL:
        return NULL
    wire_put_bytes(&writer, FUNCTION_REF_NAME, attr.values.functions.name)
    attr_map_write(&writer, FUNCTION_REF_ATTRS, attr.values.functions.attrs)
    return buffer_from(&writer, status)
