"""Finding where values stand among others."""

from libc.math cimport isfinite
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint64_t, uint8_t

from tfc._runtime.core.base cimport parallel_for
from tfc._runtime.core.dtype cimport INDEX_TYPES, REAL_TYPES
from tfc._runtime.core.public_types cimport TF_INT64, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport tensor_int, tensor_set_int
from tfc._runtime.ops.context cimport attr_int, check_rank, input_shape, input_with_rank, merge_dim
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OP_WIDEN_INTEGERS, OpContext
from tfc._runtime.ops.numbers cimport Real, dispatch_real
from tfc._runtime.ops.registry cimport define_op


cdef enum:
    BEFORE_EQUALS, AFTER_EQUALS

cdef struct Bounding:
    const OpContext* ctx
    size_t begin  # The values at hand.
    size_t end

cdef bint bound_shape(OpContext* ctx) noexcept nogil:
    cdef Shape* values = &ctx.outputs[0].shape
    cdef Shape rows
    if not (input_with_rank(ctx, 0, 2, "sorted_inputs", &rows) and input_with_rank(ctx, 1, 2, "values", values)
            and merge_dim(ctx, &values.dims[0], rows.dims[0], "the numbers of rows of values and sorted_inputs")):
        return False
    return rows.dims[1] <= INT32_MAX or ctx.outputs[0].dtype == TF_INT64 or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "rows of %ld elements need out_type int64", rows.dims[1])

cdef void find_bounds(void* argument, Real* values) noexcept nogil:
    cdef const Bounding* task = <const Bounding*>argument
    cdef const OpContext* ctx = task.ctx
    cdef size_t i, low, high, middle, length = input_shape(ctx, 0).dims[1], per_row = input_shape(ctx, 1).dims[1]
    cdef bint after_equals = ctx.kernel.variant == AFTER_EQUALS
    cdef Real* row
    for i in range(task.begin, task.end):
        row = <Real*>ctx.inputs[0].data + i // per_row * length
        low, high = 0, length
        while low < high:
            middle = (low + high) // 2
            if (not values[i] < row[middle]) if after_equals else row[middle] < values[i]:
                low = middle + 1
            else:
                high = middle
        tensor_set_int(&ctx.outputs[0], i, low)

cdef void bound_range(void* argument, size_t begin, size_t end, int _thread) noexcept nogil:
    cdef Bounding task = Bounding(ctx=<const OpContext*>argument, begin=begin, end=end)
    dispatch_real(task.ctx.inputs[1].dtype, &task, task.ctx.inputs[1].data, find_bounds[float], find_bounds[double],
                  find_bounds[int32_t], find_bounds[int64_t], find_bounds[uint64_t])

cdef bint bound_compute(OpContext* ctx) noexcept nogil:
    parallel_for(ctx.compute.threads, ctx.outputs[0].size, 100, bound_range, ctx)
    return True

cdef bint in_top_k_shape(OpContext* ctx) noexcept nogil:
    cdef Shape* targets = &ctx.outputs[0].shape
    cdef Shape predictions
    return (input_with_rank(ctx, 0, 2, "predictions", &predictions) and input_with_rank(ctx, 1, 1, "targets", targets)
            and (ctx.input_count == 2 or check_rank(ctx, 2, 0, 0, "k"))
            and merge_dim(ctx, &targets.dims[0], predictions.dims[0], "the batch sizes of targets and predictions"))

cdef bint is_in_top(const float* scores, int64_t classes, int64_t target, int64_t k) noexcept nogil:
    """Ties count in the target's favour. A score that is not finite leaves the ranking open, which counts against."""
    cdef int64_t i, better = 0
    if not 0 <= target < classes:
        return False
    for i in range(classes):
        if not isfinite(scores[i]):
            return False
        better += scores[i] > scores[target]
    return better < k

cdef bint in_top_k_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t k = attr_int(ctx, "k") if ctx.input_count == 2 else tensor_int(ctx.inputs[2], 0)
    cdef int64_t i, classes = input_shape(ctx, 0).dims[1]
    for i in range(ctx.outputs[0].size):
        (<uint8_t*>ctx.outputs[0].data)[i] = is_in_top(<const float*>ctx.inputs[0].data + i * classes, classes,
                                                       tensor_int(ctx.inputs[1], i), k)
    return True

cdef public void define_searching_ops() noexcept nogil:
    cdef int widen = OP_WIDEN_HALVES | OP_WIDEN_INTEGERS
    define_op("LowerBound", bound_shape, bound_compute, REAL_TYPES, widen).variant = BEFORE_EQUALS
    define_op("UpperBound", bound_shape, bound_compute, REAL_TYPES, widen).variant = AFTER_EQUALS
    define_op("InTopK", in_top_k_shape, in_top_k_compute, INDEX_TYPES, 0)
    define_op("InTopKV2", in_top_k_shape, in_top_k_compute, INDEX_TYPES, 0)
