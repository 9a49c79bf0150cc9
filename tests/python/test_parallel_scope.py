import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfc
from tfc import errors, raw_ops


@pytest.fixture
def device():
    return tfc.ParallelDevice(["CPU:0", "CPU:1"])


def values(device, tensor):
    return [part.numpy().tolist() for part in device.unpack(tensor)]


def all_sum(x):
    keys = {"group_size": 2, "group_key": 1, "instance_key": 1, "subdiv_offsets": []}
    return raw_ops.CollectiveReduce(input=x, merge_op="Add", final_op="Id", **keys)


def test_operators_and_raw_ops_follow_a_parallel_input(device):
    x, plain = device.pack([np.float32([1, 2]), np.float32([3, 4])]), tfc.constant([1.0, 1.0])

    for _ in range(2):  # An operator keeps its op for the next call.
        assert (plain + plain).numpy().tolist() == [2, 2]
        assert values(device, x + plain) == [[2, 3], [4, 5]]
    assert values(device, all_sum(x[::-1])) == [[6, 4], [6, 4]]
    assert values(device, tfc.constant([x[0], 0.0])) == [[1, 0], [3, 0]]
    assert (x.shape, x.dtype, plain.device) == ((2,), tfc.float32, "cpu")
    assert repr(x) == f"tfc.Tensor(<on {x.device}>, shape=(2,), dtype=float32)"
    with pytest.raises(errors.UnimplementedError, match="unpack it"):
        x.numpy()


def test_each_replica_has_its_own_index(device):
    table, own = tfc.constant([10, 20, 30]), device.device_ids

    assert values(device, table[own]) == [10, 20]
    assert values(device, table[own + 1 :]) == [[20, 30], [30]]
    assert values(device, tfc.constant(own, shape=[2])) == [[0, 0], [1, 1]]


def test_each_replica_has_its_own_sparse_gradient(device):
    rows = device.pack([np.int32([0]), np.int32([1, 1])])
    with device:
        table = tfc.Variable([1.0, 2.0])
        with tfc.GradientTape() as tape:
            y = raw_ops.ResourceGather(resource=table.handle, indices=rows, dtype=tfc.float32)
        gradient = tape.gradient(y, table)
        table.scatter_sub(gradient)

    assert (values(device, gradient), values(device, table)) == ([[1, 0], [0, 2]], [[0, 2], [1, 0]])
    assert gradient.ndim == 1


def test_the_scope_is_the_threads_own_and_nests(device):
    def placed():
        return (-tfc.constant(1)).device

    with device, ThreadPoolExecutor(1) as pool:
        with tfc.ParallelDevice(["CPU:1", "CPU:2"]) as inner:
            assert placed() == inner.device_ids.device
        assert placed() == device.device_ids.device != inner.device_ids.device
        assert pool.submit(placed).result() == "cpu"
    assert placed() == "cpu"


def test_nests_and_variables_are_packed_and_unpacked(device):
    variables = [tfc.Variable(1.0), tfc.Variable(2.0)]
    with device:
        nest = device.pack([{"a": variable, "b": (index,)} for index, variable in enumerate(variables)])
        first, second = device.unpack(nest)
        assert float(variables[1]) == 2

    assert [float(first["a"]), float(second["a"]), int(first["b"][0]), int(second["b"][0])] == [1, 2, 0, 1]
    assert values(device, device.device_ids) == [0, 1]


def test_a_variable_has_a_value_for_each_replica(device):
    start = device.pack([1.0, 2.0])
    with device:
        own, same = tfc.Variable(start), tfc.Variable([0.0])
    own.assign_add(10)
    same.assign(own[None] * 2)

    assert (values(device, own), values(device, same), values(device, start)) == ([11, 12], [[22], [24]], [1, 2])
    assert (own.device, same.shape) == (start.device, (1,))


@pytest.mark.parametrize("wrap", [lambda function: function, tfc.function], ids=["eager", "function"])
def test_each_replica_has_its_own_gradient(device, wrap):
    x = device.pack([np.float32([[1, 2]]), np.float32([[3, 4], [5, 6]])])
    with device:
        weights = tfc.Variable([1.0, -1.0])

    def loss(x):
        return raw_ops.Mean(input=raw_ops.Sum(input=x * weights, axis=1) ** 2, axis=0)

    def gradient(loss, x):
        with tfc.GradientTape() as tape:
            y = loss(x)
        return tape.gradient(y, weights)

    assert values(device, gradient(wrap(loss), x)) == [[-2, -4], [-8, -10]]
    with device:
        assert values(device, wrap(lambda x: all_sum(gradient(loss, x)))(x)) == [[-10, -14]] * 2


def test_forward_mode(device):
    x = device.pack([1.0, 2.0])
    with tfc.ForwardAccumulator(x, tfc.constant(1.0)) as accumulator:
        y = x * x

    assert values(device, accumulator.jvp(y)) == [2, 4]


def test_a_function_makes_variables_for_each_replica(device):
    made = []

    @tfc.function
    def accumulate(x):
        made[:] = made or [tfc.Variable([1.0])]
        assert (made[0] + 0).shape == (1,)
        return made[0].assign_add(x[None]) + tfc.constant(device.device_ids, tfc.float32)

    with device:
        results = [accumulate(device.pack([1.0, 2.0])) for _ in range(2)]

    assert values(device, results[1]) == [[3], [6]]


def test_no_gradient_passes_between_replicas(device):
    x = device.pack([1.0, 2.0])
    for crossing in (all_sum, lambda x: device.unpack(x)[0]):
        with tfc.GradientTape() as tape:
            tape.watch(x)
            y = crossing(x)
        with pytest.raises((LookupError, errors.NotFoundError), match="between replicas"):
            tape.gradient(y, x)


def test_bad_uses(device):
    with pytest.raises(TypeError, match="list of names"):
        tfc.ParallelDevice("CPU:0")
    with pytest.raises(ValueError, match="at least one"):
        tfc.ParallelDevice([])
    with pytest.raises(errors.InvalidArgumentError, match="GPU:0"):
        tfc.ParallelDevice(["GPU:0"])
    with pytest.raises(ValueError, match="each of 2 components"):
        device.pack([1.0])
    with pytest.raises(ValueError, match="dict with the keys"):
        device.pack([{"a": 1}, {"b": 1}])
    with pytest.raises(TypeError, match="only tensors"):
        device.unpack(1.0)
    for use in (device.__enter__, lambda: device.pack([1, 2]), lambda: device.unpack(device.device_ids)):
        with pytest.raises(NotImplementedError, match=r"inside a tfc\.function"):
            tfc.function(use)()


def test_a_device_with_one_component_gives_its_values():
    with tfc.ParallelDevice(["CPU:3"]):
        assert (tfc.constant([1, 2]) * 2).numpy().tolist() == [2, 4]


def test_a_pickled_device_is_the_same_device(device):
    assert values(pickle.loads(pickle.dumps(device)), device.pack([1, 2])) == [1, 2]
