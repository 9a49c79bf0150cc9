from support.gradient_cases import Case, case, ints, real


def wide(*shape):
    return real(*shape, adjust=lambda x: 5 * x)


def cross_entropy(op, logits, scores):
    return op("SoftmaxCrossEntropyWithLogits", logits, op("Softmax", scores))


def cross_entropy_loss(op, logits, scores):
    return cross_entropy(op, logits, scores)[0]


CASES = [
    *(case(name, wide(3, 4)) for name in ["Relu", "Relu6", "Elu", "Selu", "Softplus", "Softsign"]),
    case("LeakyRelu", real(8), alpha=0.25),
    case("LeakyRelu", real(8), alpha=-0.5),
    *(case(name, real(12), wide(12)) for name in ["ReluGrad", "Relu6Grad", "EluGrad", "SeluGrad", "SoftplusGrad"]),
    case("LeakyReluGrad", real(8), real(8), alpha=0.25),
    case("SoftsignGrad", real(8), real(8)).but(in_tensorflow=False),
    *(case(name, real(*shape)) for name in ["Softmax", "LogSoftmax"] for shape in [(4,), (2, 2, 3)]),
    Case("SoftmaxCrossEntropyWithLogits", cross_entropy_loss, [real(2, 3), real(2, 3)]),
    Case("SoftmaxCrossEntropyWithLogits", cross_entropy, [real(2, 3), real(1, 3)], in_tensorflow=False),
    Case("SoftmaxCrossEntropyWithLogits", cross_entropy, [real(1, 1), real(2, 3)], in_tensorflow=False),
    case("SparseSoftmaxCrossEntropyWithLogits", real(3, 4), ints(3, 0, 3)),
]
