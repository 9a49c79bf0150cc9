"""Build a C program once with tfc, and once with TensorFlow's own library."""

from __future__ import annotations

import subprocess
from pathlib import Path

import tensorflow as tf

import tfc

HERE = Path(__file__).resolve().parent
CACHE = HERE.parent / "build/benchmarks"


def _compiled(name: str, variant: str, libraries: list[Path]) -> Path:
    program = CACHE / f"{name}-{variant}"
    rpath = f"-Wl,-rpath,{libraries[0].parent}"
    command = ["cc", "-O2", f"-I{tfc.get_include()}", HERE / f"{name}.c", *libraries, rpath, "-o", program]
    subprocess.run(list(map(str, command)), check=True)
    return program


def compiled_for_both(name: str) -> list[Path]:
    """tfc's program comes first."""
    CACHE.mkdir(parents=True, exist_ok=True)
    wheel = Path(tf.__file__).parent
    return [
        _compiled(name, "tfc", [Path(tfc.get_library())]),
        _compiled(name, "tensorflow", [wheel / "libtensorflow_cc.so.2", wheel / "libtensorflow_framework.so.2"]),
    ]


def printed_numbers(program: Path, arguments: list[str]) -> list[float]:
    printed = subprocess.run([program, *arguments], check=True, capture_output=True, text=True).stdout
    return [float(word) for word in printed.split()]
