from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, dtype_of
from support.compare import Traced, assert_close, fails_with
from support.fed import FedGraph, check_mistake, check_scenario
from support.values import COMPLEX_DTYPES, FLOAT_DTYPES, random_array

TABLE = np.arange(6, dtype=np.float32).reshape(3, 2)
ONE = np.float32(1)


def variable(g, value, name="v"):
    handle = g.VarHandleOp(dtype=dtype_of(value), shape=None, shared_name=name)
    g.AssignVariableOp(handle, value)
    g.run()
    return handle


def read(g, handle, like=TABLE):
    return g.ReadVariableOp(handle, dtype=dtype_of(like))


@pytest.mark.parametrize(
    ("kind", "dtype"),
    [(kind, dtype) for kind in ("Update", "Add", "Sub", "Mul", "Div", "Min", "Max") for dtype in ("float32", "int8")]
    + [("Update", object), ("Update", "bool"), ("Add", "float16"), ("Div", "complex64"), ("Max", "uint64")],
)
def test_scatters(lib, reference, rng, kind, dtype):
    value, updates = random_array(rng, (5, 3), dtype), random_array(rng, (2, 2, 3), dtype)
    if kind == "Div":
        updates[updates == 0] = 1
    indices = np.int64([[4, 0], [1, 3 if kind == "Update" else 4]])

    def scenario(g):
        handle = variable(g, value)
        getattr(g, f"ResourceScatter{kind}")(handle, indices, updates)
        getattr(g, f"ResourceScatter{kind}")(handle, [2], updates[0, 0, 0, ...])
        if kind not in ("Mul", "Div"):
            getattr(g, f"ResourceScatterNd{kind}")(handle, [[0, 1], [4, 2], [3, 0]], updates[1, 1])
        return g.run(read(g, handle, value), g.ResourceGatherNd(handle, [[4], [0]], dtype=dtype_of(value)))

    check_scenario(lib, reference, scenario)


@pytest.mark.parametrize("value", [np.float32([[7], [8]]), np.float32(9)])
def test_slice_assignment(lib, reference, value):
    def scenario(g):
        handle = variable(g, TABLE)
        g.ResourceStridedSliceAssign(handle, [2, 1], [0, 2], [-2, 1], value, end_mask=1)
        return g.run(read(g, handle))

    check_scenario(lib, reference, scenario)


GRADIENT = None
STEPS = [
    ("GradientDescent", 1, [0.1, GRADIENT], {}),
    ("RMSProp", 3, [0.1, 0.9, 0.5, 0.01, GRADIENT], {}),
    *[("Adam", 3, [0.8, 0.7, 0.1, 0.9, 0.95, 0.01, GRADIENT], {"use_nesterov": flag}) for flag in (False, True)],
    *[("Momentum", 2, [0.1, GRADIENT, 0.9], {"use_nesterov": flag}) for flag in (False, True)],
    *[("KerasMomentum", 2, [0.1, GRADIENT, 0.9], {"use_nesterov": flag}) for flag in (False, True)],
    ("Adagrad", 2, [0.1, GRADIENT], {}),
    *[("AdagradV2", 2, [0.1, 0.01, GRADIENT], {"update_slots": flag}) for flag in (False, True)],
]


@pytest.mark.parametrize("dtype", FLOAT_DTYPES + COMPLEX_DTYPES)
@pytest.mark.parametrize(("rule", "count", "settings", "attrs"), STEPS)
def test_optimiser_steps(lib, reference, rng, dtype, rule, count, settings, attrs):
    size = 100_003 if dtype == "float32" else 515
    gradient = random_array(rng, size, dtype)
    values = [rng.uniform(2, 3, size).astype(dtype) for _ in range(count)]
    operands = [gradient if setting is GRADIENT else np.array(setting, dtype) for setting in settings]

    def scenario(g):
        handles = [variable(g, value, f"v{i}") for i, value in enumerate(values)]
        getattr(g, f"ResourceApply{rule}")(*handles, *operands, **attrs)
        return g.run(*(read(g, handle, gradient) for handle in handles))

    check_scenario(lib, reference, scenario)


def unset(g):
    return g.VarHandleOp(dtype=tf.float32, shape=None, shared_name="unset")


MISTAKES = {
    "row past the end": lambda g: g.ResourceScatterAdd(variable(g, TABLE), [3], ONE),
    "negative row": lambda g: g.ResourceScatterUpdate(variable(g, TABLE), [-1], ONE),
    "too many updates": lambda g: g.ResourceScatterSub(variable(g, TABLE), [0], TABLE),
    "integer division by zero": lambda g: g.ResourceScatterDiv(variable(g, np.int32([1])), [0], 0),
    "tuple past the end": lambda g: g.ResourceScatterNdUpdate(variable(g, TABLE), [[0, 2]], np.float32([1])),
    "gather past the end": lambda g: g.run(g.ResourceGatherNd(variable(g, TABLE), [[3]], dtype=tf.float32)),
    "slice of another shape": lambda g: g.ResourceStridedSliceAssign(variable(g, TABLE), [0], [2], [1], TABLE),
    "gradient of another shape": lambda g: g.ResourceApplyGradientDescent(variable(g, TABLE), ONE, TABLE.T),
    "vector of rates": lambda g: g.ResourceApplyGradientDescent(variable(g, TABLE), TABLE[0], TABLE),
    "slot of another shape": lambda g: g.ResourceApplyAdagrad(variable(g, TABLE), variable(g, ONE, "s"), ONE, TABLE),
    "scatter without a value": lambda g: g.ResourceScatterAdd(unset(g), [0], ONE),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistakes(lib, reference, mistake):
    check_mistake(lib, reference, MISTAKES[mistake])


def test_step_names_the_slot_that_has_no_value(lib):
    """TensorFlow calls this an internal error."""
    g = FedGraph(lib)
    handle = variable(g, TABLE)
    g.ResourceApplyAdagrad(handle, unset(g), ONE, TABLE)
    with fails_with(Code.NOT_FOUND, "'unset'"):
        g.run()
    assert_close(g.run(read(g, handle))[0], TABLE, 0)


@pytest.mark.parametrize(("indices", "update"), [([0, 3], ONE), ([0], np.int8(1))])
def test_failed_update_changes_nothing(lib, indices, update):
    g = FedGraph(lib)
    handle = variable(g, TABLE)
    g.ResourceScatterAdd(handle, indices, update)
    with fails_with(Code.INVALID_ARGUMENT):
        g.run()
    assert_close(g.run(read(g, handle))[0], TABLE, 0)


def test_snapshots_stay_and_later_reads_follow(lib):
    g = FedGraph(lib)
    handle = variable(g, TABLE)
    alone = g.graph.add("ReadVariableOp", handle, dtype=tf.float32)
    before = read(g, handle)
    step = g.ResourceApplyGradientDescent(handle, ONE, before)
    g.ResourceScatterAdd(handle, [0, 1, 2], ONE)
    assert_close(g.session.run(alone), TABLE, 0)
    assert_close(g.run(before)[0], TABLE, 0)
    assert_close(g.session.run(alone), np.ones_like(TABLE), 0)
    g.session.run(feeds=g.feeds, targets=[step])
    assert_close(g.session.run(alone), np.zeros_like(TABLE), 0)


def test_concurrent_steps_are_atomic(lib):
    """Two steps take the same variables in opposite orders, and every element must count them all."""
    g = FedGraph(lib)
    zeros = np.zeros(20_000, np.float32)
    first, second = variable(g, zeros, "a"), variable(g, zeros, "b")
    operands = [g.graph.constant(value) for value in (np.float32(0), zeros + 1, ONE)]
    steps = [g.graph.add("ResourceApplyMomentum", *pair, *operands) for pair in ((first, second), (second, first))]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda step: g.session.run(targets=[step]), steps * 200))
    assert np.unique(g.run(read(g, first), read(g, second))).tolist() == [200]


def test_sparse_updates_do_not_copy_the_variable(lib):
    """Copying it in each round would move terabytes."""

    def count(rounds):
        def add_one(i):
            tf.raw_ops.ResourceScatterAdd(resource=handle, indices=[5], updates=1.0)
            return [i + 1]

        handle = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[1 << 22], shared_name="large")
        tf.raw_ops.AssignVariableOp(resource=handle, value=tf.zeros([1 << 22]))
        tf.while_loop(lambda i: i < rounds, add_one, [0])
        return tf.raw_ops.ResourceGather(resource=handle, indices=5, dtype=tf.float32)

    traced = Traced(count, tf.TensorSpec([], tf.int32))
    assert traced.run(traced.session(lib), np.int32(200_000)) == [200_000]
