"""Graphs with TF1's control flow."""

import contextlib

import tensorflow as tf


@contextlib.contextmanager
def legacy_graph():
    tf.compat.v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            yield graph
    finally:
        tf.compat.v1.enable_control_flow_v2()
