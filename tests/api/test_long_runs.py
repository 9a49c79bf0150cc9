import os

import pytest

from support.command import ROOT, compiled, output_of


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compiled(ROOT / "tests/api/long_run.c", tmp_path_factory.mktemp("long"), "-O2", f"-I{ROOT}/tests/c")


@pytest.mark.parametrize(
    ("work", "rounds", "slack_kb"), [("models", 2000, 128), ("eager-ops", 1_000_000, 128), ("shapes", 10_000, 1024)]
)
def test_resident_memory_is_flat(program, work, rounds, slack_kb):
    """The slack is for the allocator's own ups and downs, which are of the size of the largest tensors."""
    sizes = list(map(int, output_of(program, work, rounds, env=os.environ | {"TFC_TEST_ROOT": str(ROOT)}).split()))
    assert len(sizes) == 10
    assert max(sizes[7:]) <= max(sizes[:3]) + slack_kb, sizes
