import pytest

from support.client import Code
from support.values import random_array


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
@pytest.mark.parametrize(
    ("ksizes", "strides", "rates"), [((2, 3), (1, 1), (1, 1)), ((3, 2), (2, 3), (2, 1)), ((7, 2), (4, 1), (1, 5))]
)
def test_image_patches(check_op, rng, padding, ksizes, strides, rates):
    attrs = {"ksizes": [1, *ksizes, 1], "strides": [1, *strides, 1], "rates": [1, *rates, 1]}
    check_op("ExtractImagePatches", random_array(rng, (2, 7, 6, 3)), padding=padding, **attrs)


def test_patches_across_channels_are_rejected(check_op, rng):
    attrs = {"ksizes": [1, 1, 1, 2], "strides": [1] * 4, "rates": [1] * 4, "padding": "SAME"}
    check_op.rejects("ExtractImagePatches", random_array(rng, (1, 2, 2, 2)), code=Code.UNIMPLEMENTED, **attrs)
