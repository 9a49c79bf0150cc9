"""The snippets of the project's pages, and a shell in which to try them."""

import os
import re
import shlex
import subprocess
import sys
from typing import NamedTuple

from support.command import ROOT

PAGES = [
    str(path.relative_to(ROOT)) for glob in ("*.md", "docs/*.md", "examples/*/*.md") for path in sorted(ROOT.glob(glob))
]


class Snippet(NamedTuple):
    language: str
    code: str


def snippets(page):
    return [Snippet(*found) for found in re.findall(r"```(\w*)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)]


def snippet_with(words, page):
    (code,) = (snippet.code for snippet in snippets(page) if words in snippet.code)
    return code


def shell(script, folder, **settings):
    """The exit code and all output. The folder is the home too, and `tfc` and `python` are those under test."""
    commands = f'python() {{ {shlex.quote(sys.executable)} "$@"; }}; tfc() {{ python -m tfc "$@"; }}\n'
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": "1", "HOME": str(folder)} | settings
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(["bash", "-ec", commands + script], cwd=folder, env=environment, check=False, **pipes)
    return done.returncode, done.stdout
