"""Translate Cython modules to C."""

from __future__ import annotations

import contextlib
import gc
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import Cython
from Cython.Compiler import Errors, Main, Options

from tools.jobs import ROOT, Job


@dataclass(frozen=True)
class Translation(Job):
    """Runs inside the worker, since starting Cython takes twice as long as translating a module."""

    directives: Mapping[str, object] = field(default_factory=dict)
    pxd_folders: Sequence[Path] = ()

    def execute(self) -> tuple[bool, str]:
        module = self.inputs[0].relative_to(ROOT)
        # Collecting once for each module, and not all along, saves two fifths of the time.
        gc.disable()
        gc.collect(0)
        Options.warning_errors = True
        options = Options.CompilationOptions(
            Options.default_options,
            output_file=str(self.output),
            include_path=[".", *map(str, self.pxd_folders)],
            depfile=True,
            compiler_directives=self.directives,
        )
        with contextlib.chdir(ROOT), contextlib.redirect_stderr(io.StringIO()) as messages:
            try:
                result = Main.compile_single(str(module), options, ".".join(module.with_suffix("").parts))
            except Errors.PyrexError as error:
                return False, str(error)
        return result.num_errors == 0, messages.getvalue()


def translation(module: Path, output: Path, directives: Mapping[str, object], pxd_folders: Sequence[Path] = ()) -> Job:
    inputs = [path for path in (ROOT / module, ROOT / module.with_suffix(".pxd")) if path.exists()]
    return Translation(ROOT / output, ["cython", Cython.__version__, str(directives)], inputs, directives, pxd_folders)
