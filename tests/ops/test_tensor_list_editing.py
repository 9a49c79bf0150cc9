import numpy as np
import pytest
import tensorflow as tf

from support.client import dtype_of
from support.compare import Traced, assert_close
from support.fed import check_mistake, check_scenario
from support.values import random_array

FLOATS = {"element_dtype": tf.float32}
ROWS = np.arange(6, dtype=np.float32).reshape(3, 2)


def rows(g):
    return g.TensorListFromTensor(ROWS, -1)


def stacked(g, items):
    return g.run(g.TensorListStack(items, -1, **FLOATS))


@pytest.mark.parametrize("dtype", ["float32", "int8", object])
def test_items_are_scattered_gathered_split_and_joined(lib, reference, rng, dtype):
    value = random_array(rng, (3, 2), dtype)
    typed = {"element_dtype": dtype_of(value)}

    def scenario(g):
        items = g.TensorListScatterV2(value, [4, 0, 2], -1, 6)
        grown = g.TensorListScatterIntoExistingList(items, value, [6, 0, 0])
        joined = g.TensorListConcatV2(g.TensorListSplit(value, [-1, 2], np.int64([2, 0, 1])), -1, np.int64([]), **typed)
        return g.run(
            g.TensorListGather(items, [2, 1, 2, 4], -1, **typed),
            g.TensorListGather(items, [], [2], **typed),
            g.TensorListStack(grown, -1, **typed),
            g.TensorListStack(g.TensorListScatter(value, [3, 1, 0], [2]), -1, **typed),
            joined,
            f"{joined}:1",
        )

    check_scenario(lib, reference, scenario, 0)


def test_pushing_and_popping_leave_the_original(lib, reference):
    def scenario(g):
        one = g.TensorListPushBack(g.EmptyTensorList([-1], 2, **FLOATS), ROWS[0])
        popped = g.TensorListPopBack(g.TensorListPushBack(one, ROWS[:, 0]), -1, **FLOATS)
        unset = g.TensorListPopBack(g.TensorListReserve([2, -1], 1, **FLOATS), [-1, 3], **FLOATS)
        return g.run(f"{popped}:1", f"{unset}:1", *map(g.TensorListLength, (one, popped, unset)))

    check_scenario(lib, reference, scenario)


@pytest.mark.parametrize("shape", [-1, [], [2, -1]])
@pytest.mark.parametrize("dtype", [tf.int32, tf.int64])
def test_element_shape_is_the_declared_one(lib, reference, shape, dtype):
    check_scenario(
        lib,
        reference,
        lambda g: g.run(g.TensorListElementShape(g.EmptyTensorList(shape, -1, **FLOATS), shape_type=dtype)),
    )


@pytest.mark.parametrize("length", [1, 3, 5])
def test_resize(lib, reference, length):
    check_scenario(lib, reference, lambda g: stacked(g, g.TensorListResize(rows(g), length)))


@pytest.mark.parametrize(
    ("second", "shape", "lengths"), [(ROWS, -1, []), (ROWS[:1], -1, [9, 5, 9]), (ROWS, [3, -1], [9, 5, 9])]
)
def test_concat_gives_unset_items_a_length(lib, reference, second, shape, lengths):
    def scenario(g):
        items = g.TensorListSetItem(g.TensorListSetItem(g.TensorListReserve(-1, 3, **FLOATS), 0, ROWS), 2, second)
        joined = g.TensorListConcatV2(items, shape, np.int64(lengths), **FLOATS)
        return g.run(joined, f"{joined}:1")

    check_scenario(lib, reference, scenario)


def test_concat_with_the_shape_in_an_attribute(lib, reference):
    check_scenario(lib, reference, lambda g: g.run(g.TensorListConcat(rows(g), element_shape=[None], **FLOATS)))


def test_zeros_like_tells_lists_apart(lib, reference):
    def scenario(g):
        outer = g.TensorListPushBack(g.EmptyTensorList(-1, -1, element_dtype=tf.variant), rows(g))
        inner = g.TensorListGetItem(g.graph.add("ZerosLike", outer), 0, [], element_dtype=tf.variant)
        zeros = [g.graph.add("ZerosLike", items) for items in (rows(g), g.TensorListFromTensor(ROWS.T, -1))]
        return g.run(*(g.TensorListStack(items, -1, **FLOATS) for items in (inner, *zeros)))

    check_scenario(lib, reference, scenario)


MISTAKES = {
    "push past the limit": lambda g: g.TensorListPushBack(g.EmptyTensorList(-1, 0, **FLOATS), ROWS),
    "push another shape": lambda g: g.TensorListPushBack(g.EmptyTensorList([2], -1, **FLOATS), ROWS),
    "push another dtype": lambda g: g.TensorListPushBack(rows(g), 1),
    "pop nothing": lambda g: g.TensorListPopBack(g.EmptyTensorList([], -1, **FLOATS), [], **FLOATS),
    "pop without a shape": lambda g: g.TensorListPopBack(g.TensorListReserve(-1, 1, **FLOATS), -1, **FLOATS),
    "resize below zero": lambda g: g.TensorListResize(rows(g), -1),
    "gather past the end": lambda g: g.TensorListGather(rows(g), [3], -1, **FLOATS),
    "scatter past the end": lambda g: g.TensorListScatterV2(ROWS, [0, 1, 3], -1, 3),
    "scatter before the start": lambda g: g.TensorListScatterV2(ROWS, [0, 1, -1], -1, -1),
    "scatter too few": lambda g: g.TensorListScatterV2(ROWS, [0, 1], -1, -1),
    "split too little": lambda g: g.TensorListSplit(ROWS, -1, np.int64([1, 1])),
    "split too much": lambda g: g.TensorListSplit(ROWS, -1, np.int64([2, 2])),
    "concat scalars": lambda g: g.TensorListConcatV2(g.TensorListFromTensor(ROWS[0], -1), -1, np.int64([]), **FLOATS),
    "concat without lengths": lambda g: g.TensorListConcatV2(
        g.TensorListReserve([-1], 1, **FLOATS), [-1], np.int64([]), **FLOATS
    ),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistakes(lib, reference, mistake):
    check_mistake(lib, reference, MISTAKES[mistake])


def test_gradient_of_a_long_loop(lib):
    """It pushes a value in each round and pops it on the way back. Copying the lists would move terabytes."""

    def slope(x, rounds):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.while_loop(lambda i, _: i < rounds, lambda i, y: (i + 1, y * x), (0, x))[1]
        return tape.gradient(y, x)

    traced = Traced(slope, tf.TensorSpec([], tf.float32), tf.TensorSpec([], tf.int32))
    assert_close(traced.run(traced.session(lib), np.float32(1), np.int32(100_000))[0], np.float32(100_001), 0)
