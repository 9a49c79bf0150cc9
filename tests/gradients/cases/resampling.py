import numpy as np

from support.gradient_cases import Case, case, ints, real
from support.gradients import tensorflow_op

IMAGES = 2, 3, 4, 2
CENTRED, ALIGNED = {"half_pixel_centers": True}, {"align_corners": True}
# No sample lies on a pixel's row or column, where the slope jumps.
BOXES = np.float32([[0.1, 0.2, 0.8, 0.93], [0.9, -0.3, 0.2, 0.57], [0.3, 0.1, 1.4, 0.75]])
BOX_IMAGES = ints(1, 0, 1)
TRANSFORMS = np.float32([[0.9, 0.3, -0.7, -0.2, 1.1, 0.35, 0.02, 0.01], [1.3, 0, 0.4, 0.1, 0.8, -1.2, 0, 0]])


def single(*shape):
    return real(*shape, dtype="float32")


def linear(*arguments, **attrs):
    """For an op that computes in float32: its matrix, read off TensorFlow's kernel, is applied in float64."""
    checked = case(*arguments, **attrs)
    sizes = [int(np.prod(varied.shape)) for varied in checked.inputs]
    columns = []

    def column(unit):
        parts = zip(np.split(unit, np.cumsum(sizes)[:-1]), checked.inputs, strict=True)
        return checked.formula(tensorflow_op, *(part.reshape(x.shape).astype(x.dtype) for part, x in parts)).numpy()

    def in_float64(*inputs):
        if not columns:
            columns.extend(map(column, np.eye(sum(sizes))))
        return np.tensordot(np.concatenate(inputs, axis=None), np.float64(columns), 1)

    return checked.but(in_float64=in_float64)


def crops(size):
    def hats(begin, end, count, length):
        positions = (length - 1) * (np.linspace(begin, end, count) if count > 1 else np.array([begin + end]) / 2)
        is_inside = (positions >= 0) & (positions <= length - 1)
        return np.maximum(1 - abs(positions[:, None] - np.arange(length)), 0) * is_inside[:, None]

    def crop(image, box):
        rows, columns = (hats(box[axis], box[axis + 2], size[axis], image.shape[axis]) for axis in range(2))
        return np.einsum("yh,xw,hwc->yxc", rows, columns, image - 0.5) + 0.5

    return Case(
        "CropAndResize",
        lambda op, images, boxes: op("CropAndResize", images, boxes, BOX_IMAGES, ints(*size), extrapolation_value=0.5),
        [single(*IMAGES), real(3, 4, dtype="float32", adjust=lambda _: BOXES)],
        lambda images, boxes: np.array([crop(images[i], box) for i, box in zip(BOX_IMAGES, boxes, strict=True)]),
    )


def warp(name, transforms, *fill, **attrs):
    """TensorFlow's gradient only approximates: it warps by the inverse."""
    return linear(name, single(*IMAGES), transforms, ints(4, 5), *fill, **attrs).but(in_tensorflow=False)


CASES = [
    linear("ResizeBilinear", real(*IMAGES), ints(5, 3), **CENTRED),
    linear("ResizeBilinearGrad", single(*IMAGES), np.zeros((2, 2, 5, 2), "float32"), **ALIGNED).but(
        in_tensorflow=False
    ),
    case("ResizeNearestNeighbor", real(*IMAGES), ints(5, 3), **CENTRED),
    case("ResizeNearestNeighborGrad", real(*IMAGES), ints(2, 5), **ALIGNED).but(in_tensorflow=False),
    linear("ResizeArea", single(*IMAGES), ints(2, 5)).but(in_tensorflow=False),
    linear("ResizeBicubic", real(*IMAGES), ints(5, 3), **CENTRED),
    linear("ResizeBicubic", single(*IMAGES), ints(1, 6), **ALIGNED),
    linear("ScaleAndTranslate", single(*IMAGES), ints(5, 3), np.float32([1.5, 0.6]), np.float32([-0.4, 0.7])),
    crops((3, 4)),
    crops((1, 2)),
    linear("CropAndResize", real(*IMAGES), BOXES, BOX_IMAGES, ints(3, 4), method="nearest"),
    warp("ImageProjectiveTransformV2", TRANSFORMS[:1], interpolation="BILINEAR", fill_mode="REFLECT"),
    warp("ImageProjectiveTransformV3", TRANSFORMS, single(), interpolation="BILINEAR"),
    warp("ImageProjectiveTransformV3", TRANSFORMS, single(), interpolation="NEAREST"),
]
