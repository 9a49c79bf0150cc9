"""The README's first screen runs as written, and prints what its comments say."""

import os
import re
import shlex
import sys

import pytest

from support.command import ROOT, output_of

README = (ROOT / "README.md").read_text()
FIRST_SCREEN = "".join(README.splitlines(keepends=True)[:40])


def snippet(language):
    (code,) = re.findall(rf"```{language}\n(.*?)```", FIRST_SCREEN, re.DOTALL)
    return code


def last_comment(code):
    return code.rpartition("  # ")[2]


@pytest.fixture
def shell(tmp_path):
    """Runs commands in a stand-in for a clone, where `tfc` and `python` are those under test."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    commands = f'python() {{ {shlex.quote(sys.executable)} "$@"; }}; tfc() {{ python -m tfc "$@"; }}\n'
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return lambda script, **options: output_of("sh", "-c", commands + script, cwd=tmp_path, env=environment, **options)


def test_c_program(shell, tmp_path):
    (tmp_path / "digit.c").write_text(snippet("c"))
    assert shell(snippet("sh")) == last_comment(snippet("sh"))


def test_python_call_and_dlpack_exchange(shell):
    assert shell("python", input=snippet("python")) == last_comment(snippet("python"))


def test_links_lead_to_files():
    targets = {ROOT / link for link in re.findall(r"\]\((?!https:)([^)#]+)", README)}
    assert [target for target in targets if not target.exists()] == []
