"""Resource variables. What one holds can change at any time, so no shape is promised for it."""

from libc.stdint cimport INT32_MAX, int64_t, uint8_t

from tfc._runtime.core.base cimport Slice, counter_load, slice_of
from tfc._runtime.core.dtype cimport ALL_TYPES, NUMBER_TYPES
from tfc._runtime.core.objects cimport OBJECT_VARIABLE, object_retain
from tfc._runtime.core.public_types cimport TF_INT32, TF_INVALID_ARGUMENT, TF_NOT_FOUND
from tfc._runtime.core.resources cimport resource_name_is_anonymous, resources_obtain
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_equal, shape_of_vector, shape_text
from tfc._runtime.core.status cimport either, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_release, tensor_set_int, tensor_share
from tfc._runtime.core.variable cimport (
    Variable, variable_assign, variable_check_initialized, variable_clear, variable_describe, variable_new, variable_of,
    variable_read,
)
from tfc._runtime.ops.context cimport allocate_output, attr_int, attr_string, input_shape, scalar_shapes, unknown_shapes
from tfc._runtime.ops.families.gather cimport GATHER_TYPES, gather_into, gather_result_shape
from tfc._runtime.ops.inner_op cimport inner_op_run
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OP_READS_RESOURCE, OpContext
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.updates cimport UPDATE_ADD, UPDATE_SUBTRACT
from tfc._runtime.ops.variable_edit cimport edit_variables


cdef bint handle_compute(OpContext* ctx) noexcept nogil:
    cdef Slice name = attr_string(ctx, "shared_name")
    cdef void* variable
    if resource_name_is_anonymous(name):
        variable = variable_new(slice_of(ctx.node_name), ctx.status)
        if variable != NULL:
            (<Variable*>variable).is_anonymous = True
    else:
        variable = object_retain(resources_obtain(ctx.resources, OBJECT_VARIABLE, attr_string(ctx, "container"), name,
                                                  variable_new, ctx.status))
    (<void**>ctx.outputs[0].data)[0] = variable
    return variable != NULL


cdef bint read_variable(OpContext* ctx, Tensor* value) noexcept nogil:
    cdef Variable* variable = variable_of(ctx.inputs[0], ctx.status)
    return variable != NULL and variable_read(variable, ctx.outputs[0].dtype, value, ctx.status)


cdef bint read_compute(OpContext* ctx) noexcept nogil:
    return read_variable(ctx, &ctx.outputs[0])


cdef bint gather_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t batch_dims = attr_int(ctx, "batch_dims")
    cdef Tensor table
    cdef Shape shape
    if batch_dims < 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "batch_dims cannot be negative, but is %ld", batch_dims)
    if not read_variable(ctx, &table):
        return False
    try:
        return (gather_result_shape(ctx, &table.shape, input_shape(ctx, 1), batch_dims, batch_dims, &shape)
                and allocate_output(ctx, 0, &shape)
                and gather_into(ctx, &table, ctx.inputs[1], batch_dims, batch_dims, &ctx.outputs[0]))
    finally:
        tensor_release(&table)


cdef bint assign_compute(OpContext* ctx) noexcept nogil:
    cdef Variable* variable = variable_of(ctx.inputs[0], ctx.status)
    return variable != NULL and variable_assign(variable, ctx.inputs[1], attr_int(ctx, "validate_shape"), ctx.status)


cdef Variable* existing_variable(OpContext* ctx) noexcept nogil:
    """As in TensorFlow, one without a value is TF_NOT_FOUND."""
    cdef Variable* variable = variable_of(ctx.inputs[0], ctx.status)
    if variable == NULL or counter_load(&variable.version) != 0:
        return variable
    status_fail(ctx.status, TF_NOT_FOUND, "variable '%s' has not been initialised", variable.name)
    return NULL


cdef bint combine(OpContext* ctx, Tensor** values) noexcept nogil:
    cdef Tensor result
    if not shape_equal(&values[0].shape, input_shape(ctx, 1)):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the variable has shape %s, but the update has %s",
                           shape_text(&values[0].shape).chars, shape_text(input_shape(ctx, 1)).chars)
    tensor_share(&result, values[0])
    try:
        return inner_op_run(ctx, either(ctx.kernel.variant == UPDATE_ADD, "AddV2", "Sub"), values[0], ctx.inputs[1],
                            &result)
    finally:
        tensor_release(&result)


cdef bint update_compute(OpContext* ctx) noexcept nogil:
    return edit_variables(ctx, 1, ctx.inputs[1].dtype, combine)


cdef bint destroy_compute(OpContext* ctx) noexcept nogil:
    """An anonymous variable ends only with its last handle."""
    cdef Variable* variable = variable_of(ctx.inputs[0], ctx.status)
    return variable != NULL and (
        variable.is_anonymous or variable_clear(variable) or attr_int(ctx, "ignore_lookup_error") != 0
        or status_fail(ctx.status, TF_NOT_FOUND, "variable '%s' has no value to destroy", variable.name))


cdef bint variable_shape_shape(OpContext* ctx) noexcept nogil:
    ctx.outputs[0].shape = shape_of_vector(UNKNOWN)
    return True


cdef bint variable_shape_compute(OpContext* ctx) noexcept nogil:
    cdef Variable* variable = existing_variable(ctx)
    cdef Tensor value
    cdef Shape vector
    cdef int axis
    if variable == NULL:
        return False
    variable_describe(variable, &value)
    for axis in range(value.shape.rank):
        if ctx.outputs[0].dtype == TF_INT32 and value.shape.dims[axis] > INT32_MAX:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "shape %s does not fit in int32",
                               shape_text(&value.shape).chars)
    vector = shape_of_vector(value.shape.rank)
    if not allocate_output(ctx, 0, &vector):
        return False
    for axis in range(value.shape.rank):
        tensor_set_int(&ctx.outputs[0], axis, value.shape.dims[axis])
    return True


cdef bint is_initialized_compute(OpContext* ctx) noexcept nogil:
    cdef Variable* variable = variable_of(ctx.inputs[0], ctx.status)
    if variable != NULL:
        (<uint8_t*>ctx.outputs[0].data)[0] = counter_load(&variable.version) != 0
    return variable != NULL


cdef bint disable_copy_compute(OpContext* ctx) noexcept nogil:
    """Reads never copy here, so all that is left of the op is that it needs a variable with a value."""
    cdef Variable* variable = variable_of(ctx.inputs[0], ctx.status)
    return variable != NULL and variable_check_initialized(variable, ctx.status)


cdef public void define_variable_ops() noexcept nogil:
    define_op("VarHandleOp", scalar_shapes, handle_compute, ALL_TYPES, OP_READS_RESOURCE)
    define_op("ReadVariableOp", unknown_shapes, read_compute, ALL_TYPES, OP_READS_RESOURCE | OP_OWN_OUTPUTS)
    define_op("ResourceGather", unknown_shapes, gather_compute, GATHER_TYPES, OP_READS_RESOURCE | OP_OWN_OUTPUTS)
    define_op("AssignVariableOp", unknown_shapes, assign_compute, ALL_TYPES, 0)
    define_op("AssignAddVariableOp", unknown_shapes, update_compute, NUMBER_TYPES, 0).variant = UPDATE_ADD
    define_op("AssignSubVariableOp", unknown_shapes, update_compute, NUMBER_TYPES, 0).variant = UPDATE_SUBTRACT
    define_op("DestroyResourceOp", unknown_shapes, destroy_compute, ALL_TYPES, 0)
    define_op("VariableShape", variable_shape_shape, variable_shape_compute, ALL_TYPES,
              OP_READS_RESOURCE | OP_OWN_OUTPUTS)
    define_op("VarIsInitializedOp", scalar_shapes, is_initialized_compute, ALL_TYPES, OP_READS_RESOURCE)
    define_op("DisableCopyOnRead", unknown_shapes, disable_copy_compute, ALL_TYPES, OP_READS_RESOURCE)
