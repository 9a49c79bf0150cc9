import sys

import pytest

from support.command import ROOT, attempt
from tools.check_runtime import find_traps


@pytest.fixture
def traps_in(tmp_path):
    def check(name, source):
        (tmp_path / name).write_text(source + "\n")
        return list(find_traps(tmp_path / name))

    return check


@pytest.mark.parametrize(
    "source",
    [
        "cdef int limit = 5",
        "cdef int[3] table = [4, 5, 6]",
        'cdef const char* name = "a"',
        "cdef int first, second = 2",
        "cdef:\n    int limit = 5",
        "cdef int limit\nlimit = 5",
        "start()",
    ],
)
def test_module_level_initialiser(traps_in, source):
    (trap,) = traps_in("module.pyx", source)
    assert "never runs" in trap


@pytest.mark.parametrize(
    "source",
    [
        "cdef int graph_size(Graph* graph) noexcept nogil",
        "cdef public Graph* graph_new(int a,\n    int b) noexcept nogil",
        "cdef:\n    int graph_size() noexcept nogil",
        "cdef int graph_count",
    ],
)
def test_plain_declaration_in_a_pxd(traps_in, source):
    (trap,) = traps_in("module.pxd", source)
    assert "null pointer" in trap


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("module.pyx", '"""A docstring."""\ncdef void* cache\ncdef enum:\n    LIMIT = 5'),
        ("module.pyx", "cdef int twice(int x=1) noexcept nogil:\n    cdef int factor = 2\n    return factor * x"),
        ("module.pxd", "cdef extern int graph_size() noexcept nogil"),
        ("module.pxd", "cdef inline int graph_size() noexcept nogil:\n    return 0"),
        ("module.pxd", 'cdef extern from "graph.h" nogil:\n    int graph_size()'),
    ],
)
def test_sound_code_passes(traps_in, name, source):
    assert traps_in(name, source) == []


def test_command_fails_and_names_the_line(tmp_path):
    (tmp_path / "module.pyx").write_text("cdef int fine\ncdef int limit = 5\n")
    done = attempt(sys.executable, "-m", "tools.check_runtime", tmp_path / "module.pyx", cwd=ROOT)
    assert done.returncode == 1
    assert "module.pyx:2: " in done.stdout
