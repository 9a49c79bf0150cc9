from support.gradient_cases import Case, case, ints, real


def wide(*shape):
    return real(*shape, adjust=lambda x: 5 * x)


def cross_entropy(op, logits, scores):
    return op("SoftmaxCrossEntropyWithLogits", logits, op("Softmax", scores))


def cross_entropy_loss(op, logits, scores):
    return cross_entropy(op, logits, scores)[0]


def broadcast_cross_entropy(*shapes):
    """TensorFlow's optimiser takes unknown sizes to be equal here, so they are made known."""

    def formula(op, *inputs):
        return cross_entropy(op, *(op("Reshape", x, ints(*shape)) for x, shape in zip(inputs, shapes, strict=True)))

    return Case("SoftmaxCrossEntropyWithLogits", formula, [real(*shape) for shape in shapes], in_tensorflow=False)


CASES = [
    *(case(name, wide(3, 4)) for name in ["Relu", "Relu6", "Elu", "Selu", "Softplus", "Softsign"]),
    case("LeakyRelu", real(8), alpha=0.25),
    case("LeakyRelu", real(8), alpha=-0.5),
    *(case(name, real(12), wide(12)) for name in ["ReluGrad", "Relu6Grad", "EluGrad", "SeluGrad", "SoftplusGrad"]),
    case("LeakyReluGrad", real(8), real(8), alpha=0.25),
    case("SoftsignGrad", real(8), real(8)).but(in_tensorflow=False),
    *(case(name, real(*shape)) for name in ["Softmax", "LogSoftmax"] for shape in [(4,), (2, 2, 3)]),
    Case("SoftmaxCrossEntropyWithLogits", cross_entropy_loss, [real(2, 3), real(2, 3)]),
    Case("SoftmaxCrossEntropyWithLogits", cross_entropy, [real(2, 3), real(2, 3)], in_tensorflow=False),
    broadcast_cross_entropy((2, 3), (1, 3)),
    broadcast_cross_entropy((1, 1), (2, 3)),
    case("SparseSoftmaxCrossEntropyWithLogits", real(3, 4), ints(3, 0, 3)),
]
