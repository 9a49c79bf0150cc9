import ctypes
import json
import time

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.client import timeline

from support.client import array_of
from support.compare import Traced

v1 = tf.compat.v1


def metadata_of(lib, function, *arguments, level=v1.RunOptions.FULL_TRACE):
    """Of a run whose result is checked."""
    traced = Traced(function, *map(tf.TensorSpec.from_tensor, map(tf.constant, arguments)))
    session = traced.session(lib)
    values = array_of(ctypes.c_void_p, [lib.new_tensor(argument) for argument in arguments])
    results = (ctypes.c_void_p * 1)()
    with lib.buffer(v1.RunOptions(trace_level=level).SerializeToString()) as options, lib.buffer() as metadata:
        lib.TF_SessionRun(
            *(session.pointer, options, session.graph.outputs(traced.inputs), values, len(arguments)),
            *(session.graph.outputs(traced.outputs), results, 1, None, 0, metadata),
        )
        serialized = lib.read_buffer(metadata)
    for value in values:
        lib.TF_DeleteTensor(value)
    np.testing.assert_array_equal(lib.take_tensor(results[0]), traced.run(session, *arguments)[0])
    return v1.RunMetadata.FromString(serialized)


def steps_of(lib, function, *arguments):
    [device] = metadata_of(lib, function, *arguments).step_stats.dev_stats
    return device.node_stats


def ones(*shape):
    return np.ones(shape, np.float32)


def square(x):
    return tf.matmul(x, x, name="square")


def repeated_square(count, x):
    return tf.while_loop(lambda i, x: i < count, lambda i, x: (i + 1, square(x)), (0, x))[1]


@pytest.mark.parametrize("level", [v1.RunOptions.SOFTWARE_TRACE, v1.RunOptions.FULL_TRACE])
def test_a_step_has_its_name_times_and_outputs(either_lib, level):
    before = time.time_ns()
    [device] = metadata_of(either_lib, square, ones(3, 3), level=level).step_stats.dev_stats

    [step] = [each for each in device.node_stats if each.node_name == "square"]
    assert device.device == "/job:localhost/replica:0/task:0/device:CPU:0"
    assert before < step.all_start_nanos <= step.all_start_nanos + step.all_end_rel_nanos < time.time_ns()
    assert step.all_start_micros == step.all_start_nanos // 1000
    assert abs(step.all_end_rel_micros - step.all_end_rel_nanos / 1000) < 1
    [output] = step.output
    assert output.tensor_description.dtype == tf.float32
    assert tf.TensorShape(output.tensor_description.shape) == [3, 3]


def test_an_untraced_run_leaves_the_metadata_empty(lib):
    assert metadata_of(lib, square, ones(3, 3), level=v1.RunOptions.NO_TRACE).ByteSize() == 0


def test_tensorflows_timeline_reads_the_steps(lib):
    stats = metadata_of(lib, square, ones(3, 3)).step_stats

    events = json.loads(timeline.Timeline(stats).generate_chrome_trace_format(show_memory=True))["traceEvents"]

    assert [(event["name"], event["args"]["name"]) for event in events if event["ph"] == "X"] == [("MatMul", "square")]


def test_a_loops_steps_lie_within_it(lib):
    steps = steps_of(lib, repeated_square, np.int32(3), ones(2, 2))

    [loop] = [step for step in steps if "While(" in step.timeline_label]
    products = [step for step in steps if "= MatMul(" in step.timeline_label]
    assert len(products) == 3
    for step in products:
        assert 0 <= step.all_start_nanos - loop.all_start_nanos <= loop.all_end_rel_nanos - step.all_end_rel_nanos


def test_a_long_loop_is_recorded_in_part_and_what_follows_it_in_full(lib):
    steps = steps_of(lib, lambda *x: tf.math.cumsum(repeated_square(*x), name="last"), np.int32(50_000), ones(1, 1))

    assert 100_000 < len(steps) < 100_010
    assert steps[-1].node_name == "last"


def conv(x, w):
    return tf.nn.conv2d(x, w, 2, "SAME")


def depthwise(x, w):
    return tf.nn.depthwise_conv2d(x, w, [1] * 4, "SAME")


@pytest.mark.parametrize("has_constant_weights", [False, True])
@pytest.mark.parametrize(
    ("function", "data", "weights", "multiply_adds"),
    [
        (tf.matmul, (2, 3), (3, 5), 2 * 3 * 5),
        (lambda x, w: tf.nn.swish(tf.matmul(x, w)), (2, 3), (3, 5), 2 * 3 * 5),
        (lambda x, w: tf.matmul(x, w, transpose_a=True), (3, 2), (3, 5), 2 * 3 * 5),
        (lambda x, w: tf.matmul(x, w, adjoint_a=True), (7, 3, 2), (1, 3, 5), 7 * 2 * 3 * 5),
        (lambda x, w: tf.einsum("abc,cde->abde", x, w), (2, 3, 4), (4, 5, 6), 2 * 3 * 4 * 5 * 6),
        (conv, (1, 8, 8, 3), (3, 2, 3, 5), 4 * 4 * 5 * 3 * 2 * 3),
        (conv, (1, 8, 8, 4), (3, 3, 2, 6), 4 * 4 * 6 * 3 * 3 * 2),
        (depthwise, (1, 8, 8, 3), (3, 3, 3, 2), 8 * 8 * 6 * 3 * 3),
        (lambda x, w: tf.nn.conv2d_transpose(x, w, [1, 8, 8, 3], 2), (1, 4, 4, 5), (3, 2, 3, 5), 4 * 4 * 5 * 3 * 2 * 3),
        (
            lambda x, dy: v1.nn.conv2d_backprop_filter(x, [3, 2, 3, 5], dy, [1, 2, 2, 1], "SAME"),
            *((1, 8, 8, 3), (1, 4, 4, 5), 4 * 4 * 5 * 3 * 2 * 3),
        ),
        (tf.add, (2, 3), (2, 3), 0),
    ],
)
def test_labels_carry_the_nominal_flops(lib, function, data, weights, multiply_adds, has_constant_weights):
    if has_constant_weights:
        steps = steps_of(lib, lambda x: function(x, ones(*weights)), ones(*data))
    else:
        steps = steps_of(lib, function, ones(*data), ones(*weights))

    assert sum(int(step.timeline_label.rpartition(" flops=")[2]) for step in steps) == 2 * multiply_adds
