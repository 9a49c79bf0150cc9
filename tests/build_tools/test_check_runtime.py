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


STRUCTS = """
cdef struct Thing:
    int count
    const int64_t* dims
cdef struct Holder:
    int64_t sizes[4]
    int64_t grid[2][2]
    int64_t* dims
cdef int64_t shared[4]
cdef void build(Shape* shape, Holder holder, OpContext* ctx, void* any) noexcept nogil:
    cdef int64_t local[4]
    cdef int64_t[4] spelled_otherwise
    use({})
"""


@pytest.mark.parametrize("literal", ["Thing(count=1, dims={})", "Thing(1, {})"])
@pytest.mark.parametrize(
    "array",
    [
        *("local", "spelled_otherwise", "shared", "shape.dims", "holder.sizes", "holder.grid[1]"),
        *("ctx.inputs[0].shape.dims", "input_shape(ctx, 0).dims", "(<const Shape*>any).dims", "(shape + 1).dims"),
    ],
)
def test_array_for_a_pointer_in_a_struct_literal(traps_in, literal, array):
    (trap,) = traps_in("module.pyx", STRUCTS.format(literal.format(array)))
    assert "module.pyx:13: Cython would copy this array through the unset pointer `dims`" in trap


@pytest.mark.parametrize(
    "literal",
    ["Thing(1, &local[0])", "Thing(1, holder.dims)", "Thing(local[0], shape.dims + 1)", "Holder(sizes=local)"],
)
def test_sound_struct_literal_passes(traps_in, literal):
    assert traps_in("module.pyx", STRUCTS.format(literal)) == []


def test_command_fails_and_names_the_line(tmp_path):
    (tmp_path / "module.pyx").write_text("cdef int fine\ncdef int limit = 5\n")
    done = attempt(sys.executable, "-m", "tools.check_runtime", tmp_path / "module.pyx", cwd=ROOT)
    assert done.returncode == 1
    assert "module.pyx:2: " in done.stdout
