import ctypes
import re

import pytest

import tfc
from tools.api_states import State, states
from tools.c_api_page import PAGE, render
from tools.jobs import BuildError


def function_with(body):
    return f"cdef public int TF_Example(Graph* graph,\n        Status* status) noexcept nogil:\n    {body}\n"


def test_the_page_is_up_to_date():
    is_current = PAGE.read_text() == render()
    assert is_current, "docs/c-api.md is stale: run `python -m tools.c_api_page`"


def test_just_the_absent_functions_are_not_exported():
    rows = dict(re.findall(r"^\| `(\w+)` \| ([\w ]+) \|", PAGE.read_text(), re.MULTILINE))
    library = ctypes.CDLL(tfc.get_library())

    assert {name for name in rows if not hasattr(library, name)} == {name for name in rows if rows[name] == "absent"}
    some = [rows[name] for name in ("TF_NewWhile", "TFE_HandleToDLPack", "TF_NewServer", "TF_SetXlaAutoJitMode")]
    assert some == ["implemented", "implemented", "refused", "no effect"]


@pytest.mark.parametrize(
    "body",
    [
        "pass  # Later.",
        '"""Does much."""\n    status_clear(status)\n    return 0',
        'begin_call(graph, "the graph", status)',
        'status_clear(status)\n    status_fail(status, TF_UNIMPLEMENTED, "no")',
    ],
)
def test_function_that_does_no_work_is_not_counted_as_implemented(body):
    with pytest.raises(BuildError, match="TF_Example does no work"):
        states(function_with(body))


def test_function_that_refuses_only_some_calls_is_implemented():
    body = 'if graph.is_odd:\n        status_fail(status, TF_UNIMPLEMENTED, "no")\n    return graph.count'

    assert states(function_with(body)) == {"TF_Example": State("implemented")}
