import re
import time

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code
from support.eager import ANONYMOUS, Context, fails
from support.events import read_events
from support.values import SIGNED_DTYPES, random_array

STEP = np.int64(7)


def open_writer(context, folder, name="log", suffix=b".v2"):
    writer = context.start("SummaryWriter", shared_name=name)
    context.start("CreateSummaryFileWriter", writer, bytes(folder), np.int32(10), np.int32(1000), suffix)
    return writer


def steps_in(folder):
    return sorted([event.step for event in read_events(path)[1:]] for path in folder.iterdir())


@pytest.mark.parametrize("suffix", [b".v2", b"mine", b""])
def test_logs_equal_tensorflows(lib, reference, rng, tmp_path, suffix):
    metadata = tf.compat.v1.SummaryMetadata(display_name="Weights").SerializeToString()
    scalars = [random_array(rng, (), dtype) for dtype in ["float16", "float32", "float64", "uint8", *SIGNED_DTYPES]]
    tensors = [random_array(rng, (2, 300)), random_array(rng, (3,), object), np.zeros((0, 2), bool)]

    def log(library, folder):
        with Context(library) as context:
            writer = open_writer(context, folder, suffix=suffix)
            for step, value in enumerate(scalars, -1):
                context.start("WriteScalarSummary", writer, np.int64(step), b"loss", value)
            for value, about in zip(tensors, [metadata, b"", metadata], strict=True):
                context.start("WriteSummary", writer, STEP, value, b"weights", about)
            context.start("FlushSummaryWriter", writer)
            (path,) = folder.iterdir()
            events = read_events(path)
        assert all(started - 1 <= event.wall_time <= time.time() + 1 for event in events)
        return re.sub(r"\d+", "0", path.name), [(event.file_version, event.step, event.summary) for event in events]

    started = time.time()
    assert log(lib, tmp_path / "new" / "tfc") == log(reference, tmp_path / "new" / "tensorflow")


def test_a_name_shares_one_log_until_it_is_closed(either_lib, tmp_path):
    with Context(either_lib) as context:
        for step in range(3):
            writer = open_writer(context, tmp_path)
            context.start("WriteScalarSummary", writer, np.int64(step), b"loss", np.float32(1))
            if step > 0:
                context.start("CloseSummaryWriter", writer)
        assert steps_in(tmp_path) == [[0, 1], [2]]
        for op, *inputs in [("FlushSummaryWriter",), ("WriteScalarSummary", STEP, b"loss", np.float32(1))]:
            with fails(Code.NOT_FOUND):
                context.start(op, writer, *inputs)


def test_anonymous_writers_have_a_log_each_and_need_no_flush(lib, tmp_path):
    with Context(lib) as context:
        for step in range(2):
            writer = open_writer(context, tmp_path, ANONYMOUS)
            context.start("WriteScalarSummary", writer, np.int64(step), b"loss", np.float32(1))
        assert steps_in(tmp_path) == [[0], [1]]


def test_bad_summaries_are_rejected_and_leave_the_log_readable(lib, tmp_path):
    with Context(lib) as context:
        writer = open_writer(context, tmp_path)
        for match, op, *inputs in [
            ("one element", "WriteScalarSummary", writer, STEP, b"loss", np.float32([])),
            ("step", "WriteScalarSummary", writer, np.int64([]), b"loss", np.float32(1)),
            ("SummaryMetadata", "WriteSummary", writer, STEP, np.float32(1), b"weights", b"\xff"),
            ("summary writer", "FlushSummaryWriter", context.variable(1)),
        ]:
            with fails(Code.INVALID_ARGUMENT, match):
                context.start(op, *inputs)
        with fails(Code.UNIMPLEMENTED, "resource"):
            context.start("WriteSummary", writer, STEP, writer, b"weights", b"")
        (path,) = tmp_path.iterdir()
        with fails(Code.FAILED_PRECONDITION, path.name):
            open_writer(context, path, "under a file")
    assert steps_in(tmp_path) == [[]]
