import contextlib
import ctypes
import math
import subprocess

import pytest
from tensorflow.core.framework import summary_pb2

from support.client import Code, StatusError
from support.eager import fails
from tools.jobs import ROOT

LABEL_COUNTS = {"Counter": 3, "IntGauge": 3, "BoolGauge": 3, "StringGauge": 5, "Sampler": 3}


@contextlib.contextmanager
def metric(lib, kind, labels=0, name=b"/test/metric", buckets=(1, 2, 3)):
    """Gives a function from the labels' values to a cell."""
    limits = [lib.TFE_MonitoringNewExponentialBuckets(*buckets)] if kind == "Sampler" else []
    status = lib.TF_NewStatus()
    names = [b"label%d" % i for i in range(labels)]
    pointer = getattr(lib, f"TFE_MonitoringNew{kind}{labels}")(name, *limits, status, b"About", *names)
    code, message = lib.TF_GetCode(status), lib.TF_Message(status).decode()
    lib.TF_DeleteStatus(status)
    for limit in limits:
        lib.TFE_MonitoringDeleteBuckets(limit)
    if code:
        raise StatusError(code, message)
    yield lambda *values: getattr(lib, f"TFE_MonitoringGetCell{kind}{labels}")(pointer, *values)
    getattr(lib, f"TFE_MonitoringDelete{kind}{labels}")(pointer)


def read(lib, kind, cell):
    function = getattr(lib, f"TFE_Monitoring{kind}CellValue")
    if kind not in ("StringGauge", "Sampler"):
        return function(cell)
    with lib.buffer() as buffer:
        function(cell, buffer)
        return (
            lib.read_buffer(buffer)
            if kind == "StringGauge"
            else summary_pb2.HistogramProto.FromString(lib.read_buffer(buffer))
        )


CHANGES = {
    "Counter": ("IncrementBy", [2, 3], 0, 5),
    "IntGauge": ("Set", [2, -3], 0, -3),
    "BoolGauge": ("Set", [False, True], False, True),
    "StringGauge": ("Set", [b"a long first text", b"last"], b"", b"last"),
    "Sampler": ("Add", [2, 3], 0, 5),
}


@pytest.mark.parametrize(("kind", "labels"), [(kind, n) for kind, count in LABEL_COUNTS.items() for n in range(count)])
def test_each_combination_of_labels_has_its_own_cell(either_lib, kind, labels):
    verb, values, initial, final = CHANGES[kind]

    def value_of(cell):
        value = read(either_lib, kind, cell)
        return value.sum if kind == "Sampler" else value

    with metric(either_lib, kind, labels) as cell:
        for value in values:
            getattr(either_lib, f"TFE_Monitoring{kind}Cell{verb}")(cell(*[b"a"] * labels), value)

        assert value_of(cell(*[b"a"] * labels)) == final
        for changed in range(labels):
            assert value_of(cell(*(b"b" if i == changed else b"a" for i in range(labels)))) == initial


def test_labels_do_not_run_together(either_lib):
    with metric(either_lib, "Counter", 2) as cell:
        assert cell(b"ab", b"c") != cell(b"a", b"bc")


@pytest.mark.parametrize("samples", [[], [-5, 0, 1, 1.5, 2, 4, 4, 1e300]])
def test_a_histogram_is_tensorflows(lib, reference, samples):
    def histogram(library):
        with metric(library, "Sampler") as cell:
            for sample in samples:
                library.TFE_MonitoringSamplerCellAdd(cell(), sample)
            return read(library, "Sampler", cell())

    assert histogram(lib) == histogram(reference)


def test_samples_that_are_not_finite_count_in_the_last_bucket(lib):
    with metric(lib, "Sampler") as cell:
        for sample in math.inf, math.nan:
            lib.TFE_MonitoringSamplerCellAdd(cell(), sample)

        assert read(lib, "Sampler", cell()).bucket == [0, 0, 0, 2]


@pytest.mark.parametrize("buckets", [(1, 2, 0), (1, 1, 3), (0, 2, 3), (math.nan, 2, 3), (1, 1e200, 3)])
def test_buckets_must_rise(lib, buckets):
    with fails(Code.INVALID_ARGUMENT, "buckets"), metric(lib, "Sampler", buckets=buckets):
        pass


def test_a_name_is_taken_while_its_metric_exists(lib):
    with metric(lib, "Counter"), fails(Code.ALREADY_EXISTS, "/test/metric"), metric(lib, "IntGauge"):
        pass
    with metric(lib, "IntGauge") as cell:
        assert cell()


def test_null_arguments(lib):
    with fails(Code.INVALID_ARGUMENT, "name"), metric(lib, "Counter", name=None):
        pass
    with metric(lib, "StringGauge", 1) as cell:
        lib.TFE_MonitoringStringGaugeCellSet(cell(None), None)
        lib.TFE_MonitoringStringGaugeCellValue(cell(None), None)
        assert cell(None) == cell(b"")
    assert lib.TFE_MonitoringCounterCellValue(lib.TFE_MonitoringGetCellCounter0(ctypes.c_void_p())) == 0


def test_the_example_counts_from_many_threads_and_hears_an_op(either_lib, tmp_path):
    source, program, library = ROOT / "examples/monitoring/count_requests.c", tmp_path / "program", either_lib.path
    libraries = [library, *library.parent.glob("libtensorflow_framework.so.2"), "-lpthread"]
    flags = [f"-I{ROOT / 'include'}", f"-Wl,-rpath,{library.parent},--allow-shlib-undefined"]
    subprocess.run(["cc", source, *flags, *libraries, "-o", program], check=True)

    assert subprocess.check_output([program], text=True) == "heard: 39600 served, 400 refused\n"
