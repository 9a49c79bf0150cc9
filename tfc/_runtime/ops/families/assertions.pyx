"""Ops that stop a run when its values are not as the model expects."""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int64_t, uint16_t

from tfc._runtime.core.base cimport (
    WIRE_VARINT, Slice, WireWriter, bfloat16_to_float, half_to_float, slice_of, slice_width, wire_append,
    wire_append_number, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.dtype cimport ALL_TYPES, COMPLEX_TYPES, FLOAT_TYPES, INTEGER_TYPES, dtype_in, dtype_name
from tfc._runtime.core.public_types cimport (
    TF_BFLOAT16, TF_BOOL, TF_COMPLEX64, TF_FLOAT, TF_HALF, TF_INVALID_ARGUMENT, TF_STRING, TF_UINT64,
)
from tfc._runtime.core.status cimport allocated, either, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int, tensor_string
from tfc._runtime.ops.bindings.text cimport text_format
from tfc._runtime.ops.context cimport attr_int, attr_string, check_rank, same_shape_as_input, share_output
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.registry cimport define_op


cdef double real_element(const Tensor* tensor, int64_t index) noexcept nogil:
    """Counts the two parts of a complex number as two elements."""
    if tensor.dtype == TF_HALF:
        return half_to_float((<const uint16_t*>tensor.data)[index])
    if tensor.dtype == TF_BFLOAT16:
        return bfloat16_to_float((<const uint16_t*>tensor.data)[index])
    if tensor.dtype == TF_FLOAT or tensor.dtype == TF_COMPLEX64:
        return (<const float*>tensor.data)[index]
    return (<const double*>tensor.data)[index]


cdef void write_element(WireWriter* text, const Tensor* tensor, int64_t index) noexcept nogil:
    if tensor.dtype == TF_STRING:
        wire_append(text, tensor_string(tensor, index))
    elif dtype_in(tensor.dtype, FLOAT_TYPES):
        text_format(text, "%g", real_element(tensor, index))
    elif dtype_in(tensor.dtype, COMPLEX_TYPES):
        text_format(text, "(%g,%g)", real_element(tensor, 2 * index), real_element(tensor, 2 * index + 1))
    elif dtype_in(tensor.dtype, INTEGER_TYPES | 1 << TF_BOOL):
        text_format(text, either(tensor.dtype == TF_UINT64, "%lu", "%ld"), tensor_int(tensor, index))
    else:
        text_format(text, "<%s>", dtype_name(tensor.dtype))


cdef void write_summary(WireWriter* text, const Tensor* tensor, int64_t most) noexcept nogil:
    cdef int64_t i, shown = tensor.size if most < 0 else min(most, tensor.size)
    wire_append(text, slice_of(" ["))
    for i in range(shown):
        wire_append(text, slice_of(either(i == 0, "", " ")))
        write_element(text, tensor, i)
    wire_append(text, slice_of(either(shown < tensor.size, "...]", "]")))


cdef bint assert_shape(OpContext* ctx) noexcept nogil:
    return check_rank(ctx, 0, 0, 0, "the condition")


cdef bint assert_compute(OpContext* ctx) noexcept nogil:
    cdef WireWriter text = wire_writer()
    cdef int i
    if tensor_int(ctx.inputs[0], 0):
        return True
    for i in range(1, ctx.input_count):
        write_summary(&text, ctx.inputs[i], attr_int(ctx, "summarize"))
    wire_append_number(&text, WIRE_VARINT, 0)  # The final NUL.
    if allocated(not text.out_of_memory, ctx.status):
        status_fail(ctx.status, TF_INVALID_ARGUMENT, "assertion failed:%s", wire_written(&text).data)
    wire_writer_free(&text)
    return False


cdef bint check_numerics_compute(OpContext* ctx) noexcept nogil:
    cdef Slice message = attr_string(ctx, "message")
    cdef bint has_nan = False, has_infinity = False
    cdef double value
    cdef int64_t i
    for i in range(ctx.inputs[0].size):
        value = real_element(ctx.inputs[0], i)
        has_nan |= value != value
        has_infinity |= fabs(value) == INFINITY
    if not (has_nan or has_infinity):
        return share_output(ctx, 0, ctx.inputs[0])
    return status_fail(ctx.status, TF_INVALID_ARGUMENT, "%.*s: the tensor holds %s", slice_width(message), message.data,
                       either(has_infinity, either(has_nan, "Inf and NaN", "Inf"), "NaN"))

cdef public void define_assertion_ops() noexcept nogil:
    define_op("CheckNumerics", same_shape_as_input, check_numerics_compute, FLOAT_TYPES, OP_OWN_OUTPUTS)
    define_op("CheckNumericsV2", same_shape_as_input, check_numerics_compute, FLOAT_TYPES, OP_OWN_OUTPUTS)
    define_op("Assert", assert_shape, assert_compute, ALL_TYPES, 0)
