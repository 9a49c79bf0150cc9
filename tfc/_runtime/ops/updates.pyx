from libc.stdint cimport int32_t, int64_t, uint64_t, uint8_t

from tfc._runtime.core.base cimport copy_bytes, divide_up, parallel_for, saturating_mul
from tfc._runtime.core.dtype cimport INTEGER_TYPES, NUMBER_TYPES, dtype_in, dtype_size
from tfc._runtime.core.public_types cimport (
    TF_BOOL, TF_INVALID_ARGUMENT, TF_DataType, TF_TString, TF_TString_GetDataPointer, TF_TString_GetSize,
    TF_TString_ResizeUninitialized,
)
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.core.tensor cimport Tensor, copy_elements, tensor_element, tensor_int
from tfc._runtime.ops.index_tuples cimport NO_SLICE
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OP_WIDEN_INTEGERS, OpContext
from tfc._runtime.ops.numbers cimport (
    Complex128, Complex64, Integer, Number, Real, dispatch_number, is_negative, larger_of, smaller_of,
)
from tfc._runtime.ops.widen cimport narrow_elements, widen_elements, widened_dtype


cdef enum:
    CHUNK_ELEMENTS = 128
    LEAST_THREADED_WIDTH = 16  # Each thread looks at every pair, which narrower rows do not repay.

cdef struct Updating:
    UpdateKind kind
    TF_DataType wide_dtype
    Tensor* target
    const Tensor* source
    RowPairs pairs
    int64_t parts  # Threads divide the target's rows, so that each row still sees its updates in order.
    int64_t first_row
    int64_t end_row

cdef inline int64_t target_row(const RowPairs* pairs, int64_t pair) noexcept nogil:
    return pair if pairs.targets == NULL else pairs.targets[pair]

cdef inline int64_t source_start(const RowPairs* pairs, int64_t pair) noexcept nogil:
    return (pair if pairs.sources == NULL else pairs.sources[pair]) * pairs.source_stride

cdef void combine_numbers(UpdateKind kind, Number* dst, Number* src, int64_t count) noexcept nogil:
    cdef int64_t i
    if kind == UPDATE_ADD:
        for i in range(count):
            dst[i] = dst[i] + src[i]
    elif kind == UPDATE_SUBTRACT:
        for i in range(count):
            dst[i] = dst[i] - src[i]
    elif kind == UPDATE_MULTIPLY:
        for i in range(count):
            dst[i] = dst[i] * src[i]
    elif kind == UPDATE_DIVIDE:
        for i in range(count):
            if Number in Integer:
                dst[i] = 0 - dst[i] if is_negative(src[i]) and src[i] + 1 == 0 else dst[i] // src[i]
            else:
                dst[i] = dst[i] / src[i]
    elif Number in Real:
        if kind == UPDATE_MAXIMUM:
            for i in range(count):
                dst[i] = src[i] if dst[i] < src[i] else dst[i]
        elif kind == UPDATE_MINIMUM:
            for i in range(count):
                dst[i] = src[i] if src[i] < dst[i] else dst[i]
        elif kind == UPDATE_MAXIMUM_OR_NAN:
            for i in range(count):
                dst[i] = larger_of(dst[i], src[i])
        else:
            for i in range(count):
                dst[i] = smaller_of(dst[i], src[i])

cdef void* load_chunk(const Tensor* tensor, int64_t start, int64_t count, TF_DataType wide_dtype,
                      void* buffer) noexcept nogil:
    """The elements in the wide dtype: where they lie if they have it, else in the buffer."""
    cdef Tensor narrow, wide
    narrow.dtype, narrow.size, narrow.data = tensor.dtype, count, tensor_element(tensor, start)
    if tensor.dtype == wide_dtype:
        return narrow.data
    wide.dtype, wide.data = wide_dtype, buffer
    widen_elements(&narrow, &wide)
    return buffer

cdef void store_chunk(Tensor* tensor, int64_t start, int64_t count, TF_DataType wide_dtype,
                      void* chunk) noexcept nogil:
    cdef Tensor narrow, wide
    if tensor.dtype != wide_dtype:
        narrow.dtype, narrow.size, narrow.data = tensor.dtype, count, tensor_element(tensor, start)
        wide.dtype, wide.data = wide_dtype, chunk
        narrow_elements(&wide, &narrow)

cdef void combine_in_chunks(const Updating* task, int64_t dst_start, int64_t src_start, Number* buffers) noexcept nogil:
    cdef int64_t i, count, done = 0
    cdef Number* dst
    cdef Number* src = buffers
    cdef Number spread
    if task.pairs.spreads:
        spread = (<Number*>load_chunk(task.source, src_start, 1, task.wide_dtype, buffers))[0]
        for i in range(min(task.pairs.width, CHUNK_ELEMENTS)):
            buffers[i] = spread
    while done < task.pairs.width:
        count = min(task.pairs.width - done, CHUNK_ELEMENTS)
        if not task.pairs.spreads:
            src = <Number*>load_chunk(task.source, src_start + done, count, task.wide_dtype, buffers)
        dst = <Number*>load_chunk(task.target, dst_start + done, count, task.wide_dtype, buffers + CHUNK_ELEMENTS)
        combine_numbers(task.kind, dst, src, count)
        store_chunk(task.target, dst_start + done, count, task.wide_dtype, dst)
        done += count

cdef void combine_rows(void* argument, Number* target) noexcept nogil:
    cdef const Updating* task = <const Updating*>argument
    cdef RowPairs pairs = task.pairs
    cdef bint is_direct = task.target.dtype == task.source.dtype == task.wide_dtype and (
        pairs.width == 1 or not pairs.spreads)
    cdef Number buffers[2 * CHUNK_ELEMENTS]
    cdef int64_t pair, row
    for pair in range(pairs.count):
        row = target_row(&pairs, pair)
        if not task.first_row <= row < task.end_row:
            continue
        if is_direct:
            combine_numbers(task.kind, target + row * pairs.width,
                            <Number*>task.source.data + source_start(&pairs, pair), pairs.width)
        else:
            combine_in_chunks(task, row * pairs.width, source_start(&pairs, pair), &buffers[0])

cdef void combine_parts(void* argument, size_t begin, size_t end, int _thread) noexcept nogil:
    cdef Updating task = (<Updating*>argument)[0]
    cdef size_t rows_per_part = divide_up(task.target.size // task.pairs.width, task.parts)
    task.first_row, task.end_row = begin * rows_per_part, end * rows_per_part
    dispatch_number(task.wide_dtype, &task, task.target.data, combine_rows[float], combine_rows[double],
                    combine_rows[int32_t], combine_rows[int64_t], combine_rows[uint64_t], combine_rows[Complex64],
                    combine_rows[Complex128])

cdef bint append_string(TF_TString* dst, const TF_TString* src, Status* status) noexcept nogil:
    cdef size_t kept = TF_TString_GetSize(dst), added = TF_TString_GetSize(src)
    cdef char* joined = TF_TString_ResizeUninitialized(dst, kept + added)
    if joined != NULL:
        copy_bytes(joined + kept, TF_TString_GetDataPointer(src), added)
    return allocated(joined != NULL, status)

cdef bint assign_or_join(UpdateKind kind, TF_DataType dtype, void* dst, const void* src, int64_t count,
                         Status* status) noexcept nogil:
    cdef int64_t i
    if kind == UPDATE_ASSIGN:
        return copy_elements(dtype, dst, src, count, status)
    for i in range(count):
        if dtype == TF_BOOL:
            (<uint8_t*>dst)[i] |= (<const uint8_t*>src)[i]
        elif not append_string(<TF_TString*>dst + i, <const TF_TString*>src + i, status):
            return False
    return True

cdef bint assign_or_join_rows(UpdateKind kind, Tensor* target, const Tensor* source, const RowPairs* pairs,
                              Status* status) noexcept nogil:
    cdef int64_t pair, row, run, runs = pairs.width if pairs.spreads else 1, length = pairs.width // runs
    cdef size_t size = dtype_size(target.dtype)
    for pair in range(pairs.count):
        row = target_row(pairs, pair)
        for run in range(0 if row == NO_SLICE else runs):
            if not assign_or_join(kind, target.dtype, <char*>target.data + (row * pairs.width + run) * size,
                                  <const char*>source.data + source_start(pairs, pair) * size, length, status):
                return False
    return True

cdef bint check_divisors(const Tensor* divisors, Status* status) noexcept nogil:
    cdef int64_t i
    for i in range(divisors.size if dtype_in(divisors.dtype, INTEGER_TYPES) else 0):
        if tensor_int(divisors, i) == 0:
            return status_fail(status, TF_INVALID_ARGUMENT, "integer division by zero, at element %ld of updates", i)
    return True

cdef bint update_rows(OpContext* ctx, UpdateKind kind, Tensor* target, const Tensor* source,
                      RowPairs pairs) noexcept nogil:
    cdef Updating task = Updating(kind=kind, target=target, source=source, pairs=pairs, first_row=0, end_row=0,
                                  wide_dtype=widened_dtype(target.dtype, OP_WIDEN_HALVES | OP_WIDEN_INTEGERS),
                                  parts=ctx.compute.threads if pairs.width >= LEAST_THREADED_WIDTH else 1)
    if pairs.count == 0 or target.size == 0:
        return True
    if kind == UPDATE_ASSIGN or not dtype_in(target.dtype, NUMBER_TYPES):
        return assign_or_join_rows(kind, target, source, &pairs, ctx.status)
    if kind == UPDATE_DIVIDE and not check_divisors(source, ctx.status):
        return False
    parallel_for(ctx.compute.threads, task.parts, saturating_mul(pairs.count, pairs.width) // (2 * task.parts) + 1,
                 combine_parts, &task)
    return True
