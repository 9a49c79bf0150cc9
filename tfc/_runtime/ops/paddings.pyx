from libc.stdint cimport int64_t

from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport Shape, shape_check_rank, shape_merge, shape_of_rank, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int
from tfc._runtime.ops.context cimport input_shape, input_value
from tfc._runtime.ops.kernel cimport OpContext


cdef bint check_paddings(OpContext* ctx, int index, const char* what, int64_t* rows) noexcept nogil:
    cdef const Tensor* paddings = input_value(ctx, index)
    cdef Shape needed = shape_of_rank(2)
    cdef int64_t i
    needed.dims[0] = rows[0]
    needed.dims[1] = 2
    if not shape_merge(&needed, input_shape(ctx, index)):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "%s must have shape %s, but has %s", what,
                           shape_text(&needed).chars, shape_text(input_shape(ctx, index)).chars)
    rows[0] = needed.dims[0]
    for i in range(0 if paddings == NULL else paddings.size):
        if tensor_int(paddings, i) < 0:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "%s cannot hold the negative amount %ld", what,
                               tensor_int(paddings, i))
    return shape_check_rank(rows[0], ctx.status)
