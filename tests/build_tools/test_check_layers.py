import pytest

from tools.check_layers import find_faults

TABLE = "| `csrc/base/` | Low. |\n| `tfc/_runtime/core/` | Middle. |\n| `tfc/_runtime/api/` | High. |\n"


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("tfc/_runtime/api/a.pyx", 'from tfc._runtime.core.b cimport c\ncdef extern from "api/high.h":', None),
        ("tfc/_runtime/core/a.pyx", "from tfc._runtime.api.b cimport c", "uses tfc/_runtime/api/b"),
        ("tfc/_runtime/core/a.pxd", 'cdef extern from "api/high.h":', "uses tfc/_runtime/api/high.h"),
        ("csrc/base/a.c", '#include "api/high.h"', "uses tfc/_runtime/api/high.h"),
        ("tfc/_runtime/other/a.pyx", "", "is in no layer"),
    ],
)
def test_a_layer_uses_only_those_before_it(tmp_path, name, text, fault):
    for path, contents in {"docs/architecture.md": TABLE, "tfc/_runtime/api/high.h": "", name: text}.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(contents)

    assert [found.startswith(f"{name} {fault}") for found in find_faults(tmp_path)] == ([True] if fault else [])
