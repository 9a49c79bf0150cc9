import ctypes
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Graph, Output, Session, array_of, session_options
from support.compare import Traced, assert_close, fails_with

v1 = tf.compat.v1
X = np.float32([1, 2])


def squares(lib, **config):
    graph = Graph(lib)
    x = graph.placeholder(tf.float32, [2], name="x")
    graph.add("Mul", x, x, name="y")
    return Session(graph, **config)


def run_raw(session, feeds, values, fetches, targets=(), options=None):
    """Takes TF_Outputs and pointers as they are. Gives the code and the array of results."""
    lib, results = session.lib, array_of(ctypes.c_void_p, [1] * len(fetches))
    status = lib.TF_NewStatus()
    with lib.buffer(options or b"") as run_options, lib.buffer() as metadata:
        lib.TF_SessionRun(
            *(session.pointer, run_options, array_of(Output, feeds), array_of(ctypes.c_void_p, values), len(feeds)),
            *(array_of(Output, fetches), results, len(fetches), array_of(ctypes.c_void_p, targets), len(targets)),
            *(metadata, status),
        )
    code = lib.TF_GetCode(status)
    lib.TF_DeleteStatus(status)
    return code, list(results)


def endless_loop(lib, **config):
    traced = Traced(lambda n: tf.while_loop(lambda i: i > 0, lambda i: (i * n,), (n,)), tf.TensorSpec([], tf.int32))
    session = traced.session(lib, **config)
    return session, session.graph.output(traced.inputs[0]), session.graph.output(traced.outputs[0])


def run_endlessly(session, feed, fetch, options=None):
    one = session.lib.new_tensor(np.int32(1))
    code, _ = run_raw(session, [feed], [one], [fetch], options=options)
    session.lib.TF_DeleteTensor(one)
    return code


def test_fed_shape_is_not_checked_against_the_placeholder(either_lib):
    assert squares(either_lib).run("y", {"x": np.float32([[1], [2], [3]])}).tolist() == [[1], [4], [9]]


def test_any_output_can_be_fed(either_lib):
    session = squares(either_lib)
    constant = session.graph.constant(X)
    total = session.graph.add("AddV2", session.graph.add("Neg", "x", name="middle"), constant)
    assert session.run(total, {"middle": X}).tolist() == [2, 4]
    assert session.run(total, {"middle": X, constant: -X}).tolist() == [0, 0]


def test_fed_tensor_is_never_changed(either_lib):
    session, value = squares(either_lib), either_lib.new_tensor(X)
    _, results = run_raw(session, [session.graph.output("x")], [value], [session.graph.output("y")])
    assert [either_lib.take_tensor(tensor).tolist() for tensor in (value, *results)] == [[1, 2], [1, 4]]


def test_changing_a_result_does_not_change_the_next(lib):
    session = squares(lib)
    constant = session.graph.constant(X)
    _, results = run_raw(session, [], [], [session.graph.output(constant)] * 2)
    ctypes.memset(lib.TF_TensorData(results[0]), 0, 8)
    assert [lib.take_tensor(result).tolist() for result in results] == [[0, 0], [1, 2]]
    assert_close(session.run(constant), X)


def test_repeated_fetches_and_targets_run_once(either_lib):
    session = Session(Graph(either_lib))
    graph = session.graph
    handle = graph.add("VarHandleOp", dtype=tf.float32, shape=[2], shared_name="v")
    session.run(targets=[graph.add("AssignVariableOp", handle, graph.constant(X))])
    old = graph.add("ReadVariableOp", handle, dtype=tf.float32)
    double = graph.add("AssignVariableOp", handle, graph.add("AddV2", old, old))
    assert np.stack(session.run([old] * 40, targets=[double, double])).tolist() == [[1, 2]] * 40
    assert session.run(old).tolist() == [2, 4]


@pytest.mark.parametrize(
    ("feeds", "value", "fetches", "options", "code"),
    [
        ([], X, ["y"], None, Code.INVALID_ARGUMENT),
        (["x"], np.int32([1, 2]), ["y"], None, Code.INVALID_ARGUMENT),
        (["x", "x"], X, ["y"], None, Code.INVALID_ARGUMENT),
        (["x"], X, ["y", "x"], None, Code.INVALID_ARGUMENT),
        (["x"], X, [], None, Code.INVALID_ARGUMENT),
        (["x"], X, ["y"], b"\xff", Code.INVALID_ARGUMENT),
        (["x"], X, ["y", "y:1"], None, Code.OUT_OF_RANGE),
        (["x", "y:1"], X, ["y"], None, Code.OUT_OF_RANGE),
    ],
)
def test_failed_run_gives_nulls_and_leaves_the_session_usable(either_lib, feeds, value, fetches, options, code):
    session, tensor = squares(either_lib), either_lib.new_tensor(value)
    outputs = session.graph.outputs
    outcome = run_raw(session, outputs(feeds), [tensor] * len(feeds), outputs(fetches), options=options)
    either_lib.TF_DeleteTensor(tensor)
    assert outcome == (code, [None] * len(fetches))
    assert session.run("y", {"x": X}).tolist() == [1, 4]


def test_null_and_foreign_arguments_are_invalid(lib):
    session, other, tensor = squares(lib), squares(lib), lib.new_tensor(X)
    x, y, misspelt = map(session.graph.output, ["x", "y", "why"])
    calls = [([x], [None], [y]), ([misspelt], [tensor], [y]), ([x], [tensor], [misspelt]), ([], [], [], [None])]
    for arguments in [*calls, ([x], [tensor], [other.graph.output("y")])]:
        assert run_raw(session, *arguments)[0] == Code.INVALID_ARGUMENT
    lib.TF_DeleteTensor(tensor)


def test_failing_op_is_named(either_lib):
    session = squares(either_lib)
    total = session.graph.add("AddV2", "y", session.graph.constant(X), name="total")
    with fails_with(Code.INVALID_ARGUMENT, "total"):
        session.run(total, {"x": np.float32([1, 2, 3])})


def test_op_without_a_kernel_fails_only_the_runs_that_need_it(lib):
    session = squares(lib)
    with fails_with(Code.INVALID_ARGUMENT, "TPUReplicatedInput.*remote"):
        session.run(session.graph.add("TPUReplicatedInput", ["y"], name="remote"), {"x": X})
    assert session.run("y", {"x": X}).tolist() == [1, 4]


def test_absent_gpu_needs_soft_placement(either_lib):
    graph_def = squares(either_lib).graph.graph_def()
    graph_def.node[1].device = "/device:GPU:0"
    graph = Graph(either_lib, graph_def)
    with fails_with(Code.INVALID_ARGUMENT):
        Session(graph).run("y", {"x": X})
    assert Session(graph, allow_soft_placement=True).run("y", {"x": X}).tolist() == [1, 4]


def run_on(lib, device):
    graph_def = squares(lib).graph.graph_def()
    graph_def.node[1].device = device
    return Session(Graph(lib, graph_def)).run("y", {"x": X}).tolist()


def test_a_device_is_known_by_its_type(either_lib):
    for device in "/cpu:0", "/device:CPU:*", "/job:localhost/task:0", "/device:*":
        assert run_on(either_lib, device) == [1, 4]
    for device in "/job:cpu_pool/device:GPU:0", "/device:NOT_A_CPU:0", "/nonsense":
        with fails_with(Code.INVALID_ARGUMENT):
            run_on(either_lib, device)


def test_config_may_ask_for_threads_and_gpus(either_lib):
    threads = {"intra_op_parallelism_threads": 1, "inter_op_parallelism_threads": 2}
    session = squares(either_lib, gpu_options={"allow_growth": True}, device_count={"GPU": 0}, **threads)
    assert session.run("y", {"x": X}).tolist() == [1, 4]


def test_config_may_have_unknown_fields_but_must_parse(either_lib):
    with session_options(either_lib) as options:
        either_lib.TF_SetConfig(options, b"\xf8\x07\x01", 3)
        for malformed in b"\x10", b"\x32\x01\xff":
            with fails_with(Code.INVALID_ARGUMENT):
                either_lib.TF_SetConfig(options, malformed, len(malformed))


def test_remote_target_is_unimplemented(lib):
    graph = Graph(lib)
    with session_options(lib) as options, fails_with(Code.UNIMPLEMENTED, "target"):
        lib.TF_SetTarget(options, b"elsewhere")
        lib.TF_NewSession(graph.pointer, options)


def test_graph_may_be_deleted_before_its_session(either_lib):
    session = squares(either_lib)
    constant = session.graph.output(session.graph.constant(X))
    either_lib.TF_ExtendSession(session.pointer)
    del session.graph
    _, results = run_raw(session, [], [], [constant])
    assert_close(either_lib.take_tensor(results[0]), X)


def test_run_after_closing_is_cancelled(either_lib):
    session = squares(either_lib)
    session.run("y", {"x": X})
    either_lib.TF_CloseSession(session.pointer)
    with fails_with(Code.CANCELLED):
        session.run("y", {"x": X})


def test_closing_cancels_a_run_in_progress(lib):
    session, *ends = endless_loop(lib)
    with ThreadPoolExecutor() as pool:
        outcome = pool.submit(run_endlessly, session, *ends)
        with pytest.raises(TimeoutError):
            outcome.result(0.05)
        lib.TF_CloseSession(session.pointer)
    assert outcome.result() == Code.CANCELLED


def test_timeout_comes_from_the_run_or_the_config(lib):
    options = v1.RunOptions(timeout_in_ms=5).SerializeToString()
    assert run_endlessly(*endless_loop(lib), options) == Code.DEADLINE_EXCEEDED
    assert run_endlessly(*endless_loop(lib, operation_timeout_in_ms=5)) == Code.DEADLINE_EXCEEDED


def test_threads_run_and_extend_one_session(either_lib):
    session = squares(either_lib)

    def work(size):
        node = session.graph.add("AddV2", "y", "x", name=f"sum_{size}")
        return session.run(node, {"x": np.full(size, 3, np.float32)}).tolist()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(40))) == [[12] * size for size in range(40)]


def test_long_chain_needs_little_stack(lib):
    graph_def, length = squares(lib).graph.graph_def(), 100_000
    for i in reversed(range(length)):
        graph_def.node.add(name=f"n{i}", op="AddV2", input=[f"n{i - 1}" if i else "y", "x"]).attr["T"].type = 1
    previous = threading.stack_size(1 << 20)
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(lambda: Session(Graph(lib, graph_def)).run(f"n{length - 1}", {"x": X}))
    threading.stack_size(previous)
    assert_close(outcome.result(), X * X + length * X, 0)


def test_the_only_device_is_the_cpu(either_lib):
    session = squares(either_lib)
    devices = either_lib.TF_SessionListDevices(session.pointer)
    assert either_lib.TF_DeviceListCount(devices) == 1
    assert either_lib.TF_DeviceListName(devices, 0) == b"/job:localhost/replica:0/task:0/device:CPU:0"
    assert either_lib.TF_DeviceListType(devices, 0) == b"CPU"
    assert either_lib.TF_DeviceListMemoryBytes(devices, 0) == 256 << 20
    assert either_lib.TF_DeviceListIncarnation(devices, 0) != 0
    for getter in "Name", "Type", "MemoryBytes", "Incarnation":
        with fails_with(Code.INVALID_ARGUMENT):
            getattr(either_lib, f"TF_DeviceList{getter}")(devices, 1)
    either_lib.TF_DeleteDeviceList(devices)


def test_state_belongs_to_one_session_and_survives_nodes_added_later(either_lib):
    graph = Graph(either_lib)
    handle = graph.add("VarHandleOp", dtype=tf.float32, shape=[], shared_name="kept")
    session, other = Session(graph), Session(graph)
    session.run(targets=[graph.add("AssignVariableOp", handle, graph.constant(np.float32(7)))])
    negated = graph.add("Neg", graph.add("ReadVariableOp", handle, dtype=tf.float32))
    assert session.run(negated) == -7
    with fails_with(Code.FAILED_PRECONDITION):
        other.run(negated)
