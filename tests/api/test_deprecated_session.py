import ctypes

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Graph, Session, array_of, session_options
from support.compare import fails_with


def names(texts):
    return array_of(ctypes.c_char_p, [text.encode() for text in texts])


class OldSession:
    def __init__(self, lib):
        with session_options(lib) as options:
            self.lib, self.pointer = lib, lib.TF_NewDeprecatedSession(options)

    def __del__(self):
        self.lib.TF_DeleteDeprecatedSession(self.pointer)

    def extend(self, nodes):
        proto = tf.compat.v1.GraphDef(node=nodes).SerializeToString()
        self.lib.TF_ExtendGraph(self.pointer, proto, len(proto))

    def run(self, fetches, feeds, targets=(), handle=None):
        values = array_of(ctypes.c_void_p, [self.lib.new_tensor(np.float32(value)) for value in feeds.values()])
        results = (ctypes.c_void_p * len(fetches))()
        request = names(feeds), values, len(feeds), names(fetches), results, len(fetches), names(targets), len(targets)
        try:
            if handle is None:
                self.lib.TF_Run(self.pointer, None, *request, None)
            else:
                self.lib.TF_PRun(self.pointer, handle, *request)
        finally:
            for value in values:
                self.lib.TF_DeleteTensor(value)
        return [self.lib.take_tensor(result).tolist() for result in results]


@pytest.fixture(scope="module")
def nodes(lib):
    graph = Graph(lib)
    graph.add("Neg", graph.placeholder(tf.float32, name="x"), name="minus")
    graph.add("Mul", "minus", graph.placeholder(tf.float32, name="y"), name="product")
    return list(graph.graph_def().node)


@pytest.fixture
def session(either_lib, nodes):
    session = OldSession(either_lib)
    session.extend(nodes)
    return session


def test_graph_grows_between_runs(either_lib, nodes):
    session = OldSession(either_lib)
    with fails_with(Code.INVALID_ARGUMENT):
        session.run(["minus"], {"x": 2})
    session.extend(nodes[:2])
    assert session.run(["minus:0"], {"x": 2}) == [-2]
    session.extend(nodes[2:])
    assert session.run(["product", "minus"], {"x:0": 2, "y": 3}, ["minus"]) == [-6, -2]
    with fails_with(Code.INVALID_ARGUMENT):
        session.extend(nodes[:1])


@pytest.mark.parametrize(
    ("fetch", "feed", "target", "code"),
    [
        ("absent", "x", "minus", Code.INVALID_ARGUMENT),
        ("minus:1", "x", "minus", Code.OUT_OF_RANGE),
        ("minus", "absent", "minus", Code.INVALID_ARGUMENT),
        ("minus", "x", "absent", Code.NOT_FOUND),
    ],
)
def test_unknown_names_fail(session, fetch, feed, target, code):
    with fails_with(code):
        session.run([fetch], {feed: 2}, [target])


def test_partial_run(session):
    handle = ctypes.c_void_p()
    feeds, fetches = names(["x:0", "y:0"]), names(["minus:0", "product:0"])
    session.lib.TF_PRunSetup(session.pointer, feeds, 2, fetches, 2, None, 0, ctypes.byref(handle))
    assert session.run(["minus:0"], {"x:0": 2}, handle=handle) == [-2]
    assert session.run(["product:0"], {"y:0": 4}, handle=handle) == [-8]
    session.lib.TF_DeletePRunHandle(handle)


def test_devices_and_closing(session):
    devices = session.lib.TF_DeprecatedSessionListDevices(session.pointer)
    assert session.lib.TF_DeviceListType(devices, 0) == b"CPU"
    session.lib.TF_DeleteDeviceList(devices)
    session.lib.TF_CloseDeprecatedSession(session.pointer)
    with fails_with(Code.CANCELLED):
        session.run(["minus"], {"x": 2})


def test_reset_closes_the_sessions_that_exist(session):
    graph = Graph(session.lib)
    graph.constant(np.float32(1), "one")
    earlier = Session(graph)
    with session_options(session.lib) as options:
        session.lib.TF_Reset(options, None, 0)
    for run in lambda: earlier.run("one"), lambda: session.run(["minus"], {"x": 2}):
        with fails_with(Code.CANCELLED):
            run()
    assert Session(graph).run("one") == 1
