"""Turning logits into probabilities, along the last axis."""

from libc.math cimport exp, log

from tfc._runtime.core.base cimport Compute, parallel_for
from tfc._runtime.core.dtype cimport FLOAT_TYPES
from tfc._runtime.core.public_types cimport TF_DOUBLE
from tfc._runtime.core.shape cimport MAX_RANK
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.bindings.softmax cimport log_softmax_f32, softmax_f32
from tfc._runtime.ops.context cimport check_rank, same_shape_as_input
from tfc._runtime.ops.kernel cimport OP_IN_PLACE, OP_WIDEN_HALVES, OpContext
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.tiles cimport COSTLY_ELEMENT


cdef enum:
    PROBABILITIES, LOG_PROBABILITIES


cdef struct DoubleRows:
    size_t cols
    bint logarithm
    const double* logits
    double* output

cdef void softmax_double_rows(void* argument, size_t begin, size_t end, int _thread) noexcept nogil:
    cdef const DoubleRows* job = <const DoubleRows*>argument
    cdef bint logarithm = job.logarithm
    cdef size_t row, i, cols = job.cols
    cdef double largest, total
    cdef const double* logits
    cdef double* out
    for row in range(begin, end):
        logits = job.logits + row * cols
        out = job.output + row * cols
        largest, total = logits[0], 0
        for i in range(cols):
            largest = max(largest, logits[i])
        for i in range(cols):
            out[i] = logits[i] - largest if logarithm else exp(logits[i] - largest)
            total += exp(out[i]) if logarithm else out[i]
        if logarithm:
            total = log(total)
        for i in range(cols):
            out[i] = out[i] - total if logarithm else out[i] / total


cdef void softmax_of(Compute* compute, const Tensor* logits, bint logarithm, void* output) noexcept nogil:
    cdef size_t cols = logits.shape.dims[logits.shape.rank - 1], rows = logits.size // cols
    cdef DoubleRows job
    if logits.dtype == TF_DOUBLE:
        job = DoubleRows(cols=cols, logarithm=logarithm, logits=<const double*>logits.data, output=<double*>output)
        parallel_for(compute.threads, rows, cols * COSTLY_ELEMENT, softmax_double_rows, &job)
    elif logarithm:
        log_softmax_f32(compute, rows, cols, <const float*>logits.data, <float*>output)
    else:
        softmax_f32(compute, rows, cols, <const float*>logits.data, <float*>output)

cdef bint softmax_shape(OpContext* ctx) noexcept nogil:
    return check_rank(ctx, 0, 1, MAX_RANK, "logits") and same_shape_as_input(ctx)

cdef bint softmax_compute(OpContext* ctx) noexcept nogil:
    softmax_of(ctx.compute, ctx.inputs[0], ctx.kernel.variant == LOG_PROBABILITIES, ctx.outputs[0].data)
    return True

cdef public void define_softmax_ops() noexcept nogil:
    cdef int flags = OP_WIDEN_HALVES | OP_IN_PLACE
    define_op("Softmax", softmax_shape, softmax_compute, FLOAT_TYPES, flags).variant = PROBABILITIES
    define_op("LogSoftmax", softmax_shape, softmax_compute, FLOAT_TYPES, flags).variant = LOG_PROBABILITIES
