import unicodedata

import pytest

from support.strings import strings

OPS = ["StringLower", "StringUpper"]
# Unicode 16 gave these their capitals, and Python's data may be older than TensorFlow's.
RECENTLY_PAIRED = "\u019b\u0264\ua7d3\ua7d5"


@pytest.mark.parametrize("encoding", ["", "utf-8"])
@pytest.mark.parametrize("op", OPS)
def test_sigmas_expansions_and_invalid_text(check_op, op, encoding):
    greek = "\u0391Σ \u0391Σ. Σ \u0391Σ\u0391 \u0391'Σ'\u0391 \u0391\u0301Σ\u0301"
    invalid = b"a\xffB\xe2\x82C\xed\xa0\x80\xc0\x80\xf4\x90\xf0\x90\x80"
    check_op(op, strings(["", "@AZ[`az{", "İ ŉ ß ǅ ᾳ", greek, invalid, "Ab\0Cd"]), encoding=encoding)


@pytest.mark.parametrize("op", OPS)
def test_every_character(check_op, op):
    known = [c for c in map(chr, range(1, 0x20000)) if unicodedata.category(c) not in ("Cn", "Cs")]
    check_op(op, strings(" ".join(c for c in known if c not in RECENTLY_PAIRED)), encoding="utf-8")


@pytest.mark.parametrize("op", OPS)
def test_other_encodings_are_rejected(check_op, op):
    check_op.rejects(op, b"a", encoding="latin-1", match="encoding")
