from libc.stdint cimport int32_t, int64_t, uint64_t, uint8_t
from libc.string cimport memchr, memset

from tfc._runtime.core.base cimport Compute, copy_bytes, divide_up, parallel_for
from tfc._runtime.core.dtype cimport dtype_size
from tfc._runtime.core.public_types cimport TF_BOOL, TF_FLOAT, TF_DataType
from tfc._runtime.ops.bindings.reduce cimport REDUCTION_MAX, REDUCTION_MIN, REDUCTION_SUM, reduce_f32
from tfc._runtime.ops.numbers cimport Complex128, Complex64, Number, Real, dispatch_number, larger_of, smaller_of


cdef enum:
    STRIP_COLS = 256
    ROW_TOTALS = 32  # A long row is spread over this many totals, which do not wait for each other.

# Up to STRIP_COLS neighbouring lanes.
cdef struct Strip:
    Fold fold
    size_t count
    size_t cols
    size_t stride
    bint exclusive
    bint reverse
    void* output

ctypedef void (*StripFunction)(TF_DataType dtype, Strip* strip, void* input) noexcept nogil

cdef struct Sweep:
    Strip strip
    StripFunction function
    TF_DataType dtype
    size_t output_rows  # For each outer index.
    char* input
    char* output


cdef inline void accumulate(Fold fold, Number* totals, Number* terms, size_t cols) noexcept nogil:
    cdef size_t i
    if fold == FOLD_SUM:
        for i in range(cols):
            totals[i] = totals[i] + terms[i]
    elif fold == FOLD_PRODUCT:
        for i in range(cols):
            totals[i] = totals[i] * terms[i]
    elif Number in Real:
        if fold == FOLD_MAXIMUM:
            for i in range(cols):
                totals[i] = larger_of(totals[i], terms[i])
        else:
            for i in range(cols):
                totals[i] = smaller_of(totals[i], terms[i])


cdef void fold_rows(Fold fold, Number* input, size_t count, size_t cols, size_t stride, Number* totals) noexcept nogil:
    cdef size_t row
    copy_bytes(totals, input, cols * sizeof(Number))
    for row in range(1, count):
        accumulate(fold, totals, input + row * stride, cols)


cdef void fold_numbers(void* task, Number* input) noexcept nogil:
    cdef const Strip* strip = <const Strip*>task
    cdef Number totals[ROW_TOTALS]
    cdef size_t i, count = strip.count
    cdef Number total
    if strip.stride > 1:
        fold_rows(strip.fold, input, count, strip.cols, strip.stride, <Number*>strip.output)
        return
    if count >= 2 * ROW_TOTALS:
        fold_rows(strip.fold, input, count // ROW_TOTALS, ROW_TOTALS, ROW_TOTALS, &totals[0])
        accumulate(strip.fold, &totals[0], input + count - count % ROW_TOTALS, count % ROW_TOTALS)
        input, count = &totals[0], ROW_TOTALS
    total = input[0]
    for i in range(1, count):
        accumulate(strip.fold, &total, input + i, 1)
    (<Number*>strip.output)[0] = total


cdef void fold_bools(const Strip* strip, const uint8_t* input) noexcept nogil:
    """One term decides: a true for the maximum, a false for the minimum."""
    cdef uint8_t* out = <uint8_t*>strip.output
    cdef uint8_t usual = strip.fold == FOLD_MINIMUM
    cdef size_t i, cols = strip.cols
    if strip.stride == 1:
        out[0] = usual ^ (memchr(input, not usual, strip.count) != NULL)
        return
    memset(out, 0, cols)
    for _ in range(strip.count):
        for i in range(cols):
            out[i] |= (input[i] != 0) ^ usual
        input += strip.stride
    for i in range(cols):
        out[i] ^= usual


cdef void fold_strip(TF_DataType dtype, Strip* strip, void* input) noexcept nogil:
    if dtype == TF_BOOL:
        fold_bools(strip, <const uint8_t*>input)
    else:
        dispatch_number(dtype, strip, input, fold_numbers[float], fold_numbers[double], fold_numbers[int32_t],
                        fold_numbers[int64_t], fold_numbers[uint64_t], fold_numbers[Complex64],
                        fold_numbers[Complex128])


cdef void scan_numbers(void* task, Number* input) noexcept nogil:
    cdef Strip strip = (<const Strip*>task)[0]
    cdef Number totals[STRIP_COLS]
    cdef Number total
    cdef size_t row, i, start
    for i in range(strip.cols):
        totals[i] = <Number>(1 if strip.fold == FOLD_PRODUCT else 0)
    for row in range(strip.count):
        start = (strip.count - 1 - row if strip.reverse else row) * strip.stride
        for i in range(strip.cols):
            total = totals[i]
            accumulate(strip.fold, &totals[i], input + start + i, 1)
            (<Number*>strip.output)[start + i] = total if strip.exclusive else totals[i]


cdef void scan_strip(TF_DataType dtype, Strip* strip, void* input) noexcept nogil:
    dispatch_number(dtype, strip, input, scan_numbers[float], scan_numbers[double], scan_numbers[int32_t],
                    scan_numbers[int64_t], scan_numbers[uint64_t], scan_numbers[Complex64], scan_numbers[Complex128])


cdef void sweep_range(void* argument, size_t begin, size_t end, int _thread) noexcept nogil:
    cdef const Sweep* sweep = <const Sweep*>argument
    cdef Strip strip = sweep.strip
    cdef size_t size = dtype_size(sweep.dtype), inner = strip.stride, strips = divide_up(inner, STRIP_COLS)
    cdef size_t outer = begin // strips, col = begin % strips * STRIP_COLS
    for _ in range(begin, end):
        strip.cols = min(<size_t>STRIP_COLS, inner - col)
        strip.output = sweep.output + (outer * sweep.output_rows * inner + col) * size
        sweep.function(sweep.dtype, &strip, sweep.input + (outer * strip.count * inner + col) * size)
        col += STRIP_COLS
        if col >= inner:
            outer, col = outer + 1, 0


cdef void run_sweep(Compute* compute, Sweep sweep, size_t outer) noexcept nogil:
    cdef size_t inner = sweep.strip.stride
    parallel_for(compute.threads, outer * divide_up(inner, STRIP_COLS),
                 sweep.strip.count * min(inner, <size_t>STRIP_COLS) + 10, sweep_range, &sweep)


cdef inline Strip strip_of(Fold fold, Lanes lanes, bint exclusive, bint reverse) noexcept nogil:
    return Strip(fold=fold, count=lanes.count, cols=0, stride=lanes.inner, exclusive=exclusive, reverse=reverse,
                 output=NULL)


cdef void fold_lanes(Compute* compute, Fold fold, TF_DataType dtype, Lanes lanes, void* input,
                     void* output) noexcept nogil:
    if dtype == TF_FLOAT and fold != FOLD_PRODUCT:
        reduce_f32(compute,
                   REDUCTION_SUM if fold == FOLD_SUM else REDUCTION_MAX if fold == FOLD_MAXIMUM else REDUCTION_MIN,
                   lanes.outer, lanes.count, lanes.inner, 1, <const float*>input, <float*>output)
    else:
        run_sweep(compute, Sweep(strip=strip_of(fold, lanes, False, False), function=fold_strip, dtype=dtype,
                                 output_rows=1, input=<char*>input, output=<char*>output), lanes.outer)


cdef void scan_lanes(Compute* compute, Fold fold, TF_DataType dtype, Lanes lanes, bint exclusive, bint reverse,
                     void* input, void* output) noexcept nogil:
    run_sweep(compute, Sweep(strip=strip_of(fold, lanes, exclusive, reverse), function=scan_strip, dtype=dtype,
                             output_rows=lanes.count, input=<char*>input, output=<char*>output), lanes.outer)
