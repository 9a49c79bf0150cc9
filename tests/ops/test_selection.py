import numpy as np
import pytest

from support.values import ALL_DTYPES, random_array


@pytest.mark.parametrize("dtype", ALL_DTYPES)
def test_select_takes_a_condition_for_all_each_row_or_each_element(check_op, rng, dtype):
    for shape in [(), (5,), (5, 5)]:
        check_op("Select", random_array(rng, shape, bool), *random_array(rng, (2, 5, 5), dtype), tolerance=0)


@pytest.mark.parametrize("dtype", ALL_DTYPES)
def test_select_v2_broadcasts_all_three(check_op, rng, dtype):
    choices = random_array(rng, (4, 1, 1), dtype), random_array(rng, 30, dtype)
    check_op("SelectV2", random_array(rng, (7, 1), bool), *choices, tolerance=0)


def test_select_ignores_nan_in_the_other_choice(check_op):
    check_op("SelectV2", np.array([True, False]), np.float32([1, np.nan]), np.float32([np.inf, 2]))


def test_select_of_nothing(check_op):
    check_op("Select", np.ones(2, bool), np.zeros((2, 0)), np.zeros((2, 0)))


@pytest.mark.parametrize(
    ("condition", "first", "second"),
    [((3,), (2, 3), (2, 3)), ((1,), (), ()), ((2, 1), (2, 3), (2, 3)), ((), (2,), (1,))],
)
def test_select_does_not_broadcast(check_op, condition, first, second):
    check_op.rejects("Select", np.ones(condition, bool), np.zeros(first), np.zeros(second))


def test_select_v2_rejects_shapes_that_do_not_broadcast(check_op):
    check_op.rejects("SelectV2", np.ones(2, bool), np.zeros((2, 3)), np.zeros(()), match="broadcast")
