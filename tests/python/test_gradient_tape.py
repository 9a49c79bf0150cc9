import gc
import os
import pickle
import weakref
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tfc
from tfc import raw_ops

Pair = namedtuple("Pair", "first second")


def plain(nest):
    """Tensors of either library as lists, in the same containers."""
    return tf.nest.map_structure(lambda leaf: None if leaf is None else np.asarray(leaf).tolist(), nest)


def nested_sources(lib):
    x, v, unused = lib.constant([1.0, 2.0]), lib.Variable(3.0), lib.Variable([1.0])
    with lib.GradientTape(persistent=True) as tape:
        tape.watch({"x": x})
        y = x * x * v
    sources = {"b": Pair(x, [v]), "a": (unused,)}
    return [tape.gradient(y, sources, unconnected_gradients=kind) for kind in ("none", "zero")]


def weighted_targets(lib):
    x = lib.Variable([1.0, 2.0])
    with lib.GradientTape(persistent=True) as tape:
        y, z = x * x, -x
    weights = lib.constant([10.0, 100.0])
    return [
        tape.gradient([y, z], x),
        tape.gradient(y, x, weights),
        tape.gradient(y, x, [weights]),
        tape.gradient([y, z], x, [weights, -weights]),
        tape.gradient({"y": y, "z": z}, x, {"z": weights, "y": 2 * weights}),
        tape.gradient(x, x),
    ]


def what_is_watched(lib):
    free, frozen = lib.Variable(2.0), lib.Variable(3.0, trainable=False)
    results = []
    for automatic, asked in [(True, []), (True, [frozen]), (False, []), (False, [frozen])]:
        with lib.GradientTape(watch_accessed_variables=automatic) as tape:
            tape.watch(asked)
            y = free * frozen
        results.append([tape.gradient(y, [free, frozen]), sorted(float(v) for v in tape.watched_variables())])
    return results


def pause_reset_and_reuse(lib):
    x = lib.Variable(3.0)
    with lib.GradientTape() as tape:
        forgotten = x * x
        tape.reset()
        with tape.stop_recording():
            unseen = x * x
        first = tape.gradient(forgotten + unseen * x, x)
    with tape:
        y = x * 5.0
    return first, tape.gradient(y, x)


def second_order(lib):
    x = lib.Variable(3.0)
    with lib.GradientTape() as outer:
        with lib.GradientTape() as inner:
            y = x * x * x
        slope = inner.gradient(y, x)
    return slope, outer.gradient(slope, x)


def lists_of_tensors(lib):
    x, v = lib.constant(2.0), lib.Variable(3.0)
    with lib.GradientTape() as tape:
        tape.watch(x)
        y = lib.raw_ops.Mul(x=[[x, v], [1.0, x * v]], y=lib.constant([1.0, 10.0])) + lib.constant(x)
    return y, tape.gradient(y, [x, v])


def indexing_and_operators(lib):
    v = lib.Variable(np.arange(1.0, 7.0).reshape(2, 3))
    with lib.GradientTape() as tape:
        first, second = v[0], v[1]
        ys = [v[:, ::-2] ** 2.0, abs(-first) / 4.0, second[None] @ v[0, :, None], v[v > 4.0], 1.0 - v % 4.0]
    return tape.gradient(ys, v)


def jacobians(lib):
    x, scale, unused = lib.Variable([[1.0, 2.0]]), lib.Variable(3.0), lib.Variable(1.0)
    results = []
    for persistent in (False, True):
        with lib.GradientTape() as outer:
            with lib.GradientTape(persistent) as tape:
                y = x * x * scale
            jacobian = tape.jacobian(y, [x, scale, unused])
        results.append([jacobian, outer.gradient(jacobian[0], x)])
    return results


def custom_gradients(lib):
    v = lib.Variable(2.0)

    @lib.custom_gradient
    def two_results(x, y, *, factor):
        return (x * y, x + y), lambda first, second: (first * factor + second, None)

    @lib.custom_gradient
    def with_variable(x):
        def gradient(upstream, variables):
            return upstream * 7.0, [upstream * 11.0 * variable for variable in variables]

        return x * v, gradient

    @lib.custom_gradient
    def identity(x):
        return x * 1.0, lambda upstream: upstream * 13.0

    x, y = lib.constant(3.0), lib.constant(4.0)
    with lib.GradientTape(persistent=True) as tape:
        tape.watch([x, y])
        results = [two_results(x, y, factor=5.0)[0], with_variable(x), identity(v)]
    return results, [tape.gradient(result, [x, y, v]) for result in results]


def forward_mode(lib):
    accumulate = getattr(lib, "autodiff", lib).ForwardAccumulator
    x, v, other = lib.constant([1.0, 2.0]), lib.Variable(3.0), lib.constant(1.0)
    along = lib.constant([1.0, 10.0])
    with accumulate([x, v], [along, lib.constant(100.0)]) as accumulator:
        y = x * x * v
    results = [accumulator.jvp([y, other], unconnected_gradients=kind) for kind in ("none", "zero")]
    with accumulate(x, along) as outer, accumulate(x, along) as inner:
        y = x * x * x
    results.append(outer.jvp(inner.jvp(y)))
    with accumulate(x, along) as accumulator:
        with lib.GradientTape() as tape:
            tape.watch(x)
            y = x * x * x
        results.append(accumulator.jvp(tape.gradient(y, x)))
    with lib.GradientTape() as tape:
        tape.watch(x)
        with accumulate(x, along) as accumulator:
            y = x * x * x
    return results, tape.gradient(accumulator.jvp(y), x)


@pytest.mark.parametrize(
    "program",
    [
        *(nested_sources, weighted_targets, what_is_watched, pause_reset_and_reuse, second_order, lists_of_tensors),
        *(indexing_and_operators, jacobians, custom_gradients, forward_mode),
    ],
)
def test_program_gives_what_it_does_in_tensorflow(program):
    assert plain(program(tfc)) == plain(program(tf))


@pytest.mark.parametrize("lib", [tfc, tf], ids=["tfc", "tensorflow"])
def test_misuse_raises_what_it_does_in_tensorflow(lib):
    x = lib.Variable(1.0)
    with lib.GradientTape() as tape:
        y = x * x
        with pytest.raises(ValueError, match="recording"):
            tape.__enter__()
        with pytest.raises(ValueError, match="float"):
            tape.watch(1.0)
    with pytest.raises(ValueError, match="recording"), tape.stop_recording():
        pass
    with pytest.raises(TypeError, match="None"):
        tape.gradient(None, x)
    with pytest.raises(ValueError, match="nothing"):
        tape.gradient(y, x, unconnected_gradients="nothing")
    assert float(tape.gradient(y, x)) == 2
    with pytest.raises(RuntimeError, match="persistent"):
        tape.gradient(y, x)
    with pytest.raises(ValueError, match=r"(?i)primal"):
        getattr(lib, "autodiff", lib).ForwardAccumulator([x, x], [y, y])


def test_refused_output_gradients_leave_the_tape_recording():
    x = tfc.Variable([1.0, 2.0])
    with tfc.GradientTape() as tape:
        y = x * x
        with pytest.raises(tfc.errors.InvalidArgumentError):
            tape.gradient(y, x, tfc.constant([1, 2]))
        with pytest.raises(ValueError, match="list or tuple of 2"):
            tape.gradient([y, y], x, [y])
        z = y * 2
    assert plain(tape.gradient([z, y], x, [[1, 10], None])) == [6, 84]


def test_looking_at_a_variable_is_not_recorded():
    v = tfc.Variable([1.0])
    with tfc.GradientTape() as tape:
        assert (v.shape, v.dtype, v.numpy(), len(v), float(v)) == ((1,), tfc.float32, 1, 1, 1)
        assert "[1.]" in repr(pickle.loads(pickle.dumps(v.assign([1.0]))))
    assert tape.watched_variables() == ()


def test_conversions_keep_the_gradient():
    x = tfc.Variable(2.0)
    with tfc.GradientTape(persistent=True) as tape:
        ys = [tfc.constant(x, "float64"), tfc.constant(x, shape=[2, 3]), tfc.constant([x, x], shape=[2, 1])]
        ys.append(tfc.constant([1.0, 5.0]) * [x, x])
        copy = tfc.Variable(x) * 1
        with pytest.raises(ValueError, match="differ in shape"):
            tfc.constant([x, [x]])
    assert [y.shape for y in ys] == [(), (2, 3), (2, 1), (2,)]
    assert plain([tape.gradient(y, x) for y in [*ys, copy]]) == [1, 6, 2, 6, None]


def test_gathers_give_slices_that_update_sparsely_or_densely():
    table = tfc.Variable(np.zeros((4, 2), np.float32))
    with tfc.GradientTape() as tape:
        y = raw_ops.ResourceGather(resource=table, indices=[3, 0, 3], dtype=table.dtype) * [1.0, 2.0]
    slices = tape.gradient(y, table)
    dense = np.float32([[1, 2], [0, 0], [0, 0], [2, 4]])
    assert plain([slices.indices, slices.values, slices.dense_shape]) == [[3, 0, 3], [[1, 2]] * 3, [4, 2]]
    np.testing.assert_array_equal(slices, dense)
    np.testing.assert_array_equal(table.scatter_sub(slices).assign_sub(0.5 * slices), -1.5 * dense)


def test_slices_stand_for_their_dense_tensor():
    slices = pickle.loads(pickle.dumps(tfc.IndexedSlices([1.0, 2.0, 4.0], [2, 0, 2], [3])))
    assert (slices.shape, slices.dtype, type(-slices)) == ((3,), tfc.float32, tfc.IndexedSlices)
    same = [slices.numpy(), slices + 0, raw_ops.Identity(input=slices), tfc.constant(slices), (-slices) * -1]
    same += [tfc.Variable(np.zeros(3, np.float32)).scatter_add(slices), tfc.Variable([9.0, 9, 9]).assign(slices)]
    assert [np.asarray(value).tolist() for value in same] == [[2, 0, 5]] * 7
    with pytest.raises(ValueError, match="dense_shape"):
        tfc.IndexedSlices([1.0], [0]) * 2
    with pytest.raises(TypeError, match="IndexedSlices"):
        tfc.Variable([1.0]).scatter_add([1.0])


def test_pickled_variable_stays_frozen():
    v = pickle.loads(pickle.dumps(tfc.Variable(1.0, trainable=False, name="mean")))
    with tfc.GradientTape() as tape:
        y = v * v
    assert (v.trainable, v.name, tape.gradient(y, v)) == (False, "mean", None)


def with_gradient(gradient, x):
    return tfc.custom_gradient(lambda x: (x * 1, gradient))(x)


def test_exception_in_a_custom_gradient_reaches_the_caller_as_itself():
    error, x = KeyboardInterrupt(), tfc.Variable(1.0)

    def fail(_):
        raise error

    with tfc.GradientTape(persistent=True) as tape:
        y, z = with_gradient(fail, x), x * 2
    with pytest.raises(KeyboardInterrupt) as caught:
        tape.gradient(y, x)
    assert caught.value is error
    assert tape.gradient(z, x) == 2
    with pytest.raises(KeyboardInterrupt), tfc.ForwardAccumulator(x, 1.0):
        with_gradient(fail, x)


def test_custom_gradient_holds_in_forward_mode_and_on_methods():
    class Layer:
        @tfc.custom_gradient
        def scale(self, x, factor):
            return x * factor, lambda upstream: (upstream * 7, None)

    x = tfc.constant(1.0)
    with tfc.ForwardAccumulator(x, 2.0) as accumulator:
        y = Layer().scale(x, 3.0)
    assert plain([y, accumulator.jvp(y), Layer().scale(x, 3.0)]) == [3, 14, 3]


def test_malformed_custom_gradients_are_explained():
    x, other = tfc.Variable(1.0), tfc.Variable(1.0, name="other")
    with tfc.GradientTape() as tape:
        with pytest.raises(TypeError, match="its result and a gradient function"):
            tfc.custom_gradient(lambda x: x)(x)
        with pytest.raises(TypeError, match=r"\(other\).*'variables'"):
            tfc.custom_gradient(lambda x: (x * other, lambda upstream: upstream))(x)
        y = with_gradient(lambda upstream: (upstream, upstream), x)
    with pytest.raises(ValueError, match="1 gradients for the arguments, not 2"):
        tape.gradient(y, x)


def test_custom_gradient_goes_when_it_has_been_used():
    x = tfc.Variable(1.0)
    gradient = lambda upstream: upstream  # noqa: E731
    reference = weakref.ref(gradient)
    with tfc.GradientTape() as tape:
        y = with_gradient(gradient, x)
    del gradient
    gc.collect()
    assert reference() is not None
    assert tape.gradient(y, x) == 1
    assert reference() is None


def test_custom_gradient_that_refers_to_its_tape_is_collected():
    def record():
        with tfc.GradientTape() as tape:
            y = with_gradient(lambda upstream: (tape, y), tfc.Variable(1.0))
        return weakref.ref(tape)

    reference = record()
    gc.collect()
    assert reference() is None


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20


@pytest.mark.parametrize("persistent", [False, True])
def test_recorded_values_go_with_the_gradient_or_else_with_the_tape(persistent):
    x = tfc.Variable(1.0)
    with tfc.GradientTape(persistent) as tape:
        y = raw_ops.Sum(input=x * tfc.from_dlpack(array := np.ones(8, np.float32)), axis=0)
    reference = weakref.ref(array)
    del array
    assert reference() is not None
    assert tape.gradient(y, x) == 8
    assert (reference() is not None) == persistent
    del tape
    assert reference() is None


def test_training_steps_leak_nothing():
    x = tfc.Variable(np.ones(1 << 16, np.float32))

    def step():
        with tfc.ForwardAccumulator(x, x), tfc.GradientTape() as tape:
            square = x * x
            y = with_gradient(lambda upstream: upstream * square, square)
        tape.gradient(y, x)

    for _ in range(20):
        step()
    before = resident_megabytes()
    for _ in range(300):
        step()
    assert resident_megabytes() - before < 20  # One tensor for each step would be 75.


def test_tapes_keep_to_their_threads():
    x = tfc.Variable(3.0)

    def slope(factor):
        with tfc.GradientTape() as tape:
            y = with_gradient(lambda upstream: upstream * factor, x * x)
        return float(tape.gradient(y, x))

    with ThreadPoolExecutor(4) as pool:
        with tfc.GradientTape() as tape:
            assert list(pool.map(slope, range(40))) == [6 * factor for factor in range(40)]
            assert tape.watched_variables() == ()
            y = x * x
            with pytest.raises(RuntimeError, match="one thread at a time"):
                pool.submit(tape.gradient, y, x).result()
        assert pool.submit(tape.gradient, y, x).result() == 6


def test_graph_gradients():
    graph = tfc.Graph()
    x, unused = graph.placeholder("float32", [2], name="x"), graph.placeholder("float32", [])
    y = graph.add_operation("Mul", [x, x]).outputs[0]
    slope, nothing = graph.gradients(y, ["x", unused])
    [weighted] = graph.gradients([y], x, graph.constant([1.0, 10.0]), prefix="weighted")
    assert (nothing, slope.name.split("/")[0], weighted.name.split("/")[0]) == (None, "gradients", "weighted")
    assert plain(tfc.Session(graph).run([slope, weighted], {x: [1, 2]})) == [[2, 4], [2, 40]]
    with pytest.raises(ValueError, match="1 ys, but 2 grad_ys"):
        graph.gradients(y, x, [x, x])
    with pytest.raises(tfc.errors.InvalidArgumentError, match="prefix"):
        graph.gradients(y, x, prefix="weighted")


def test_handle_as_a_source_has_the_shape_of_its_variable():
    table = tfc.Variable([1.0, 2.0])
    with tfc.GradientTape() as tape:
        y = raw_ops.ResourceGather(resource=table, indices=[1], dtype=table.dtype)
    assert plain(tape.gradient(y, table.handle)) == [0, 1]
