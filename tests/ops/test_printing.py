import numpy as np
import pytest

from support.client import Code
from support.compare import fails_with, run_op
from support.strings import strings
from support.values import ALL_DTYPES, random_array


@pytest.mark.parametrize("dtype", ALL_DTYPES)
def test_format_shows_any_dtype(check_op, rng, dtype):
    check_op("StringFormat", [random_array(rng, shape, dtype) for shape in [(), (2, 7)]], template="%s and %s.")


@pytest.mark.parametrize("summarize", [-1, 0, 1, 2])
@pytest.mark.parametrize("dtype", ["int32", "bool", "complex64"])
def test_format_leaves_out_the_middle(check_op, rng, dtype, summarize):
    values = [random_array(rng, shape, dtype) for shape in [(), (0,), (2, 0), (0, 2), (4,), (3, 5, 2), (1, 1, 3, 1)]]
    check_op("StringFormat", values, template="{}" * len(values), placeholder="{}", summarize=summarize)


def test_format_shows_as_few_digits_as_tensorflow(check_op):
    reals = [0.1, 1 / 3, 1e-7, 1e10, 123456789, -0.0, np.nan, -np.nan, -np.inf]
    values = [np.float32(reals), np.float64(reals), np.uint64(2**64 - 1), strings(bytes(range(256)))]
    check_op("StringFormat", values, template="%s%s%s%s", summarize=-1)


def test_format_needs_an_input_for_each_placeholder(check_op):
    check_op.rejects("StringFormat", [np.int32(1)], template="%s %s", match="2 placeholders")


@pytest.mark.parametrize(
    ("stream", "printed"), [("stdout", ("hi!", "")), ("stderr", ("", "hi!")), ("log(error)", ("", "hi\n"))]
)
def test_print_writes_once_for_each_run(lib, capfd, stream, printed):
    run_op(lib, "PrintV2", [b"hi"], {"output_stream": stream, "end": "!"}, "constant")
    assert capfd.readouterr() == printed


def test_print_appends_to_a_file(either_lib, tmp_path):
    for text in (b"one", b"two"):
        run_op(either_lib, "PrintV2", [text], {"output_stream": f"file://{tmp_path}/log"})
    assert (tmp_path / "log").read_text() == "one\ntwo\n"
    with fails_with(Code.NOT_FOUND, "absent"):
        run_op(either_lib, "PrintV2", [b""], {"output_stream": f"file://{tmp_path}/absent/log"})


def test_print_checks_its_stream_and_rank(check_op):
    check_op.rejects("PrintV2", b"hi", output_stream="printer", match="printer")
    check_op.rejects("PrintV2", strings(["a", "b"]), match="rank")
