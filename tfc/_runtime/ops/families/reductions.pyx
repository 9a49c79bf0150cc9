"""Combining the elements along some axes, into their total or into running totals."""

from libc.math cimport INFINITY, NAN
from libc.stdint cimport int64_t, uint32_t, uint64_t

from tfc._runtime.core.base cimport copy_bytes, saturating_add
from tfc._runtime.core.dtype cimport (
    ALL_TYPES, COMPLEX_TYPES, FLOAT_TYPES, NUMBER_TYPES, REAL_TYPES, SIGNED_TYPES, dtype_in, dtype_size,
)
from tfc._runtime.core.public_types cimport (
    TF_BOOL, TF_COMPLEX128, TF_COMPLEX64, TF_DOUBLE, TF_FLOAT, TF_INT32, TF_INT64, TF_INVALID_ARGUMENT, TF_UINT64,
    TF_DataType,
)
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_of_rank, shape_of_vector, shape_product, shape_size
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_element, tensor_int
from tfc._runtime.ops.context cimport (
    attr_dtype, attr_int, check_rank, input_shape, input_value, resolve_axis, same_shape_as_input, scratch_array,
)
from tfc._runtime.ops.conversion cimport convert_numbers
from tfc._runtime.ops.data_format cimport input_channel_axis
from tfc._runtime.ops.folding cimport (
    FOLD_MAXIMUM, FOLD_MINIMUM, FOLD_PRODUCT, FOLD_SUM, Fold, Lanes, fold_lanes, lanes_along, scan_lanes,
)
from tfc._runtime.ops.kernel cimport OP_IN_PLACE, OP_WIDEN_HALVES, OP_WIDEN_INTEGERS, OpContext
from tfc._runtime.ops.numbers cimport Integer, Real
from tfc._runtime.ops.registry cimport define_op


cdef bint read_axes(OpContext* ctx, const Tensor* axes, uint32_t* reduced) noexcept nogil:
    """Sets a bit for each."""
    cdef int64_t i
    cdef int axis
    reduced[0] = 0
    for i in range(axes.size):
        if not resolve_axis(ctx, tensor_int(axes, i), input_shape(ctx, 0).rank, &axis):
            return False
        if reduced[0] >> axis & 1:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "axis %d is listed twice", axis)
        reduced[0] |= 1 << axis
    return True


cdef bint reduction_shape(OpContext* ctx) noexcept nogil:
    cdef const Shape* input = input_shape(ctx, 0)
    cdef const Tensor* axes = input_value(ctx, 1)
    cdef Shape* output = &ctx.outputs[0].shape
    cdef bint keep_dims = attr_int(ctx, "keep_dims")
    cdef uint32_t reduced
    cdef int axis
    if input.rank == UNKNOWN:
        return True
    if axes == NULL:
        if keep_dims:
            output[0] = shape_of_rank(input.rank)
        elif 0 <= ctx.inputs[1].size <= input.rank:
            output[0] = shape_of_rank(input.rank - <int>ctx.inputs[1].size)
        return True
    if not read_axes(ctx, axes, &reduced):
        return False
    output.rank = 0
    for axis in range(input.rank):
        if keep_dims or not reduced >> axis & 1:
            output.dims[output.rank] = 1 if reduced >> axis & 1 else input.dims[axis]
            output.rank += 1
    return True


cdef uint32_t reduction_axes(OpContext* ctx) noexcept nogil:
    cdef uint32_t reduced
    read_axes(ctx, ctx.inputs[1], &reduced)
    return reduced

cdef Lanes take_longest_lanes(Shape* shape, uint32_t reduced) noexcept nogil:
    """The adjacent reduced axes that hold the most elements. Their sizes become 1."""
    cdef Lanes longest = Lanes(outer=shape_size(shape), count=1, inner=1)
    cdef int axis, begin = 0, first = 0, last = 0
    cdef size_t count = 1
    for axis in range(shape.rank):
        if not reduced >> axis & 1 and shape.dims[axis] != 1:
            begin, count = axis + 1, 1
            continue
        count *= shape.dims[axis]
        if count > longest.count:
            first, last = begin, axis + 1
            longest = Lanes(outer=shape_product(shape, 0, first), count=count,
                            inner=shape_product(shape, last, shape.rank))
    for axis in range(first, last):
        shape.dims[axis] = 1
    return longest


cdef void* reduce_as(OpContext* ctx, const Tensor* input, uint32_t reduced, TF_DataType dtype) noexcept nogil:
    """Folds a non-empty input in this type. The totals are in the output if it has the type, else in scratch."""
    cdef const Tensor* output = &ctx.outputs[0]
    cdef Shape shape = input.shape
    cdef void* terms = input.data
    cdef void* totals
    cdef void* spare = NULL
    cdef size_t size = dtype_size(dtype), partials, converted = 0 if dtype == input.dtype else input.size
    cdef Lanes lanes = take_longest_lanes(&shape, reduced)
    partials = lanes.outer * lanes.inner
    totals = output.data
    if converted or partials > <size_t>output.size:
        totals = scratch_array(ctx, saturating_add(partials, max(partials, converted)), size)
        if totals == NULL:
            return NULL
        spare = <char*>totals + partials * size
    if converted:
        convert_numbers(input.dtype, input.data, dtype, spare, converted)
        terms = spare
    while lanes.outer * lanes.inner > <size_t>output.size:
        fold_lanes(ctx.compute, <Fold>ctx.kernel.variant, dtype, lanes, terms, totals)
        terms, totals, spare = totals, spare, totals
        lanes = take_longest_lanes(&shape, reduced)
    if not converted:
        totals = output.data
    if lanes.count == 1:
        copy_bytes(totals, terms, output.size * size)
    else:
        fold_lanes(ctx.compute, <Fold>ctx.kernel.variant, dtype, lanes, terms, totals)
    return totals


cdef bint fill_output(OpContext* ctx, TF_DataType dtype, const void* value) noexcept nogil:
    cdef int64_t i
    for i in range(ctx.outputs[0].size):
        convert_numbers(dtype, value, ctx.outputs[0].dtype, tensor_element(&ctx.outputs[0], i), 1)
    return True


cdef bint fill_with_identity(OpContext* ctx) noexcept nogil:
    """The bounds are those of the type before it was widened."""
    cdef TF_DataType dtype = TF_BOOL if ctx.inputs[0].dtype == TF_BOOL else attr_dtype(ctx, "T")
    cdef bint is_signed = dtype_in(dtype, SIGNED_TYPES)
    cdef int fold = ctx.kernel.variant
    cdef double infinity = INFINITY if fold == FOLD_MINIMUM else -INFINITY
    cdef uint64_t bits = fold == FOLD_PRODUCT
    if fold in (FOLD_MAXIMUM, FOLD_MINIMUM):
        if dtype_in(dtype, FLOAT_TYPES):
            return fill_output(ctx, TF_DOUBLE, &infinity)
        bits = ~<uint64_t>0 >> (64 - 8 * dtype_size(dtype) + is_signed)
        if fold == FOLD_MAXIMUM:
            bits = ~bits if is_signed else 0
    return fill_output(ctx, TF_UINT64, &bits)


cdef bint reduce_to_output(OpContext* ctx, const Tensor* input, uint32_t axes) noexcept nogil:
    return fill_with_identity(ctx) if input.size == 0 else reduce_as(ctx, input, axes, input.dtype) != NULL

cdef bint reduction_compute(OpContext* ctx) noexcept nogil:
    return reduce_to_output(ctx, ctx.inputs[0], reduction_axes(ctx))

cdef bint bias_gradient_shape(OpContext* ctx) noexcept nogil:
    cdef const Shape* input = input_shape(ctx, 0)
    if not check_rank(ctx, 0, 2, MAX_RANK, "out_backprop"):
        return False
    ctx.outputs[0].shape = shape_of_vector(UNKNOWN if input.rank == UNKNOWN else input.dims[input_channel_axis(ctx)])
    return True

cdef bint bias_gradient_compute(OpContext* ctx) noexcept nogil:
    return reduce_to_output(ctx, ctx.inputs[0], ~(<uint32_t>1 << input_channel_axis(ctx)))

cdef void divide_all(Real* totals, size_t count, Real divisor) noexcept nogil:
    cdef size_t i
    for i in range(count):
        if Real in Integer:
            totals[i] = totals[i] // divisor
        else:
            totals[i] = totals[i] / divisor


cdef bint mean_compute(OpContext* ctx) noexcept nogil:
    """Integers are summed in 64 bits, so that a mean of narrower ones is right."""
    cdef const Tensor* output = &ctx.outputs[0]
    cdef TF_DataType dtype = TF_INT64 if output.dtype == TF_INT32 else output.dtype
    cdef int64_t terms = ctx.inputs[0].size // output.size
    cdef size_t parts = output.size * (2 if dtype_in(dtype, COMPLEX_TYPES) else 1)
    cdef double of_nothing = NAN if dtype_in(dtype, FLOAT_TYPES) else 0
    if terms == 0:
        return fill_output(ctx, TF_DOUBLE, &of_nothing)
    cdef void* totals = reduce_as(ctx, ctx.inputs[0], reduction_axes(ctx), dtype)
    if totals == NULL:
        return False
    if dtype in (TF_FLOAT, TF_COMPLEX64):
        divide_all[float](<float*>totals, parts, terms)
    elif dtype in (TF_DOUBLE, TF_COMPLEX128):
        divide_all[double](<double*>totals, parts, terms)
    elif dtype == TF_INT64:
        divide_all[int64_t](<int64_t*>totals, parts, terms)
    else:
        divide_all[uint64_t](<uint64_t*>totals, parts, terms)
    if dtype != output.dtype:
        convert_numbers(dtype, totals, output.dtype, output.data, output.size)
    return True


cdef bint scan_shape(OpContext* ctx) noexcept nogil:
    cdef int axis
    if not (check_rank(ctx, 0, 1, MAX_RANK, "x") and check_rank(ctx, 1, 0, 0, "axis")):
        return False
    if input_shape(ctx, 0).rank != UNKNOWN and input_value(ctx, 1) != NULL and not resolve_axis(
            ctx, tensor_int(ctx.inputs[1], 0), input_shape(ctx, 0).rank, &axis):
        return False
    return same_shape_as_input(ctx)


cdef bint scan_compute(OpContext* ctx) noexcept nogil:
    cdef const Tensor* input = ctx.inputs[0]
    cdef int axis
    resolve_axis(ctx, tensor_int(ctx.inputs[1], 0), input.shape.rank, &axis)
    scan_lanes(ctx.compute, <Fold>ctx.kernel.variant, input.dtype, lanes_along(&input.shape, axis),
               attr_int(ctx, "exclusive"), attr_int(ctx, "reverse"), input.data, ctx.outputs[0].data)
    return True


cdef public void define_reduction_ops() noexcept nogil:
    cdef int widen = OP_WIDEN_HALVES | OP_WIDEN_INTEGERS
    define_op("Sum", reduction_shape, reduction_compute, NUMBER_TYPES, widen).variant = FOLD_SUM
    define_op("Prod", reduction_shape, reduction_compute, NUMBER_TYPES, widen).variant = FOLD_PRODUCT
    define_op("Max", reduction_shape, reduction_compute, REAL_TYPES, widen).variant = FOLD_MAXIMUM
    define_op("Min", reduction_shape, reduction_compute, REAL_TYPES, widen).variant = FOLD_MINIMUM
    define_op("Any", reduction_shape, reduction_compute, ALL_TYPES, 0).variant = FOLD_MAXIMUM
    define_op("All", reduction_shape, reduction_compute, ALL_TYPES, 0).variant = FOLD_MINIMUM
    define_op("Mean", reduction_shape, mean_compute, NUMBER_TYPES, widen).variant = FOLD_SUM
    define_op("BiasAddGrad", bias_gradient_shape, bias_gradient_compute, NUMBER_TYPES, widen).variant = FOLD_SUM
    define_op("Cumprod", scan_shape, scan_compute, NUMBER_TYPES, widen | OP_IN_PLACE).variant = FOLD_PRODUCT
    define_op("Cumsum", scan_shape, scan_compute, NUMBER_TYPES, widen | OP_IN_PLACE).variant = FOLD_SUM
