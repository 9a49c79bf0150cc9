"""Finding where the largest or smallest elements are. Of equal ones, the first wins."""

from libc.math cimport INFINITY, isnan
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint64_t

from tfc._runtime.core.base cimport copy_bytes, parallel_for
from tfc._runtime.core.dtype cimport REAL_TYPES, dtype_name, dtype_size
from tfc._runtime.core.public_types cimport TF_BOOL, TF_INT32, TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_of_rank, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int, tensor_set_int
from tfc._runtime.ops.context cimport (
    check_rank, input_shape, input_value, resolve_axis, scratch_array, set_output_shape,
)
from tfc._runtime.ops.conversion cimport convert_numbers
from tfc._runtime.ops.folding cimport Lanes, lanes_along
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OP_WIDEN_INTEGERS, OpContext
from tfc._runtime.ops.numbers cimport Floating, Integer, Real, dispatch_real
from tfc._runtime.ops.registry cimport define_op


cdef enum:
    LARGEST, SMALLEST

cdef struct Search:
    const OpContext* ctx
    TF_DataType dtype
    void* input
    Lanes lanes
    size_t begin  # The lanes at hand.
    size_t end
    Candidate* heaps  # k for each thread.
    size_t k

cdef struct Candidate:
    uint64_t key
    size_t index


cdef inline size_t extreme_index(Real* x, size_t count, size_t stride, bint largest) noexcept nogil:
    """Passes over NaN."""
    cdef size_t i, found = 0
    cdef Real best = x[0]
    if Real in Floating:
        best = -INFINITY if largest else INFINITY
    for i in range(count):
        if (x[i * stride] > best) if largest else (x[i * stride] < best):
            best, found = x[i * stride], i
    return found


cdef void find_extremes(void* task, Real* input) noexcept nogil:
    cdef const Search* search = <const Search*>task
    cdef size_t lane, found, count = search.lanes.count, inner = search.lanes.inner
    cdef Real* x
    for lane in range(search.begin, search.end):
        x = input + lane // inner * count * inner + lane % inner
        if search.ctx.kernel.variant == LARGEST:
            found = extreme_index(x, count, inner, True)
        else:
            found = extreme_index(x, count, inner, False)
        tensor_set_int(&search.ctx.outputs[0], lane, found)


cdef void extremes_range(void* argument, size_t begin, size_t end, int _thread) noexcept nogil:
    cdef Search search = (<Search*>argument)[0]
    search.begin, search.end = begin, end
    dispatch_real(search.dtype, &search, search.input, find_extremes[float], find_extremes[double],
                  find_extremes[int32_t], find_extremes[int64_t], find_extremes[uint64_t])


cdef bint arg_extreme_shape(OpContext* ctx) noexcept nogil:
    cdef const Shape* input = input_shape(ctx, 0)
    cdef Shape* output = &ctx.outputs[0].shape
    cdef int i, axis
    if not (check_rank(ctx, 0, 1, MAX_RANK, "input") and check_rank(ctx, 1, 0, 0, "dimension")):
        return False
    if input.rank == UNKNOWN:
        return True
    output[0] = shape_of_rank(input.rank - 1)
    if input_value(ctx, 1) == NULL:
        return True
    if not resolve_axis(ctx, tensor_int(ctx.inputs[1], 0), input.rank, &axis):
        return False
    for i in range(output.rank):
        output.dims[i] = input.dims[i + (i >= axis)]
    return input.dims[axis] != 0 or status_fail(ctx.status, TF_INVALID_ARGUMENT, "axis %d of shape %s is empty", axis,
                                                shape_text(input).chars)


cdef bint arg_extreme_compute(OpContext* ctx) noexcept nogil:
    cdef const Tensor* input = ctx.inputs[0]
    cdef Search search
    cdef int axis
    resolve_axis(ctx, tensor_int(ctx.inputs[1], 0), input.shape.rank, &axis)
    search.ctx, search.dtype, search.input, search.lanes = ctx, input.dtype, input.data, lanes_along(&input.shape, axis)
    if input.dtype == TF_BOOL:
        search.dtype, search.input = TF_INT32, scratch_array(ctx, input.size, sizeof(int32_t))
        if search.input == NULL:
            return False
        convert_numbers(TF_BOOL, input.data, TF_INT32, search.input, input.size)
    parallel_for(ctx.compute.threads, ctx.outputs[0].size, 2 * search.lanes.count + 20, extremes_range, &search)
    return True


cdef inline uint64_t order_key(Real x) noexcept nogil:
    """Keys are in the order of their numbers, with the zeros equal and NaN above all."""
    cdef uint64_t bits, sign = <uint64_t>1 << 63
    cdef double wide = <double>x + 0.0
    if Real is uint64_t:
        return x
    elif Real in Integer:
        return <uint64_t><int64_t>x ^ sign
    else:
        copy_bytes(&bits, &wide, sizeof(bits))
        return ~<uint64_t>0 if isnan(wide) else bits ^ (<uint64_t>(<int64_t>bits >> 63) | sign)


cdef inline bint ranks_below(Candidate a, Candidate b) noexcept nogil:
    return (a.key < b.key) | ((a.key == b.key) & (a.index > b.index))


cdef void sift_down(Candidate* heap, size_t count, size_t hole, Candidate candidate) noexcept nogil:
    """Places a candidate at or under the hole, in a heap whose root ranks lowest."""
    cdef size_t child = 2 * hole + 1
    while child < count:
        if child + 1 < count:
            child += ranks_below(heap[child + 1], heap[child])
        if not ranks_below(heap[child], candidate):
            break
        heap[hole] = heap[child]
        hole, child = child, 2 * child + 1
    heap[hole] = candidate


cdef void find_top(void* task, Real* input) noexcept nogil:
    cdef const Search* search = <const Search*>task
    cdef Candidate* heap = search.heaps
    cdef size_t row, i, k = search.k, count = search.lanes.count
    cdef Real* x
    for row in range(search.begin, search.end):
        x = input + row * count
        for i in reversed(range(k)):
            sift_down(heap, k, i, Candidate(key=order_key(x[i]), index=i))
        for i in range(k, count):
            if order_key(x[i]) > heap[0].key:
                sift_down(heap, k, 0, Candidate(key=order_key(x[i]), index=i))
        for i in reversed(range(k)):
            (<Real*>search.ctx.outputs[0].data)[row * k + i] = x[heap[0].index]
            tensor_set_int(&search.ctx.outputs[1], row * k + i, heap[0].index)
            sift_down(heap, i, 0, heap[i])


cdef void top_range(void* argument, size_t begin, size_t end, int thread) noexcept nogil:
    cdef Search search = (<Search*>argument)[0]
    search.begin, search.end = begin, end
    search.heaps += thread * search.k
    dispatch_real(search.dtype, &search, search.input, find_top[float], find_top[double], find_top[int32_t],
                  find_top[int64_t], find_top[uint64_t])


cdef bint top_k_shape(OpContext* ctx) noexcept nogil:
    cdef Shape shape = ctx.inputs[0].shape
    cdef int64_t k = UNKNOWN, largest_index = INT64_MAX >> (64 - 8 * dtype_size(ctx.outputs[1].dtype))
    if not (check_rank(ctx, 0, 1, MAX_RANK, "input") and check_rank(ctx, 1, 0, 0, "k")):
        return False
    if input_value(ctx, 1) != NULL:
        k = tensor_int(ctx.inputs[1], 0)
        if k < 0:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "k cannot be negative, but is %ld", k)
    if shape.rank == UNKNOWN:
        return True
    if UNKNOWN < shape.dims[shape.rank - 1] < k:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "k is %ld, which is more than the last size of shape %s", k,
                           shape_text(&shape).chars)
    if shape.dims[shape.rank - 1] > largest_index:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the last size of shape %s is too large for %s indices",
                           shape_text(&shape).chars, dtype_name(ctx.outputs[1].dtype))
    shape.dims[shape.rank - 1] = k
    return set_output_shape(ctx, 0, &shape) and set_output_shape(ctx, 1, &shape)


cdef bint top_k_compute(OpContext* ctx) noexcept nogil:
    """Always sorts, which is one of the orders that sorted=false allows."""
    cdef const Tensor* input = ctx.inputs[0]
    cdef Lanes lanes = lanes_along(&input.shape, input.shape.rank - 1)
    cdef size_t k = tensor_int(ctx.inputs[1], 0), threads = min(<size_t>ctx.compute.threads, lanes.outer)
    cdef Search search = Search(ctx=ctx, dtype=input.dtype, input=input.data, lanes=lanes, begin=0, end=0, k=k,
                                heaps=<Candidate*>scratch_array(ctx, threads * k, sizeof(Candidate)))
    if search.heaps != NULL:
        parallel_for(<int>threads, lanes.outer, 3 * lanes.count + 100 * k, top_range, &search)
    return search.heaps != NULL


cdef public void define_ranking_ops() noexcept nogil:
    cdef int widen = OP_WIDEN_HALVES | OP_WIDEN_INTEGERS
    define_op("ArgMax", arg_extreme_shape, arg_extreme_compute, REAL_TYPES | 1 << TF_BOOL, widen).variant = LARGEST
    define_op("ArgMin", arg_extreme_shape, arg_extreme_compute, REAL_TYPES | 1 << TF_BOOL, widen).variant = SMALLEST
    define_op("TopKV2", top_k_shape, top_k_compute, REAL_TYPES, widen)
