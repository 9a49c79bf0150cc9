"""Exported and converted models, each made once, by a process of its own."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from engines import ENGINES, INPUT, SAVED_MODEL

HERE = Path(__file__).resolve().parent


def _made(folder: Path, arguments: Sequence[object], output: str = "", **environment: str) -> Path:
    """Python's last argument is a draft of the folder, or a file in it. An interruption leaves nothing half made."""
    if not folder.exists():
        print(f"making {folder}", file=sys.stderr)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            (draft := Path(scratch, "draft")).mkdir()
            command = [sys.executable, *map(str, arguments), str(draft / output)]
            subprocess.run(command, check=True, capture_output=True, text=True, env=os.environ | environment)
            draft.rename(folder)
    return folder


def exported(cache: Path, name: str, batch: int) -> Path:
    return _made(cache / f"{name}-batch{batch}", [HERE / "export.py", name, batch], KERAS_BACKEND="tensorflow")


def converted(model: Path, engine: str) -> Path:
    """The folder that the engine loads from. Another version of the engine or of its converter gets another."""
    if not ENGINES[engine].convert:
        return model
    name = "-".join([engine, *map(version, ENGINES[engine].packages)])
    return _made(model / name, [HERE / "engines.py", engine, model / SAVED_MODEL])


def nominal_flops(model: Path) -> int:
    """Of the products and convolutions as the graph has them, before any rewriting."""
    # -P keeps a checkout in the current folder from hiding the installed tfc.
    arguments = ["-Pm", "tfc", "bench", model / SAVED_MODEL, "-i", f"x={model / INPUT}", "--runs=1", "--trace"]
    folder = _made(model / "steps", arguments, "trace.json", TFC_DISABLE_PASSES="all")
    return sum(event["args"]["flops"] for event in json.loads((folder / "trace.json").read_text())["traceEvents"])
