"""Rectifiers and their kin, softmax, and its cross-entropies."""

from libc.stdio cimport snprintf

from tfc._runtime.autodiff.algebra cimport (
    add_gradients, divide, int32_scalar, mul, neg, sub, sum_to_shape_of, zeros_like,
)
from tfc._runtime.autodiff.builder cimport Term, apply, draft
from tfc._runtime.autodiff.pointwise cimport (
    broadcast_like, compare_with_zero, only_where, plus_number, sum_keeping_axes, times_number,
)
from tfc._runtime.autodiff.rule cimport DIAGONAL, USES_X0, USES_X1, USES_Y, Backward, define_rule, finish_like


cdef void activation_rule(Backward* op) noexcept nogil:
    """Each has a fused op named after it, which takes dy and either the output or the input."""
    cdef char name[32]
    snprintf(name, sizeof(name), "%sGrad", op.rule.op_name)
    op.dx[0] = finish_like(op, draft(name, op.dy[0], op.y[0] if op.rule.flags & USES_Y else op.x[0]))


cdef bint start_fused_rule(Backward* op) noexcept nogil:
    """Sets the gradient of the first input, in which a fused op is linear. Tells whether the second is wanted."""
    if op.wanted[0]:
        op.dx[0] = finish_like(op, draft(op.rule.op_name, op.dy[0], op.x[1]))
    return op.wanted[1]


cdef void rectifier_grad_rule(Backward* op) noexcept nogil:
    if start_fused_rule(op):
        op.dx[1] = zeros_like(op.x[1])


cdef void elu_grad_rule(Backward* op) noexcept nogil:
    if start_fused_rule(op):
        op.dx[1] = only_where(compare_with_zero("Less", op.x[1]), mul(op.dy[0], op.x[0]))


cdef void softplus_grad_rule(Backward* op) noexcept nogil:
    if start_fused_rule(op):
        op.dx[1] = apply("SigmoidGrad", apply("Sigmoid", op.x[1]), mul(op.dy[0], op.x[0]))


cdef void softsign_grad_rule(Backward* op) noexcept nogil:
    cdef Term* factor
    if start_fused_rule(op):
        factor = divide(times_number(apply("Sign", op.x[1]), -2), plus_number(apply("Abs", op.x[1]), 1))
        op.dx[1] = mul(apply("SoftsignGrad", mul(op.dy[0], op.x[0]), op.x[1]), factor)


cdef Term* sum_of_classes(Term* x) noexcept nogil:
    return sum_keeping_axes(x, int32_scalar(x.builder, -1))


cdef Term* softmax_gradient(Term* dy, Term* probabilities) noexcept nogil:
    return mul(sub(dy, sum_of_classes(mul(dy, probabilities))), probabilities)


cdef void softmax_rule(Backward* op) noexcept nogil:
    op.dx[0] = softmax_gradient(op.dy[0], op.y[0])


cdef void log_softmax_rule(Backward* op) noexcept nogil:
    op.dx[0] = sub(op.dy[0], mul(sum_of_classes(op.dy[0]), apply("Exp", op.y[0])))


# A cross-entropy's second output is the softmax less the labels. That is the gradient of the first, given that each
# row of labels sums to one.

cdef Term* loss_gradient_times(Backward* op, Term* rows) noexcept nogil:
    return mul(apply("ExpandDims", op.dy[0], int32_scalar(op.builder, -1)), rows)


cdef Term* logits_gradient(Backward* op) noexcept nogil:
    cdef Term* gradient = NULL if op.dy[0] == NULL else loss_gradient_times(op, op.y[1])
    if op.dy[1] == NULL:
        return gradient
    return add_gradients(gradient, softmax_gradient(op.dy[1], apply("Softmax", broadcast_like(op.x[0], op.y[1]))))


cdef void sparse_cross_entropy_rule(Backward* op) noexcept nogil:
    op.dx[0] = logits_gradient(op)


cdef void cross_entropy_rule(Backward* op) noexcept nogil:
    cdef Term* through_loss = NULL
    if op.wanted[0]:
        op.dx[0] = sum_to_shape_of(logits_gradient(op), op.x[0])
    if op.wanted[1]:
        if op.dy[0] != NULL:
            through_loss = loss_gradient_times(op, apply("LogSoftmax", broadcast_like(op.x[0], op.y[1])))
        op.dx[1] = neg(sum_to_shape_of(add_gradients(through_loss, op.dy[1]), op.x[1]))


cdef public void define_activation_rules() noexcept nogil:
    define_rule("Relu", activation_rule, USES_Y | DIAGONAL)
    define_rule("Relu6", activation_rule, USES_Y | DIAGONAL)
    define_rule("LeakyRelu", activation_rule, USES_X0 | DIAGONAL)
    define_rule("Elu", activation_rule, USES_Y | DIAGONAL)
    define_rule("Selu", activation_rule, USES_Y | DIAGONAL)
    define_rule("Softplus", activation_rule, USES_X0 | DIAGONAL)
    define_rule("Softsign", activation_rule, USES_X0 | DIAGONAL)
    define_rule("ReluGrad", rectifier_grad_rule, USES_X1)
    define_rule("Relu6Grad", rectifier_grad_rule, USES_X1)
    define_rule("LeakyReluGrad", rectifier_grad_rule, USES_X1)
    define_rule("EluGrad", elu_grad_rule, USES_X0 | USES_X1)
    define_rule("SeluGrad", elu_grad_rule, USES_X0 | USES_X1)
    define_rule("SoftplusGrad", softplus_grad_rule, USES_X0 | USES_X1)
    define_rule("SoftsignGrad", softsign_grad_rule, USES_X0 | USES_X1)
    define_rule("Softmax", softmax_rule, USES_Y)
    define_rule("LogSoftmax", log_softmax_rule, USES_Y)
    define_rule("SoftmaxCrossEntropyWithLogits", cross_entropy_rule, USES_X0 | USES_Y)
    define_rule("SparseSoftmaxCrossEntropyWithLogits", sparse_cross_entropy_rule, USES_X0 | USES_Y)
