"""Build and run the benchmarks that are C programs."""

from __future__ import annotations

import subprocess
from pathlib import Path

from libtensorflow import library_files

import tfc

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build/benchmarks"


def compiled(name: str, variant: str, flags: list[str]) -> Path:
    BUILD.mkdir(parents=True, exist_ok=True)
    program = BUILD / f"{name}-{variant}"
    subprocess.run(["cc", "-O2", f"-I{tfc.get_include()}", HERE / f"{name}.c", *flags, "-o", program], check=True)
    return program


def compiled_for_both(name: str) -> list[Path]:
    """With tfc, and then with TensorFlow's own library."""
    return [
        compiled(name, variant, [*map(str, libraries), f"-Wl,-rpath,{libraries[0].parent}"])
        for variant, libraries in {"tfc": [Path(tfc.get_library())], "tensorflow": library_files()}.items()
    ]


def printed_numbers(program: Path, arguments: list[str]) -> list[float]:
    printed = subprocess.run([program, *arguments], check=True, capture_output=True, text=True).stdout
    return [float(word) for word in printed.split()]
