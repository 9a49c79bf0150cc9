import numpy as np
import pytest

from support.values import FLOAT_DTYPES, random_array

DENSE, SPARSE = "SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits"


@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
def test_every_dtype(check_op, rng, dtype):
    logits = random_array(rng, (5, 19), dtype)
    check_op(DENSE, logits, rng.dirichlet(np.ones(19), 5).astype(dtype))
    check_op(SPARSE, logits, rng.integers(0, 19, 5, "int32"))


@pytest.mark.parametrize(
    ("logits", "labels"), [((4, 3), (3,)), ((4, 1), (1, 3)), ((1, 3), (4, 1)), ((4, 3), ()), ((0, 3), (0, 3))]
)
def test_logits_and_labels_broadcast(check_op, rng, logits, labels):
    check_op(DENSE, random_array(rng, logits), random_array(rng, labels))


def test_no_classes_cost_nothing(check_op):
    empty = np.zeros((2, 0), np.float32)
    check_op(DENSE, empty, empty, expected=[np.zeros(2, np.float32), empty])


def test_unlikely_and_impossible_classes(check_op):
    check_op(SPARSE, np.float32([[500, -500, 0], [0, -np.inf, 1]]), np.int64([1, 0]))


@pytest.mark.parametrize(
    ("op", "logits", "labels", "message"),
    [
        (DENSE, (3,), np.float32([1, 0, 0]), "matrix"),
        (SPARSE, (1, 3), np.int32([3]), r"not in \[0, 3\)"),
        (SPARSE, (1, 3), np.int64([-1]), r"not in \[0, 3\)"),
        (SPARSE, (2, 3), np.int32([0]), "batches"),
        (SPARSE, (1, 0), np.int32([0]), "at least one class"),
    ],
)
def test_bad_labels_are_rejected(check_op, rng, op, logits, labels, message):
    check_op.rejects(op, random_array(rng, logits), labels, match=message)
