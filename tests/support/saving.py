"""Save SavedModels through the C API, and read them back with every loader."""

import ctypes
import os

import numpy as np
import tensorflow as tf

from support.client import Output, Session, array_of


class NamedOutput(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("output", Output))


class Definition(ctypes.Structure):
    _fields_ = (
        ("key", ctypes.c_char_p),
        ("inputs", ctypes.POINTER(NamedOutput)),
        ("num_inputs", ctypes.c_int),
        ("outputs", ctypes.POINTER(NamedOutput)),
        ("num_outputs", ctypes.c_int),
    )


def save(session, path, *signatures, tags=()):
    """A signature is a key, and then its inputs and its outputs as maps from names to those in the graph."""

    def listed(names):
        items = [NamedOutput(name.encode(), session.graph.output(tensor)) for name, tensor in names.items()]
        return array_of(NamedOutput, items), len(items)

    definitions = [Definition(key and key.encode(), *listed(fed), *listed(got)) for key, fed, got in signatures]
    arrays = array_of(Definition, definitions), array_of(ctypes.c_char_p, [tag.encode() for tag in tags])
    session.lib.TFC_SaveSession(session.pointer, os.fsencode(path), arrays[0], len(definitions), arrays[1], len(tags))


def assert_loaders_give(expected, libraries, path, key="serving_default", rtol=0, atol=0, **inputs):
    """Through TF_LoadSessionFromSavedModel of each library, and through tf.saved_model.load."""
    loaded = tf.saved_model.load(str(path))
    in_python = loaded.signatures[key](**{name: tf.constant(value) for name, value in inputs.items()})
    for results in [*(Session.load(library, path).call(key, **inputs) for library in libraries), in_python]:
        assert results.keys() == expected.keys()
        for name, value in expected.items():
            np.testing.assert_allclose(results[name], value, rtol, atol)


def tree(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())
