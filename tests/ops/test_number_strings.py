import locale
import subprocess

import numpy as np
import pytest
import tensorflow as tf

from support.strings import strings
from support.values import ALL_DTYPES, random_array

REALS = np.float64([0, -0.0, 0.5, 2.5, 1 / 3, -1e-7, 123456789, 1e300, np.inf, -np.inf, np.nan])


@pytest.mark.parametrize("dtype", ALL_DTYPES)
def test_any_dtype_as_string(check_op, rng, dtype):
    check_op("AsString", random_array(rng, (2, 3), dtype))


@pytest.mark.parametrize("fill", ["", " ", "+", "-", "0", "#"])
def test_width_and_fill(check_op, fill):
    for value in [REALS, np.int64([-(2**63), 7]), np.uint64([2**64 - 1, 7]), np.complex64([1 - 2j]), strings(["é"])]:
        check_op("AsString", value, width=12, fill=fill)


@pytest.mark.parametrize("notation", [{}, {"scientific": True}, {"shortest": True}])
@pytest.mark.parametrize("precision", [0, 3, 80])
def test_precision_and_notation(check_op, notation, precision):
    check_op("AsString", REALS, precision=precision, **notation)


def test_precision_cuts_a_string_only_if_it_has_a_width(check_op):
    check_op("AsString", b"abcdef", precision=2)
    check_op("AsString", b"abcdef", precision=2, width=3)


@pytest.mark.parametrize(
    ("value", "attrs"),
    [
        (np.int32(1), {"precision": 1}),
        (np.bool_(True), {"shortest": True}),
        (np.float32(1), {"shortest": True, "scientific": True}),
        (np.float32(1), {"fill": "n"}),
        (np.float32(1), {"fill": "00"}),
    ],
)
def test_formats_that_do_not_apply_are_rejected(check_op, value, attrs):
    check_op.rejects("AsString", value, **attrs)


@pytest.mark.parametrize("dtype", [tf.float32, tf.float64])
def test_reals_from_text(check_op, dtype):
    for texts in [[" 1\n", "+.5", "5.", "-0x1p3", "0.1", "-Infinity", "NaN", "1e400", "1e-400"], ["1" + "0" * 37]]:
        check_op("StringToNumber", strings(texts), out_type=dtype, tolerance=0)
    for text in [b"", b" ", b"+-1", b"1e", b"1f", b"1,5", b"1\0", b"0x"]:
        check_op.rejects("StringToNumber", text, out_type=dtype, match="not a valid")


@pytest.mark.parametrize("dtype", [tf.int32, tf.int64, tf.uint32, tf.uint64])
def test_integers_from_text(check_op, dtype):
    check_op("StringToNumber", strings([" 1\t", "+007", str(dtype.min), str(dtype.max)]), out_type=dtype)
    for text in ["", "-", "+-1", "1.0", "0x1", "1 1", str(dtype.min - 1), str(dtype.max + 1)]:
        check_op.rejects("StringToNumber", strings(text), out_type=dtype, match="not a valid")


@pytest.fixture
def decimal_comma(tmp_path, monkeypatch):
    characters = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    (tmp_path / "charmap").write_text(f"<code_set_name> ASCII\nCHARMAP\n{characters}END CHARMAP\n")
    (tmp_path / "source").write_text('LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n')
    command = ["localedef", "--force", "-f", "./charmap", "-i", "./source", "./comma"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)  # It warns of the absent categories.
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    before = locale.setlocale(locale.LC_NUMERIC)
    locale.setlocale(locale.LC_NUMERIC, "comma")
    yield
    locale.setlocale(locale.LC_NUMERIC, before)


def test_numbers_ignore_the_hosts_locale(check_op, decimal_comma):
    check_op("AsString", np.float32(1.5), precision=1, expected=strings("1.5"))
    check_op("StringFormat", [np.float32(0.1)], expected=strings("0.1"))
    check_op("StringToNumber", b"1.5", expected=np.float32(1.5))
    check_op.rejects("Assert", np.bool_(False), [np.float32(1.5)], ask_tensorflow=False, match=r"\[1\.5\]")
    assert locale.localeconv()["decimal_point"] == ","
