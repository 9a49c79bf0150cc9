import pytest

from support.strings import strings

LINES = strings(["", " ", "a", " a  b\tc\n", ",a,,b, c,", "a, b, , ", "é,\0"])


@pytest.mark.parametrize("skip_empty", [False, True])
@pytest.mark.parametrize("delimiters", [b"", b",", b", ", b"\xa9"])
def test_split_at_any_of_some_bytes(check_op, delimiters, skip_empty):
    check_op("StringSplit", LINES, delimiters, skip_empty=skip_empty)


@pytest.mark.parametrize("maxsplit", [-1, 0, 1, 3])
@pytest.mark.parametrize("separator", [b"", b",", b", "])
def test_split_at_a_separator(check_op, separator, maxsplit):
    check_op("StringSplitV2", LINES, separator, maxsplit=maxsplit)


@pytest.mark.parametrize("op", ["StringSplit", "StringSplitV2"])
def test_split_takes_a_vector_and_a_scalar(check_op, op):
    check_op(op, strings([]), b" ")
    check_op.rejects(op, b"a b", b" ", match="rank")
    check_op.rejects(op, LINES, strings([" "]), match="rank")
