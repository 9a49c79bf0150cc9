import re

import pytest

import tfc
from support.command import ROOT, output_of
from tools.declarations import render_pxd
from tools.jobs import BuildError


def test_every_exported_function_is_declared():
    symbols = output_of("nm", "--dynamic", "--defined-only", tfc.get_library())
    exported = set(re.findall(r" T (TF\w+)", symbols))
    assert "TF_SessionRun" in exported
    assert exported - set(re.findall(r"(\w+)\(", render_pxd(ROOT / "include"))) == set()


def test_unknown_declaration_is_refused(tmp_path):
    (tmp_path / "new.h").write_text("extern int counter;\n")
    with pytest.raises(BuildError, match="extern int counter"):
        render_pxd(tmp_path)
