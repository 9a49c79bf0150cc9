"""Elementwise arithmetic on two numbers, and the ops that are made of it."""

from libc.math cimport atan2, floor, fmod, pow, trunc
from libc.stdint cimport int32_t, int64_t, uint64_t

from tfc._runtime.core.base cimport bfloat16_from_float, bfloat16_to_float, copy_bytes, half_from_float, half_to_float
from tfc._runtime.core.dtype cimport COMPLEX_TYPES, FLOAT_TYPES, INDEX_TYPES, NUMBER_TYPES, REAL_TYPES, SIGNED_TYPES
from tfc._runtime.core.public_types cimport (
    TF_BFLOAT16, TF_DOUBLE, TF_FLOAT, TF_HALF, TF_INVALID_ARGUMENT, TF_STRING, TF_UINT32, TF_UINT64, TF_UINT8,
    TF_VARIANT, TF_DataType, TF_TString, TF_TString_GetDataPointer, TF_TString_GetSize, TF_TString_ResizeUninitialized,
)
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_merge, shape_of_rank, shape_text
from tfc._runtime.core.status cimport allocated, status_fail
from tfc._runtime.core.tensor cimport Tensor, copy_elements, tensor_of_type
from tfc._runtime.ops.bindings.elementwise cimport (
    FORMULA_ADD, FORMULA_DIV, FORMULA_LEAKY_RELU, FORMULA_MAXIMUM, FORMULA_MINIMUM, FORMULA_MUL, FORMULA_NONE,
    FORMULA_POW, FORMULA_SQUARED_DIFFERENCE, FORMULA_SUB, Formula,
)
from tfc._runtime.ops.context cimport (
    attr_dtype, attr_float, check_rank, input_shape, input_with_rank, merge_dim, same_shape_as_input,
)
from tfc._runtime.ops.data_format cimport input_channel_axis
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OP_WIDEN_INTEGERS, OpContext
from tfc._runtime.ops.list_sum cimport add_input_lists
from tfc._runtime.ops.numbers cimport (
    Complex, Complex128, Complex64, Floating, Integer, Number, Real, complex_of, dispatch_number, is_negative,
    larger_of, smaller_of,
)
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.tiles cimport (
    CHEAP_ELEMENT, COSTLY_ELEMENT, Tile, broadcast_inputs_shape, define_elementwise, equal_inputs_shape, map_elements,
)


cdef extern from "<complex.h>" nogil:
    Complex128 cpow(Complex128 base, Complex128 exponent)

cdef enum:
    ADD, SUBTRACT, MULTIPLY, SQUARED_DIFFERENCE, MAXIMUM, MINIMUM, LEAKY_RELU, CLIP
    # The costly ones come last.
    DIVIDE, DIVIDE_OR_ZERO, FLOOR_DIVIDE, FLOOR_MODULO, TRUNCATE_DIVIDE, TRUNCATE_MODULO, POWER, ARCTANGENT


cdef inline Integer truncated_quotient(Integer a, Integer b) noexcept nogil:
    """The least integer over -1 wraps around, where the instruction would trap."""
    return -a if is_negative(b) and b + 1 == 0 else a // b


cdef inline bint is_past_floor(Real remainder, Real divisor) noexcept nogil:
    """Whether the truncated quotient that left this remainder is above the true one."""
    return remainder != 0 and is_negative(remainder) != is_negative(divisor)


cdef inline Integer integer_power(Integer base, Integer exponent) noexcept nogil:
    cdef Integer result = 1
    while exponent != 0:
        if exponent & 1:
            result *= base
        base *= base
        exponent >>= 1
    return result


cdef void integer_arithmetic(Tile* tile, Integer* a, Integer* b, Integer* out) noexcept nogil:
    cdef Integer quotient, remainder
    cdef size_t i, count = tile.count
    cdef int op = tile.variant
    if op == POWER:
        for i in range(count):
            if is_negative(b[i]):
                tile.error = "an integer cannot be raised to a negative power"
                return
            out[i] = integer_power(a[i], b[i])
        return
    for i in range(count):
        if b[i] == 0:
            tile.error = "integer division by zero"
            return
        quotient = truncated_quotient(a[i], b[i])
        remainder = a[i] - quotient * b[i]
        if op == DIVIDE or op == TRUNCATE_DIVIDE:
            out[i] = quotient
        elif op == TRUNCATE_MODULO:
            out[i] = remainder
        elif op == FLOOR_DIVIDE:
            out[i] = quotient - is_past_floor(remainder, b[i])
        elif op == FLOOR_MODULO:
            out[i] = remainder + b[i] if is_past_floor(remainder, b[i]) else remainder


cdef inline double rounded_to(TF_DataType dtype, double x) noexcept nogil:
    """Undoes widening, for an intermediate result whose last bits matter."""
    if dtype == TF_HALF:
        return half_to_float(half_from_float(<float>x))
    return bfloat16_to_float(bfloat16_from_float(<float>x)) if dtype == TF_BFLOAT16 else x


cdef void floating_arithmetic(Tile* tile, Floating* a, Floating* b, Floating* out) noexcept nogil:
    cdef TF_DataType declared
    cdef Floating remainder
    cdef size_t i, count = tile.count
    cdef int op = tile.variant
    if op == DIVIDE:
        for i in range(count):
            out[i] = a[i] / b[i]
    elif op == DIVIDE_OR_ZERO:
        for i in range(count):
            out[i] = 0 if b[i] == 0 else a[i] / b[i]
    elif op == FLOOR_DIVIDE:
        declared = attr_dtype(tile.ctx, "T")
        for i in range(count):
            out[i] = <Floating>floor(rounded_to(declared, a[i] / b[i]))
    elif op == FLOOR_MODULO:
        for i in range(count):
            remainder = <Floating>fmod(a[i], b[i])
            out[i] = remainder + b[i] if is_past_floor(remainder, b[i]) else remainder
    elif op == TRUNCATE_DIVIDE:
        declared = attr_dtype(tile.ctx, "T")
        for i in range(count):
            out[i] = <Floating>trunc(rounded_to(declared, a[i] / b[i]))
    elif op == TRUNCATE_MODULO:
        for i in range(count):
            out[i] = <Floating>fmod(a[i], b[i])
    elif op == ARCTANGENT:
        for i in range(count):
            out[i] = <Floating>atan2(a[i], b[i])
    elif op == POWER:
        for i in range(count):
            out[i] = <Floating>pow(a[i], b[i])
    elif op == LEAKY_RELU:
        for i in range(count):
            out[i] = a[i] if a[i] > 0 else a[i] * b[i]


cdef inline Real clipped(Real x, Real least, Real most) noexcept nogil:
    """A bound that is NaN has no effect."""
    x = most if most < x else x
    return least if x < least else x


cdef void real_arithmetic(Tile* tile, Real* a, Real* b, Real* out) noexcept nogil:
    cdef Real* c = <Real*>tile.inputs[2]
    cdef size_t i, count = tile.count
    cdef int op = tile.variant
    if op == SQUARED_DIFFERENCE:
        for i in range(count):
            out[i] = (a[i] - b[i]) * (a[i] - b[i])
    elif op == MAXIMUM:
        for i in range(count):
            out[i] = larger_of(a[i], b[i])
    elif op == MINIMUM:
        for i in range(count):
            out[i] = smaller_of(a[i], b[i])
    elif op == CLIP:
        for i in range(count):
            out[i] = clipped(a[i], b[i], c[i])
    elif Real in Integer:
        integer_arithmetic(tile, a, b, out)
    else:
        floating_arithmetic(tile, a, b, out)


cdef void complex_arithmetic(Tile* tile, Complex* a, Complex* b, Complex* out) noexcept nogil:
    cdef Complex* c = <Complex*>tile.inputs[2]
    cdef Complex128 x, y
    cdef size_t i
    cdef int op = tile.variant
    for i in range(tile.count):
        x, y = a[i], b[i]
        if op == DIVIDE:
            x = x / y
        elif op == DIVIDE_OR_ZERO:
            x = complex_of(0, 0) if y == 0 else x / y
        elif op == POWER:
            x = cpow(x, y)
        elif op == SQUARED_DIFFERENCE:
            x = (x - y).conjugate() * (x - y)
        elif op == CLIP:
            x = complex_of(clipped[double](x.real, y.real, c[i].real), clipped[double](x.imag, y.imag, c[i].imag))
        out[i] = <Complex>x


cdef void arithmetic(void* task, Number* a) noexcept nogil:
    cdef Tile* tile = <Tile*>task
    cdef Number* b = <Number*>tile.inputs[1]
    cdef Number* out = <Number*>tile.output
    cdef size_t i, count = tile.count
    cdef int op = tile.variant
    if op == ADD:
        for i in range(count):
            out[i] = a[i] + b[i]
    elif op == SUBTRACT:
        for i in range(count):
            out[i] = a[i] - b[i]
    elif op == MULTIPLY:
        for i in range(count):
            out[i] = a[i] * b[i]
    elif Number in Complex:
        complex_arithmetic(tile, a, b, out)
    else:
        real_arithmetic(tile, a, b, out)


cdef void join_strings(Tile* tile) noexcept nogil:
    cdef const TF_TString* a = <const TF_TString*>tile.inputs[0]
    cdef const TF_TString* b = <const TF_TString*>tile.inputs[1]
    cdef size_t size = TF_TString_GetSize(a)
    cdef char* joined = TF_TString_ResizeUninitialized(<TF_TString*>tile.output, size + TF_TString_GetSize(b))
    if allocated(joined != NULL, tile.ctx.status):
        copy_bytes(joined, TF_TString_GetDataPointer(a), size)
        copy_bytes(joined + size, TF_TString_GetDataPointer(b), TF_TString_GetSize(b))


cdef void arithmetic_tile(Tile* tile) noexcept nogil:
    if tile.dtype == TF_STRING:
        join_strings(tile)
    else:
        dispatch_number(tile.dtype, tile, tile.inputs[0], arithmetic[float], arithmetic[double], arithmetic[int32_t],
                        arithmetic[int64_t], arithmetic[uint64_t], arithmetic[Complex64], arithmetic[Complex128])


cdef bint arithmetic_compute(OpContext* ctx) noexcept nogil:
    cdef size_t cost = COSTLY_ELEMENT if ctx.kernel.variant >= DIVIDE else CHEAP_ELEMENT
    return map_elements(ctx, ctx.inputs, ctx.input_count, arithmetic_tile, cost)


cdef bint combine_pair(OpContext* ctx, Tensor* a, Tensor* b) noexcept nogil:
    cdef (Tensor*)[2] pair = [a, b]
    return map_elements(ctx, pair, 2, arithmetic_tile, CHEAP_ELEMENT)


cdef bint add_n_compute(OpContext* ctx) noexcept nogil:
    cdef Tensor* total = &ctx.outputs[0]
    cdef int i
    if ctx.input_count == 1:
        return copy_elements(total.dtype, total.data, ctx.inputs[0].data, total.size, ctx.status)
    if total.dtype == TF_VARIANT:
        return add_input_lists(ctx)
    for i in range(1, ctx.input_count):
        if not combine_pair(ctx, ctx.inputs[0] if i == 1 else total, ctx.inputs[i]):
            return False
    return True


cdef bint clip_shape(OpContext* ctx) noexcept nogil:
    cdef int i
    same_shape_as_input(ctx)
    for i in range(1, 3):
        if input_shape(ctx, i).rank > 0 and not shape_merge(&ctx.outputs[0].shape, input_shape(ctx, i)):
            return status_fail(ctx.status, TF_INVALID_ARGUMENT,
                               "a bound must be a scalar or have the shape %s, but input %d has shape %s",
                               shape_text(&ctx.outputs[0].shape).chars, i, shape_text(input_shape(ctx, i)).chars)
    return True


cdef bint bias_add_shape(OpContext* ctx) noexcept nogil:
    cdef Shape bias
    if not (check_rank(ctx, 0, 2, MAX_RANK, "value") and input_with_rank(ctx, 1, 1, "bias", &bias)):
        return False
    same_shape_as_input(ctx)
    return input_shape(ctx, 0).rank == UNKNOWN or merge_dim(
        ctx, &ctx.outputs[0].shape.dims[input_channel_axis(ctx)], bias.dims[0], "the numbers of channels and of biases")


cdef bint bias_add_compute(OpContext* ctx) noexcept nogil:
    cdef Tensor bias = ctx.inputs[1][0]
    cdef int axis
    bias.shape.rank = input_shape(ctx, 0).rank - input_channel_axis(ctx)
    for axis in range(1, bias.shape.rank):
        bias.shape.dims[axis] = 1
    return combine_pair(ctx, ctx.inputs[0], &bias)


cdef bint leaky_relu_compute(OpContext* ctx) noexcept nogil:
    cdef float slope = attr_float(ctx, "alpha")
    cdef double wide_slope = slope
    cdef Shape scalar = shape_of_rank(0)
    cdef Tensor slopes = tensor_of_type(ctx.inputs[0].dtype, &scalar)
    slopes.data = <void*>&slope if slopes.dtype == TF_FLOAT else <void*>&wide_slope
    return combine_pair(ctx, ctx.inputs[0], &slopes)


cdef void define_binary(const char* name, int64_t types, int variant, Formula formula) noexcept nogil:
    define_elementwise(name, broadcast_inputs_shape, arithmetic_compute, types, variant, formula)


cdef public void define_arithmetic_ops() noexcept nogil:
    cdef int64_t inexact = FLOAT_TYPES | COMPLEX_TYPES, wide_reals = INDEX_TYPES | 1 << TF_FLOAT | 1 << TF_DOUBLE
    define_binary("Add", inexact | SIGNED_TYPES | 1 << TF_UINT8 | 1 << TF_STRING, ADD, FORMULA_ADD)
    define_binary("AddV2", NUMBER_TYPES, ADD, FORMULA_ADD)
    define_binary("Sub", NUMBER_TYPES, SUBTRACT, FORMULA_SUB)
    define_binary("Mul", NUMBER_TYPES, MULTIPLY, FORMULA_MUL)
    define_binary("Div", NUMBER_TYPES, DIVIDE, FORMULA_DIV)
    define_binary("RealDiv", inexact, DIVIDE, FORMULA_DIV)
    define_binary("DivNoNan", inexact, DIVIDE_OR_ZERO, FORMULA_NONE)
    define_binary("FloorDiv", REAL_TYPES, FLOOR_DIVIDE, FORMULA_NONE)
    define_binary("FloorMod", REAL_TYPES, FLOOR_MODULO, FORMULA_NONE)
    define_binary("TruncateDiv", REAL_TYPES, TRUNCATE_DIVIDE, FORMULA_NONE)
    define_binary("TruncateMod", wide_reals, TRUNCATE_MODULO, FORMULA_NONE)
    define_binary("Mod", wide_reals, TRUNCATE_MODULO, FORMULA_NONE)
    define_binary("Atan2", FLOAT_TYPES, ARCTANGENT, FORMULA_NONE)
    define_binary("Pow", inexact | SIGNED_TYPES, POWER, FORMULA_POW)
    define_binary("SquaredDifference", inexact | INDEX_TYPES, SQUARED_DIFFERENCE, FORMULA_SQUARED_DIFFERENCE)
    define_binary("Maximum", REAL_TYPES, MAXIMUM, FORMULA_MAXIMUM)
    define_binary("Minimum", REAL_TYPES, MINIMUM, FORMULA_MINIMUM)
    define_elementwise("BiasAdd", bias_add_shape, bias_add_compute, NUMBER_TYPES, ADD, FORMULA_ADD)
    define_elementwise("LeakyRelu", same_shape_as_input, leaky_relu_compute, FLOAT_TYPES, LEAKY_RELU,
                       FORMULA_LEAKY_RELU)
    define_elementwise("ClipByValue", clip_shape, arithmetic_compute,
                       NUMBER_TYPES & ~(1 << TF_UINT32 | 1 << TF_UINT64), CLIP, FORMULA_NONE)
    # Not in place, since the total is written before the later inputs are read.
    define_op("AddN", equal_inputs_shape, add_n_compute, NUMBER_TYPES | 1 << TF_VARIANT,
              OP_WIDEN_HALVES | OP_WIDEN_INTEGERS).variant = ADD
