import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Graph, Session, dtype_of
from support.compare import Traced, assert_close, fails_with
from support.values import random_array

DTYPES = ["float32", "int8", "complex128", "bool", object]


class Lists:
    """Builds list ops over fed values, so that nothing is checked or folded before the run."""

    def __init__(self, lib, dtype=tf.float32):
        self.graph, self.feeds, self.dtype = Graph(lib), {}, dtype

    def feed(self, value):
        name = self.graph.placeholder(dtype_of(value))
        self.feeds[name] = value
        return name

    def reserve(self, shape, length):
        inputs = self.feed(np.int64(shape)), self.feed(np.int32(length))
        return self.graph.add("TensorListReserve", *inputs, element_dtype=self.dtype)

    def from_tensor(self, value, shape=-1):
        return self.graph.add("TensorListFromTensor", self.feed(value), self.feed(np.int32(shape)))

    def get(self, items, index, shape=-1):
        inputs = self.feed(np.int32(index)), self.feed(np.int32(shape))
        return self.graph.add("TensorListGetItem", items, *inputs, element_dtype=self.dtype)

    def set(self, items, index, value, **attrs):
        return self.graph.add("TensorListSetItem", items, self.feed(np.int32(index)), self.feed(value), **attrs)

    def stack(self, items, shape=-1, **attrs):
        return self.graph.add("TensorListStack", items, self.feed(np.int32(shape)), element_dtype=self.dtype, **attrs)

    def run(self, fetches):
        return Session(self.graph).run(fetches, self.feeds)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(3,), (3, 2, 2), (3, 0)])
def test_rows_go_into_a_list_and_back(either_lib, rng, dtype, shape):
    value = random_array(rng, shape, dtype)
    lists = Lists(either_lib, dtype_of(value))
    items = lists.from_tensor(value)
    assert_close(lists.run(lists.stack(items, num_elements=3)), value, 0)
    assert_close(lists.run(lists.get(items, 2)), value[2, ...], 0)


@pytest.mark.parametrize(("value", "zero"), [(np.float32([1, 2]), 0), (np.array([b"a", b"b" * 40], object), b"")])
def test_unset_items_are_zeros_shaped_like_the_others(either_lib, value, zero):
    lists = Lists(either_lib, dtype_of(value))
    items = lists.set(lists.reserve([-1], 2), 1, value)
    assert lists.run(lists.get(items, 0)).tolist() == [zero, zero]
    assert lists.run(lists.stack(items)).tolist() == [[zero, zero], value.tolist()]


def test_declared_shapes_complete_each_other(either_lib):
    lists = Lists(either_lib)
    assert_close(lists.run(lists.get(lists.reserve([2, -1], 1), 0, [-1, 3])), np.zeros((2, 3), np.float32))
    assert lists.run(lists.stack(lists.reserve([2, -1], 0), [-1, 3])).shape == (0, 2, 3)


def test_items_may_differ_in_shape(either_lib):
    lists = Lists(either_lib)
    items = lists.set(lists.set(lists.reserve(-1, 2), 0, np.float32(5)), 1, np.float32([6, 7]))
    assert [item.tolist() for item in lists.run([lists.get(items, 0), lists.get(items, 1)])] == [5, [6, 7]]


def test_setting_an_item_leaves_other_readers_their_list(either_lib):
    lists = Lists(either_lib)
    first = lists.from_tensor(np.float32([1, 2]))
    second, third = lists.set(first, 0, np.float32(3)), lists.set(first, 1, np.float32(4))
    fourth = lists.set(third, 0, np.float32(5))
    results = lists.run([lists.stack(items) for items in (first, second, fourth)])
    assert np.stack(results).tolist() == [[1, 2], [3, 2], [5, 4]]


def test_setting_an_item_may_grow_the_list(either_lib):
    lists = Lists(either_lib)
    items = lists.set(lists.from_tensor(np.float32([1])), 2, np.float32(3), resize_if_index_out_of_bounds=True)
    assert lists.run(lists.stack(items)).tolist() == [1, 0, 3]


def test_lists_hold_lists(either_lib):
    lists = Lists(either_lib, tf.variant)
    inner = lists.from_tensor(np.float32([1, 2]))
    outer = lists.graph.add("TensorListSetItem", lists.reserve(-1, 1), lists.feed(np.int32(0)), inner)
    item, lists.dtype = lists.get(outer, 0), tf.float32
    assert lists.run(lists.stack(item)).tolist() == [1, 2]


MISTAKES = {
    "negative length": lambda lists: lists.stack(lists.reserve([], -1)),
    "scalar shape": lambda lists: lists.stack(lists.reserve(2, 1)),
    "negative size": lambda lists: lists.stack(lists.reserve([-2], 1)),
    "rows of a scalar": lambda lists: lists.stack(lists.from_tensor(np.float32(1))),
    "rows of another shape": lambda lists: lists.stack(lists.from_tensor(np.float32([[1]]), [2])),
    "get past the end": lambda lists: lists.get(lists.reserve([], 1), 1),
    "get before the start": lambda lists: lists.get(lists.reserve([], 1), -1),
    "get another dtype": lambda lists: lists.get(lists.from_tensor(np.int32([1])), 0),
    "get without a shape": lambda lists: lists.get(lists.reserve([-1], 1), 0),
    "set past the end": lambda lists: lists.stack(lists.set(lists.reserve([], 1), 1, np.float32(1))),
    "set before the start": lambda lists: lists.stack(lists.set(lists.reserve([], 1), -1, np.float32(1))),
    "set another dtype": lambda lists: lists.stack(lists.set(lists.reserve([], 1), 0, np.int32(1))),
    "set another shape": lambda lists: lists.stack(lists.set(lists.reserve([2], 1), 0, np.float32([1]))),
    "stack another length": lambda lists: lists.stack(lists.reserve([], 1), num_elements=2),
    "stack another shape": lambda lists: lists.stack(lists.reserve([2], 1), [3]),
    "stack without a shape": lambda lists: lists.stack(lists.reserve(-1, 0)),
    "stack uneven items": lambda lists: lists.stack(
        lists.set(lists.from_tensor(np.float32([1, 2])), 0, np.float32([1]))
    ),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistakes_are_invalid_arguments(either_lib, mistake):
    lists = Lists(either_lib)
    with fails_with(Code.INVALID_ARGUMENT):
        lists.run(MISTAKES[mistake](lists))


def test_loop_fills_a_long_list(lib):
    """Copying the list in each round would move terabytes."""

    def count_up(length):
        items = tf.TensorArray(tf.int32, length, element_shape=[])
        return tf.while_loop(lambda i, _: i < length, lambda i, items: (i + 1, items.write(i, i)), (0, items))[
            1
        ].stack()

    traced = Traced(count_up, tf.TensorSpec([], tf.int32))
    assert_close(traced.run(traced.session(lib), np.int32(200_000))[0], np.arange(200_000, dtype=np.int32))
