import numpy as np
import pytest

from support.client import Code
from support.strings import strings
from support.values import random_array

UNITS = ["BYTE", "UTF8_CHAR"]
TEXTS = strings(["hello", "añ漢😀z", b"\x80\x80a\xe2\x82b\xff", " \t\v\f\r\n x y\u00a0\n"])


@pytest.mark.parametrize("unit", UNITS)
def test_length(check_op, unit):
    check_op("StringLength", np.append(TEXTS, strings([""])), unit=unit)


def test_strip_removes_only_ascii_spaces(check_op):
    check_op("StringStrip", np.append(TEXTS, strings(["", "  "])))


@pytest.mark.parametrize("unit", UNITS)
def test_substr_at_every_position(check_op, unit):
    spans = np.int64([(pos, size) for pos in range(-5, 6) for size in (-1, 0, 2, 99) if pos >= 0 or size >= 0])
    check_op("Substr", TEXTS[:, None], spans[:, 0], spans[:, 1], unit=unit)


@pytest.mark.parametrize(
    ("shape", "pos_shape"), [((2, 1, 2), ()), ((2, 1, 2), (2, 1, 2)), ((), (3,)), ((3,), (2, 1)), ((0, 1), (2,))]
)
def test_substr_broadcasts(check_op, rng, shape, pos_shape):
    pos, size = (np.asarray(rng.integers(-1, 3 if i else 2, pos_shape), np.int32) for i in range(2))
    check_op("Substr", random_array(rng, shape, object), pos, size)


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("pos", [4, -4, -(2**63)])
def test_substr_outside_the_string_is_rejected(check_op, unit, pos):
    check_op.rejects("Substr", b"abc", np.int64(pos), np.int64(1), unit=unit, ask_tensorflow=pos > -9, match="range")


def test_substr_checks_shapes(check_op):
    check_op.rejects("Substr", TEXTS, np.int32([0]), np.int32(1), match="one shape")
    check_op.rejects("Substr", TEXTS, np.int32([0, 0]), np.int32([1, 1]), match="broadcast")
    check_op.rejects("Substr", TEXTS.reshape(2, 2, 1), np.int32([0]), np.int32([1]), code=Code.UNIMPLEMENTED)
