"""Ops that give the same elements another shape."""

from libc.stdint cimport int64_t

from tfc._runtime.core.attribute cimport Attr
from tfc._runtime.core.dtype cimport ALL_TYPES
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport (
    MAX_RANK, UNKNOWN, Shape, shape_check, shape_check_rank, shape_is_known, shape_merge, shape_of_rank, shape_size,
    shape_text,
)
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int
from tfc._runtime.ops.context cimport attr_named, check_rank, input_shape, input_value, resolve_axis, set_output_shape
from tfc._runtime.ops.dimensions cimport check_one_element, dims_replace
from tfc._runtime.ops.kernel cimport OP_VIEW, OpContext
from tfc._runtime.ops.registry cimport define_op


cdef int64_t product_of_positive(const Shape* shape) noexcept nogil:
    cdef int64_t product = 1
    cdef int axis
    for axis in range(shape.rank):
        product *= max(shape.dims[axis], 1)
    return product


cdef bint reshape_shape(OpContext* ctx) noexcept nogil:
    cdef const Tensor* tensor = ctx.inputs[0]
    cdef const Tensor* sizes = input_value(ctx, 1)
    cdef Shape* shape = &ctx.outputs[0].shape
    cdef int axis, open_axis = -1
    cdef bint is_empty = False
    if not (check_rank(ctx, 1, 0, 1, "shape") and shape_check_rank(ctx.inputs[1].size, ctx.status)):
        return False
    shape[0] = shape_of_rank(<int>ctx.inputs[1].size)
    if sizes == NULL:
        if shape.rank == 1:
            shape.dims[0] = tensor.size
        return True
    for axis in range(shape.rank):
        shape.dims[axis] = tensor_int(sizes, axis)
        is_empty |= shape.dims[axis] == 0
        if shape.dims[axis] == UNKNOWN:
            if open_axis >= 0:
                return status_fail(ctx.status, TF_INVALID_ARGUMENT, "only one size can be -1, but %d and %d are",
                                   open_axis, axis)
            open_axis = axis
    if not shape_check(shape, ctx.status):
        return False
    if tensor.size == UNKNOWN:
        return True
    if open_axis >= 0:  # If both shapes have zeros, their other sizes decide.
        shape.dims[open_axis] = ((product_of_positive(&tensor.shape) if is_empty else tensor.size)
                                 // product_of_positive(shape))
    if shape_size(shape) == tensor.size:
        return True
    if open_axis >= 0:
        shape.dims[open_axis] = UNKNOWN
    return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the %ld elements of shape %s do not fit shape %s", tensor.size,
                       shape_text(&tensor.shape).chars, shape_text(shape).chars)


cdef bint expand_dims_shape(OpContext* ctx) noexcept nogil:
    cdef const Tensor* position = input_value(ctx, 1)
    cdef Shape shape = ctx.inputs[0].shape
    cdef int64_t one = 1
    cdef int axis
    if not check_one_element(ctx, 1, MAX_RANK, "dim"):
        return False
    if shape.rank == UNKNOWN:
        return True
    if position == NULL:
        ctx.outputs[0].shape = shape_of_rank(shape.rank + 1)
        return shape_check_rank(shape.rank + 1, ctx.status)
    return (resolve_axis(ctx, tensor_int(position, 0), shape.rank + 1, &axis)
            and dims_replace(ctx, &shape, axis, axis, &one, 1) and set_output_shape(ctx, 0, &shape))


cdef bint squeeze_shape(OpContext* ctx) noexcept nogil:
    cdef const Attr* listed = attr_named(ctx, "squeeze_dims")
    cdef const Shape* shape = input_shape(ctx, 0)
    cdef Shape* result = &ctx.outputs[0].shape
    cdef int i, axis, dropped = 0
    if shape.rank == UNKNOWN or (listed.count == 0 and not shape_is_known(shape)):
        return True
    for i in range(listed.count):
        if not resolve_axis(ctx, listed.values.ints[i], shape.rank, &axis):
            return False
        if shape.dims[axis] not in (1, UNKNOWN):
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "cannot squeeze axis %d of shape %s: its size is not 1",
                               axis, shape_text(shape).chars)
        dropped |= 1 << axis
    result.rank = 0
    for axis in range(shape.rank):
        if (dropped >> axis & 1) == 0 if listed.count else shape.dims[axis] != 1:
            result.dims[result.rank] = shape.dims[axis]
            result.rank += 1
    return True


cdef bint ensure_shape_shape(OpContext* ctx) noexcept nogil:
    cdef Shape shape = attr_named(ctx, "shape").values.shapes[0]
    if not shape_merge(&shape, input_shape(ctx, 0)):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the input has shape %s, but %s is expected",
                           shape_text(input_shape(ctx, 0)).chars, shape_text(&shape).chars)
    return set_output_shape(ctx, 0, &shape)


cdef public void define_reshaping_ops() noexcept nogil:
    define_op("Reshape", reshape_shape, NULL, ALL_TYPES, OP_VIEW)
    define_op("ExpandDims", expand_dims_shape, NULL, ALL_TYPES, OP_VIEW)
    define_op("Squeeze", squeeze_shape, NULL, ALL_TYPES, OP_VIEW)
    define_op("EnsureShape", ensure_shape_shape, NULL, ALL_TYPES, OP_VIEW)
