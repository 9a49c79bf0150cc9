"""Ops that turn indices into a mask, and a mask into indices."""

from libc.stdint cimport int64_t, uint16_t, uint8_t

from tfc._runtime.core.base cimport bfloat16_to_float, half_to_float
from tfc._runtime.core.dtype cimport NUMBER_TYPES
from tfc._runtime.core.public_types cimport (
    TF_BFLOAT16, TF_BOOL, TF_COMPLEX128, TF_COMPLEX64, TF_DOUBLE, TF_FLOAT, TF_HALF, TF_INVALID_ARGUMENT,
)
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_of_rank, shape_product
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, copy_elements, tensor_element, tensor_int
from tfc._runtime.ops.context cimport (
    allocate_output, attr_int, check_rank, input_shape, input_value, scratch_array, set_output_shape,
)
from tfc._runtime.ops.dimensions cimport dims_replace
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.region cimport STORED_TYPES, fill_tensor
from tfc._runtime.ops.registry cimport define_op


cdef int one_hot_axis(const OpContext* ctx) noexcept nogil:
    cdef int axis = <int>attr_int(ctx, "axis")
    return ctx.inputs[0].shape.rank if axis == -1 else axis


cdef bint one_hot_shape(OpContext* ctx) noexcept nogil:
    cdef const Tensor* given_depth = input_value(ctx, 1)
    cdef int64_t depth = UNKNOWN, axis = attr_int(ctx, "axis")
    cdef Shape shape = ctx.inputs[0].shape
    if not (check_rank(ctx, 1, 0, 0, "depth") and check_rank(ctx, 2, 0, 0, "on_value")
            and check_rank(ctx, 3, 0, 0, "off_value")):
        return False
    if given_depth != NULL:
        depth = tensor_int(given_depth, 0)
        if depth < 0:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "depth is negative: %ld", depth)
    if shape.rank == UNKNOWN:
        return True
    if not -1 <= axis <= shape.rank:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "axis %ld is not in [-1, %d]", axis, shape.rank)
    axis = one_hot_axis(ctx)
    return dims_replace(ctx, &shape, <int>axis, <int>axis, &depth, 1) and set_output_shape(ctx, 0, &shape)


cdef bint one_hot_compute(OpContext* ctx) noexcept nogil:
    cdef const Tensor* indices = ctx.inputs[0]
    cdef Tensor* output = &ctx.outputs[0]
    cdef int64_t inner = shape_product(&indices.shape, one_hot_axis(ctx), indices.shape.rank)
    cdef int64_t i, index, depth = tensor_int(ctx.inputs[1], 0)
    if not fill_tensor(ctx, output, ctx.inputs[3].data):
        return False
    for i in range(indices.size):
        index = tensor_int(indices, i)
        if 0 <= index < depth and not copy_elements(
                output.dtype, tensor_element(output, (i // inner * depth + index) * inner + i % inner),
                ctx.inputs[2].data, 1, ctx.status):
            return False
    return True


cdef bint is_nonzero(const Tensor* tensor, int64_t index) noexcept nogil:
    cdef const float* floats = <const float*>tensor.data
    cdef const double* doubles = <const double*>tensor.data
    if tensor.dtype == TF_FLOAT:
        return floats[index] != 0
    if tensor.dtype == TF_DOUBLE:
        return doubles[index] != 0
    if tensor.dtype == TF_COMPLEX64:
        return floats[2 * index] != 0 or floats[2 * index + 1] != 0
    if tensor.dtype == TF_COMPLEX128:
        return doubles[2 * index] != 0 or doubles[2 * index + 1] != 0
    if tensor.dtype == TF_HALF:
        return half_to_float((<const uint16_t*>tensor.data)[index]) != 0
    if tensor.dtype == TF_BFLOAT16:
        return bfloat16_to_float((<const uint16_t*>tensor.data)[index]) != 0
    return tensor_int(tensor, index) != 0


cdef Shape coordinates_shape(int64_t count, int rank) noexcept nogil:
    cdef Shape shape = shape_of_rank(2)
    shape.dims[0] = count
    shape.dims[1] = rank
    return shape


cdef bint where_shape(OpContext* ctx) noexcept nogil:
    ctx.outputs[0].shape = coordinates_shape(UNKNOWN, input_shape(ctx, 0).rank)
    return check_rank(ctx, 0, 1, MAX_RANK, "condition")


cdef void write_coordinates(int64_t* coordinates, int64_t position, const Shape* shape) noexcept nogil:
    cdef int axis
    for axis in range(shape.rank - 1, 0, -1):
        coordinates[axis] = position % shape.dims[axis]
        position //= shape.dims[axis]
    coordinates[0] = position


cdef bint where_compute(OpContext* ctx) noexcept nogil:
    cdef const Tensor* condition = ctx.inputs[0]
    cdef uint8_t* mask = <uint8_t*>scratch_array(ctx, condition.size, sizeof(uint8_t))
    cdef int64_t i, count = 0
    cdef int64_t* coordinates
    cdef Shape shape
    if mask == NULL:
        return False
    for i in range(condition.size):
        mask[i] = (<const uint8_t*>condition.data)[i] != 0 if condition.dtype == TF_BOOL else is_nonzero(condition, i)
        count += mask[i]
    shape = coordinates_shape(count, condition.shape.rank)
    if not allocate_output(ctx, 0, &shape):
        return False
    coordinates = <int64_t*>ctx.outputs[0].data
    for i in range(condition.size):
        if mask[i]:
            write_coordinates(coordinates, i, &condition.shape)
            coordinates += condition.shape.rank
    return True


cdef public void define_mask_ops() noexcept nogil:
    define_op("OneHot", one_hot_shape, one_hot_compute, STORED_TYPES, 0)
    define_op("Where", where_shape, where_compute, NUMBER_TYPES | 1 << TF_BOOL, OP_OWN_OUTPUTS)
