"""The program that saves, and is killed or finds the disk full on the way."""

import functools
import subprocess
from pathlib import Path

import tfc
from support.client import INCLUDE

TESTS = Path(__file__).parents[1]


@functools.cache
def interrupted_run(folder):
    sources = [f"-I{INCLUDE}", f"-I{TESTS / 'c'}", TESTS / "formats/interrupted_run.c", tfc.get_library()]
    search = f"-Wl,-rpath,{Path(tfc.get_library()).parent}"
    subprocess.run(["gcc", *sources, search, "-ldl", "-o", folder / "interrupted_run"], check=True)
    return folder / "interrupted_run"


def steps(result):
    return [line.split(" ", 1) for line in result.stdout.decode().splitlines()]
