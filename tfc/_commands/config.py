"""`tfc config`: what a C build needs to use tfc."""

import shlex
from pathlib import Path

import tfc


def config(*, cflags: bool, libs: bool, library: bool) -> None:
    folder = Path(tfc.get_library()).parent
    flags = []
    if cflags:
        flags.append(f"-I{tfc.get_include()}")
    if libs:
        flags += [f"-L{folder}", f"-Wl,-rpath,{folder}", "-ltfc"]
    if flags:
        # Only a flag that would be split is quoted: `$(tfc config ...)` hands quotes to the compiler as they are.
        print(*(flag if len(flag.split()) == 1 else shlex.quote(flag) for flag in flags))
    if library:
        print(tfc.get_library())
