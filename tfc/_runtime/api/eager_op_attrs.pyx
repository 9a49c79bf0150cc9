from libc.stdint cimport int64_t

from tfc._runtime.api.support cimport begin_call, buffer_fill, client_bytes
from tfc._runtime.core.attribute cimport Attr, AttrMap, FunctionRef, attrs_find
from tfc._runtime.core.base cimport WireWriter, slice_make, slice_of, vector_push, wire_writer
from tfc._runtime.core.public_types cimport (
    TF_ATTR_BOOL, TF_ATTR_FLOAT, TF_ATTR_FUNC, TF_ATTR_INT, TF_ATTR_STRING, TF_ATTR_TYPE, TF_Buffer, TF_DataType,
)
from tfc._runtime.core.status cimport Status, allocated, not_null
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.eager.op cimport EagerOp, op_write
from tfc._runtime.formats.attr_value cimport attr_map_copy
from tfc._runtime.graph.attr_builder cimport (
    AttrBuilder, attr_builder_add, attr_builder_keep, build_from_proto, build_function_name, build_numbers,
    build_shapes, build_strings, build_tensors, built_attrs,
)


cdef struct OpAttrs "TFE_OpAttrs":
    EagerOp op


cdef AttrBuilder* unless_set(const EagerOp* op, const char* name) noexcept nogil:
    if op == NULL or attrs_find(built_attrs(&op.builder), slice_of(name)) != NULL:
        return NULL
    return <AttrBuilder*>&op.builder


cdef public void TFE_OpSetAttrInt(EagerOp* op, const char* name, int64_t value) noexcept nogil:
    build_numbers(unless_set(op, name), name, TF_ATTR_INT, False, &value, 1)


cdef public void TFE_OpSetAttrIntList(EagerOp* op, const char* name, const int64_t* values, int count) noexcept nogil:
    build_numbers(unless_set(op, name), name, TF_ATTR_INT, True, values, count)


cdef public void TFE_OpSetAttrFloat(EagerOp* op, const char* name, float value) noexcept nogil:
    build_numbers(unless_set(op, name), name, TF_ATTR_FLOAT, False, &value, 1)


cdef public void TFE_OpSetAttrFloatList(EagerOp* op, const char* name, const float* values, int count) noexcept nogil:
    build_numbers(unless_set(op, name), name, TF_ATTR_FLOAT, True, values, count)


cdef public void TFE_OpSetAttrBool(EagerOp* op, const char* name, unsigned char value) noexcept nogil:
    build_numbers(unless_set(op, name), name, TF_ATTR_BOOL, False, &value, 1)


cdef public void TFE_OpSetAttrBoolList(EagerOp* op, const char* name, const unsigned char* values,
                                       int count) noexcept nogil:
    build_numbers(unless_set(op, name), name, TF_ATTR_BOOL, True, values, count)


cdef public void TFE_OpSetAttrType(EagerOp* op, const char* name, TF_DataType value) noexcept nogil:
    build_numbers(unless_set(op, name), name, TF_ATTR_TYPE, False, &value, 1)


cdef public void TFE_OpSetAttrTypeList(EagerOp* op, const char* name, const TF_DataType* values,
                                       int count) noexcept nogil:
    build_numbers(unless_set(op, name), name, TF_ATTR_TYPE, True, values, count)


cdef public void TFE_OpSetAttrString(EagerOp* op, const char* name, const void* value, size_t length) noexcept nogil:
    build_strings(unless_set(op, name), name, TF_ATTR_STRING, False, &value, &length, 1)


cdef public void TFE_OpSetAttrStringList(EagerOp* op, const char* name, const void* const* values,
                                         const size_t* lengths, int count) noexcept nogil:
    build_strings(unless_set(op, name), name, TF_ATTR_STRING, True, values, lengths, count)


cdef public void TFE_OpSetAttrFunctionName(EagerOp* op, const char* name, const char* value,
                                           size_t length) noexcept nogil:
    build_function_name(unless_set(op, name), name, slice_make(value, length))


cdef public void TFE_OpSetAttrShape(EagerOp* op, const char* name, const int64_t* dims, int num_dims,
                                    Status* status) noexcept nogil:
    if begin_call(op, "the op", status):
        build_shapes(unless_set(op, name), name, False, &dims, &num_dims, 1, status)


cdef public void TFE_OpSetAttrShapeList(EagerOp* op, const char* name, const int64_t** dims, const int* num_dims,
                                        int count, Status* status) noexcept nogil:
    if begin_call(op, "the op", status):
        build_shapes(unless_set(op, name), name, True, dims, num_dims, count, status)


cdef public void TFE_OpSetAttrTensor(EagerOp* op, const char* name, Tensor* value, Status* status) noexcept nogil:
    if begin_call(op, "the op", status):
        build_tensors(unless_set(op, name), name, False, &value, 1, status)


cdef public void TFE_OpSetAttrValueProto(const EagerOp* op, const char* name, const void* proto, size_t length,
                                         Status* status) noexcept nogil:
    if begin_call(op, "the op", status):
        build_from_proto(unless_set(op, name), name, client_bytes(proto, length), status)


cdef bint refer_to(const EagerOp* callee, FunctionRef* reference, AttrBuilder* builder) noexcept nogil:
    if not not_null(callee, "the op that stands for a function", &builder.problem):
        return False
    reference.name = attr_builder_keep(builder, slice_of(callee.type.signature.name))
    return attr_map_copy(built_attrs(&callee.builder), &reference.attrs, &builder.arena, &builder.problem)


cdef void build_functions(AttrBuilder* builder, const char* name, bint is_list, const EagerOp** callees,
                          int count) noexcept nogil:
    cdef Attr* attr
    cdef int i
    if builder == NULL or not (count == 0 or not_null(callees, "the list of functions", &builder.problem)):
        return
    attr = attr_builder_add(builder, attr_builder_keep(builder, slice_of(name)), TF_ATTR_FUNC, is_list, count,
                            &builder.problem)
    for i in range(0 if attr == NULL else count):
        refer_to(callees[i], &attr.values.functions[i], builder)


cdef public void TFE_OpSetAttrFunction(EagerOp* op, const char* name, const EagerOp* value) noexcept nogil:
    build_functions(unless_set(op, name), name, False, &value, 1)


cdef public void TFE_OpSetAttrFunctionList(EagerOp* op, const char* name, const EagerOp** values,
                                           int count) noexcept nogil:
    build_functions(unless_set(op, name), name, True, values, count)


cdef public const OpAttrs* TFE_OpGetAttrs(const EagerOp* op) noexcept nogil:
    return <const OpAttrs*>op


cdef public void TFE_OpAddAttrs(EagerOp* op, const OpAttrs* attrs) noexcept nogil:
    cdef AttrMap copies
    cdef Attr* added
    cdef int i
    if op == NULL or attrs == NULL or not attr_map_copy(built_attrs(&attrs.op.builder), &copies, &op.builder.arena,
                                                        &op.builder.problem):
        return
    for i in range(copies.count):
        if attrs_find(built_attrs(&op.builder), copies.items[i].name) == NULL:
            added = <Attr*>vector_push(&op.builder.attrs, sizeof(Attr))
            if allocated(added != NULL, &op.builder.problem):
                added[0] = copies.items[i]


cdef public void TFE_OpAttrsSerialize(const OpAttrs* attrs, TF_Buffer* buffer, Status* status) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    if begin_call(attrs, "the attributes", status):
        op_write(&writer, &attrs.op)
        buffer_fill(buffer, &writer, status)
