"""The stacks on which TF1's loops save values for their gradients. A stack ends with its last handle."""

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Mutex, mutex_lock, mutex_unlock
from tfc._runtime.core.dtype cimport ALL_TYPES, dtype_name
from tfc._runtime.core.objects cimport OBJECT_STACK, Object, object_new, object_release
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_rank, shape_of_vector
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport tensor_int, tensor_keep, tensor_move, tensor_share
from tfc._runtime.core.tensor_list cimport TensorList, tensor_list_item, tensor_list_new, tensor_list_push
from tfc._runtime.ops.context cimport attr_dtype, check_rank, input_shape, set_output_shape, unknown_shapes
from tfc._runtime.ops.handles cimport input_resource, output_resource
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.registry cimport define_op


cdef struct Stack:
    Object header
    Mutex lock
    TensorList* items  # NULL once it is closed.

ctypedef bint (*StackAction)(OpContext* ctx, Stack* stack) noexcept nogil


cdef void finalize(void* instance) noexcept nogil:
    object_release((<Stack*>instance).items)


cdef bint new_shape(OpContext* ctx) noexcept nogil:
    ctx.outputs[0].shape = shape_of_vector(2)  # As graphs declare it.
    return check_rank(ctx, 0, 0, 0, "max_size")


cdef bint new_compute(OpContext* ctx) noexcept nogil:
    cdef Stack* stack = <Stack*>object_new(sizeof(Stack), OBJECT_STACK, finalize, ctx.status)
    cdef Shape any_shape = shape_of_rank(UNKNOWN)
    if not output_resource(ctx, stack):
        return False
    stack.items = tensor_list_new(attr_dtype(ctx, "elem_type"), &any_shape, 0, ctx.status)
    if stack.items != NULL:
        stack.items.push_limit = max(tensor_int(ctx.inputs[0], 0), <int64_t>UNKNOWN)
    return stack.items != NULL


cdef bint with_stack(OpContext* ctx, StackAction action) noexcept nogil:
    cdef Stack* stack = <Stack*>input_resource(ctx, OBJECT_STACK, "a stack")
    cdef bint succeeded
    if stack == NULL:
        return False
    mutex_lock(&stack.lock)
    succeeded = action(ctx, stack)
    mutex_unlock(&stack.lock)
    return succeeded


cdef bint check_usable(OpContext* ctx, const TensorList* items) noexcept nogil:
    if items == NULL:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the stack has been closed")
    return items.dtype == ctx.outputs[0].dtype or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "the stack holds %s, not %s", dtype_name(items.dtype),
        dtype_name(ctx.outputs[0].dtype))


cdef bint push_shape(OpContext* ctx) noexcept nogil:
    return set_output_shape(ctx, 0, input_shape(ctx, 1))


cdef bint push(OpContext* ctx, Stack* stack) noexcept nogil:
    if not (check_usable(ctx, stack.items) and tensor_keep(ctx.outputs, ctx.inputs[1], ctx.status)
            and tensor_list_push(stack.items, ctx.status)):
        return False
    tensor_share(tensor_list_item(stack.items, stack.items.items.count - 1), ctx.outputs)
    return True


cdef bint push_compute(OpContext* ctx) noexcept nogil:
    return with_stack(ctx, push)


cdef bint pop(OpContext* ctx, Stack* stack) noexcept nogil:
    if not check_usable(ctx, stack.items):
        return False
    if stack.items.items.count == 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the stack is empty")
    stack.items.items.count -= 1
    tensor_move(ctx.outputs, tensor_list_item(stack.items, stack.items.items.count))
    return True


cdef bint pop_compute(OpContext* ctx) noexcept nogil:
    return with_stack(ctx, pop)


cdef bint close_stack(OpContext* ctx, Stack* stack) noexcept nogil:
    object_release(stack.items)
    stack.items = NULL
    return True


cdef bint close_compute(OpContext* ctx) noexcept nogil:
    return with_stack(ctx, close_stack)


cdef public void define_stack_ops() noexcept nogil:
    define_op("StackV2", new_shape, new_compute, ALL_TYPES, 0)
    define_op("StackPushV2", push_shape, push_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("StackPopV2", unknown_shapes, pop_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("StackCloseV2", unknown_shapes, close_compute, ALL_TYPES, 0)
