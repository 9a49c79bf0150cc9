from libc.stdint cimport int64_t

from tfc._runtime.api.support cimport check_array, client_bytes
from tfc._runtime.core.base cimport Slice, slice_make, slice_of
from tfc._runtime.core.public_types cimport (
    TF_ATTR_BOOL, TF_ATTR_FLOAT, TF_ATTR_INT, TF_ATTR_PLACEHOLDER, TF_ATTR_STRING, TF_ATTR_TYPE, TF_DataType,
)
from tfc._runtime.core.status cimport Status, allocated, status_clear
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.graph.attr_builder cimport (
    AttrBuilder, attr_builder_keep, build_from_proto, build_function_name, build_numbers, build_shape_protos,
    build_shapes, build_strings, build_tensors,
)
from tfc._runtime.graph.description cimport (
    Description, description_add_control, description_add_inputs, description_colocate, description_finish,
    description_new,
)
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output


cdef public Description* TF_NewOperation(Graph* graph, const char* op_type, const char* name) noexcept nogil:
    return description_new(graph, op_type, name)


cdef public Operation* TF_FinishOperation(Description* description, Status* status) noexcept nogil:
    status_clear(status)
    return description_finish(description, status)


cdef public Description* TF_NewOperationLocked(Graph* graph, const char* op_type, const char* name) noexcept nogil:
    return TF_NewOperation(graph, op_type, name)


cdef public Operation* TF_FinishOperationLocked(Description* description, Status* status) noexcept nogil:
    return TF_FinishOperation(description, status)


cdef public void TF_SetDevice(Description* description, const char* device) noexcept nogil:
    if description != NULL:
        description.operation.device = attr_builder_keep(&description.builder, slice_of(device)).data


cdef public void TF_AddInput(Description* description, TF_Output input) noexcept nogil:
    description_add_inputs(description, &input, 1, False)


cdef public void TF_AddInputList(Description* description, const TF_Output* inputs, int count) noexcept nogil:
    if description != NULL and check_array(inputs, count, "inputs", &description.builder.problem):
        description_add_inputs(description, inputs, count, True)


cdef public void TF_AddControlInput(Description* description, Operation* input) noexcept nogil:
    description_add_control(description, input)


cdef public void TF_ColocateWith(Description* description, Operation* operation) noexcept nogil:
    description_colocate(description, operation)


cdef AttrBuilder* builder_of(Description* description) noexcept nogil:
    return NULL if description == NULL else &description.builder


cdef AttrBuilder* checked_builder(Description* description, Status* status) noexcept nogil:
    status_clear(status)
    allocated(description != NULL, status)
    return builder_of(description)


cdef public void TF_SetAttrInt(Description* description, const char* name, int64_t value) noexcept nogil:
    build_numbers(builder_of(description), name, TF_ATTR_INT, False, &value, 1)


cdef public void TF_SetAttrIntList(Description* description, const char* name, const int64_t* values,
                                   int count) noexcept nogil:
    build_numbers(builder_of(description), name, TF_ATTR_INT, True, values, count)


cdef public void TF_SetAttrFloat(Description* description, const char* name, float value) noexcept nogil:
    build_numbers(builder_of(description), name, TF_ATTR_FLOAT, False, &value, 1)


cdef public void TF_SetAttrFloatList(Description* description, const char* name, const float* values,
                                     int count) noexcept nogil:
    build_numbers(builder_of(description), name, TF_ATTR_FLOAT, True, values, count)


cdef public void TF_SetAttrBool(Description* description, const char* name, unsigned char value) noexcept nogil:
    build_numbers(builder_of(description), name, TF_ATTR_BOOL, False, &value, 1)


cdef public void TF_SetAttrBoolList(Description* description, const char* name, const unsigned char* values,
                                    int count) noexcept nogil:
    build_numbers(builder_of(description), name, TF_ATTR_BOOL, True, values, count)


cdef public void TF_SetAttrType(Description* description, const char* name, TF_DataType value) noexcept nogil:
    build_numbers(builder_of(description), name, TF_ATTR_TYPE, False, &value, 1)


cdef public void TF_SetAttrTypeList(Description* description, const char* name, const TF_DataType* values,
                                    int count) noexcept nogil:
    build_numbers(builder_of(description), name, TF_ATTR_TYPE, True, values, count)


cdef public void TF_SetAttrString(Description* description, const char* name, const void* value,
                                  size_t length) noexcept nogil:
    build_strings(builder_of(description), name, TF_ATTR_STRING, False, &value, &length, 1)


cdef public void TF_SetAttrStringList(Description* description, const char* name, const void* const* values,
                                      const size_t* lengths, int count) noexcept nogil:
    build_strings(builder_of(description), name, TF_ATTR_STRING, True, values, lengths, count)


cdef public void TF_SetAttrPlaceholder(Description* description, const char* name,
                                       const char* placeholder) noexcept nogil:
    cdef Slice text = slice_of(placeholder)
    build_strings(builder_of(description), name, TF_ATTR_PLACEHOLDER, False, <const void**>&text.data, &text.size, 1)


cdef public void TF_SetAttrFuncName(Description* description, const char* name, const char* value,
                                    size_t length) noexcept nogil:
    build_function_name(builder_of(description), name, slice_make(value, length))


cdef public void TF_SetAttrShape(Description* description, const char* name, const int64_t* dims,
                                 int num_dims) noexcept nogil:
    if description != NULL:
        build_shapes(&description.builder, name, False, &dims, &num_dims, 1, &description.builder.problem)


cdef public void TF_SetAttrShapeList(Description* description, const char* name, const int64_t* const* dims,
                                     const int* num_dims, int count) noexcept nogil:
    if description != NULL:
        build_shapes(&description.builder, name, True, dims, num_dims, count, &description.builder.problem)


cdef public void TF_SetAttrTensorShapeProto(Description* description, const char* name, const void* proto,
                                            size_t length, Status* status) noexcept nogil:
    build_shape_protos(checked_builder(description, status), name, False, &proto, &length, 1, status)


cdef public void TF_SetAttrTensorShapeProtoList(Description* description, const char* name, const void* const* protos,
                                                const size_t* lengths, int count, Status* status) noexcept nogil:
    build_shape_protos(checked_builder(description, status), name, True, protos, lengths, count, status)


cdef public void TF_SetAttrTensor(Description* description, const char* name, Tensor* value,
                                  Status* status) noexcept nogil:
    build_tensors(checked_builder(description, status), name, False, &value, 1, status)


cdef public void TF_SetAttrTensorList(Description* description, const char* name, Tensor* const* values, int count,
                                      Status* status) noexcept nogil:
    build_tensors(checked_builder(description, status), name, True, values, count, status)


cdef public void TF_SetAttrValueProto(Description* description, const char* name, const void* proto, size_t length,
                                      Status* status) noexcept nogil:
    build_from_proto(checked_builder(description, status), name, client_bytes(proto, length), status)
