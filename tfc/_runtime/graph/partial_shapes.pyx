from libc.stdint cimport INT32_MAX, int32_t, int64_t

from tfc._runtime.core.base cimport Arena
from tfc._runtime.core.dtype cimport INDEX_TYPES, dtype_in, dtype_size
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_check, shape_size
from tfc._runtime.core.status cimport Status, arena_new, status_clear, status_ok
from tfc._runtime.core.tensor cimport Tensor, tensor_int, tensor_set_int
from tfc._runtime.graph.graph cimport Operation, TF_Output, output_tensor
from tfc._runtime.ops.invoke cimport op_context
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport op_type_is
from tfc._runtime.ops.slice_spec cimport SliceSpec, slice_spec_parse


cdef enum:
    MAX_HOPS = 16  # Keeps building a long chain linear.


# One element of an int32 or int64 scalar or vector.
cdef struct Element:
    TF_Output output
    int64_t index


cdef bint could_hold_sizes(const Tensor* tensor) noexcept nogil:
    return dtype_in(tensor.dtype, INDEX_TYPES) and tensor.shape.rank <= 1 and 0 <= tensor.size <= MAX_RANK


cdef bint is_op(const Operation* operation, const char* name) noexcept nogil:
    return not operation.is_generic and op_type_is(&operation.type, name)


cdef Tensor* input_tensor(const Operation* operation, int index) noexcept nogil:
    return output_tensor(operation.inputs[index].source)


cdef bint step_back_through_slice(const Operation* operation, Element* element) noexcept nogil:
    cdef Status ignored = status_ok()
    cdef Tensor* inputs[4]
    cdef OpContext ctx = op_context(operation.type.kernel, operation.name, operation.attrs, inputs, 4, NULL, 0,
                                    &ignored)
    cdef SliceSpec spec
    cdef int i
    for i in range(4):
        inputs[i] = input_tensor(operation, i)
    if (inputs[0].shape.rank == 1 and inputs[0].size != UNKNOWN and slice_spec_parse(&ctx, &inputs[0].shape, &spec)
            and not ctx.lacked_value):
        element[0] = Element(output=operation.inputs[0].source, index=spec.begins[0] + element.index * spec.steps[0])
        return True
    status_clear(&ignored)
    return False


cdef bint step_back_through_join(const Operation* operation, int part_count, Element* element) noexcept nogil:
    cdef int i
    for i in range(part_count):
        if input_tensor(operation, i).size == UNKNOWN:
            break
        if element.index < input_tensor(operation, i).size:
            element.output = operation.inputs[i].source
            return True
        element.index -= input_tensor(operation, i).size
    return False


cdef bint step_back(Element* element) noexcept nogil:
    """Moves to the element that this one is a copy of."""
    cdef const Operation* operation = element.output.oper
    if is_op(operation, "StridedSlice"):
        return step_back_through_slice(operation, element)
    if is_op(operation, "Pack") or is_op(operation, "ConcatV2"):
        return step_back_through_join(operation, operation.input_count - is_op(operation, "ConcatV2"), element)
    if is_op(operation, "Unpack"):
        element.index = element.output.index
    elif not (is_op(operation, "Cast") or is_op(operation, "Identity")):
        return False
    element.output = operation.inputs[0].source
    return True


cdef int64_t reported_size(Element element) noexcept nogil:
    """UNKNOWN also if the element does not come straight from a shape."""
    cdef const Operation* operation = element.output.oper
    cdef const Shape* shape
    if is_op(operation, "Rank"):
        return input_tensor(operation, 0).shape.rank
    if not (is_op(operation, "Shape") or is_op(operation, "ShapeN")):
        return UNKNOWN
    shape = &input_tensor(operation, element.output.index).shape
    return shape.dims[element.index] if element.index < shape.rank else UNKNOWN


cdef bint trace(TF_Output output, int64_t index, int64_t* value) noexcept nogil:
    """Finds only values that fit an int32, which no cast on the way can have changed."""
    cdef Element element = Element(output=output, index=index)
    cdef const Tensor* tensor
    cdef int _hop
    for _hop in range(MAX_HOPS):
        tensor = output_tensor(element.output)
        if not (could_hold_sizes(tensor) and 0 <= element.index < tensor.size):
            return False
        if tensor.data != NULL:
            value[0] = tensor_int(tensor, element.index)
            return value[0] == <int32_t>value[0]
        value[0] = reported_size(element)
        if value[0] != UNKNOWN:
            return value[0] <= INT32_MAX
        if not step_back(&element):
            return False
    return False


cdef bint fold_if_traced(TF_Output output, Arena* arena, Status* status) noexcept nogil:
    cdef Tensor* tensor = output_tensor(output)
    cdef int64_t values[MAX_RANK]
    cdef int64_t i
    if tensor.data != NULL or tensor.size == 0 or not could_hold_sizes(tensor):
        return True
    for i in range(tensor.size):
        if not trace(output, i, &values[i]):
            return True
    tensor.data = arena_new(arena, tensor.size, dtype_size(tensor.dtype), status)
    if tensor.data == NULL:
        return False
    for i in range(tensor.size):
        tensor_set_int(tensor, i, values[i])
    return True


cdef int input_that_spells_shape(const Operation* operation) noexcept nogil:
    if is_op(operation, "Fill"):
        return 0
    if is_op(operation, "Reshape") or is_op(operation, "BroadcastTo"):
        return 1
    return 2 if is_op(operation, "ScatterNd") else -1


cdef void add_traced_sizes(Tensor* tensor, TF_Output sizes) noexcept nogil:
    cdef Status ignored = status_ok()
    cdef Shape shape = tensor.shape
    cdef int64_t size
    cdef int axis
    for axis in range(shape.rank):
        if shape.dims[axis] == UNKNOWN and trace(sizes, axis, &size) and size >= 0:
            shape.dims[axis] = size
    if shape_check(&shape, &ignored):
        tensor.shape = shape
        tensor.size = shape_size(&shape)
    status_clear(&ignored)


cdef bint use_partial_shapes(Operation* operation, Arena* arena, Status* status) noexcept nogil:
    cdef int i, spelling = input_that_spells_shape(operation)
    if spelling >= 0:
        add_traced_sizes(&operation.outputs[0], operation.inputs[spelling].source)
    for i in range(operation.output_count):
        if not fold_if_traced(TF_Output(oper=operation, index=i), arena, status):
            return False
    return True
