import doctest
import re

import pytest

from support.command import ROOT, compiled, output_of

pytestmark = pytest.mark.parametrize(
    "page", [ROOT / "docs/gradients.md", ROOT / "docs/functions.md"], ids=lambda p: p.stem
)


def test_python_shows_real_results(page):
    results = doctest.testfile(str(page), module_relative=False)
    assert results.attempted > 0
    assert results.failed == 0


def test_c_program_prints_what_the_page_says(page, tmp_path):
    (source,), (expected,) = (
        re.findall(rf"```{kind}\n(.*?)```", page.read_text(), re.DOTALL) for kind in ("c", "text")
    )
    (tmp_path / "manual.c").write_text(source)
    assert output_of(compiled(tmp_path / "manual.c", tmp_path, "-std=c99", "-pedantic"), cwd=ROOT) == expected
