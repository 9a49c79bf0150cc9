"""Run build commands in parallel, skipping those whose output is up to date."""

from __future__ import annotations

import functools
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


class BuildError(Exception):
    """A command failed; the message holds its output."""


@dataclass(frozen=True)
class Job:
    """One command, run from the project's root, that writes `output`.

    It may also write a Makefile rule to `output` + ".dep", which then counts towards its inputs.
    """

    output: Path
    command: Sequence[str | Path]
    inputs: Sequence[Path] = ()

    @property
    def _stamp(self) -> Path:
        return Path(f"{self.output}.stamp")

    @property
    def _recipe(self) -> str:
        return shlex.join(map(str, self.command))

    def _all_inputs(self) -> list[Path]:
        rule = Path(f"{self.output}.dep")
        words = re.findall(r"(?:\\ |[^\s\\])+", rule.read_text().partition(": ")[2]) if rule.exists() else []
        listed = [Path(word.replace("\\ ", " ")) for word in words]
        return [*self.inputs, *(ROOT / path for path in listed if not path.is_absolute() and path.parts[0] != "..")]

    def is_current(self) -> bool:
        try:
            built = self.output.stat().st_mtime_ns
            return self._stamp.read_text() == self._recipe and all(_modified(p) <= built for p in self._all_inputs())
        except FileNotFoundError:
            return False

    def execute(self) -> tuple[bool, str]:
        """Whether it succeeded, and what it printed."""
        done = subprocess.run(self.command, cwd=ROOT, capture_output=True, text=True, check=False)
        return done.returncode == 0, done.stdout + done.stderr

    def run(self) -> str:
        """Return the command's output if it failed, else an empty string."""
        self.output.parent.mkdir(parents=True, exist_ok=True)
        self._stamp.unlink(missing_ok=True)
        self.output.unlink(missing_ok=True)
        succeeded, messages = self.execute()
        if not succeeded:
            return f"could not build {self.output}:\n{messages}"
        sys.stderr.write(messages)
        self._stamp.write_text(self._recipe)
        return ""


@functools.cache
def _modified(path: Path) -> int:
    return path.stat().st_mtime_ns


def run_jobs(jobs: Iterable[Job]) -> None:
    """Bring independent jobs up to date, and raise BuildError with every failure."""
    _modified.cache_clear()
    stale = [job for job in jobs if not job.is_current()]
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        if failures := [failure for failure in pool.map(Job.run, stale) if failure]:
            raise BuildError("\n".join(failures))


def write_if_changed(path: Path, text: str) -> Path:
    """Keep the file's time when its text is the same, so that nothing is rebuilt for it."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return path
