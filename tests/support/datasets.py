"""Run what tf.data builds on either library. An outcome is an element as nested lists, or the code of a failure."""

import numpy as np
import tensorflow as tf

from support.client import Code, Graph, Session, StatusError

v1 = tf.compat.v1
END = Code.OUT_OF_RANGE
as_written = tf.autograph.experimental.do_not_convert


def without_rewrites():
    """TensorFlow cannot run some ops with its default options, since it fails to serialize them."""
    options = tf.data.Options()
    options.autotune.enabled = options.experimental_optimization.apply_default_optimizations = False
    return options


def outcome(action):
    try:
        return action()
    except StatusError as error:
        return error.code


def drain(pull, most=60):
    """The outcomes before the end."""
    outcomes = []
    while len(outcomes) < most and (found := outcome(pull)) is not END:
        outcomes.append(found)
    return outcomes


def graph_of(build):
    """The GraphDef, and what `build` returns with names in place of tensors and operations."""
    with tf.Graph().as_default() as graph:
        built = as_written(build)()
    return graph.as_graph_def(), tf.nest.map_structure(lambda item: item.name, built)


class SessionPipeline:
    """A dataset behind an initializable iterator."""

    def __init__(self, make_dataset):
        def build():
            iterator = v1.data.make_initializable_iterator(make_dataset())
            components = tf.nest.flatten(iterator.get_next(), expand_composites=True)
            return v1.global_variables_initializer(), iterator.initializer, components

        self.graph_def, (self.variables, self.initializer, self.components) = graph_of(build)

    def start(self, lib, **config):
        session = Session(Graph(lib, self.graph_def), **config)
        session.run(targets=[self.variables])
        session.run(targets=[self.initializer])
        return session

    def pull(self, session):
        return [(array.dtype.name, array.shape, array.tolist()) for array in session.run(self.components)]

    def outcomes(self, lib):
        session = outcome(lambda: self.start(lib))
        return session if isinstance(session, Code) else drain(lambda: self.pull(session))


class EagerPipeline:
    """A dataset whose ops are executed one by one."""

    def __init__(self, make_dataset):
        def build():
            dataset = make_dataset()
            self.structure = dataset._flat_structure
            return dataset._variant_tensor

        self.graph = tf.function(as_written(build), autograph=False).get_concrete_function().graph
        self.functions = list(self.graph.as_graph_def().library.function)

    def dataset(self, context):
        for function in self.functions:
            context.add_function(function)
        handles = {}
        for op in self.graph.get_operations():
            if op.type == "Const":
                outputs = [context.handle(np.asarray(tf.make_ndarray(op.get_attr("value"))))]
            else:
                attrs = {name: value for name, value in op.node_def.attr.items() if not name.startswith("_")}
                outputs = context.execute(context.op(op.type, *(handles[x.name] for x in op.inputs), **attrs))
            handles.update(zip((y.name for y in op.outputs), outputs, strict=True))
        return handles[self.graph.outputs[0].name]

    def iterator(self, context, dataset=None):
        iterator = context.start("AnonymousIteratorV3", **self.structure)
        context.start("MakeIterator", dataset or self.dataset(context), iterator)
        return iterator

    def pull(self, context, iterator):
        return context.results(context.op("IteratorGetNext", iterator, **self.structure))

    def outcomes(self, context, dataset=None):
        iterator = self.iterator(context, dataset)
        return drain(lambda: self.pull(context, iterator))
