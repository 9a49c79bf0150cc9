"""Ops that combine the values of a parallel device's replicas."""

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Slice, slice_equal, slice_is
from tfc._runtime.core.dtype cimport FLOAT_TYPES, INDEX_TYPES, dtype_name
from tfc._runtime.core.public_types cimport TF_INT64, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport Shape, shape_equal, shape_of_rank, shape_text
from tfc._runtime.core.status cimport Status, either, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int, tensor_move, tensor_of_type, tensor_release, tensor_share
from tfc._runtime.ops.context cimport attr_float, attr_int, attr_string, check_rank, same_shape_as_input, share_output
from tfc._runtime.ops.conversion cimport convert_numbers
from tfc._runtime.ops.inner_op cimport inner_op_run
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.replicas cimport AWAITS_OTHERS, Attendance, replicas_meet


cdef enum:
    KEYS_IN_ATTRS, KEYS_IN_INPUTS


cdef bint reduce_shape(OpContext* ctx) noexcept nogil:
    if ctx.kernel.variant == KEYS_IN_INPUTS and not (
            check_rank(ctx, 1, 0, 0, "group_size") and check_rank(ctx, 2, 0, 0, "group_key")
            and check_rank(ctx, 3, 0, 0, "instance_key")):
        return False
    return same_shape_as_input(ctx)


cdef bint check_alike(const Attendance* first, const Attendance* other, Status* status) noexcept nogil:
    cdef const Tensor* a = first.ctx.inputs[0]
    cdef const Tensor* b = other.ctx.inputs[0]
    if a.dtype != b.dtype or not shape_equal(&a.shape, &b.shape):
        return status_fail(status, TF_INVALID_ARGUMENT, "one replica gives %s%s, and another %s%s", dtype_name(a.dtype),
                           shape_text(&a.shape).chars, dtype_name(b.dtype), shape_text(&b.shape).chars)
    if (first.group_size == other.group_size
            and slice_equal(attr_string(first.ctx, "merge_op"), attr_string(other.ctx, "merge_op"))
            and slice_equal(attr_string(first.ctx, "final_op"), attr_string(other.ctx, "final_op"))):
        return True
    return status_fail(status, TF_INVALID_ARGUMENT, "the replicas differ in group_size, merge_op or final_op")


cdef const char* merging_op(Slice name) noexcept nogil:
    if slice_is(name, "Min") or slice_is(name, "Max"):
        return either(slice_is(name, "Min"), "Minimum", "Maximum")
    return either(slice_is(name, "Mul"), "Mul", "AddV2")


cdef bint combine(OpContext* ctx, const char* name, const Tensor* operand, Tensor* total) noexcept nogil:
    cdef Tensor result = tensor_of_type(total.dtype, NULL)
    if not inner_op_run(ctx, name, total, operand, &result):
        return False
    tensor_release(total)
    tensor_move(total, &result)
    return True


cdef bint divide(OpContext* ctx, int64_t count, Tensor* total) noexcept nogil:
    cdef Shape scalar = shape_of_rank(0)
    cdef Tensor divisor = tensor_of_type(total.dtype, &scalar)
    cdef int64_t element = 0
    convert_numbers(TF_INT64, &count, total.dtype, &element, 1)
    divisor.data = &element
    return combine(ctx, "Div", &divisor, total)


cdef bint reduce_group(OpContext* ctx, Attendance** members, int count) noexcept nogil:
    """In the order of the replicas, so that the rounding does not depend on which came first."""
    cdef const char* merge = merging_op(attr_string(ctx, "merge_op"))
    cdef Tensor total
    cdef int i
    if count == 1:
        return share_output(ctx, 0, ctx.inputs[0])
    tensor_share(&total, members[0].ctx.inputs[0])
    try:
        for i in range(1, count):
            if not (check_alike(members[0], members[i], ctx.status)
                    and combine(ctx, merge, members[i].ctx.inputs[0], &total)):
                return False
        if slice_is(attr_string(ctx, "final_op"), "Div") and not divide(ctx, count, &total):
            return False
        for i in range(count):
            tensor_share(&members[i].ctx.outputs[0], &total)
        return True
    finally:
        tensor_release(&total)


cdef int64_t number_given(const OpContext* ctx, int index, const char* name) noexcept nogil:
    return tensor_int(ctx.inputs[index], 0) if ctx.kernel.variant == KEYS_IN_INPUTS else attr_int(ctx, name)


cdef bint reduce_compute(OpContext* ctx) noexcept nogil:
    cdef Attendance own = Attendance(ctx=ctx, group_size=number_given(ctx, 1, "group_size"),
                                     group_key=number_given(ctx, 2, "group_key"),
                                     instance_key=number_given(ctx, 3, "instance_key"), state=AWAITS_OTHERS)
    return replicas_meet(&own, attr_float(ctx, "timeout_seconds"), reduce_group)


cdef public void define_collective_ops() noexcept nogil:
    cdef int64_t types = FLOAT_TYPES | INDEX_TYPES
    define_op("CollectiveReduce", reduce_shape, reduce_compute, types, OP_OWN_OUTPUTS).variant = KEYS_IN_ATTRS
    define_op("CollectiveReduceV2", reduce_shape, reduce_compute, types, OP_OWN_OUTPUTS).variant = KEYS_IN_INPUTS
