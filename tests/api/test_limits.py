"""docs/limits.md, in processes whose memory is capped."""

import struct
import sys
import zlib

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.node_def_pb2 import NodeDef

from support.client import Graph
from support.command import ROOT, output_of
from support.image_files import frame, gif

CAP = 3 << 30
FLOAT, STRING, UINT8 = (dtype.as_datatype_enum for dtype in (tf.float32, tf.string, tf.uint8))
RUNNER = f"""
import os, resource, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
resource.setrlimit(resource.RLIMIT_AS, ({CAP}, {CAP}))
import tfc
for path in sys.argv[1:]:
    try:
        with open(path, "rb") as file, tfc.Session(tfc.Graph.from_graph_def(file.read())) as session:
            print(session.run("y").shape)
    except tfc.errors.OpError as error:
        print(type(error).__name__, ascii(str(error)))
"""


@pytest.fixture
def outcomes(tmp_path):
    """For each graph, the shape of its y or else its error."""

    def run(*graphs):
        paths = [tmp_path / f"{index}.pb" for index in range(len(graphs))]
        for path, graph in zip(paths, graphs, strict=True):
            path.write_bytes(graph.SerializeToString())
        return output_of(sys.executable, "-c", RUNNER, *paths, cwd=ROOT).splitlines()

    return run


def constant(dtype, shape, name="y", **fields):
    tensor = {"dtype": dtype, "tensor_shape": {"dim": [{"size": size} for size in shape]}, **fields}
    return GraphDef(
        node=[{"name": name, "op": "Const", "attr": {"dtype": {"type": dtype}, "value": {"tensor": tensor}}}]
    )


def refused(outcome, error, limit):
    return outcome.startswith(f"{error}Error") and limit in outcome


def test_rank(outcomes):
    at, past = outcomes(constant(FLOAT, [1] * 16), constant(FLOAT, [1] * 17))
    assert at == str((1,) * 16)
    assert refused(past, "InvalidArgument", "0 to 16 dimensions"), past


def field(number, payload):
    size, length = len(payload), b""
    while size > 127:
        length, size = length + bytes([size & 127 | 128]), size >> 7
    return bytes([number << 3 | 2]) + length + bytes([size]) + payload


class NestedAttributes:
    """Written by hand, since protobuf has a limit of its own."""

    def __init__(self, depth):
        self.depth = depth

    def SerializeToString(self):
        value = b""
        for _ in range(self.depth):
            value = field(10, field(1, b"f") + field(2, field(1, b"a") + field(2, value)))
        node = constant(FLOAT, []).node[0].SerializeToString()
        return field(1, node + field(5, field(1, b"_nest") + field(2, value)))


def test_message_nesting(outcomes):
    at, *past = outcomes(*map(NestedAttributes, [32, 33, 10_000]))
    assert at == "()"
    assert all(refused(each, "InvalidArgument", "nested more than 32 deep") for each in past), past


def add_function(graph, name, callees):
    """It passes its argument through each of the callees in turn."""
    signature = {
        "name": name,
        "input_arg": [{"name": "x", "type": FLOAT}],
        "output_arg": [{"name": "y", "type": FLOAT}],
    }
    function, last = graph.library.function.add(signature=signature), "x"
    for index, callee in enumerate(callees):
        function.node_def.add(name=f"n{index}", op=callee, input=[last])
        last = f"n{index}:y:0"
    function.ret["y"] = last


def calling(function):
    graph = constant(FLOAT, [], name="x")
    graph.node.add(name="y", op=function, input=["x"])
    return graph


def declaring(count):
    graph = calling("f")
    add_function(graph, "f", [])
    for index in range(count):
        graph.library.function[0].signature.attr.add(name=f"a{index}", type="int")
        graph.node[1].attr[f"a{index}"].i = index
    return graph


def test_declared_attributes(outcomes):
    at, past = outcomes(declaring(10_000), declaring(10_001))
    assert at == "()"
    assert refused(past, "InvalidArgument", "at most 10000 attributes"), past


def test_a_node_keeps_each_of_many_attributes_once(lib):
    graph_def = declaring(100)
    graph_def.node[1].attr["_note"].s = b"kept"
    assert Graph(lib, graph_def).graph_def().node[1] == graph_def.node[1]


def nested_calls(depth):
    graph = calling("f1")
    for level in range(1, depth + 1):
        add_function(graph, f"f{level}", [f"f{level + 1}"] if level < depth else [])
    return graph


def test_call_depth(outcomes):
    at, *past = outcomes(*map(nested_calls, [100, 101, 10_000]))
    assert at == "()"
    assert all(refused(each, "ResourceExhausted", "more than 100 deep") for each in past), past


def nested_branches(depth):
    """The condition is drawn at random, so that no branch can be inlined. The run itself is the first level."""
    graph = calling("f1")
    with tf.Graph().as_default() as drawing:
        tf.add(tf.random.uniform([]), 1, "x")
    del graph.node[0]
    graph.node.extend(drawing.as_graph_def().node)
    for level in range(1, depth):
        add_function(graph, f"f{level}", ["StatelessIf"])
        function, branch = graph.library.function[-1], {"func": {"name": f"f{level + 1}"}}
        types = {"Tcond": {"type": FLOAT}, "Tin": {"list": {"type": [FLOAT]}}, "Tout": {"list": {"type": [FLOAT]}}}
        function.node_def[0].MergeFrom(
            NodeDef(input=["x"], attr={**types, "then_branch": branch, "else_branch": branch})
        )
        function.ret["y"] = "n0:output:0"
    add_function(graph, f"f{depth}", [])
    return graph


def test_depth_at_run_time(outcomes):
    at, *past = outcomes(*map(nested_branches, [200, 201, 2000]))
    assert at == "()"
    assert all(refused(each, "ResourceExhausted", "more than 200 deep") for each in past), past


def inlining(size):
    """A call counts once, and so does each node of its body. So a node that calls an empty function counts twice."""
    graph = calling("top")
    blocks, rest = divmod(size - 1, 2002)
    add_function(graph, "empty", [])
    add_function(graph, "block", ["empty"] * 1000)
    add_function(graph, "top", ["block"] * blocks + ["empty"] * (rest // 2))
    if rest % 2:
        graph.library.function[-1].node_def.add(name="odd", op="NoOp")
    return graph


def test_inlined_size(outcomes):
    doubling = calling("f0")
    for level in range(60):
        add_function(doubling, f"f{level}", [f"f{level + 1}"] * 2 if level < 59 else [])
    at, *past = outcomes(inlining(2_000_000), inlining(2_000_001), doubling)
    assert at == "()"
    assert all(refused(each, "ResourceExhausted", "more than 2000000 nodes") for each in past), past


def test_tensor_bytes(outcomes):
    past = [
        constant(UINT8, [CAP + 1], int_val=[1]),
        constant(FLOAT, [1 << 30, 1 << 30]),
        constant(STRING, [1 << 40]),
        constant(STRING, [1 << 20], string_val=[b"x" * (1 << 20)]),
    ]
    large, nearly, numbers, strings, *past = outcomes(
        constant(UINT8, [300 << 20]),
        constant(UINT8, [CAP - 1000]),
        constant(FLOAT, [1 << 40], tensor_content=b"1234"),
        constant(STRING, [1 << 40], tensor_content=b"\0"),
        *past,
    )
    assert large == str((300 << 20,))
    assert refused(nearly, "ResourceExhausted", f"out of memory for a tensor of {CAP - 1000} bytes"), nearly
    assert "limit" not in nearly
    assert refused(numbers, "InvalidArgument", "holds 4 bytes"), numbers
    assert refused(strings, "InvalidArgument", "TensorProto"), strings
    assert all(refused(each, "ResourceExhausted", f"the limit is the {CAP} bytes") for each in past), past


def decoding(file):
    graph = constant(STRING, [], name="x", string_val=[file])
    graph.node.add(name="y", op="DecodeImage", input=["x"])
    return graph


def png(width, height, rows=1):
    def chunk(name, data):
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes(rows * (1 + (width + 7) // 8)), 1))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


def jpeg(width, height):
    file = tf.io.encode_jpeg(np.zeros((8, 8, 1), np.uint8)).numpy()
    at = file.index(b"\xff\xc0") + 5
    return file[:at] + struct.pack(">HH", height, width) + file[at + 4 : -2]


def bmp(width, height):
    return b"BM" + struct.pack("<8xIIiiHH24x", 54, 40, width, height, 1, 8)


def test_decoded_image_size(outcomes):
    width, height = 256_999, 2089
    assert width * height == 2**29 - 1
    crossed = gif(bytes(12), frame(np.zeros((1, 1 << 14), np.uint8)), frame(np.zeros((1 << 14, 1), np.uint8)))
    files = [png(width, height, rows=height), bmp(1 << 14, 1 << 14), png(1 << 15, 1 << 14), jpeg(1 << 15, 1 << 14)]
    at, past_bmp, *past = outcomes(*map(decoding, [*files, crossed]))
    assert at == str((height, width, 1))
    assert refused(past_bmp, "InvalidArgument", "fewer than 2^28 - 1 pixels"), past_bmp
    assert all(refused(each, "InvalidArgument", "fewer than 2^29") for each in past), past


def test_a_header_just_within_the_limit_fails_for_its_missing_pixels(outcomes):
    for each in outcomes(*map(decoding, [png(256_999, 2089), jpeg(32767, 1 << 14), bmp(16383, 1 << 14)])):
        assert each.startswith("InvalidArgumentError") and "too large" not in each, each
