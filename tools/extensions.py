"""Build the Python extension modules of tfc/_bindings/, which are clients of libtfc.so like any other."""

from __future__ import annotations

import sysconfig
from pathlib import Path

from tools.declarations import render_pxd
from tools.jobs import ROOT, Job, run_jobs, write_if_changed
from tools.library import BUILD, RELEASE, sources
from tools.translation import translation

BINDINGS = Path("tfc/_bindings")
DECLARATIONS = BUILD / "declarations"
OLDEST_PYTHON = (3, 11)

DIRECTIVES = {"language_level": 3, "auto_pickle": False}
# The public headers are the only ones of the project on the include path.
C_FLAGS = [
    *("-fPIC", "-fvisibility=hidden", "-fwrapv", "-fno-strict-aliasing", "-Wall", "-Iinclude"),
    *("-isystem", sysconfig.get_path("include"), "-DPy_LIMITED_API=0x{:02X}{:02X}0000".format(*OLDEST_PYTHON)),
]


def extension_files() -> list[Path]:
    """Where the built modules go, from the folder that holds the package."""
    return [module.with_suffix(".abi3.so") for module in sources(BINDINGS, "*.pyx")]


def _compilation(source: Path, output: Path, library: Path) -> Job:
    rule = ["-MMD", "-MF", f"{output}.dep"]
    linking: list[str | Path] = ["-shared", library.relative_to(ROOT), "-Wl,-rpath,$ORIGIN/../lib"]
    command = [*RELEASE.compiler, *C_FLAGS, *rule, source.relative_to(ROOT), *linking, "-o", output]
    # The library is left out of the inputs: a module depends on its interface alone, and the headers give that.
    return Job(ROOT / output, command, [source])


def build_extensions(library: Path) -> list[Path]:
    """Bring the modules up to date, and return them in the order of `extension_files`."""
    write_if_changed(ROOT / DECLARATIONS / "libtfc.pxd", render_pxd(ROOT / "include"))
    translations = [
        translation(module, BUILD / "cython" / module.with_suffix(".c"), DIRECTIVES, [DECLARATIONS])
        for module in sources(BINDINGS, "*.pyx")
    ]
    run_jobs(translations)
    compilations = [
        _compilation(job.output, RELEASE.folder / file, library)
        for job, file in zip(translations, extension_files(), strict=True)
    ]
    run_jobs(compilations)
    return [job.output for job in compilations]
