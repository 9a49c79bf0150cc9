"""Small GraphDefs that run: each op alone, what the passes fuse, TF1's control flow, and tf.data's pipelines."""

import itertools

import numpy as np
import tensorflow as tf

import tfc
from properties.backends import InGraph
from properties.layers import STEPS, build
from properties.mutations import retyped
from properties.programs import Result, add_function, functions_named, map_inputs, refusal_allowed
from properties.valid_programs import define_functions, record_programs
from support.client import Graph, Library, dtype_of
from support.datasets import graph_of

v1 = tf.compat.v1
MOST_BYTES = 8000


def graph_of_program(lib, program, functions):
    graph, nodes = Graph(lib), []
    for definition in functions_named(program, functions):
        add_function(graph, definition)

    def source(value):
        if isinstance(value, Result):
            return f"{nodes[value.call]}:{value.index}"
        return graph.placeholder(dtype_of(value), value.shape) if value.dtype.kind in "fc" else graph.constant(value)

    for call in program:
        nodes.append(graph.add(call.op, *map_inputs(source, call.inputs), after=nodes[-1:], **call.attrs))
    return graph.graph_def()


def single_ops(lib):
    functions = define_functions(lib)
    for program in itertools.chain(*record_programs(lib, functions).values()):
        # The fast kernels and the passes are for float32. Some programs are valid only as they are, and some never.
        for version in (retyped(program, np.dtype("float64"), np.dtype("float32")), program):
            with refusal_allowed():
                yield graph_of_program(lib, version, functions)
                break


def layers(lib):
    for step in STEPS:
        for seed, shape in enumerate([(2, 4), (2, 3, 8), (1, 6, 5, 4)] * 4):
            op = InGraph(Graph(lib), "shapes")
            build(op, shape, [(step, seed)])
            op.graph.add("NoOp", name="init", after=op.initializers)
            yield op.graph.graph_def()


def loop_with_choices():
    x, total = v1.placeholder(tf.float32, [3, 2]), v1.Variable(np.float32([1, 2]), use_resource=False)
    v1.global_variables_initializer()
    return tf.map_fn(lambda row: tf.cond(row[0] > 0, lambda: row * total, lambda: -row), x)


def recurrence():
    x = v1.placeholder(tf.float32, [3, 2, 4])
    return tf.scan(lambda state, row: tf.tanh(state @ np.eye(4, dtype=np.float32) + row), x)


def pipeline():
    numbers = tf.data.Dataset.range(9).map(lambda n: (n * 2, tf.as_string(n))).filter(lambda n, _: n != 4)
    iterator = v1.data.make_initializable_iterator(numbers.shuffle(3, seed=1).batch(2).prefetch(1))
    tf.group(iterator.initializer, name="init")
    return iterator.get_next()


def graph_defs():
    lib = Library(tfc.get_library())
    graphs = [*single_ops(lib), *layers(lib), graph_of(pipeline)[0], graph_of(recurrence)[0]]
    v1.disable_control_flow_v2()
    graphs += [graph_of(loop_with_choices)[0], graph_of(recurrence)[0]]
    v1.enable_control_flow_v2()
    return [graph.SerializeToString() for graph in graphs if graph.ByteSize() <= MOST_BYTES]
