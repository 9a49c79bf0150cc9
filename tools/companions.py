"""Build the image codecs of csrc/codecs/, each into a library of its own that libtfc.so loads from its folder."""

from __future__ import annotations

import subprocess
from pathlib import Path

from tools.jobs import ROOT, Job, run_jobs

CODECS = Path("csrc/codecs")
_HEADERS = {"jpeg": "jpeglib.h", "png": "png.h"}
# Where the libraries are static archives, as in the wheel's sysroot, their symbols stay hidden from the host program.
_LINK_OPTIONS = "-Wl,--gc-sections,-z,defs,--as-needed,--exclude-libs,ALL"
_LIBRARIES = {"jpeg": ["-ljpeg"], "png": ["-lpng", "-lz", "-lm"]}


def companion_name(codec: str) -> str:
    return f"libtfc_{codec}.so"


def available_codecs(compiler: list[str]) -> list[str]:
    """Those whose system library has its headers installed."""

    def finds(header: str) -> bool:
        command = [*compiler, "-E", "-include", header, "-x", "c", "/dev/null"]
        return subprocess.run(command, capture_output=True, check=False).returncode == 0

    return [codec for codec, header in _HEADERS.items() if finds(header)]


def build_companions(compiler: list[str], flags: list[str], folder: Path) -> list[Path]:
    jobs = []
    for codec in available_codecs(compiler):
        source, library = CODECS / f"{codec}.c", ROOT / folder / companion_name(codec)
        command: list[str | Path] = [*compiler, *flags, "-MMD", "-MF", f"{library}.dep", "-shared", _LINK_OPTIONS]
        jobs.append(Job(library, [*command, source, *_LIBRARIES[codec], "-o", library], [ROOT / source]))
    run_jobs(jobs)
    return [job.output for job in jobs]
