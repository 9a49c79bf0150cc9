from tools.ops_page import PAGE, render


def test_the_page_is_up_to_date():
    is_current = PAGE.read_text() == render()
    assert is_current, "docs/ops.md is stale: run `python -m tools.package && python -m tools.ops_page`"


def test_an_op_is_listed_once_with_its_dtypes():
    rows = [line.strip("| ").split(" | ") for line in render().splitlines() if line.startswith("| ")]
    for op, dtypes in [
        ("Softmax", "floats"),
        ("FFT", "complex"),
        ("Identity", "Any dtype"),
        ("NoOp", "No dtype to choose"),
    ]:
        assert [heading for heading, ops in rows if op in ops.split(", ")] == [dtypes]
