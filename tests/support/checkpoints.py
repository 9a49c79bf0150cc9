"""Graphs that save and merge checkpoints, and reading what they leave."""

import numpy as np
import tensorflow as tf

from support.client import Graph, Session

DATA = ".data-00000-of-00001"


def texts(values):
    return np.array([value if isinstance(value, bytes) else str(value).encode() for value in values], object)


def add_save(graph, prefix, *entries, **options):
    """Each entry is a name, a value, and optionally the slice that the value is."""
    names, values, slices = zip(*[(*entry, "")[:3] for entry in entries], strict=True)
    listing = map(graph.constant, [str(prefix).encode(), texts(names), texts(slices)])
    return graph.add("SaveV2", *listing, [*map(graph.constant, values)], **options)


def add_merge(graph, sources, prefix, **options):
    inputs = map(graph.constant, [texts(sources), str(prefix).encode()])
    return graph.add("MergeV2Checkpoints", *inputs, **options)


def save(lib, *arguments):
    graph = Graph(lib)
    node = add_save(graph, *arguments)
    Session(graph).run(targets=[node])


def merge(lib, *arguments, **attrs):
    graph = Graph(lib)
    node = add_merge(graph, *arguments, **attrs)
    Session(graph).run(targets=[node])


def read_with_tensorflow(prefix):
    reader = tf.compat.v1.train.NewCheckpointReader(str(prefix))
    return {name: np.asarray(reader.get_tensor(name)).tolist() for name in reader.get_variable_to_shape_map()}


def contents(folder):
    """Everything below a folder: the bytes of each file, and None for each folder."""
    return {str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}
