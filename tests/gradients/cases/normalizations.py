import numpy as np

from support.gradient_cases import Case, case, real

EPSILON = 0.01
RESPONSE = {"depth_radius": 1, "bias": 1.5, "alpha": 0.7, "beta": 0.75}


def single(*shape):
    return real(*shape, dtype="float32")


def variances():
    return real(3, dtype="float32", adjust=lambda x: 0.5 + abs(x))


def layout(data_format):
    """The images' shape, the axes that are summed, and the shape in which a vector broadcasts."""
    shape = [{"C": 3, "W": 4}.get(axis, 2) for axis in data_format]
    axes = tuple(i for i, axis in enumerate(data_format) if axis != "C")
    return shape, axes, [3 if axis == "C" else 1 for axis in data_format]


def batch_norm(name, is_training, data_format="NHWC", factor=1.0, outputs=1):
    """TensorFlow differentiates only the first output, and only by the first three inputs."""
    shape, axes, vector = layout(data_format)
    attrs = {"epsilon": EPSILON, "is_training": is_training, "data_format": data_format}
    moments = [np.float32([0.3, -1, 0]), np.float32([0.5, 1, 2])]

    def formula(op, *inputs):
        return op(name, *[*inputs, *moments][:5], exponential_avg_factor=factor, **attrs)[:outputs]

    def in_float64(x, scale, offset, mean=moments[0], variance=moments[1]):
        used = (x.mean(axes), x.var(axes)) if is_training else (mean, variance)
        if is_training:
            mean, variance = mean + factor * (used[0] - mean), variance + factor * (x.var(axes, ddof=1) - variance)
        z = (x - used[0].reshape(vector)) / np.sqrt(used[1].reshape(vector) + EPSILON)
        return [z * scale.reshape(vector) + offset.reshape(vector), mean, variance, *used][:outputs]

    inputs = [single(*shape), single(3), single(3)] + ([single(3), variances()] if outputs > 1 else [])
    return Case(name, formula, inputs, in_float64, in_tensorflow=outputs == 1)


def batch_norm_gradient(name, is_training, data_format="NHWC"):
    shape, axes, vector = layout(data_format)
    reserve = [np.float32(0)] if name.endswith("V3") else []

    def formula(op, *inputs):
        return op(name, *inputs, *reserve, epsilon=EPSILON, is_training=is_training, data_format=data_format)[:3]

    def in_float64(g, x, scale, mean, variance):
        deviation = np.sqrt(variance.reshape(vector) + EPSILON)
        z = (x - mean.reshape(vector)) / deviation
        trend = g.mean(axes, keepdims=True) + z * (g * z).mean(axes, keepdims=True) if is_training else 0
        return [(g - trend) * scale.reshape(vector) / deviation, (g * z).sum(axes), g.sum(axes)]

    inputs = [single(*shape), single(*shape), single(3), single(3), variances()]
    return Case(name, formula, inputs, in_float64, in_tensorflow=False)


def over_neighbours(x):
    return np.lib.stride_tricks.sliding_window_view(np.pad(x, [(0, 0)] * 3 + [(1, 1)]), 3, -1).sum(-1)


def norm(x):
    return 1.5 + 0.7 * over_neighbours(x * x)


CASES = [
    batch_norm("FusedBatchNorm", True),
    batch_norm("FusedBatchNormV2", False),
    batch_norm("FusedBatchNormV3", True, "NCHW"),
    batch_norm("FusedBatchNormV3", True, "NDHWC", factor=0.25, outputs=5),
    batch_norm("FusedBatchNormV3", False, outputs=3),
    batch_norm_gradient("FusedBatchNormGrad", True),
    batch_norm_gradient("FusedBatchNormGradV2", False),
    batch_norm_gradient("FusedBatchNormGradV3", True, "NCDHW"),
    case("LRN", single(1, 2, 2, 5), **RESPONSE).but(in_float64=lambda x: x / norm(x) ** 0.75),
    case("LRNGrad", single(1, 2, 2, 5), single(1, 2, 2, 5), single(1, 2, 2, 5), **RESPONSE).but(
        in_float64=lambda g, x, y: g / norm(x) ** 0.75 - 2 * 0.7 * 0.75 * x * over_neighbours(g * y / norm(x)),
        in_tensorflow=False,
    ),
]
