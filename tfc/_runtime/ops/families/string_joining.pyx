"""Ops that join strings with a separator: across tensors, along axes, and into n-grams."""

from libc.stdint cimport INT32_MAX, int64_t, uint32_t

from tfc._runtime.core.attribute cimport Attr
from tfc._runtime.core.base cimport Slice, WireWriter, wire_append, wire_writer, wire_writer_free
from tfc._runtime.core.dtype cimport ALL_TYPES
from tfc._runtime.core.public_types cimport TF_INT32, TF_INVALID_ARGUMENT, TF_OUT_OF_RANGE
from tfc._runtime.core.shape cimport (
    MAX_RANK, UNKNOWN, Shape, shape_merge, shape_of_rank, shape_of_vector, shape_strides, shape_text,
)
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int, tensor_set_int, tensor_string
from tfc._runtime.ops.context cimport (
    allocate_output, attr_int, attr_named, attr_string, check_rank, input_shape, input_value, input_with_rank,
    resolve_axis, scalar_shapes, set_output_shape,
)
from tfc._runtime.ops.dimensions cimport dim_add
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.string_elements cimport string_store, strings_make


cdef bint join_shape(OpContext* ctx) noexcept nogil:
    cdef Shape joined = shape_of_rank(UNKNOWN)
    cdef bint all_scalars = True
    cdef int i
    for i in range(ctx.input_count):
        if input_shape(ctx, i).rank != 0:
            all_scalars = False
            if not shape_merge(&joined, input_shape(ctx, i)):
                return status_fail(ctx.status, TF_INVALID_ARGUMENT, "inputs must be scalars or have one shape, but "
                                   "have %s and %s", shape_text(&joined).chars, shape_text(input_shape(ctx, i)).chars)
    return scalar_shapes(ctx) if all_scalars else set_output_shape(ctx, 0, &joined)


cdef bint join_inputs(OpContext* ctx, int64_t index, WireWriter* text, void* separator) noexcept nogil:
    cdef int i
    for i in range(ctx.input_count):
        if i > 0:
            wire_append(text, (<Slice*>separator)[0])
        wire_append(text, tensor_string(ctx.inputs[i], index if ctx.inputs[i].shape.rank else 0))
    return True


cdef bint join_compute(OpContext* ctx) noexcept nogil:
    cdef Slice separator = attr_string(ctx, "separator")
    return strings_make(ctx, join_inputs, &separator)


cdef struct JoinedAxes:
    Slice separator
    int64_t strides[MAX_RANK]
    int64_t part_count
    int joined_count
    int order[MAX_RANK]  # The joined axes, then the others. In both runs, the first varies fastest.


cdef bint order_axes(OpContext* ctx, JoinedAxes* axes, uint32_t* joined) noexcept nogil:
    cdef int axis, count = 0, rank = input_shape(ctx, 0).rank
    cdef int64_t i, given
    joined[0] = 0
    for i in range(ctx.inputs[1].size):
        given = tensor_int(ctx.inputs[1], i)
        if not resolve_axis(ctx, given, rank, &axis):
            ctx.status.code = TF_OUT_OF_RANGE
            return False
        if joined[0] >> axis & 1:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "axis %ld is listed twice", given)
        joined[0] |= 1 << axis
        axes.order[count] = axis
        count += 1
    axes.joined_count = count
    for axis in range(rank - 1, -1, -1):
        if not joined[0] >> axis & 1:
            axes.order[count] = axis
            count += 1
    return True


cdef bint reduce_join_shape(OpContext* ctx) noexcept nogil:
    cdef const Shape* shape = input_shape(ctx, 0)
    cdef Shape reduced = shape_of_rank(0)
    cdef bint keeps_dims = attr_int(ctx, "keep_dims") != 0
    cdef JoinedAxes axes
    cdef uint32_t joined
    cdef int axis
    if input_value(ctx, 1) == NULL or shape.rank == UNKNOWN:
        ctx.outputs[0].shape = shape_of_rank(shape.rank if keeps_dims else UNKNOWN)
        return True
    if not order_axes(ctx, &axes, &joined):
        return False
    for axis in range(shape.rank):
        if keeps_dims or not joined >> axis & 1:
            reduced.dims[reduced.rank] = 1 if joined >> axis & 1 else shape.dims[axis]
            reduced.rank += 1
    return set_output_shape(ctx, 0, &reduced)


cdef int64_t offset_along(const JoinedAxes* axes, const Shape* shape, int begin, int end, int64_t index) noexcept nogil:
    cdef int64_t offset = 0
    cdef int i
    for i in range(begin, end):
        offset += index % shape.dims[axes.order[i]] * axes.strides[axes.order[i]]
        index //= shape.dims[axes.order[i]]
    return offset


cdef bint join_along_axes(OpContext* ctx, int64_t index, WireWriter* text, void* argument) noexcept nogil:
    cdef const JoinedAxes* axes = <JoinedAxes*>argument
    cdef const Shape* shape = input_shape(ctx, 0)
    cdef int64_t part, first = offset_along(axes, shape, axes.joined_count, shape.rank, index)
    for part in range(axes.part_count):
        if part > 0:
            wire_append(text, axes.separator)
        wire_append(text, tensor_string(ctx.inputs[0], first + offset_along(axes, shape, 0, axes.joined_count, part)))
    return True


cdef bint reduce_join_compute(OpContext* ctx) noexcept nogil:
    cdef JoinedAxes axes
    cdef uint32_t joined
    axes.separator = attr_string(ctx, "separator")
    axes.part_count = ctx.inputs[0].size // ctx.outputs[0].size
    shape_strides(input_shape(ctx, 0), axes.strides)
    return order_axes(ctx, &axes, &joined) and strings_make(ctx, join_along_axes, &axes)


cdef struct NGrams:
    OpContext* ctx
    Slice separator
    Slice left_pad
    Slice right_pad
    const Attr* widths
    int64_t pad_width
    bint preserves_short
    bint is_counting  # The first pass writes nothing.
    int64_t count
    WireWriter text


cdef bint ngrams_shape(OpContext* ctx) noexcept nogil:
    cdef const Attr* widths = attr_named(ctx, "ngram_widths")
    cdef int i
    for i in range(widths.count):
        if not 0 < widths.values.ints[i] <= INT32_MAX:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "%ld is not a valid n-gram width",
                               widths.values.ints[i])
    if attr_int(ctx, "pad_width") > INT32_MAX:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "pad_width is too large for an int32")
    ctx.outputs[0].shape = shape_of_rank(1)
    return check_rank(ctx, 0, 1, 1, "the data") and input_with_rank(ctx, 1, 1, "the splits", &ctx.outputs[1].shape)


cdef bint add_ngrams(NGrams* ngrams, int64_t begin, int64_t end, int64_t width, int64_t padding) noexcept nogil:
    cdef OpContext* ctx = ngrams.ctx
    cdef int64_t first, position
    if ngrams.is_counting:
        return dim_add(ctx, &ngrams.count, max(end - begin + 2 * padding - width + 1, 0))
    for first in range(begin - padding, end + padding - width + 1):
        for position in range(first, first + width):
            if position > first:
                wire_append(&ngrams.text, ngrams.separator)
            wire_append(&ngrams.text, ngrams.left_pad if position < begin else ngrams.right_pad if position >= end
                        else tensor_string(ctx.inputs[0], position))
        if not string_store(&ctx.outputs[0], ngrams.count, &ngrams.text, ctx.status):
            return False
        ngrams.count += 1
    return True


cdef bint add_row(NGrams* ngrams, int64_t begin, int64_t end) noexcept nogil:
    cdef int64_t width, before = ngrams.count, padding = ngrams.pad_width
    cdef int i
    for i in range(ngrams.widths.count):
        width = ngrams.widths.values.ints[i]
        if not add_ngrams(ngrams, begin, end, width, padding if 0 <= padding < width else width - 1):
            return False
    if not ngrams.preserves_short or ngrams.count > before or begin == end:
        return True
    if padding < 0:
        return status_fail(ngrams.ctx.status, TF_INVALID_ARGUMENT, "a negative pad_width needs some ngram_widths")
    return add_ngrams(ngrams, begin, end, end - begin + 2 * padding, padding)


cdef bint add_rows(NGrams* ngrams) noexcept nogil:
    cdef OpContext* ctx = ngrams.ctx
    cdef const Tensor* splits = ctx.inputs[1]
    cdef int64_t i, begin = 0, end, size = ctx.inputs[0].size
    ngrams.count = 0
    for i in range(splits.size):
        end = tensor_int(splits, i)
        if not begin <= end <= size or (i == 0 and end != 0) or (i == splits.size - 1 and end != size):
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the splits must rise from 0 to the data's size, %ld, "
                               "but split %ld is %ld", size, i, end)
        if i > 0 and size > 0 and not add_row(ngrams, begin, end):
            return False
        if splits.dtype == TF_INT32 and ngrams.count > INT32_MAX:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "there are too many n-grams for int32 splits")
        tensor_set_int(&ctx.outputs[1], i, ngrams.count)
        begin = end
    return True


cdef bint ngrams_compute(OpContext* ctx) noexcept nogil:
    cdef NGrams ngrams = NGrams(
        ctx=ctx, separator=attr_string(ctx, "separator"), left_pad=attr_string(ctx, "left_pad"),
        right_pad=attr_string(ctx, "right_pad"), widths=attr_named(ctx, "ngram_widths"),
        pad_width=attr_int(ctx, "pad_width"), preserves_short=attr_int(ctx, "preserve_short_sequences") != 0,
        is_counting=True, count=0, text=wire_writer())
    cdef Shape shape
    cdef bint succeeded
    if not (allocate_output(ctx, 1, input_shape(ctx, 1)) and add_rows(&ngrams)):
        return False
    shape = shape_of_vector(ngrams.count if ctx.inputs[1].size else ctx.inputs[0].size)
    ngrams.is_counting = False
    succeeded = allocate_output(ctx, 0, &shape) and add_rows(&ngrams)
    wire_writer_free(&ngrams.text)
    return succeeded


cdef public void define_string_joining_ops() noexcept nogil:
    define_op("StringJoin", join_shape, join_compute, ALL_TYPES, 0)
    define_op("ReduceJoin", reduce_join_shape, reduce_join_compute, ALL_TYPES, 0)
    define_op("StringNGrams", ngrams_shape, ngrams_compute, ALL_TYPES, OP_OWN_OUTPUTS)
