"""Functions of one number, and the fused ops that give their gradients."""

from libc.math cimport M_2_SQRTPI
from libc.stdio cimport snprintf

from tfc._runtime.autodiff.algebra cimport cast, conjugate, divide, mul, neg, number_like, sub, zeros_like
from tfc._runtime.autodiff.builder cimport Term, apply, builder_array, draft, draft_finish, with_string
from tfc._runtime.autodiff.pointwise cimport (
    complex_of_parts, is_complex_term, plus_number, times_number, without_imaginary_part,
)
from tfc._runtime.autodiff.rule cimport (
    DIAGONAL, LINEAR, USES_X0, USES_X1, USES_Y, Backward, define_constant_ops, define_rule, forward_attr,
)
from tfc._runtime.core.base cimport Slice


cdef void chain(Backward* op, Term* derivative) noexcept nogil:
    op.dx[0] = mul(op.dy[0], conjugate(derivative))


cdef void chain_inverse(Backward* op, Term* reciprocal_of_derivative) noexcept nogil:
    op.dx[0] = divide(op.dy[0], conjugate(reciprocal_of_derivative))


cdef Term* one_minus_square(Term* x) noexcept nogil:
    return sub(number_like(x, 1), apply("Square", x))


cdef void self_adjoint_rule(Backward* op) noexcept nogil:
    op.dx[0] = apply(op.rule.op_name, op.dy[0])


cdef void abs_rule(Backward* op) noexcept nogil:
    chain(op, apply("Sign", op.x[0]))


cdef void sign_rule(Backward* op) noexcept nogil:
    """The sign of a complex number turns with it, so the part of dy that is across it counts."""
    cdef Term* sign
    cdef Term* across
    if not is_complex_term(op.x[0]):
        op.dx[0] = zeros_like(op.x[0])
        return
    sign = apply("Sign", op.x[0])
    across = sub(op.dy[0], mul(sign, without_imaginary_part(mul(op.dy[0], conjugate(sign)))))
    op.dx[0] = apply("DivNoNan", across, mul(op.x[0], conjugate(sign)))


cdef void square_rule(Backward* op) noexcept nogil:
    chain(op, times_number(op.x[0], 2))


cdef void exp_rule(Backward* op) noexcept nogil:
    chain(op, op.y[0])


cdef void expm1_rule(Backward* op) noexcept nogil:
    chain(op, apply("Exp", op.x[0]))


cdef void log_rule(Backward* op) noexcept nogil:
    chain_inverse(op, op.x[0])


cdef void log1p_rule(Backward* op) noexcept nogil:
    chain_inverse(op, plus_number(op.x[0], 1))


cdef void sin_rule(Backward* op) noexcept nogil:
    chain(op, apply("Cos", op.x[0]))


cdef void cos_rule(Backward* op) noexcept nogil:
    chain(op, neg(apply("Sin", op.x[0])))


cdef void tan_rule(Backward* op) noexcept nogil:
    chain(op, plus_number(apply("Square", op.y[0]), 1))


cdef void sinh_rule(Backward* op) noexcept nogil:
    chain(op, apply("Cosh", op.x[0]))


cdef void cosh_rule(Backward* op) noexcept nogil:
    chain(op, apply("Sinh", op.x[0]))


cdef void asin_rule(Backward* op) noexcept nogil:
    chain_inverse(op, apply("Sqrt", one_minus_square(op.x[0])))


cdef void acos_rule(Backward* op) noexcept nogil:
    chain_inverse(op, neg(apply("Sqrt", one_minus_square(op.x[0]))))


cdef void atan_rule(Backward* op) noexcept nogil:
    chain_inverse(op, plus_number(apply("Square", op.x[0]), 1))


cdef void asinh_rule(Backward* op) noexcept nogil:
    chain_inverse(op, apply("Cosh", op.y[0]))


cdef void acosh_rule(Backward* op) noexcept nogil:
    chain_inverse(op, apply("Sinh", op.y[0]))


cdef void atanh_rule(Backward* op) noexcept nogil:
    chain_inverse(op, one_minus_square(op.x[0]))


cdef void erf_rule(Backward* op) noexcept nogil:
    """The variant is the derivative's sign."""
    chain(op, times_number(apply("Exp", neg(apply("Square", op.x[0]))), op.rule.variant * M_2_SQRTPI))


cdef void real_rule(Backward* op) noexcept nogil:
    op.dx[0] = cast(op.dy[0], op.x[0].tensor.dtype)


cdef void imag_rule(Backward* op) noexcept nogil:
    op.dx[0] = complex_of_parts(number_like(op.dy[0], 0), op.dy[0])


cdef void angle_rule(Backward* op) noexcept nogil:
    imag_rule(op)
    op.dx[0] = divide(op.dx[0], conjugate(op.x[0]))


cdef void complex_abs_rule(Backward* op) noexcept nogil:
    op.dx[0] = mul(cast(op.dy[0], op.x[0].tensor.dtype), apply("Sign", op.x[0]))


cdef void check_numerics_rule(Backward* op) noexcept nogil:
    cdef Slice subject = forward_attr(op, "message").values.strings[0]
    cdef size_t size = subject.size + 32
    cdef char* message = <char*>builder_array(op.builder, size, 1)
    if message != NULL:
        snprintf(message, size, "the gradient at: %.*s", <int>subject.size, subject.data)
        op.dx[0] = draft_finish(with_string(draft(op.rule.op_name, op.dy[0]), "message", message))


# ReciprocalGrad, SqrtGrad and RsqrtGrad conjugate their first input. TanhGrad and SigmoidGrad do not.

cdef void reciprocal_rule(Backward* op) noexcept nogil:
    op.dx[0] = apply("ReciprocalGrad", op.y[0], op.dy[0])


cdef void sqrt_rule(Backward* op) noexcept nogil:
    op.dx[0] = apply("SqrtGrad", op.y[0], op.dy[0])


cdef void rsqrt_rule(Backward* op) noexcept nogil:
    op.dx[0] = apply("RsqrtGrad", op.y[0], op.dy[0])


cdef void tanh_rule(Backward* op) noexcept nogil:
    op.dx[0] = apply("TanhGrad", conjugate(op.y[0]), op.dy[0])


cdef void sigmoid_rule(Backward* op) noexcept nogil:
    op.dx[0] = apply("SigmoidGrad", conjugate(op.y[0]), op.dy[0])


cdef bint start_fused_rule(Backward* op) noexcept nogil:
    """Sets the gradient of the second input, in which a fused op is linear. Tells whether the first is wanted."""
    if op.wanted[1]:
        op.dx[1] = apply(op.rule.op_name, conjugate(op.x[0]), op.dy[0])
    return op.wanted[0]


cdef Term* weighted_input(Backward* op, double factor) noexcept nogil:
    return times_number(mul(conjugate(op.dy[0]), op.x[1]), factor)


cdef void reciprocal_grad_rule(Backward* op) noexcept nogil:
    if start_fused_rule(op):
        op.dx[0] = mul(weighted_input(op, -2), conjugate(op.x[0]))


cdef void sqrt_grad_rule(Backward* op) noexcept nogil:
    if start_fused_rule(op):
        op.dx[0] = divide(weighted_input(op, -0.5), conjugate(apply("Square", op.x[0])))


cdef void rsqrt_grad_rule(Backward* op) noexcept nogil:
    if start_fused_rule(op):
        op.dx[0] = mul(weighted_input(op, -1.5), conjugate(apply("Square", op.x[0])))


cdef void tanh_grad_rule(Backward* op) noexcept nogil:
    if start_fused_rule(op):
        chain(op, mul(op.x[1], times_number(op.x[0], -2)))


cdef void sigmoid_grad_rule(Backward* op) noexcept nogil:
    if start_fused_rule(op):
        chain(op, mul(op.x[1], plus_number(times_number(op.x[0], -2), 1)))


cdef public void define_elementary_rules() noexcept nogil:
    define_rule("Neg", self_adjoint_rule, LINEAR)
    define_rule("Conj", self_adjoint_rule, LINEAR)
    define_rule("Abs", abs_rule, USES_X0 | DIAGONAL)
    define_rule("Sign", sign_rule, USES_X0 | DIAGONAL)
    define_rule("Square", square_rule, USES_X0 | DIAGONAL)
    define_rule("Exp", exp_rule, USES_Y | DIAGONAL)
    define_rule("Expm1", expm1_rule, USES_X0 | DIAGONAL)
    define_rule("Log", log_rule, USES_X0 | DIAGONAL)
    define_rule("Log1p", log1p_rule, USES_X0 | DIAGONAL)
    define_rule("Sin", sin_rule, USES_X0 | DIAGONAL)
    define_rule("Cos", cos_rule, USES_X0 | DIAGONAL)
    define_rule("Tan", tan_rule, USES_Y | DIAGONAL)
    define_rule("Sinh", sinh_rule, USES_X0 | DIAGONAL)
    define_rule("Cosh", cosh_rule, USES_X0 | DIAGONAL)
    define_rule("Asin", asin_rule, USES_X0 | DIAGONAL)
    define_rule("Acos", acos_rule, USES_X0 | DIAGONAL)
    define_rule("Atan", atan_rule, USES_X0 | DIAGONAL)
    define_rule("Asinh", asinh_rule, USES_Y | DIAGONAL)
    define_rule("Acosh", acosh_rule, USES_Y | DIAGONAL)
    define_rule("Atanh", atanh_rule, USES_X0 | DIAGONAL)
    define_rule("Erf", erf_rule, USES_X0 | DIAGONAL).variant = 1
    define_rule("Erfc", erf_rule, USES_X0 | DIAGONAL).variant = -1
    define_rule("Real", real_rule, LINEAR)
    define_rule("Imag", imag_rule, LINEAR)
    define_rule("Angle", angle_rule, USES_X0)
    define_rule("ComplexAbs", complex_abs_rule, USES_X0)
    define_rule("CheckNumerics", check_numerics_rule, DIAGONAL)
    define_rule("CheckNumericsV2", check_numerics_rule, DIAGONAL)
    define_rule("Inv", reciprocal_rule, USES_Y | DIAGONAL)
    define_rule("Reciprocal", reciprocal_rule, USES_Y | DIAGONAL)
    define_rule("Sqrt", sqrt_rule, USES_Y | DIAGONAL)
    define_rule("Rsqrt", rsqrt_rule, USES_Y | DIAGONAL)
    define_rule("Tanh", tanh_rule, USES_Y | DIAGONAL)
    define_rule("Sigmoid", sigmoid_rule, USES_Y | DIAGONAL)
    define_rule("InvGrad", reciprocal_grad_rule, USES_X0 | USES_X1)
    define_rule("ReciprocalGrad", reciprocal_grad_rule, USES_X0 | USES_X1)
    define_rule("SqrtGrad", sqrt_grad_rule, USES_X0 | USES_X1)
    define_rule("RsqrtGrad", rsqrt_grad_rule, USES_X0 | USES_X1)
    define_rule("TanhGrad", tanh_grad_rule, USES_X0 | USES_X1)
    define_rule("SigmoidGrad", sigmoid_grad_rule, USES_X0 | USES_X1)
    define_constant_ops("Ceil Floor Rint Round", "it is a step function")
