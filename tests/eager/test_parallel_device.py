import ctypes
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, array_of
from support.command import ROOT, attempt, compiled
from support.devices import WrappingDevice, copy_to, full_name, packed, run_on, shape_of
from support.eager import Context, fails, pointers
from support.gradients import Tape

ONE = np.int32(1)
SUM = {"merge_op": "Add", "final_op": "Id"}


class Parallel:
    def __init__(self, context, cpus=(0, 1, 2), name="PARALLEL:0"):
        self.context, self.lib, self.name, self.count = context, context.lib, full_name(name), len(cpus)
        components = array_of(ctypes.c_char_p, [f"CPU:{cpu}".encode() for cpu in cpus])
        self.lib.TFC_RegisterParallelDevice(context.pointer, self.name, components, self.count)

    def pack(self, *values):
        parts = pointers([self.context.handle(value) for value in values])
        return self.context.own(self.lib.TFC_ParallelDevicePack(self.context.pointer, self.name, parts, len(parts)))

    def parts(self, handle):
        parts = (ctypes.c_void_p * self.count)()
        self.lib.TFC_ParallelDeviceUnpack(self.context.pointer, self.name, handle, parts, self.count)
        return [self.context.own(part) for part in parts]

    def values(self, handle):
        return [self.context.value(part) for part in self.parts(handle)]

    def run(self, name, *inputs, **attrs):
        return self.values(run_on(self.context, self.name, name, *inputs, **attrs))

    def reduce(self, x, size=3, group=ONE, instance=ONE, **attrs):
        return self.run("CollectiveReduceV2", x, np.int32(size), group, instance, [], **SUM | attrs)


@pytest.fixture
def device(tfc_ctx):
    return Parallel(tfc_ctx)


@pytest.fixture
def x(device):
    return device.pack(*np.float32([1, 2, 3]))


def all_sum(x, size=3):
    return tf.raw_ops.CollectiveReduceV2(
        input=x, group_size=size, group_key=1, instance_key=1, ordering_token=[], **SUM
    )


def test_an_op_runs_on_each_part_and_other_inputs_go_to_all(tfc_ctx, device, x):
    y = tfc_ctx.start("Mul", x, np.float32(10))

    assert tfc_ctx.lib.TFE_TensorHandleDeviceName(y) == device.name
    assert [tfc_ctx.lib.TFE_TensorHandleDeviceID(part) for part in device.parts(y)] == [0, 1, 2]
    assert device.values(y) == [10, 20, 30]
    assert device.values(copy_to(tfc_ctx, np.int32(7), device.name)) == device.run("Abs", np.int32(-7)) == [7] * 3


def test_an_op_leaves_its_input_as_it_was(tfc_ctx, device, x):
    y = tfc_ctx.start("Neg", x)

    assert (device.run("Square", y), device.values(y)) == ([1, 4, 9], [-1, -2, -3])


def test_tensorflows_ops_pack_and_unpack(tfc_ctx, device):
    x = run_on(tfc_ctx, device.name, "TPUReplicatedInput", [b"a", b"b", b"c"])

    assert tfc_ctx.results(tfc_ctx.op("TPUReplicatedOutput", x, num_replicas=3)) == [b"a", b"b", b"c"]
    with fails(Code.INVALID_ARGUMENT, "3 parts, and not 2"):
        tfc_ctx.start("TPUReplicatedOutput", x, num_replicas=2)


def test_what_cannot_be_packed(device, x):
    one = np.float32(1)
    for parts in [(), (one, one), (one, one, np.int32(1))]:
        with fails(Code.INVALID_ARGUMENT):
            device.pack(*parts)
    with fails(Code.UNIMPLEMENTED, "unpack it"):
        device.pack(one, one, x)
    device.name = b"CPU:1"
    with fails(Code.INVALID_ARGUMENT, "not a parallel device"):
        device.pack(one, one, one)


def test_only_a_single_part_leaves_the_device_by_a_copy(tfc_ctx, x):
    assert tfc_ctx.value(Parallel(tfc_ctx, [5], "PARALLEL:1").pack(np.float32(4))) == 4
    with fails(Code.UNIMPLEMENTED, "unpack it"):
        tfc_ctx.value(x)


def test_the_shape_is_what_the_parts_agree_on(lib, device):
    assert shape_of(lib, device.pack(np.ones((2, 3)), np.ones((2, 4)), np.ones((2, 3)))) == [2, -1]
    assert lib.TFE_TensorHandleNumDims(device.pack(np.ones(2), np.ones(2), np.ones((2, 3)))) == -1


@pytest.mark.parametrize(
    ("cpus", "name", "code", "match"),
    [
        ([], "P:0", Code.INVALID_ARGUMENT, "at least one"),
        ([1, 1], "P:0", Code.INVALID_ARGUMENT, "twice"),
        (["*"], "P:0", Code.INVALID_ARGUMENT, "does not name a CPU"),
        ([256], "P:0", Code.INVALID_ARGUMENT, "at most"),
        ([0], "P", Code.INVALID_ARGUMENT, "full device name"),
        ([0], "PARALLEL:0", Code.ALREADY_EXISTS, "PARALLEL:0"),
    ],
)
def test_a_bad_registration_leaves_other_devices_working(tfc_ctx, device, x, cpus, name, code, match):
    with fails(code, match):
        Parallel(tfc_ctx, cpus, name)

    assert device.reduce(x) == [6] * 3


def test_each_replica_has_its_own_variable_of_a_name(tfc_ctx, device, x):
    variable, again = (
        run_on(tfc_ctx, device.name, "VarHandleOp", dtype=tf.float32, shape=[], shared_name="v") for _ in range(2)
    )
    tfc_ctx.start("AssignVariableOp", variable, x)
    tfc_ctx.start("AssignAddVariableOp", again, np.float32(10))

    assert device.run("ReadVariableOp", variable, dtype=tf.float32) == [11, 12, 13]
    assert device.run("ReadVariableOp", packed(tfc_ctx, *device.parts(variable)[::-1]), dtype=tf.float32) == [
        11,
        12,
        13,
    ]
    assert tfc_ctx.read(tfc_ctx.variable(name="v")) == 11


def test_an_input_comes_from_another_custom_device(tfc_ctx, device):
    other = WrappingDevice(tfc_ctx).register()

    assert device.run("Neg", copy_to(tfc_ctx, np.float32(1), other.name)) == [-1] * 3


def test_queued_ops_run_first(lib):
    with Context(lib, is_async=True) as context:
        device, variable = Parallel(context), context.variable(0)
        for _ in range(50):
            context.increase(variable, 1)

        assert device.reduce(run_on(context, device.name, "ReadVariableOp", variable, dtype=tf.float32)) == [150] * 3


@pytest.mark.parametrize("dtype", [tf.half, tf.bfloat16, tf.float32, tf.float64, tf.int32, tf.int64], ids=repr)
@pytest.mark.parametrize(("merge", "formula"), [("Add", np.sum), ("Mul", np.prod), ("Min", np.min), ("Max", np.max)])
def test_reductions(device, rng, dtype, merge, formula):
    values = rng.integers(-6, 6, (3, 2, 17))
    x = device.pack(*values.astype(dtype.as_numpy_dtype))
    merged = formula(values, axis=0)
    keys = {"group_size": 3, "group_key": 1, "instance_key": 1, "subdiv_offsets": [0]}

    assert device.run("CollectiveReduce", x, merge_op=merge, final_op="Id", **keys) == [merged.tolist()] * 3
    assert device.reduce(x, merge_op=merge, final_op="Div") == [(merged / 3).astype(dtype.as_numpy_dtype).tolist()] * 3


def test_reductions_match_tensorflows(reference, device):
    values = np.int32([[-7, 1], [2, 4], [0, 3]])
    with Context(reference, device_count={"CPU": 3}) as context:
        ops = [
            context.op("CollectiveReduceV2", value, *np.int32([3, 1, 1]), [], merge_op="Add", final_op="Div")
            for value in values
        ]
        for index, op in enumerate(ops):
            reference.TFE_OpSetDevice(op, full_name(f"CPU:{index}"))
        with ThreadPoolExecutor(3) as pool:
            theirs = [result for [result] in pool.map(context.results, ops)]

    assert device.reduce(device.pack(*values), final_op="Div") == theirs


def test_sums_are_in_the_order_of_the_replicas(device):
    x = device.pack(*np.float32([1e8, -1e8, 1]))

    assert {total for _ in range(30) for total in device.reduce(x)} == {1}


def test_groups_within_the_replicas(tfc_ctx):
    device = Parallel(tfc_ctx, range(4))
    x = device.pack(*np.float32([1, 2, 4, 8]))

    assert device.reduce(x, 2, group=device.pack(*np.int32([0, 1, 0, 1]))) == [5, 10, 5, 10]
    assert device.reduce(x, 1) == [1, 2, 4, 8]


def test_collectives_that_cannot_complete_fail(tfc_ctx, device, x):
    with fails(Code.INVALID_ARGUMENT, "only 3 replicas"):
        device.reduce(x, 4)
    with fails(Code.INVALID_ARGUMENT, "positive"):
        device.reduce(x, 0)
    with fails(Code.FAILED_PRECONDITION, "others have ended or wait"):
        device.reduce(x, 2)
    with fails(Code.FAILED_PRECONDITION, "others have ended or wait"):
        device.reduce(x, instance=device.pack(*np.int32([1, 1, 2])))
    with fails(Code.INVALID_ARGUMENT, r"float32\[2\], and another float32\[1\]"):
        device.reduce(device.pack(np.ones(2, "f"), np.ones(2, "f"), np.ones(1, "f")))
    with fails(Code.UNIMPLEMENTED, "parallel device"):
        tfc_ctx.start("CollectiveReduceV2", np.float32(1), *np.int32([2, 1, 1]), [], **SUM)

    assert device.reduce(x) == [6] * 3


def test_collectives_in_the_loop_of_a_function(tfc_ctx, device, x):
    def thrice(x):
        return tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, all_sum(y) + x), (0, x))[1]

    assert device.run(tfc_ctx.add_traced(thrice, tf.TensorSpec([])), x) == [79, 80, 81]


def spin_unless_positive(x):
    return tf.while_loop(lambda y: y <= 0, lambda y: [y * 1.0], [x])[0]


def test_an_error_cancels_replicas_that_loop_or_wait(tfc_ctx, device, x):
    def checked(x):
        return all_sum(spin_unless_positive(tf.debugging.check_numerics(x, "the cause")))

    function = tfc_ctx.add_traced(checked, tf.TensorSpec([]))
    with fails(Code.INVALID_ARGUMENT, r"replica 2 \(CPU:2\).*the cause"):
        device.run(function, device.pack(*np.float32([1, -1, np.nan])))

    assert device.run(function, x) == [6] * 3


def test_a_collective_times_out(tfc_ctx, device):
    def impatient(x):
        keys = {"group_size": 3, "group_key": 1, "instance_key": 1, "ordering_token": []}
        return tf.raw_ops.CollectiveReduceV2(input=spin_unless_positive(x), timeout_seconds=0.01, **keys, **SUM)

    with fails(Code.DEADLINE_EXCEEDED, "timeout_seconds"):
        device.run(tfc_ctx.add_traced(impatient, tf.TensorSpec([])), device.pack(*np.float32([1, 1, -1])))


def test_the_client_cancels_all_replicas(lib, tfc_ctx, device):
    function = tfc_ctx.add_traced(lambda x: all_sum(spin_unless_positive(x)), tf.TensorSpec([]))
    manager = tfc_ctx.own(lib.TFE_NewCancellationManager(), lib.TFE_DeleteCancellationManager)
    for _ in ("while they run", "before they start"):
        op = tfc_ctx.op(function, device.pack(*np.float32([1, -1, 1])))
        lib.TFE_OpSetCancellationManager(op, manager)
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(tfc_ctx.execute, op)
            if not lib.TFE_CancellationManagerIsCancelled(manager):
                with pytest.raises(TimeoutError):
                    running.result(0.05)
                lib.TFE_CancellationManagerStartCancel(manager)
            with fails(Code.CANCELLED):
                running.result()


def test_a_tape_follows_branches_on_which_the_replicas_agree(tfc_ctx, device, x):
    function = tfc_ctx.add_traced(lambda x, low: tf.cond(x > low, lambda: x * x, lambda: x), *[tf.TensorSpec([])] * 2)
    with Tape(tfc_ctx, x) as tape:
        y = tfc_ctx.start(function, x, np.float32(0))
        with fails(Code.UNIMPLEMENTED, "different branches"):
            tfc_ctx.start(function, x, np.float32(2))

    assert device.values(tape.gradient([y], [x])[0]) == [2, 4, 6]
    assert device.run(function, x, np.float32(2)) == [1, 2, 9]


def test_threads_forks_and_deletion(tmp_path):
    program = compiled(ROOT / "tests/c/api/test_parallel_device.c", tmp_path, f"-I{ROOT}/tests/c", "-pthread")
    done = attempt(program, "among-busy-threads", timeout=120)

    assert (done.returncode, done.stderr) == (0, "")
