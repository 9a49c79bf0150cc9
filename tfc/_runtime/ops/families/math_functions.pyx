"""Elementwise functions of one float or complex number. What has no float32 formula is computed in double."""

from libc.math cimport (
    acos, acosh, asin, asinh, atan, atan2, atanh, ceil, cos, cosh, erf, erfc, exp, expm1, fabs, floor, log, log1p, sin,
    sinh, sqrt, tan, tanh,
)

from tfc._runtime.core.dtype cimport COMPLEX_TYPES, FLOAT_TYPES
from tfc._runtime.core.public_types cimport TF_COMPLEX64, TF_DOUBLE, TF_FLOAT
from tfc._runtime.ops.bindings.elementwise cimport (
    FORMULA_CEIL, FORMULA_COS, FORMULA_ELU, FORMULA_ERF, FORMULA_ERFC, FORMULA_EXP, FORMULA_FLOOR, FORMULA_LOG,
    FORMULA_LOG1P, FORMULA_NONE, FORMULA_RECIPROCAL, FORMULA_RSQRT, FORMULA_SELU, FORMULA_SIGMOID, FORMULA_SIN,
    FORMULA_SOFTPLUS, FORMULA_SOFTSIGN, FORMULA_SQRT, FORMULA_TANH, Formula,
)
from tfc._runtime.ops.context cimport same_shape_as_input
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.numbers cimport Complex128, Complex64, complex_of
from tfc._runtime.ops.tiles cimport COSTLY_ELEMENT, Tile, define_elementwise, map_elements


cdef extern from "<complex.h>" nogil:
    Complex128 cacos(Complex128 x)
    Complex128 cacosh(Complex128 x)
    Complex128 casin(Complex128 x)
    Complex128 casinh(Complex128 x)
    Complex128 catan(Complex128 x)
    Complex128 catanh(Complex128 x)
    Complex128 ccos(Complex128 x)
    Complex128 ccosh(Complex128 x)
    Complex128 cexp(Complex128 x)
    Complex128 clog(Complex128 x)
    Complex128 csin(Complex128 x)
    Complex128 csinh(Complex128 x)
    Complex128 csqrt(Complex128 x)
    Complex128 ctan(Complex128 x)
    Complex128 ctanh(Complex128 x)

ctypedef double (*RealFunction)(double x) noexcept nogil
ctypedef Complex128 (*ComplexFunction)(Complex128 x) noexcept nogil

cdef struct MathFunction:
    RealFunction of_real
    ComplexFunction of_complex

cdef enum:
    MAX_MATH_FUNCTIONS = 128

cdef MathFunction math_functions[MAX_MATH_FUNCTIONS]  # By the kernel's variant.
cdef int math_function_count


cdef double reciprocal(double x) noexcept nogil:
    return 1 / x


cdef Complex128 complex_reciprocal(Complex128 x) noexcept nogil:
    return complex_of(1, 0) / x


cdef double rsqrt(double x) noexcept nogil:
    return 1 / sqrt(x)


cdef Complex128 complex_rsqrt(Complex128 x) noexcept nogil:
    return complex_reciprocal(csqrt(x))


cdef Complex128 complex_log1p(Complex128 x) noexcept nogil:
    """Near zero, adding one first would lose the low digits."""
    if fabs(x.real) < 0.5 and fabs(x.imag) < 0.5:
        return complex_of(log1p(x.real * (2 + x.real) + x.imag * x.imag) / 2, atan2(x.imag, 1 + x.real))
    return clog(complex_of(1 + x.real, x.imag))


cdef Complex128 complex_expm1(Complex128 x) noexcept nogil:
    """Near zero, subtracting one afterwards would lose the low digits."""
    cdef double half_sine = sin(x.imag / 2)
    if fabs(x.real) < 0.5:
        return complex_of(expm1(x.real) * cos(x.imag) - 2 * half_sine * half_sine, exp(x.real) * sin(x.imag))
    return cexp(x) - 1

cdef double sigmoid(double x) noexcept nogil:
    return 1 / (1 + exp(-x))


cdef Complex128 complex_sigmoid(Complex128 x) noexcept nogil:
    return complex_reciprocal(1 + cexp(-x))


cdef double elu(double x) noexcept nogil:
    return expm1(x) if x < 0 else x


cdef double selu(double x) noexcept nogil:
    return 1.7580993408473768 * expm1(x) if x < 0 else 1.0507009873554805 * x


cdef double softplus(double x) noexcept nogil:
    return (x if x > 0 else 0) + log1p(exp(-fabs(x)))


cdef double softsign(double x) noexcept nogil:
    return x / (1 + fabs(x))


cdef void function_tile(Tile* tile) noexcept nogil:
    cdef MathFunction function = math_functions[tile.variant]
    cdef void* x = tile.inputs[0]
    cdef size_t i
    if tile.dtype == TF_FLOAT:
        for i in range(tile.count):
            (<float*>tile.output)[i] = <float>function.of_real((<float*>x)[i])
    elif tile.dtype == TF_DOUBLE:
        for i in range(tile.count):
            (<double*>tile.output)[i] = function.of_real((<double*>x)[i])
    elif tile.dtype == TF_COMPLEX64:
        for i in range(tile.count):
            (<Complex64*>tile.output)[i] = <Complex64>function.of_complex((<Complex64*>x)[i])
    else:
        for i in range(tile.count):
            (<Complex128*>tile.output)[i] = function.of_complex((<Complex128*>x)[i])


cdef bint function_compute(OpContext* ctx) noexcept nogil:
    return map_elements(ctx, ctx.inputs, 1, function_tile, COSTLY_ELEMENT)


cdef void define_function(const char* name, RealFunction of_real, ComplexFunction of_complex,
                          Formula formula) noexcept nogil:
    global math_function_count
    math_functions[math_function_count] = MathFunction(of_real=of_real, of_complex=of_complex)
    define_elementwise(name, same_shape_as_input, function_compute,
                       FLOAT_TYPES | (0 if of_complex == NULL else COMPLEX_TYPES), math_function_count, formula)
    math_function_count += 1


cdef public void define_math_function_ops() noexcept nogil:
    define_function("Ceil", ceil, NULL, FORMULA_CEIL)
    define_function("Floor", floor, NULL, FORMULA_FLOOR)
    define_function("Reciprocal", reciprocal, complex_reciprocal, FORMULA_RECIPROCAL)
    define_function("Inv", reciprocal, complex_reciprocal, FORMULA_RECIPROCAL)
    define_function("Sqrt", sqrt, csqrt, FORMULA_SQRT)
    define_function("Rsqrt", rsqrt, complex_rsqrt, FORMULA_RSQRT)
    define_function("Exp", exp, cexp, FORMULA_EXP)
    define_function("Expm1", expm1, complex_expm1, FORMULA_NONE)
    define_function("Log", log, clog, FORMULA_LOG)
    define_function("Log1p", log1p, complex_log1p, FORMULA_LOG1P)
    define_function("Sin", sin, csin, FORMULA_SIN)
    define_function("Cos", cos, ccos, FORMULA_COS)
    define_function("Tan", tan, ctan, FORMULA_NONE)
    define_function("Sinh", sinh, csinh, FORMULA_NONE)
    define_function("Cosh", cosh, ccosh, FORMULA_NONE)
    define_function("Asin", asin, casin, FORMULA_NONE)
    define_function("Acos", acos, cacos, FORMULA_NONE)
    define_function("Atan", atan, catan, FORMULA_NONE)
    define_function("Asinh", asinh, casinh, FORMULA_NONE)
    define_function("Acosh", acosh, cacosh, FORMULA_NONE)
    define_function("Atanh", atanh, catanh, FORMULA_NONE)
    define_function("Tanh", tanh, ctanh, FORMULA_TANH)
    define_function("Erf", erf, NULL, FORMULA_ERF)
    define_function("Erfc", erfc, NULL, FORMULA_ERFC)
    define_function("Sigmoid", sigmoid, complex_sigmoid, FORMULA_SIGMOID)
    define_function("Elu", elu, NULL, FORMULA_ELU)
    define_function("Selu", selu, NULL, FORMULA_SELU)
    define_function("Softplus", softplus, NULL, FORMULA_SOFTPLUS)
    define_function("Softsign", softsign, NULL, FORMULA_SOFTSIGN)
