"""The optimisers' steps. Their inputs are a variable, its slots, and then a gradient among scalar settings."""

from libc.math cimport sqrt, sqrtf
from libc.string cimport memset

from tfc._runtime.core.base cimport parallel_for
from tfc._runtime.core.dtype cimport COMPLEX_TYPES, FLOAT_TYPES, dtype_size
from tfc._runtime.core.public_types cimport (
    TF_COMPLEX128, TF_COMPLEX64, TF_DOUBLE, TF_FLOAT, TF_INVALID_ARGUMENT, TF_RESOURCE, TF_DataType,
)
from tfc._runtime.core.shape cimport shape_equal, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.context cimport attr_dtype, attr_int, check_rank
from tfc._runtime.ops.conversion cimport convert_numbers
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OpContext
from tfc._runtime.ops.numbers cimport Complex128
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.variable_edit cimport MAX_EDITED_VARIABLES, edit_variables
from tfc._runtime.ops.widen cimport widened_dtype


cdef extern from "<complex.h>" nogil:
    Complex128 csqrt(Complex128 value)

cdef enum Rule:
    RULE_DESCENT, RULE_MOMENTUM, RULE_KERAS_MOMENTUM, RULE_ADAGRAD, RULE_ADAGRAD_V2, RULE_RMSPROP, RULE_ADAM

cdef enum:
    MAX_SETTINGS = 6
    STEP_TILE = 256
    STEP_COST = 3

ctypedef fused Weight:
    float
    double
    Complex128

cdef struct Step:
    Rule rule
    bint uses_nesterov
    bint updates_slots
    TF_DataType dtype
    TF_DataType wide_dtype  # One of Weight.
    int variable_count
    void* arrays[MAX_EDITED_VARIABLES + 1]  # The variables' values, and then the gradient.
    Complex128 settings[MAX_SETTINGS]  # Room for as many of the wide type.


cdef inline Weight root(Weight x) noexcept nogil:
    if Weight is float:
        return sqrtf(x)
    elif Weight is double:
        return sqrt(x)
    else:
        return csqrt(x)


cdef void momentum_step(const Step* step, Weight* weights, Weight* velocity, Weight* gradient,
                        size_t count) noexcept nogil:
    cdef Weight change, one = 1, rate = (<Weight*>step.settings)[0], momentum = (<Weight*>step.settings)[1]
    cdef Weight gain = -rate if step.rule == RULE_KERAS_MOMENTUM else one
    cdef Weight stride = one if step.rule == RULE_KERAS_MOMENTUM else -rate
    cdef size_t i
    if step.uses_nesterov:
        for i in range(count):
            change = gradient[i] * gain
            velocity[i] = velocity[i] * momentum + change
            weights[i] = weights[i] + (velocity[i] * momentum + change) * stride
    else:
        for i in range(count):
            velocity[i] = velocity[i] * momentum + gradient[i] * gain
            weights[i] = weights[i] + velocity[i] * stride


cdef void adagrad_step(const Step* step, Weight* weights, Weight* squares, Weight* gradient,
                       size_t count) noexcept nogil:
    cdef Weight rate = (<Weight*>step.settings)[0], epsilon = (<Weight*>step.settings)[1]
    cdef size_t i
    for i in range(count if step.updates_slots else 0):
        squares[i] = squares[i] + gradient[i] * gradient[i]
    for i in range(count):
        weights[i] = weights[i] - gradient[i] * rate / (root(squares[i]) + epsilon)


cdef void rmsprop_step(Weight* settings, Weight* weights, Weight* squares, Weight* velocity, Weight* gradient,
                       size_t count) noexcept nogil:
    cdef Weight one = 1, rate = settings[0], blend = one - settings[1], momentum = settings[2], epsilon = settings[3]
    cdef size_t i
    for i in range(count):
        squares[i] = squares[i] + (gradient[i] * gradient[i] - squares[i]) * blend
    for i in range(count):
        velocity[i] = velocity[i] * momentum + gradient[i] * rate / root(<Weight>(squares[i] + epsilon))
        weights[i] = weights[i] - velocity[i]


cdef void adam_step(const Step* step, Weight* weights, Weight* means, Weight* squares, Weight* gradient,
                    size_t count) noexcept nogil:
    cdef Weight* settings = <Weight*>step.settings
    cdef Weight one = 1, beta1 = settings[3], beta2 = settings[4], epsilon = settings[5]
    cdef Weight rate = settings[2] * root(<Weight>(one - settings[1])) / (one - settings[0])
    cdef size_t i
    for i in range(count):
        means[i] = means[i] + (gradient[i] - means[i]) * (one - beta1)
        squares[i] = squares[i] + (gradient[i] * gradient[i] - squares[i]) * (one - beta2)
    if step.uses_nesterov:
        for i in range(count):
            weights[i] = weights[i] - ((gradient[i] * (one - beta1) + means[i] * beta1) * rate
                                       / (root(squares[i]) + epsilon))
    else:
        for i in range(count):
            weights[i] = weights[i] - means[i] * rate / (root(squares[i]) + epsilon)


cdef void step_tile(const Step* step, Weight** arrays, size_t count) noexcept nogil:
    cdef Weight* weights = arrays[0]
    cdef Weight* gradient = arrays[step.variable_count]
    cdef Weight rate = (<Weight*>step.settings)[0]
    cdef size_t i
    if step.rule == RULE_DESCENT:
        for i in range(count):
            weights[i] = weights[i] - gradient[i] * rate
    elif step.rule == RULE_ADAM:
        adam_step(step, weights, arrays[1], arrays[2], gradient, count)
    elif step.rule == RULE_RMSPROP:
        rmsprop_step(<Weight*>step.settings, weights, arrays[1], arrays[2], gradient, count)
    elif step.rule in (RULE_ADAGRAD, RULE_ADAGRAD_V2):
        adagrad_step(step, weights, arrays[1], gradient, count)
    else:
        momentum_step(step, weights, arrays[1], gradient, count)


cdef void step_range(void* argument, size_t begin, size_t end, int thread) noexcept nogil:
    cdef const Step* step = <const Step*>argument
    cdef bint converts = step.dtype != step.wide_dtype
    cdef Complex128 widened[MAX_EDITED_VARIABLES + 1][STEP_TILE]
    cdef (void*)[MAX_EDITED_VARIABLES + 1] arrays
    cdef size_t count, offset
    cdef int i
    while begin < end:
        count = min(end - begin, <size_t>STEP_TILE)
        offset = begin * dtype_size(step.dtype)
        for i in range(step.variable_count + 1):
            arrays[i] = <char*>step.arrays[i] + offset
            if converts:
                convert_numbers(step.dtype, arrays[i], step.wide_dtype, widened[i], count)
                arrays[i] = widened[i]
        if step.wide_dtype == TF_FLOAT:
            step_tile[float](step, <float**>arrays, count)
        elif step.wide_dtype == TF_DOUBLE:
            step_tile[double](step, <double**>arrays, count)
        else:
            step_tile[Complex128](step, <Complex128**>arrays, count)
        for i in range(step.variable_count if converts else 0):
            convert_numbers(step.wide_dtype, widened[i], step.dtype, <char*>step.arrays[i] + offset, count)
        begin += count


cdef int count_variables(const OpContext* ctx) noexcept nogil:
    cdef int count = 1
    while ctx.inputs[count].dtype == TF_RESOURCE:
        count += 1
    return count


cdef int gradient_index(const OpContext* ctx) noexcept nogil:
    return ctx.input_count - (2 if ctx.kernel.variant in (RULE_MOMENTUM, RULE_KERAS_MOMENTUM) else 1)


cdef bint step_shape(OpContext* ctx) noexcept nogil:
    cdef int i
    for i in range(count_variables(ctx), ctx.input_count):
        if i != gradient_index(ctx) and not check_rank(ctx, i, 0, 0, "each of the optimiser's settings"):
            return False
    return True


cdef bint take_step(OpContext* ctx, Tensor** values) noexcept nogil:
    cdef const Tensor* gradient = ctx.inputs[gradient_index(ctx)]
    cdef char* setting
    cdef Step step
    cdef int i
    memset(&step, 0, sizeof(step))
    step.rule = <Rule>ctx.kernel.variant
    step.uses_nesterov = attr_int(ctx, "use_nesterov")
    step.updates_slots = attr_int(ctx, "update_slots")
    step.dtype = gradient.dtype
    step.wide_dtype = TF_COMPLEX128 if step.dtype == TF_COMPLEX64 else widened_dtype(step.dtype, OP_WIDEN_HALVES)
    step.variable_count = count_variables(ctx)
    step.arrays[step.variable_count] = gradient.data
    for i in range(step.variable_count):
        if not shape_equal(&values[i].shape, &gradient.shape):
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "variable %d has shape %s, but the gradient has %s", i,
                               shape_text(&values[i].shape).chars, shape_text(&gradient.shape).chars)
        step.arrays[i] = values[i].data
    setting = <char*>step.settings
    for i in range(step.variable_count, ctx.input_count):
        if i != gradient_index(ctx):
            convert_numbers(step.dtype, ctx.inputs[i].data, step.wide_dtype, setting, 1)
            setting += dtype_size(step.wide_dtype)
    parallel_for(ctx.compute.threads, gradient.size, STEP_COST, step_range, &step)
    return True


cdef bint step_compute(OpContext* ctx) noexcept nogil:
    return edit_variables(ctx, count_variables(ctx), attr_dtype(ctx, "T"), take_step)


cdef void define_step(const char* name, Rule rule) noexcept nogil:
    define_op(name, step_shape, step_compute, FLOAT_TYPES | COMPLEX_TYPES, 0).variant = rule


cdef public void define_optimizer_ops() noexcept nogil:
    define_step("ResourceApplyGradientDescent", RULE_DESCENT)
    define_step("ResourceApplyMomentum", RULE_MOMENTUM)
    define_step("ResourceApplyKerasMomentum", RULE_KERAS_MOMENTUM)
    define_step("ResourceApplyAdagrad", RULE_ADAGRAD)
    define_step("ResourceApplyAdagradV2", RULE_ADAGRAD_V2)
    define_step("ResourceApplyRMSProp", RULE_RMSPROP)
    define_step("ResourceApplyAdam", RULE_ADAM)
