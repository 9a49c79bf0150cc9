from libc.stdint cimport int64_t

from tfc._runtime.api.support cimport not_null
from tfc._runtime.core.attribute cimport Attr, attr_set_numbers
from tfc._runtime.core.base cimport Slice, WireWriter, slice_make, slice_of, wire_writer, wire_writer_free, wire_written
from tfc._runtime.core.public_types cimport (
    TF_ATTR_BOOL, TF_ATTR_FLOAT, TF_ATTR_FUNC, TF_ATTR_INT, TF_ATTR_PLACEHOLDER, TF_ATTR_SHAPE, TF_ATTR_STRING,
    TF_ATTR_TENSOR, TF_ATTR_TYPE, TF_INVALID_ARGUMENT, TF_AttrType, TF_DataType,
)
from tfc._runtime.core.shape cimport UNKNOWN, shape_from_dims
from tfc._runtime.core.status cimport Status, status_clear, status_fail, status_out_of_memory, status_prefix
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.attr_value cimport attr_value_parse
from tfc._runtime.formats.tensor_proto cimport shape_proto_parse, tensor_proto_write
from tfc._runtime.graph.description cimport (
    Description, description_add_attr, description_add_control, description_add_inputs, description_colocate,
    description_drop_last_attr, description_finish, description_keep, description_new,
)
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output


cdef public Description* TF_NewOperation(Graph* graph, const char* op_type, const char* name) noexcept nogil:
    return description_new(graph, op_type, name)


cdef public Operation* TF_FinishOperation(Description* description, Status* status) noexcept nogil:
    status_clear(status)
    return description_finish(description, status)


cdef public void TF_SetDevice(Description* description, const char* device) noexcept nogil:
    if description != NULL:
        description.operation.device = description_keep(description, slice_of(device)).data


cdef public void TF_AddInput(Description* description, TF_Output input) noexcept nogil:
    description_add_inputs(description, &input, 1, False)


cdef public void TF_AddInputList(Description* description, const TF_Output* inputs, int count) noexcept nogil:
    description_add_inputs(description, inputs, count, True)


cdef public void TF_AddControlInput(Description* description, Operation* input) noexcept nogil:
    description_add_control(description, input)


cdef public void TF_ColocateWith(Description* description, Operation* operation) noexcept nogil:
    description_colocate(description, operation)


# Each of these sets a list, or with is_list false the one value that `values` points to.

cdef void set_numbers(Description* description, const char* name, TF_AttrType type, bint is_list, const void* values,
                      int count) noexcept nogil:
    cdef Attr* attr = description_add_attr(description, name, type, is_list, count)
    if attr != NULL:
        attr_set_numbers(attr, values)


cdef void set_strings(Description* description, const char* name, TF_AttrType type, bint is_list,
                      const void* const* values, const size_t* lengths, int count) noexcept nogil:
    cdef Attr* attr = description_add_attr(description, name, type, is_list, count)
    cdef int i
    for i in range(0 if attr == NULL else count):
        attr.values.strings[i] = description_keep(description, slice_make(values[i], lengths[i]))


cdef void set_shapes(Description* description, const char* name, bint is_list, const int64_t* const* dims,
                     const int* ranks, int count) noexcept nogil:
    cdef Attr* attr = description_add_attr(description, name, TF_ATTR_SHAPE, is_list, count)
    cdef int i
    for i in range(0 if attr == NULL else count):
        if not shape_from_dims(&attr.values.shapes[i], dims[i], max(ranks[i], <int>UNKNOWN), &description.problem):
            status_prefix(&description.problem, "attribute '%s'", attr.name.data)


cdef Attr* begin_attr(Description* description, const char* name, TF_AttrType type, bint is_list, int count,
                      Status* status) noexcept nogil:
    cdef Attr* attr = description_add_attr(description, name, type, is_list, count)
    status_clear(status)
    if attr == NULL and count < 0:
        status_fail(status, TF_INVALID_ARGUMENT, "a list cannot have %d values", count)
    elif attr == NULL:
        status_out_of_memory(status)
    return attr


cdef void set_shape_protos(Description* description, const char* name, bint is_list, const void* const* protos,
                           const size_t* lengths, int count, Status* status) noexcept nogil:
    cdef Attr* attr = begin_attr(description, name, TF_ATTR_SHAPE, is_list, count, status)
    cdef int i
    for i in range(0 if attr == NULL else count):
        if not shape_proto_parse(slice_make(protos[i], lengths[i]), &attr.values.shapes[i], status):
            description_drop_last_attr(description)
            return


cdef bint keep_tensor(Description* description, const Tensor* tensor, Slice* proto, Status* status) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    cdef bint succeeded = not_null(tensor, "the tensor", status) and tensor_proto_write(&writer, tensor, status)
    if succeeded:
        proto[0] = description_keep(description, wire_written(&writer))
    wire_writer_free(&writer)
    return succeeded


cdef void set_tensors(Description* description, const char* name, bint is_list, Tensor* const* tensors, int count,
                      Status* status) noexcept nogil:
    cdef Attr* attr = begin_attr(description, name, TF_ATTR_TENSOR, is_list, count, status)
    cdef int i
    for i in range(0 if attr == NULL else count):
        if not keep_tensor(description, tensors[i], &attr.values.strings[i], status):
            description_drop_last_attr(description)
            return


cdef public void TF_SetAttrInt(Description* description, const char* name, int64_t value) noexcept nogil:
    set_numbers(description, name, TF_ATTR_INT, False, &value, 1)


cdef public void TF_SetAttrIntList(Description* description, const char* name, const int64_t* values,
                                   int count) noexcept nogil:
    set_numbers(description, name, TF_ATTR_INT, True, values, count)


cdef public void TF_SetAttrFloat(Description* description, const char* name, float value) noexcept nogil:
    set_numbers(description, name, TF_ATTR_FLOAT, False, &value, 1)


cdef public void TF_SetAttrFloatList(Description* description, const char* name, const float* values,
                                     int count) noexcept nogil:
    set_numbers(description, name, TF_ATTR_FLOAT, True, values, count)


cdef public void TF_SetAttrBool(Description* description, const char* name, unsigned char value) noexcept nogil:
    set_numbers(description, name, TF_ATTR_BOOL, False, &value, 1)


cdef public void TF_SetAttrBoolList(Description* description, const char* name, const unsigned char* values,
                                    int count) noexcept nogil:
    set_numbers(description, name, TF_ATTR_BOOL, True, values, count)


cdef public void TF_SetAttrType(Description* description, const char* name, TF_DataType value) noexcept nogil:
    set_numbers(description, name, TF_ATTR_TYPE, False, &value, 1)


cdef public void TF_SetAttrTypeList(Description* description, const char* name, const TF_DataType* values,
                                    int count) noexcept nogil:
    set_numbers(description, name, TF_ATTR_TYPE, True, values, count)


cdef public void TF_SetAttrString(Description* description, const char* name, const void* value,
                                  size_t length) noexcept nogil:
    set_strings(description, name, TF_ATTR_STRING, False, &value, &length, 1)


cdef public void TF_SetAttrStringList(Description* description, const char* name, const void* const* values,
                                      const size_t* lengths, int count) noexcept nogil:
    set_strings(description, name, TF_ATTR_STRING, True, values, lengths, count)


cdef public void TF_SetAttrPlaceholder(Description* description, const char* name,
                                       const char* placeholder) noexcept nogil:
    cdef Slice text = slice_of(placeholder)
    set_strings(description, name, TF_ATTR_PLACEHOLDER, False, <const void**>&text.data, &text.size, 1)


cdef public void TF_SetAttrFuncName(Description* description, const char* name, const char* value,
                                    size_t length) noexcept nogil:
    cdef Attr* attr = description_add_attr(description, name, TF_ATTR_FUNC, False, 1)
    if attr != NULL:
        attr.values.functions.name = description_keep(description, slice_make(value, length))


cdef public void TF_SetAttrShape(Description* description, const char* name, const int64_t* dims,
                                 int num_dims) noexcept nogil:
    set_shapes(description, name, False, &dims, &num_dims, 1)


cdef public void TF_SetAttrShapeList(Description* description, const char* name, const int64_t* const* dims,
                                     const int* num_dims, int count) noexcept nogil:
    set_shapes(description, name, True, dims, num_dims, count)


cdef public void TF_SetAttrTensorShapeProto(Description* description, const char* name, const void* proto,
                                            size_t length, Status* status) noexcept nogil:
    set_shape_protos(description, name, False, &proto, &length, 1, status)


cdef public void TF_SetAttrTensorShapeProtoList(Description* description, const char* name, const void* const* protos,
                                                const size_t* lengths, int count, Status* status) noexcept nogil:
    set_shape_protos(description, name, True, protos, lengths, count, status)


cdef public void TF_SetAttrTensor(Description* description, const char* name, Tensor* value,
                                  Status* status) noexcept nogil:
    set_tensors(description, name, False, &value, 1, status)


cdef public void TF_SetAttrTensorList(Description* description, const char* name, Tensor* const* values, int count,
                                      Status* status) noexcept nogil:
    set_tensors(description, name, True, values, count, status)


cdef public void TF_SetAttrValueProto(Description* description, const char* name, const void* proto, size_t length,
                                      Status* status) noexcept nogil:
    cdef Attr* attr = begin_attr(description, name, TF_ATTR_INT, False, 0, status)
    if attr != NULL and not attr_value_parse(description_keep(description, slice_make(proto, length)), attr,
                                             &description.arena, status):
        description_drop_last_attr(description)
