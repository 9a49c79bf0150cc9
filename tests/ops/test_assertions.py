import re

import numpy as np
import pytest

from support.client import Code
from support.compare import fails_with, run_op
from support.values import ALL_DTYPES, random_array


def test_true_assertion_passes(check_op, rng):
    check_op("Assert", np.bool_(True), [random_array(rng, 2, dtype) for dtype in ALL_DTYPES])


@pytest.mark.parametrize(
    ("value", "summarize", "shown"),
    [
        (b"too long", 3, "too long"),
        (np.int8([-1, 2, 3]), 3, "-1 2 3"),
        (np.uint64([2**63, 2, 3]), 2, f"{2**63} 2..."),
        (np.float16([0.5, 1, 2, 3]), -1, "0.5 1 2 3"),
        (np.float64(-2.25), 3, "-2.25"),
        (np.float32([]), 3, ""),
    ],
)
def test_false_assertion_shows_its_data(either_lib, value, summarize, shown):
    with fails_with(Code.INVALID_ARGUMENT, re.escape(f"[why] [{shown}]")):
        run_op(either_lib, "Assert", [np.bool_(False), [b"why", value]], {"summarize": summarize})


def test_false_assertion_fails_however_much_is_known_beforehand(check_op):
    check_op.rejects("Assert", np.bool_(False), [np.complex64(1 + 2j)], match=re.escape("failed: [(1,2)]"))


def test_condition_must_be_a_scalar(check_op):
    check_op.rejects("Assert", np.bool_([True, True]), [b"why"], match="rank")


@pytest.mark.parametrize("op", ["CheckNumerics", "CheckNumericsV2"])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_check_numerics_names_what_it_found(check_op, op, dtype):
    check_op(op, np.array([0, np.finfo(dtype).max], dtype), message="loss")
    for values, found in [([1, np.nan], "NaN"), ([-np.inf], "Inf"), ([np.nan, np.inf], "Inf and NaN")]:
        check_op.rejects(op, np.array(values, dtype), message="loss", match=f"loss: the tensor holds {found}")
