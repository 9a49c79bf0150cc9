import ctypes
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.framework import op_def_pb2

from support.client import Code, Graph, Library, Session, StatusError
from support.eager import fails
from support.optimizer_plugin import KEPT_ALIVE, load_plugin, node_names, survey
from tools.jobs import ROOT


@pytest.fixture
def own_lib(lib, tmp_path):
    """A registration lasts for ever, so each test has a copy of the library."""
    return Library(shutil.copy(lib.path, tmp_path))


def negation(lib):
    graph = Graph(lib)
    return Session(graph), graph.add("Neg", graph.placeholder(tf.float32, [], "x"), name="y")


def test_a_plug_in_is_told_and_obeyed_as_by_tensorflow(own_lib, tmp_path):
    command = [sys.executable, "-m", "support.optimizer_plugin", tmp_path]
    theirs = json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(ROOT / "tests")}))

    assert survey(own_lib, tmp_path / "..") == theirs
    assert (theirs["result"], theirs["fetches"]) == ([22], ["parts:1", "target"])


def test_it_runs_once_for_each_set_of_ends_and_shares_the_sessions_variables(own_lib, tmp_path):
    seen, events = [], []
    create = ctypes.CFUNCTYPE(ctypes.c_void_p)(lambda: events.append("create") or 7)
    destroy = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(events.append)
    KEPT_ALIVE.extend([create, destroy])

    def with_state(params, _):
        params.optimizer[0].create_func, params.optimizer[0].destroy_func = (
            ctypes.cast(function, ctypes.c_void_p) for function in (create, destroy)
        )

    load_plugin(own_lib, tmp_path, lambda graph, *_: seen.append({node.op for node in graph.node}), with_state)
    with tf.Graph().as_default() as source:
        total = tf.Variable(1.0)
        step, read = total.assign_add(2.0, read_value=False), total.read_value()
    session = Session(Graph(own_lib, source.as_graph_def()))
    for target in total.initializer, step, step:
        session.run(targets=[target.name])

    assert session.run(read.name) == 5
    assert ["AssignAddVariableOp" in ops for ops in seen] == [False, True, False]
    assert events == ["create", 7] * 3
    own_lib.TF_CloseSession(session.pointer)
    with fails(Code.CANCELLED):
        session.run(read.name)


def test_it_sees_inside_calls_and_may_change_functions(own_lib, tmp_path):
    found = []

    def rewrite(graph_def, *_):
        nodes = [*graph_def.node, *(node for function in graph_def.library.function for node in function.node_def)]
        found.extend(node.op for node in graph_def.node)
        for node in nodes:
            node.op = {"Sin": "Cos"}.get(node.op, node.op)
        name = graph_def.library.function[0].signature.name
        with own_lib.buffer(graph_def.SerializeToString()) as buffer:
            functions = own_lib.TF_NewFunctionLibraryDefinition(buffer)
        found.append(own_lib.proto(op_def_pb2.OpDef, "TF_LookUpOpDef", functions, name.encode()).name == name)
        own_lib.TF_DeleteFunctionLibraryDefinition(functions)

    module = tf.Module()
    module.calls = tf.Variable(0.0)

    @tf.function(input_signature=[tf.TensorSpec([])], autograph=False)
    def serve(x):
        module.calls.assign_add(10)
        return tf.sin(x) + tf.cond(x < 1, lambda: tf.sin(x), lambda: x) + module.calls

    tf.saved_model.save(module, str(tmp_path / "model"), serve)
    load_plugin(own_lib, tmp_path, rewrite)
    session = Session.load(own_lib, tmp_path / "model")

    assert [session.call(x=np.float32(0))["output_0"] for _ in range(2)] == [12, 22]
    assert {"Sin", True} <= set(found)
    assert not {"StatefulPartitionedCall", False} & set(found)


def spoil(target, **fields):
    for name, value in fields.items():
        setattr(target, name, value)


@pytest.mark.parametrize(
    ("adjust", "message"),
    [
        (lambda params, _: spoil(params, struct_size=0), "TP_OptimizerRegistrationParams"),
        (lambda params, _: spoil(params.optimizer[0], struct_size=8), "struct_size of TP_Optimizer is 8"),
        (lambda params, _: params.configs.__setitem__(0, 0), "TP_OptimizerConfigs"),
        (lambda params, _: spoil(params, device_type=None), "device_type"),
        (lambda params, _: spoil(params.optimizer[0], optimize_func=None), "optimize_func"),
        (lambda params, _: spoil(params.optimizer[0], create_func=1), "destroy_func"),
    ],
)
def test_a_malformed_registration_has_no_effect(own_lib, tmp_path, adjust, message):
    with fails(Code.FAILED_PRECONDITION, message):
        load_plugin(own_lib, tmp_path, lambda *_: b"never called", adjust)

    session, y = negation(own_lib)
    assert session.run(y, {"x": np.float32(1)}) == -1


def test_one_optimizer_for_each_type_of_device_and_only_the_cpus_runs(own_lib, tmp_path):
    def for_gpu(params, _):
        params.device_type = b"GPU"

    load_plugin(own_lib, tmp_path, lambda *_: b"never called", for_gpu)
    with fails(Code.ALREADY_EXISTS, "GPU"):
        load_plugin(own_lib, tmp_path, lambda *_: None, for_gpu)

    session, y = negation(own_lib)
    assert session.run(y, {"x": np.float32(1)}) == -1


def test_a_bad_result_fails_only_that_run(own_lib, tmp_path):
    def with_other_dtype(graph_def, *_):
        graph_def.node[0].attr["dtype"].type = graph_def.node[1].attr["T"].type = tf.float64.as_datatype_enum

    def short_of_storage(_, item, status):
        try:
            node_names(own_lib, item, "FetchNodes", missing_bytes=1)
        except StatusError as error:
            own_lib.TF_SetStatus(status, error.code, error.message.encode())

    faults = {
        "invalid graph": lambda *_: b"\xff",
        "invalid graph.*nowhere": lambda graph_def, *_: graph_def.node[1].input.append("^nowhere"),
        "removed the node 'y'": lambda graph_def, *_: graph_def.node.__delitem__(1),
        "dtype": with_other_dtype,
        "too few": short_of_storage,
    }
    rewrites = iter([*faults.values(), lambda *_: None])
    load_plugin(own_lib, tmp_path, lambda *arguments: next(rewrites)(*arguments))
    session, y = negation(own_lib)

    for message in faults:
        with fails(Code.INVALID_ARGUMENT, f"optimiser plug-in.*{message}"):
            session.run(y, {"x": np.float32(1)})
    assert session.run(y, {"x": np.float32(1)}) == -1


def compile_plugin(tmp_path, *arguments, source=None):
    path = tmp_path / "plugin.so"
    subprocess.run(["cc", "-shared", "-fPIC", *arguments, "-o", path], input=source, text=True, check=True)
    return bytes(path)


@pytest.mark.parametrize("include", [ROOT / "include", Path(tf.sysconfig.get_include())], ids=["ours", "theirs"])
def test_the_example_strips_the_checks_that_are_not_asked_for(own_lib, tmp_path, include):
    plugin = compile_plugin(tmp_path, f"-I{include}", ROOT / "examples/graph_optimizer/strip_checks.c")
    graph = Graph(own_lib)
    check = graph.add("CheckNumerics", graph.placeholder(tf.float32, [], "x"), message="long" * 50)
    y, feeds = graph.add("Neg", check), {"x": np.float32(np.inf)}

    for _ in range(2):
        own_lib.TF_DeletePluggableDeviceLibraryHandle(own_lib.TF_LoadPluggableDeviceLibrary(plugin))

    assert Session(graph).run(y, feeds) == -np.inf
    with fails(Code.INVALID_ARGUMENT, "long"):
        Session(graph).run(check, feeds)


def test_a_plug_in_for_a_device_is_refused(own_lib, tmp_path):
    plugin = compile_plugin(tmp_path, "-xc", "-", source="void SE_InitPlugin(void) {} void TF_InitGraph(void) {}")

    with fails(Code.UNIMPLEMENTED, "only on the CPU"):
        own_lib.TF_LoadPluggableDeviceLibrary(plugin)
    with fails(Code.NOT_FOUND):
        own_lib.TF_LoadPluggableDeviceLibrary(bytes(tmp_path / "absent.so"))
