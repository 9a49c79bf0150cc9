"""Element-wise ops of several operands, which broadcast."""

from tfc._runtime.autodiff.algebra cimport (
    add, cast, conjugate, divide, mul, neg, number_like, sub, sum_to_shape_of, zeros_like,
)
from tfc._runtime.autodiff.builder cimport Term, apply, draft
from tfc._runtime.autodiff.pointwise cimport (
    compare_with_zero, complex_of_parts, complex_part, except_where, is_complex_term, only_where, plus_number,
    times_number, without_imaginary_part,
)
from tfc._runtime.autodiff.rule cimport (
    BILINEAR, LINEAR, TAKES_SPARSE, USES_ALL_X, USES_X0, USES_X1, USES_Y, Backward, define_constant_ops, define_rule,
    finish_like,
)
from tfc._runtime.core.status cimport either


cdef void set_gradient(Backward* op, int index, Term* broadcast_gradient) noexcept nogil:
    op.dx[index] = sum_to_shape_of(broadcast_gradient, op.x[index])


cdef void chain(Backward* op, int index, Term* derivative) noexcept nogil:
    set_gradient(op, index, mul(op.dy[0], conjugate(derivative)))


cdef void add_rule(Backward* op) noexcept nogil:
    cdef int i
    for i in range(2):
        if op.wanted[i]:
            set_gradient(op, i, op.dy[0])


cdef void sub_rule(Backward* op) noexcept nogil:
    add_rule(op)
    if op.wanted[1]:
        op.dx[1] = neg(op.dx[1])


cdef void add_n_rule(Backward* op) noexcept nogil:
    cdef int i
    for i in range(op.input_count):
        op.dx[i] = op.dy[0]


cdef void bias_add_rule(Backward* op) noexcept nogil:
    op.dx[0] = op.dy[0]
    if op.wanted[1]:
        op.dx[1] = finish_like(op, draft("BiasAddGrad", op.dy[0]))


cdef void bias_add_grad_rule(Backward* op) noexcept nogil:
    op.dx[0] = finish_like(op, draft("BiasAdd", zeros_like(op.x[0]), op.dy[0]))


cdef void mul_rule(Backward* op) noexcept nogil:
    cdef int i
    for i in range(2):
        if op.wanted[i]:
            chain(op, i, op.x[1 - i])


cdef void mul_no_nan_rule(Backward* op) noexcept nogil:
    if op.wanted[0]:
        set_gradient(op, 0, apply("MulNoNan", op.dy[0], conjugate(op.x[1])))
    if op.wanted[1]:
        set_gradient(op, 1, apply("MulNoNan", conjugate(op.x[0]), op.dy[0]))


cdef void div_rule(Backward* op) noexcept nogil:
    cdef Term* quotient = apply(op.rule.op_name, op.dy[0], conjugate(op.x[1]))
    if op.wanted[0]:
        set_gradient(op, 0, quotient)
    if op.wanted[1]:
        op.dx[1] = neg(sum_to_shape_of(mul(quotient, conjugate(op.y[0])), op.x[1]))


cdef void remainder_rule(Backward* op) noexcept nogil:
    cdef bint rounds_down = op.rule.variant
    if op.wanted[0]:
        set_gradient(op, 0, op.dy[0])
    if op.wanted[1]:
        chain(op, 1, neg(apply(either(rounds_down, "FloorDiv", "TruncateDiv"), op.x[0], op.x[1])))


cdef void xlogy_rule(Backward* op) noexcept nogil:
    cdef bint adds_one = op.rule.variant
    if op.wanted[0]:
        chain(op, 0, apply(either(adds_one, "Log1p", "Log"), op.x[1]))
    if op.wanted[1]:
        chain(op, 1, apply("Xdivy", op.x[0], plus_number(op.x[1], 1) if adds_one else op.x[1]))


cdef void xdivy_rule(Backward* op) noexcept nogil:
    if op.wanted[0]:
        chain(op, 0, apply("Xdivy", cast(compare_with_zero("NotEqual", op.x[0]), op.x[0].tensor.dtype), op.x[1]))
    if op.wanted[1]:
        chain(op, 1, apply("Xdivy", neg(op.x[0]), apply("Square", op.x[1])))


cdef void pow_rule(Backward* op) noexcept nogil:
    """The exponent is seldom wanted, so the power is taken again for it instead of being kept."""
    cdef Term* base = op.x[0]
    cdef Term* has_logarithm
    if op.wanted[0]:
        chain(op, 0, mul(op.x[1], apply("Pow", base, plus_number(op.x[1], -1))))
    if op.wanted[1]:
        has_logarithm = compare_with_zero(either(is_complex_term(base), "NotEqual", "Greater"), base)
        chain(op, 1, mul(apply("Pow", base, op.x[1]),
                         apply("Log", apply("SelectV2", has_logarithm, base, number_like(base, 1)))))


cdef void squared_difference_rule(Backward* op) noexcept nogil:
    """Of complex numbers it is the squared modulus."""
    cdef Term* gradient = mul(times_number(without_imaginary_part(op.dy[0]), 2), sub(op.x[0], op.x[1]))
    if op.wanted[0]:
        set_gradient(op, 0, gradient)
    if op.wanted[1]:
        op.dx[1] = neg(sum_to_shape_of(gradient, op.x[1]))


cdef void atan2_rule(Backward* op) noexcept nogil:
    cdef Term* scaled = divide(op.dy[0], add(apply("Square", op.x[0]), apply("Square", op.x[1])))
    if op.wanted[0]:
        set_gradient(op, 0, mul(scaled, op.x[1]))
    if op.wanted[1]:
        set_gradient(op, 1, mul(scaled, neg(op.x[0])))


cdef void complex_rule(Backward* op) noexcept nogil:
    cdef int i
    for i in range(2):
        if op.wanted[i]:
            set_gradient(op, i, complex_part(either(i == 0, "Real", "Imag"), op.dy[0]))


cdef void share_between(Backward* op, Term* takes_first, int first) noexcept nogil:
    if op.wanted[first]:
        set_gradient(op, first, only_where(takes_first, op.dy[0]))
    if op.wanted[first + 1]:
        set_gradient(op, first + 1, except_where(takes_first, op.dy[0]))


cdef void maximum_rule(Backward* op) noexcept nogil:
    share_between(op, apply("GreaterEqual", op.x[0], op.x[1]), 0)


cdef void minimum_rule(Backward* op) noexcept nogil:
    share_between(op, apply("LessEqual", op.x[0], op.x[1]), 0)


cdef void select_v2_rule(Backward* op) noexcept nogil:
    share_between(op, op.x[0], 1)


cdef void select_rule(Backward* op) noexcept nogil:
    cdef Term* zeros = zeros_like(op.dy[0])
    if op.wanted[1]:
        op.dx[1] = apply("Select", op.x[0], op.dy[0], zeros)
    if op.wanted[2]:
        op.dx[2] = apply("Select", op.x[0], zeros, op.dy[0])


cdef Term* clip_gradient(int index, Term* dy, Term* x, Term* low, Term* high) noexcept nogil:
    """The lower bound prevails where they cross."""
    cdef Term* is_raised = apply("Less", apply("Minimum", x, high), low)
    if index == 1:
        return only_where(is_raised, dy)
    return only_where(apply(either(index == 0, "LessEqual", "Greater"), x, high), except_where(is_raised, dy))


cdef Term* clip_gradient_of_part(Backward* op, int index, const char* part) noexcept nogil:
    return clip_gradient(index, complex_part(part, op.dy[0]), complex_part(part, op.x[0]), complex_part(part, op.x[1]),
                         complex_part(part, op.x[2]))


cdef void clip_rule(Backward* op) noexcept nogil:
    cdef int i
    for i in range(3):
        if op.wanted[i] and is_complex_term(op.x[0]):
            set_gradient(op, i, complex_of_parts(clip_gradient_of_part(op, i, "Real"),
                                                 clip_gradient_of_part(op, i, "Imag")))
        elif op.wanted[i]:
            set_gradient(op, i, clip_gradient(i, op.dy[0], op.x[0], op.x[1], op.x[2]))


cdef public void define_arithmetic_rules() noexcept nogil:
    define_rule("Add", add_rule, LINEAR)
    define_rule("AddV2", add_rule, LINEAR)
    define_rule("Sub", sub_rule, LINEAR)
    define_rule("AddN", add_n_rule, TAKES_SPARSE | LINEAR)
    define_rule("BiasAdd", bias_add_rule, LINEAR)
    define_rule("BiasAddGrad", bias_add_grad_rule, LINEAR)
    define_rule("Mul", mul_rule, BILINEAR)
    define_rule("MulNoNan", mul_no_nan_rule, BILINEAR)
    define_rule("Div", div_rule, USES_X1 | USES_Y)
    define_rule("RealDiv", div_rule, USES_X1 | USES_Y)
    define_rule("DivNoNan", div_rule, USES_X1 | USES_Y)
    define_rule("Mod", remainder_rule, USES_X0 | USES_X1)
    define_rule("TruncateMod", remainder_rule, USES_X0 | USES_X1)
    define_rule("FloorMod", remainder_rule, USES_X0 | USES_X1).variant = True
    define_rule("Xlogy", xlogy_rule, USES_X0 | USES_X1)
    define_rule("Xlog1py", xlogy_rule, USES_X0 | USES_X1).variant = True
    define_rule("Xdivy", xdivy_rule, USES_X0 | USES_X1)
    define_rule("Pow", pow_rule, USES_X0 | USES_X1)
    define_rule("SquaredDifference", squared_difference_rule, USES_X0 | USES_X1)
    define_rule("Atan2", atan2_rule, USES_X0 | USES_X1)
    define_rule("Complex", complex_rule, LINEAR)
    define_rule("Maximum", maximum_rule, USES_X0 | USES_X1)
    define_rule("Minimum", minimum_rule, USES_X0 | USES_X1)
    define_rule("Select", select_rule, LINEAR)
    define_rule("SelectV2", select_v2_rule, LINEAR)
    define_rule("ClipByValue", clip_rule, USES_ALL_X)
    define_constant_ops("FloorDiv TruncateDiv", "it is a step function")
    define_constant_ops("Range LinSpace", "a sequence counts as a constant, as it does in TensorFlow")
