from tfc._runtime.core.attribute cimport Attr, AttrMap, attr_allocate
from tfc._runtime.core.base cimport Arena, copy_bytes
from tfc._runtime.core.dtype cimport INDEX_TYPES, dtype_in
from tfc._runtime.core.public_types cimport TF_ATTR_TYPE, TF_FLOAT, TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.shape cimport shape_from_dims, shape_size
from tfc._runtime.core.status cimport Status, arena_new, status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.eager.op cimport EagerOp, op_attr
from tfc._runtime.eager.public_types cimport TF_ShapeAndType, TF_ShapeAndTypeList
from tfc._runtime.formats.op_def cimport AttrDef, OpDef
from tfc._runtime.graph.attr_builder cimport built_attrs
from tfc._runtime.ops.invoke cimport op_context, op_infer
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.signature cimport args_describe, args_length, declared_attrs, signature_complete_attrs


cdef TF_DataType likely_dtype(const AttrDef* declared) noexcept nogil:
    return <TF_DataType>declared.allowed.values.ints[0] if declared.allowed.count > 0 else TF_FLOAT


cdef bint complete_with_any_types(const EagerOp* op, AttrMap* attrs, Arena* arena, Status* status) noexcept nogil:
    """Shapes do not depend on the types that are left open."""
    cdef const OpDef* signature = op.type.signature
    cdef AttrMap given = built_attrs(&op.builder)
    cdef Attr* items = <Attr*>arena_new(arena, given.count + signature.attr_count, sizeof(Attr), status)
    cdef const AttrDef* declared
    cdef int i
    if items == NULL:
        return False
    copy_bytes(items, given.items, given.count * sizeof(Attr))
    given.items = items
    for i in range(signature.attr_count):
        declared = &signature.attrs[i]
        if op_attr(op, i) == NULL and declared.type == TF_ATTR_TYPE and not declared.is_list:
            if not attr_allocate(&items[given.count], TF_ATTR_TYPE, False, 1, arena, status):
                return False
            items[given.count].name = declared.name
            items[given.count].values.ints[0] = likely_dtype(declared)
            given.count += 1
    return signature_complete_attrs(signature, given, attrs, arena, status)


cdef bint describe_input(Tensor* input, const TF_ShapeAndType* shape, const Tensor* value,
                         Status* status) noexcept nogil:
    if value != NULL and (value.dtype == input.dtype or (dtype_in(value.dtype, INDEX_TYPES)
                                                         and dtype_in(input.dtype, INDEX_TYPES))):
        input[0] = value[0]
        return True
    if not shape_from_dims(&input.shape, shape.dims, shape.num_dims, status):
        return False
    input.size = shape_size(&input.shape)
    return True


cdef Tensor* op_infer_shapes(const EagerOp* op, const TF_ShapeAndTypeList* shapes, Tensor** values, int* output_count,
                             Arena* arena, Status* status) noexcept nogil:
    cdef const OpDef* signature = op.type.signature
    cdef int i, count = 0 if shapes == NULL else shapes.num_items
    cdef Tensor* tensors
    cdef Tensor** inputs
    cdef AttrMap attrs
    cdef OpContext ctx
    if not complete_with_any_types(op, &attrs, arena, status):
        return NULL
    if count != args_length(signature.inputs, attrs):
        status_fail(status, TF_INVALID_ARGUMENT, "it takes %d inputs, not %d", args_length(signature.inputs, attrs),
                    count)
        return NULL
    output_count[0] = args_length(signature.outputs, attrs)
    tensors = <Tensor*>arena_new(arena, count + output_count[0], sizeof(Tensor) + sizeof(Tensor*), status)
    if tensors == NULL:
        return NULL
    inputs = <Tensor**>(tensors + count + output_count[0])
    args_describe(signature.inputs, attrs, tensors)
    args_describe(signature.outputs, attrs, tensors + count)
    for i in range(count):
        inputs[i] = &tensors[i]
        if not describe_input(inputs[i], &shapes.items[i], NULL if values == NULL else values[i], status):
            return NULL
    ctx = op_context(op.type.kernel, signature.name, declared_attrs(signature, attrs), inputs, count, tensors + count,
                     output_count[0], status)
    return ctx.outputs if op.type.kernel == NULL or op_infer(&ctx) else NULL
