import numpy as np
import pytest
import tensorflow as tf

from support.client import dtype_of
from support.fed import check_mistake, check_scenario
from support.values import random_array

FLOW = np.float32(0)
ROWS = np.arange(6, dtype=np.float32).reshape(3, 2)


def array(g, size=3, dtype=tf.float32, **attrs):
    return g.TensorArrayV3(size, dtype=dtype, **attrs)


def write(g, handle, index, value=ROWS):
    g.TensorArrayWriteV3(handle, index, value, FLOW)
    return handle


def read(g, handle, index, dtype=tf.float32):
    return g.TensorArrayReadV3(handle, index, FLOW, dtype=dtype)


def then(handle, _):
    return handle


@pytest.mark.parametrize("dtype", ["float32", "int8", "bool"])
def test_scatter_gather_split_and_concat(lib, reference, rng, dtype):
    value = random_array(rng, (3, 2), dtype)
    typed = {"dtype": dtype_of(value)}

    def scenario(g):
        first, second = (array(g, 1, dynamic_size=True, clear_after_read=False, **typed) for _ in range(2))
        g.TensorArrayScatterV3(first, [3, 0, 1], value, FLOW)
        g.TensorArraySplitV3(second, value, np.int64([2, 0, 1]), FLOW)
        joined = g.TensorArrayConcatV3(second, FLOW, **typed)
        gathered = g.TensorArrayGatherV3(first, [1, 2, 3, 1], FLOW, element_shape=[2], **typed)
        return g.run(joined, f"{joined}:1", gathered, read(g, first, 0, **typed), g.TensorArraySizeV3(first, FLOW))

    check_scenario(lib, reference, scenario, 0)


def test_empty_arrays_take_the_declared_shape(lib, reference):
    def scenario(g):
        return g.run(
            g.TensorArrayGatherV3(array(g, 0), [], FLOW, dtype=tf.float32, element_shape=[2]),
            g.TensorArrayConcatV3(array(g, 0), FLOW, dtype=tf.float32, element_shape_except0=[2]),
        )

    check_scenario(lib, reference, scenario)


def test_identical_shapes_are_learnt_from_a_write(lib, reference):
    check_scenario(lib, reference, lambda g: g.run(read(g, write(g, array(g, identical_element_shapes=True), 0), 1)))


def test_each_run_has_a_new_array(lib, reference):
    def scenario(g):
        item = read(g, write(g, array(g), 0), 0)
        return g.run(item) + g.run(item)

    check_scenario(lib, reference, scenario)


def test_gradients_add_up_by_source(lib, reference):
    def scenario(g):
        forward = write(g, write(g, array(g), 0), 1, ROWS[0])
        first, same, other = (g.TensorArrayGradV3(forward, FLOW, source=source) for source in ("a", "a", "b"))
        write(g, first, 0)
        write(g, same, 0)
        return g.run(read(g, first, 0), read(g, first, 1), read(g, other, 0))

    check_scenario(lib, reference, scenario)


def stack(g, limit=-1):
    return g.StackV2(limit, elem_type=tf.float32)


def test_stack_pops_in_reverse(lib, reference):
    def scenario(g):
        handle = stack(g, 2)
        pushed = [g.StackPushV2(handle, value) for value in (ROWS, ROWS[1])]
        popped = [g.StackPopV2(handle, elem_type=tf.float32) for _ in pushed]
        g.StackCloseV2(handle)
        return g.run(*pushed, *popped)

    check_scenario(lib, reference, scenario)


MISTAKES = {
    "negative size": lambda g: array(g, -1),
    "write past the end": lambda g: write(g, array(g), 3),
    "write before the start": lambda g: write(g, array(g, dynamic_size=True), -1),
    "write twice": lambda g: write(g, write(g, array(g), 0), 0),
    "write after a read": lambda g: write(g, then(a := array(g, element_shape=[3, 2]), read(g, a, 0)), 0),
    "write another dtype": lambda g: write(g, array(g), 0, 1),
    "write another shape": lambda g: write(g, array(g, element_shape=[2]), 0),
    "read twice": lambda g: read(g, then(a := write(g, array(g), 0), read(g, a, 0)), 0),
    "read without a shape": lambda g: read(g, array(g), 0),
    "read past the end": lambda g: read(g, array(g, element_shape=[]), 3),
    "closed array": lambda g: write(g, then(a := array(g), g.TensorArrayCloseV3(a)), 0),
    "gather nothing": lambda g: g.TensorArrayGatherV3(array(g), [], FLOW, dtype=tf.float32),
    "gather uneven items": lambda g: g.TensorArrayGatherV3(
        write(g, write(g, array(g), 0), 1, ROWS[0]), [0, 1], FLOW, dtype=tf.float32
    ),
    "concat scalars": lambda g: g.TensorArrayConcatV3(array(g, element_shape=[]), FLOW, dtype=tf.float32),
    "scatter too few": lambda g: g.TensorArrayScatterV3(array(g), [0], ROWS, FLOW),
    "split into too few": lambda g: g.TensorArraySplitV3(array(g), ROWS, np.int64([3]), FLOW),
    "grow after a gradient": lambda g: write(
        g, then(a := array(g, dynamic_size=True), g.TensorArrayGradV3(a, FLOW, source="a")), 3
    ),
    "pop nothing": lambda g: g.StackPopV2(stack(g), elem_type=tf.float32),
    "push past the limit": lambda g: g.StackPushV2(stack(g, 0), ROWS),
    "push another dtype": lambda g: g.StackPushV2(stack(g), 1),
    "closed stack": lambda g: g.StackPushV2(then(s := stack(g), g.StackCloseV2(s)), ROWS),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistakes(lib, reference, mistake):
    check_mistake(lib, reference, MISTAKES[mistake])
