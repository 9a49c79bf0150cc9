"""Reading a tensor's bytes as another dtype."""

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport copy_bytes
from tfc._runtime.core.dtype cimport NUMBER_TYPES, QUANTIZED_TYPES, dtype_name, dtype_size
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport tensor_bytes
from tfc._runtime.ops.context cimport same_shape_as_input
from tfc._runtime.ops.dimensions cimport dims_replace
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport define_op


cdef bint bitcast_shape(OpContext* ctx) noexcept nogil:
    cdef int64_t old_size = dtype_size(ctx.inputs[0].dtype), new_size = dtype_size(ctx.outputs[0].dtype)
    cdef int64_t parts = max(old_size, new_size) // min(old_size, new_size)
    cdef Shape* shape = &ctx.outputs[0].shape
    same_shape_as_input(ctx)
    if shape.rank == UNKNOWN or parts == 1:
        return True
    if old_size > new_size:
        return dims_replace(ctx, shape, shape.rank, shape.rank, &parts, 1)
    if shape.rank == 0 or shape.dims[shape.rank - 1] not in (parts, UNKNOWN):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "to turn %s into %s, shape %s must end in %ld",
                           dtype_name(ctx.inputs[0].dtype), dtype_name(ctx.outputs[0].dtype), shape_text(shape).chars,
                           parts)
    shape.rank -= 1
    return True

cdef bint bitcast_compute(OpContext* ctx) noexcept nogil:
    """Copies, since the input need not have the alignment of a wider dtype."""
    copy_bytes(ctx.outputs[0].data, ctx.inputs[0].data, tensor_bytes(ctx.inputs[0]))
    return True

cdef public void define_bitcast_ops() noexcept nogil:
    define_op("Bitcast", bitcast_shape, bitcast_compute, NUMBER_TYPES | QUANTIZED_TYPES, 0)
