import numpy as np
import pytest

from support.client import Code
from support.compare import fails_with, run_op
from support.strings import strings
from support.values import random_array


@pytest.mark.parametrize("shapes", [[()], [(), ()], [(2, 3), (), (2, 3)], [(), (0, 2)]])
def test_join_repeats_scalars(check_op, rng, shapes):
    check_op("StringJoin", [random_array(rng, shape, object) for shape in shapes], separator="--")


def test_join_does_not_broadcast(check_op):
    check_op.rejects("StringJoin", [strings(["a"]), strings(["a", "b"])], match="one shape")


@pytest.mark.parametrize("keep_dims", [False, True])
@pytest.mark.parametrize("axes", [[], 1, [0, 2], [-1, 0], [1, 2, 0]])
@pytest.mark.parametrize("shape", [(2, 3, 4), (2, 0, 3)])
def test_reduce_join_follows_the_order_of_the_axes(check_op, rng, shape, axes, keep_dims):
    check_op("ReduceJoin", random_array(rng, shape, object), np.int32(axes), keep_dims=keep_dims, separator=",")


@pytest.mark.parametrize(("axes", "code"), [([0, -1], Code.INVALID_ARGUMENT), ([1], Code.OUT_OF_RANGE)])
def test_reduce_join_checks_its_axes(either_lib, axes, code):
    with fails_with(code):
        run_op(either_lib, "ReduceJoin", [strings(["a"]), np.int32(axes)], {})


def ngram_attrs(widths, pad_width=0, preserve=False):
    pads = {"separator": "|", "left_pad": "<", "right_pad": ">", "pad_width": pad_width}
    return {**pads, "ngram_widths": widths, "preserve_short_sequences": preserve}


@pytest.mark.parametrize("preserve", [False, True])
@pytest.mark.parametrize("pad_width", [-1, 0, 1, 4])
@pytest.mark.parametrize("widths", [[1, 3], [5]])
def test_ngrams(check_op, widths, pad_width, preserve):
    check_op(
        "StringNGrams", strings(list("abcdef")), np.int32([0, 4, 4, 5, 6]), **ngram_attrs(widths, pad_width, preserve)
    )


def test_ngrams_of_no_data_have_no_padding(check_op):
    check_op("StringNGrams", strings([]), np.int64([0, 0]), **ngram_attrs([2], -1))


@pytest.mark.parametrize(("splits", "widths"), [([1, 2], [1]), ([0, 1], [1]), ([0, 3, 2], [1]), ([0, 2], [0])])
def test_ngrams_check_splits_and_widths(check_op, splits, widths):
    check_op.rejects("StringNGrams", strings(["a", "b"]), np.int64(splits), **ngram_attrs(widths))
