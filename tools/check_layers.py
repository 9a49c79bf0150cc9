"""Refuse a file that uses a later layer than its own. The order is that of the table in docs/architecture.md.

Usage: ``python -m tools.check_layers``.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from tools.jobs import ROOT

_LAYER = re.compile(r"^\| `([\w/]+)/` \|", re.MULTILINE)
_CIMPORT = re.compile(r"^\s*(?:from|cimport) (tfc\.[\w.]+)", re.MULTILINE)
_INCLUDE = re.compile(r'^\s*(?:#include|cdef extern from) "(.+?)"', re.MULTILINE)
_INCLUDE_PATH = ["include", "csrc", "tfc/_runtime"]
_SUFFIXES = {".c", ".h", ".pyx", ".pxd"}


def _files_used(root: Path, source: Path) -> Iterator[Path]:
    text = source.read_text()
    yield from (root.joinpath(*module.split(".")) for module in _CIMPORT.findall(text))
    candidates = (root / folder / name for name in _INCLUDE.findall(text) for folder in _INCLUDE_PATH)
    yield from filter(Path.exists, candidates)


def find_faults(root: Path) -> Iterator[str]:
    layers = _LAYER.findall((root / "docs/architecture.md").read_text())

    def place(path: Path) -> int:
        return next((index for index, layer in enumerate(layers) if path.is_relative_to(root / layer)), len(layers))

    for source in sorted(path for top in _INCLUDE_PATH for path in (root / top).rglob("*") if path.suffix in _SUFFIXES):
        if place(source) == len(layers):
            yield f"{source.relative_to(root)} is in no layer"
        for used in _files_used(root, source):
            if place(used) > place(source):
                yield f"{source.relative_to(root)} uses {used.relative_to(root)}, which is in a later layer"


if __name__ == "__main__":
    sys.exit("\n".join(find_faults(ROOT)) or None)
