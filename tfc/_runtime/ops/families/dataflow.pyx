"""TF1's control flow and reference variables, as the client's graph sees them. plan/graph_lowering runs them."""

from libc.stdio cimport snprintf

from tfc._runtime.core.dtype cimport ALL_TYPES
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport Shape, shape_merge, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.ops.context cimport (
    attr_int, attr_named, check_rank, input_shape, same_shape_as_input, scalar_shapes, set_output_shape, unknown_shapes,
)
from tfc._runtime.ops.dataflow_roles cimport (
    DATAFLOW_ENTER, DATAFLOW_EXIT, DATAFLOW_FORWARD, DATAFLOW_MERGE, DATAFLOW_NEXT_ITERATION, DATAFLOW_NONE,
    DATAFLOW_SWITCH, DATAFLOW_TRIGGER, DataflowRole, shape_generalize,
)
from tfc._runtime.ops.kernel cimport OP_LOWERED, OpContext, OpFunction
from tfc._runtime.ops.registry cimport define_op


cdef bint switch_shape(OpContext* ctx) noexcept nogil:
    return (check_rank(ctx, 1, 0, 0, "the predicate") and same_shape_as_input(ctx)
            and set_output_shape(ctx, 1, input_shape(ctx, 0)))


cdef bint merge_shape(OpContext* ctx) noexcept nogil:
    cdef Shape shape = ctx.inputs[0].shape
    cdef int i
    for i in range(1, ctx.input_count):
        shape_generalize(&shape, input_shape(ctx, i))
    return scalar_shapes(ctx) and set_output_shape(ctx, 0, &shape)


cdef bint enter_shape(OpContext* ctx) noexcept nogil:
    """A loop may change the shape of a variable."""
    return same_shape_as_input(ctx) if attr_int(ctx, "is_constant") else unknown_shapes(ctx)


cdef bint condition_shape(OpContext* ctx) noexcept nogil:
    return check_rank(ctx, 0, 0, 0, "the condition") and scalar_shapes(ctx)


cdef bint declared_shape(OpContext* ctx) noexcept nogil:
    return set_output_shape(ctx, 0, attr_named(ctx, "shape").values.shapes)


cdef bint legacy_variable_shape(OpContext* ctx) noexcept nogil:
    """This op is older than unknown shapes, and spells them as scalars."""
    return attr_named(ctx, "shape").values.shapes.rank <= 0 or declared_shape(ctx)


cdef bint update_shape(OpContext* ctx) noexcept nogil:
    cdef Shape shape = ctx.inputs[0].shape
    if not shape_merge(&shape, input_shape(ctx, 1)):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the variable has shape %s, but the value has %s",
                           shape_text(&shape).chars, shape_text(input_shape(ctx, 1)).chars)
    return set_output_shape(ctx, 0, &shape)


cdef bint assign_shape(OpContext* ctx) noexcept nogil:
    return update_shape(ctx) if attr_int(ctx, "validate_shape") else set_output_shape(ctx, 0, input_shape(ctx, 1))


cdef void define_lowered(const char* name, OpFunction infer, int role) noexcept nogil:
    define_op(name, infer, NULL, ALL_TYPES, OP_LOWERED).variant = role


cdef void define_with_reference_form(const char* name, OpFunction infer, DataflowRole role) noexcept nogil:
    cdef char reference_form[32]
    snprintf(reference_form, sizeof(reference_form), "Ref%s", name)
    define_lowered(name, infer, role)
    define_lowered(reference_form, infer, role)


cdef public void define_dataflow_ops() noexcept nogil:
    cdef const char* updates[15]
    cdef const char* name
    define_with_reference_form("Switch", switch_shape, DATAFLOW_SWITCH)
    define_with_reference_form("Merge", merge_shape, DATAFLOW_MERGE)
    define_with_reference_form("Enter", enter_shape, DATAFLOW_ENTER)
    define_with_reference_form("Exit", same_shape_as_input, DATAFLOW_EXIT)
    define_with_reference_form("NextIteration", same_shape_as_input, DATAFLOW_NEXT_ITERATION)
    define_lowered("LoopCond", condition_shape, DATAFLOW_FORWARD)
    define_lowered("RefIdentity", same_shape_as_input, DATAFLOW_FORWARD)
    define_lowered("ControlTrigger", unknown_shapes, DATAFLOW_TRIGGER)

    define_lowered("Variable", legacy_variable_shape, DATAFLOW_NONE)
    define_lowered("VariableV2", declared_shape, DATAFLOW_NONE)
    define_lowered("TemporaryVariable", declared_shape, DATAFLOW_NONE)
    define_lowered("IsVariableInitialized", scalar_shapes, DATAFLOW_NONE)
    define_lowered("Assign", assign_shape, DATAFLOW_NONE)
    define_lowered("AssignAdd", update_shape, DATAFLOW_NONE)
    define_lowered("AssignSub", update_shape, DATAFLOW_NONE)
    updates[:] = ["ApplyAdagrad", "ApplyAdam", "ApplyGradientDescent", "ApplyMomentum", "ApplyRMSProp", "ScatterAdd",
                  "ScatterDiv", "ScatterMax", "ScatterMin", "ScatterMul", "ScatterNdAdd", "ScatterNdUpdate",
                  "ScatterSub", "ScatterUpdate", "DestroyTemporaryVariable"]
    for name in updates:
        define_lowered(name, same_shape_as_input, DATAFLOW_NONE)
