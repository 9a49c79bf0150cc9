"""Evenly spaced numbers."""

from libc.math cimport ceil, fabs
from libc.stdint cimport INT64_MAX, int64_t, uint16_t, uint64_t

from tfc._runtime.core.base cimport bfloat16_from_float, bfloat16_to_float, half_from_float, half_to_float
from tfc._runtime.core.dtype cimport FLOAT_TYPES, INDEX_TYPES, dtype_in
from tfc._runtime.core.public_types cimport TF_BFLOAT16, TF_DOUBLE, TF_FLOAT, TF_HALF, TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_vector
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int, tensor_set_int
from tfc._runtime.ops.context cimport check_rank, input_value
from tfc._runtime.ops.dimensions cimport check_one_element
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.row_indices cimport input_as_count


cdef double rounded(TF_DataType dtype, double value) noexcept nogil:
    """The length and the elements of a range depend on rounding to its dtype after each operation."""
    if dtype == TF_HALF:
        return half_to_float(half_from_float(<float>value))
    if dtype == TF_BFLOAT16:
        return bfloat16_to_float(bfloat16_from_float(<float>value))
    return <float>value if dtype == TF_FLOAT else value


cdef double real_scalar(const Tensor* tensor) noexcept nogil:
    if tensor.dtype == TF_HALF:
        return half_to_float((<const uint16_t*>tensor.data)[0])
    if tensor.dtype == TF_BFLOAT16:
        return bfloat16_to_float((<const uint16_t*>tensor.data)[0])
    return (<const float*>tensor.data)[0] if tensor.dtype == TF_FLOAT else (<const double*>tensor.data)[0]


cdef void store_real(Tensor* tensor, int64_t index, double value) noexcept nogil:
    if tensor.dtype == TF_HALF:
        (<uint16_t*>tensor.data)[index] = half_from_float(<float>value)
    elif tensor.dtype == TF_BFLOAT16:
        (<uint16_t*>tensor.data)[index] = bfloat16_from_float(<float>value)
    elif tensor.dtype == TF_FLOAT:
        (<float*>tensor.data)[index] = <float>value
    else:
        (<double*>tensor.data)[index] = value


cdef bint integer_range_length(OpContext* ctx, int64_t* length) noexcept nogil:
    cdef int64_t start = tensor_int(ctx.inputs[0], 0), limit = tensor_int(ctx.inputs[1], 0)
    cdef int64_t delta = tensor_int(ctx.inputs[2], 0)
    cdef uint64_t distance = limit - start if delta > 0 else start - limit, step = delta if delta > 0 else -delta
    if delta == 0 or (start > limit if delta > 0 else start < limit):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "steps of %ld do not lead from %ld to %ld", delta, start,
                           limit)
    length[0] = <int64_t>(distance // step + (distance % step != 0))
    return length[0] >= 0 or status_fail(ctx.status, TF_INVALID_ARGUMENT, "the range has too many elements")


cdef bint real_range_length(OpContext* ctx, int64_t* length) noexcept nogil:
    cdef TF_DataType dtype = ctx.inputs[0].dtype
    cdef double start = real_scalar(ctx.inputs[0]), limit = real_scalar(ctx.inputs[1])
    cdef double steps, delta = real_scalar(ctx.inputs[2])
    if not (start <= limit if delta > 0 else start >= limit and delta < 0):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "steps of %g do not lead from %g to %g", delta, start,
                           limit)
    steps = ceil(fabs(rounded(dtype, rounded(dtype, limit - start) / delta)))
    if not steps < <double>INT64_MAX:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the range has too many elements")
    length[0] = <int64_t>steps
    return True


cdef bint range_shape(OpContext* ctx) noexcept nogil:
    cdef Shape* shape = &ctx.outputs[0].shape
    if not (check_one_element(ctx, 0, 1, "start") and check_one_element(ctx, 1, 1, "limit")
            and check_one_element(ctx, 2, 1, "delta")):
        return False
    shape[0] = shape_of_vector(UNKNOWN)
    if input_value(ctx, 0) == NULL or input_value(ctx, 1) == NULL or input_value(ctx, 2) == NULL:
        return True
    if dtype_in(ctx.inputs[0].dtype, FLOAT_TYPES):
        return real_range_length(ctx, shape.dims)
    return integer_range_length(ctx, shape.dims)


cdef void write_integer_range(Tensor* output, int64_t start, int64_t delta) noexcept nogil:
    cdef int64_t i
    for i in range(output.size):
        tensor_set_int(output, i, start + i * delta)


cdef void write_real_range(Tensor* output, double start, double delta) noexcept nogil:
    cdef int64_t i
    for i in range(output.size):
        store_real(output, i, start + rounded(output.dtype, rounded(output.dtype, i) * delta))


cdef bint range_compute(OpContext* ctx) noexcept nogil:
    if dtype_in(ctx.inputs[0].dtype, FLOAT_TYPES):
        write_real_range(&ctx.outputs[0], real_scalar(ctx.inputs[0]), real_scalar(ctx.inputs[2]))
    else:
        write_integer_range(&ctx.outputs[0], tensor_int(ctx.inputs[0], 0), tensor_int(ctx.inputs[2], 0))
    return True


cdef bint lin_space_shape(OpContext* ctx) noexcept nogil:
    cdef Shape* shape = &ctx.outputs[0].shape
    shape.rank = 1
    return (check_rank(ctx, 0, 0, 0, "start") and check_rank(ctx, 1, 0, 0, "stop")
            and input_as_count(ctx, 2, "num", shape.dims)
            and (shape.dims[0] != 0 or status_fail(ctx.status, TF_INVALID_ARGUMENT, "num must be positive, but is 0")))

cdef bint lin_space_compute(OpContext* ctx) noexcept nogil:
    cdef Tensor* output = &ctx.outputs[0]
    cdef double start = real_scalar(ctx.inputs[0]), stop = real_scalar(ctx.inputs[1])
    if output.size > 1:
        write_real_range(output, start, rounded(output.dtype, rounded(output.dtype, stop - start) / (output.size - 1)))
        store_real(output, output.size - 1, stop)
    store_real(output, 0, start)
    return True

cdef public void define_range_ops() noexcept nogil:
    define_op("LinSpace", lin_space_shape, lin_space_compute, 1 << TF_FLOAT | 1 << TF_DOUBLE, 0)
    define_op("Range", range_shape, range_compute, FLOAT_TYPES | INDEX_TYPES, 0)
