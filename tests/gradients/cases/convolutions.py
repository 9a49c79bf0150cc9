from support.gradient_cases import Case, case, ints, real

PLANAR = "Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"
VOLUMETRIC = "Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2"
DEPTHWISE = "DepthwiseConv2dNative", "DepthwiseConv2dNativeBackpropInput", "DepthwiseConv2dNativeBackpropFilter"
SAME = {"strides": [1, 2, 2, 1], "padding": "SAME"}
EXPLICIT = {"strides": [1, 1, 1, 1], "padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 2, 0, 1, 0, 0]}
DILATED = {"strides": [1, 1, 1, 1], "padding": "SAME", "dilations": [1, 2, 1, 1]}
CHANNELS_FIRST = {"strides": [1, 1, 2, 2], "padding": "VALID", "data_format": "NCHW"}


def all_three(names, images, filter, output, **attrs):
    return [
        case(names[0], real(*images), real(*filter), **attrs),
        case(names[1], ints(*images), real(*filter), real(*output), **attrs),
        case(names[2], real(*images), ints(*filter), real(*output), **attrs),
    ]


def beyond_tensorflow(*arguments, **attrs):
    return case(*arguments, **attrs).but(in_tensorflow=False, runs_on_tensorflow=False)


def grouped(images, filter, **attrs):
    def formula(op, *inputs):
        shaped = [op("EnsureShape", x, shape=list(shape)) for x, shape in zip(inputs, [images, filter], strict=True)]
        return op("Conv2D", *shaped, **attrs)

    return Case("Conv2D", formula, [real(*images), real(*filter)], in_tensorflow=False)


CASES = [
    *all_three(PLANAR, (2, 5, 4, 2), (3, 2, 2, 3), (2, 3, 2, 3), **SAME),
    *all_three(DEPTHWISE, (2, 5, 4, 2), (3, 2, 2, 2), (2, 3, 2, 4), **SAME),
    *all_three(VOLUMETRIC, (1, 3, 4, 3, 2), (2, 2, 2, 2, 3), (1, 3, 2, 3, 3), strides=[1, 1, 2, 1, 1], padding="SAME"),
    case("Conv2D", real(1, 4, 4, 2), real(3, 2, 2, 3), **EXPLICIT),
    case("DepthwiseConv2dNative", real(1, 4, 4, 2), real(3, 2, 2, 1), **EXPLICIT),
    beyond_tensorflow("Conv2D", real(1, 5, 4, 2), real(2, 2, 2, 3), **DILATED),
    beyond_tensorflow("DepthwiseConv2dNative", real(1, 5, 4, 2), real(2, 2, 2, 1), **DILATED),
    grouped((1, 4, 4, 4), (2, 2, 2, 6), **SAME),
    grouped((1, 4, 4, 3), (2, 2, 1, 6), **SAME),
    grouped((1, 4, 4, 3), (2, 2, 2, 4), **CHANNELS_FIRST).but(runs_on_tensorflow=False),
    beyond_tensorflow(
        "Conv",
        real(1, 2, 3, 3, 2),
        real(2, 2, 2, 2, 1),
        strides=[1] * 5,
        padding="EXPLICIT",
        explicit_paddings=[0, 0, 1, 0, 0, 2, 1, 1, 0, 0],
    ),
    beyond_tensorflow("Conv2D", real(2, 2, 5, 4), real(2, 2, 2, 3), **CHANNELS_FIRST),
    *(
        general.but(in_tensorflow=False)
        for general in [
            case("Conv", real(2, 1, 4, 4, 2), real(2, 2, 2, 3), batch_dims=2, **SAME),
            case("Conv", real(4, 4, 2), real(2, 2, 2, 3), batch_dims=0, **EXPLICIT),
            case("Conv", real(1, 3, 3, 3, 2), real(2, 2, 2, 2, 1), strides=[1] * 5, padding="VALID"),
        ]
    ),
]
