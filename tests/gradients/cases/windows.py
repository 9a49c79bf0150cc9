import numpy as np

from support.gradient_cases import Case, case, ints, real

SIZES, STRIDES = [1, 3, 2, 1], [1, 2, 1, 1]
PLANAR = {"ksize": SIZES, "strides": STRIDES, "padding": "SAME"}
CUBES = {"ksize": [1, 2, 2, 2, 1], "strides": [1, 2, 2, 2, 1], "padding": "VALID"}
EXPLICIT = PLANAR | {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 2, 1, 0, 1, 0, 0]}
CHANNELS_FIRST = {"ksize": [1, 1, 2, 2], "strides": [1, 1, 1, 2], "padding": "SAME", "data_format": "NCHW"}
DILATION = {"strides": [1, 1, 2, 1], "rates": [1, 2, 1, 1], "padding": "SAME"}


def distinct(*shape, dtype="float64"):
    """Far enough apart that no small step changes a maximum."""
    return real(*shape, dtype=dtype, adjust=lambda x: x.argsort(axis=None).reshape(shape) / x.size * 4 - 2)


def cubes(x):
    return x.reshape(2, 2, 1, 2, 2, 2, 3)


def in_cubes(reduce):
    return lambda x: reduce(cubes(x), axis=(1, 3, 5))[None]


def spread(gradient):
    return gradient.repeat(2, 1).repeat(2, 2).repeat(2, 3)


def maxima_and_back(names, *lists, **attrs):
    """The gradient ops take the pooling's own output, which cannot be varied by itself."""

    def formula(op, x, values):
        y = op(names[0], x, *lists, **attrs)
        taken = op(names[2], x, y, values, *lists, **attrs)
        return [taken, op(names[1], x, y, taken, *lists, **attrs)]

    return Case(" ".join(names), formula, [distinct(2, 4, 3, 2), real(2, 4, 3, 2)])


def cubes_and_back(x, values):
    is_maximum = x == spread(in_cubes(np.max)(x))
    taken = in_cubes(np.sum)(values * is_maximum)
    return [taken, spread(taken) * is_maximum]


VOLUME = 1, 4, 2, 4, 3

CASES = [
    case("AvgPool", real(2, 4, 3, 2), **PLANAR),
    case("AvgPoolGrad", ints(2, 4, 3, 2), real(2, 2, 3, 2), **PLANAR),
    case("AvgPool3D", real(*VOLUME, dtype="float32"), **CUBES).but(in_float64=in_cubes(np.mean)),
    case("AvgPool3DGrad", ints(*VOLUME), real(1, 2, 1, 2, 3, dtype="float32"), **CUBES).but(
        in_float64=lambda gradient: spread(gradient) / 8
    ),
    case("MaxPool", distinct(2, 4, 3, 2), **PLANAR),
    case("MaxPool", distinct(2, 4, 3, 2), **EXPLICIT).but(in_tensorflow=False, runs_on_tensorflow=False),
    case("MaxPool", distinct(1, 2, 3, 4), **CHANNELS_FIRST).but(in_tensorflow=False, runs_on_tensorflow=False),
    case("MaxPoolV2", distinct(2, 4, 3, 2), ints(*SIZES), ints(*STRIDES), padding="SAME"),
    case("MaxPoolWithArgmax", distinct(2, 4, 3, 2), **PLANAR),
    case("MaxPool3D", distinct(*VOLUME, dtype="float32"), **CUBES).but(in_float64=in_cubes(np.max)),
    maxima_and_back(["MaxPool", "MaxPoolGrad", "MaxPoolGradGrad"], **PLANAR),
    maxima_and_back(
        ["MaxPoolV2", "MaxPoolGradV2", "MaxPoolGradGradV2"], ints(*SIZES), ints(*STRIDES), padding="SAME"
    ).but(in_tensorflow=False),
    maxima_and_back(["MaxPool3D", "MaxPool3DGrad", "MaxPool3DGradGrad"], **CUBES).but(
        inputs=[distinct(*VOLUME, dtype="float32"), real(*VOLUME, dtype="float32")], in_float64=cubes_and_back
    ),
    case("ExtractImagePatches", real(2, 5, 4, 2), ksizes=[1, 2, 3, 1], **DILATION),
    case("Dilation2D", real(2, 4, 4, 2), real(2, 3, 2), **DILATION),
    *(
        case(name, real(2, 4, 4, 2), real(2, 3, 2), real(2, 4, 2, 2), **DILATION).but(in_tensorflow=False)
        for name in ["Dilation2DBackpropInput", "Dilation2DBackpropFilter"]
    ),
]
