"""Fourier transforms over the last one, two or three axes."""

from libc.stdint cimport int32_t, int64_t
from libc.stdio cimport snprintf
from libc.string cimport memset

from tfc._runtime.core.dtype cimport ALL_TYPES, dtype_name, dtype_size
from tfc._runtime.core.public_types cimport TF_COMPLEX128, TF_DOUBLE, TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_product
from tfc._runtime.core.status cimport allocated, either, status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.bindings.fft cimport (
    FFT_FORWARD, FFT_FROM_REAL, FFT_INVERSE, FFT_MAX_RANK, FFT_TO_REAL, Fft, FftKind, fft_run,
)
from tfc._runtime.ops.context cimport (
    check_rank, input_value, input_with_rank, merge_dim, same_shape_as_input, set_output_shape,
)
from tfc._runtime.ops.kernel cimport OpContext, OpFunction
from tfc._runtime.ops.registry cimport define_op


cdef enum:
    KIND_COUNT = 4  # A variant is its rank times this, plus its FftKind.

cdef inline FftKind kind_of(const OpContext* ctx) noexcept nogil:
    return <FftKind>(ctx.kernel.variant % KIND_COUNT)

cdef inline int rank_of(const OpContext* ctx) noexcept nogil:
    return ctx.kernel.variant // KIND_COUNT

cdef inline bint is_double(TF_DataType dtype) noexcept nogil:
    return dtype in (TF_DOUBLE, TF_COMPLEX128)

cdef bint complex_transform_shape(OpContext* ctx) noexcept nogil:
    return check_rank(ctx, 0, rank_of(ctx), MAX_RANK, "the input") and same_shape_as_input(ctx)

cdef bint apply_length(OpContext* ctx, int64_t length, bint is_last, int64_t* dim) noexcept nogil:
    """Turns one of the input's dimensions into the output's."""
    cdef int64_t bins = length // 2 + 1 if is_last and length > 0 else length
    cdef int64_t needed = bins if kind_of(ctx) == FFT_TO_REAL else length
    if length < 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "fft_length must not be negative, but has %ld", length)
    if 0 < dim[0] < needed:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT,
                           "an fft_length of %ld needs an axis of at least %ld elements, but the input's has %ld",
                           length, needed, dim[0])
    dim[0] = length if kind_of(ctx) == FFT_TO_REAL else bins
    return True

cdef bint real_transform_shape(OpContext* ctx) noexcept nogil:
    cdef Shape vector, shape = ctx.inputs[0].shape
    cdef const Tensor* lengths = input_value(ctx, 1)
    cdef int i, rank = rank_of(ctx)
    if not (check_rank(ctx, 0, rank, MAX_RANK, "the input") and input_with_rank(ctx, 1, 1, "fft_length", &vector)
            and merge_dim(ctx, &vector.dims[0], rank, "the size of fft_length")):
        return False
    for i in range(0 if shape.rank == UNKNOWN else rank):
        if lengths == NULL:
            shape.dims[shape.rank - rank + i] = UNKNOWN
        elif not apply_length(ctx, (<const int32_t*>lengths.data)[i], i == rank - 1,
                              &shape.dims[shape.rank - rank + i]):
            return False
    return set_output_shape(ctx, 0, &shape)

cdef bint transform_compute(OpContext* ctx) noexcept nogil:
    cdef const Tensor* given = ctx.inputs[0]
    cdef Tensor* result = &ctx.outputs[0]
    cdef int i, first_axis = given.shape.rank - rank_of(ctx)
    cdef Fft fft
    if is_double(given.dtype) != is_double(result.dtype):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the input and the output must have one precision, "
                           "but are %s and %s", dtype_name(given.dtype), dtype_name(result.dtype))
    if given.size == 0:
        memset(result.data, 0, result.size * dtype_size(result.dtype))
        return True
    fft.kind = kind_of(ctx)
    fft.is_double = is_double(given.dtype)
    fft.rank = rank_of(ctx)
    fft.batch = shape_product(&given.shape, 0, first_axis)
    for i in range(fft.rank):
        fft.input_dims[i] = given.shape.dims[first_axis + i]
        fft.lengths[i] = fft.input_dims[i] if ctx.input_count == 1 else <size_t>(<int32_t*>ctx.inputs[1].data)[i]
    return allocated(fft_run(ctx.compute, &fft, given.data, result.data), ctx.status)

cdef void define_each_rank(const char* stem, OpFunction infer, FftKind kind) noexcept nogil:
    cdef char name[16]
    cdef int rank
    for rank in range(1, FFT_MAX_RANK + 1):
        snprintf(name, sizeof(name), "%s%dD", stem, rank)
        define_op(either(rank == 1, stem, name), infer, transform_compute, ALL_TYPES, 0).variant = (
            rank * KIND_COUNT + <int>kind)

cdef public void define_fourier_ops() noexcept nogil:
    define_each_rank("FFT", complex_transform_shape, FFT_FORWARD)
    define_each_rank("IFFT", complex_transform_shape, FFT_INVERSE)
    define_each_rank("RFFT", real_transform_shape, FFT_FROM_REAL)
    define_each_rank("IRFFT", real_transform_shape, FFT_TO_REAL)
