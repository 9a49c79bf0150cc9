"""Prints the CPU time of importing a graph and running it once, at a usual size and at ten times that.

Below the limits of docs/limits.md each ratio should be about 10, or less where a fixed cost shows.
"""

import functools
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef

import tfc

FLOAT = tf.float32.as_datatype_enum
REPEATS = 5


def graph_of(op: str, **attrs: Any) -> GraphDef:
    """y = op(x)."""
    graph = GraphDef()
    graph.node.add(name="x", op="Placeholder", attr={"dtype": {"type": FLOAT}})
    graph.node.add(name="y", op=op, input=["x"], attr=attrs)
    return graph


def add_function(graph: GraphDef, name: str, ops: list[str]) -> Any:
    """It applies each op or function in turn."""
    signature = {
        "name": name,
        "input_arg": [{"name": "x", "type": FLOAT}],
        "output_arg": [{"name": "y", "type": FLOAT}],
    }
    function, last = graph.library.function.add(signature=signature), "x"
    for index, op in enumerate(ops):
        function.node_def.add(name=f"n{index}", op=op, input=[last], attr={"T": {"type": FLOAT}} if op == "Sin" else {})
        last = f"n{index}:y:0"
    function.ret["y"] = last
    return function


def nesting(depth: int) -> GraphDef:
    graph = graph_of("Sin", T={"type": FLOAT})
    for index in range(1000):
        value = graph.node.add(name=f"n{index}", op="NoOp").attr["_nest"]
        for _ in range(depth):
            value.func.name = "f"
            value = value.func.attr["a"]
    return graph


def annotations(count: int) -> GraphDef:
    return graph_of("Sin", T={"type": FLOAT}, **{f"_a{index}": {"i": index} for index in range(count)})


def function_attributes(count: int) -> GraphDef:
    graph = graph_of("f", **{f"a{index}": {"i": index} for index in range(count)})
    signature = add_function(graph, "f", ["Sin"]).signature
    for index in range(count):
        signature.attr.add(name=f"a{index}", type="int")
    return graph


def call_depth(depth: int) -> GraphDef:
    graph = graph_of("f1")
    for level in range(1, depth + 1):
        add_function(graph, f"f{level}", ["Sin"] * 50 + [f"f{level + 1}"] * (level < depth))
    return graph


def branch_depth(depth: int) -> GraphDef:
    graph = graph_of("f1")
    types = {"Tcond": {"type": FLOAT}, "Tin": {"list": {"type": [FLOAT]}}, "Tout": {"list": {"type": [FLOAT]}}}
    for level in range(1, depth):
        function, branch = add_function(graph, f"f{level}", ["Sin"] * 50), {"func": {"name": f"f{level + 1}"}}
        attrs = {**types, "then_branch": branch, "else_branch": branch}
        function.node_def.add(name="choice", op="StatelessIf", input=[function.ret["y"]] * 2, attr=attrs)
        function.ret["y"] = "choice:output:0"
    add_function(graph, f"f{depth}", ["Sin"] * 50)
    return graph


def inlined_nodes(count: int) -> GraphDef:
    graph = graph_of("top")
    add_function(graph, "block", ["Sin"] * 100)
    add_function(graph, "top", ["block"] * (count // 100))
    return graph


def functions(count: int) -> GraphDef:
    graph = graph_of("top")
    for index in range(count):
        add_function(graph, f"f{index}", ["Sin"])
    add_function(graph, "top", [f"f{index}" for index in range(count)])
    return graph


def image(encode: Callable[[Any], Any], rows: int) -> GraphDef:
    file = encode(np.random.default_rng(0).integers(0, 32, (rows, 1000, 3), np.uint8))
    with tf.Graph().as_default() as graph:
        tf.compat.v1.placeholder(tf.float32, name="x")
        tf.raw_ops.DecodeImage(contents=file.numpy(), name="y")
    return graph.as_graph_def()


CASES: dict[str, tuple[Callable[[int], GraphDef], int]] = {
    "nesting of attributes": (nesting, 3),
    "annotations of one node": (annotations, 2000),
    "attributes of one function": (function_attributes, 1000),
    "depth of calls": (call_depth, 10),
    "depth of branches": (branch_depth, 20),
    "inlined nodes": (inlined_nodes, 10_000),
    "functions": (functions, 1000),
    "rows of a PNG": (functools.partial(image, tf.io.encode_png), 300),
    "rows of a JPEG": (functools.partial(image, tf.io.encode_jpeg), 300),
}


def cpu_seconds(graph_def: bytes) -> float:
    start = time.thread_time()
    with tfc.Session(tfc.Graph.from_graph_def(graph_def), threads=1) as session:
        session.run("y", {"x": 1.0})
    return time.thread_time() - start


def main() -> None:
    print(f"{'':28}{'size':>7}{'ms':>9}{'ms at 10x':>11}{'ratio':>7}")
    for name, (build, size) in CASES.items():
        graph_defs = [build(each).SerializeToString() for each in (size, 10 * size)]
        usual, tenfold = (min(map(cpu_seconds, [graph_def] * REPEATS)) for graph_def in graph_defs)
        print(f"{name:28}{size:7}{usual * 1e3:9.2f}{tenfold * 1e3:11.2f}{tenfold / usual:7.1f}", flush=True)


if __name__ == "__main__":
    main()
