import pytest

from tools.declarations import render_pxd
from tools.jobs import BuildError


def test_unknown_declaration_is_refused(tmp_path):
    (tmp_path / "new.h").write_text("extern int counter;\n")
    with pytest.raises(BuildError, match="extern int counter"):
        render_pxd(tmp_path)
