"""Build and run the programs of tests/c/.

Those in primitives/ link with csrc/ directly, those in api/ with libtfc.so as a client does, and any others with both.
"""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tools.jobs import ROOT, Job, run_jobs
from tools.library import SYSTEM_LIBRARIES, Variant, build_library, build_primitives, sources

_HANG_SECONDS = 300
_SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "allocator_may_return_null=1",
    "TSAN_OPTIONS": "allocator_may_return_null=1:halt_on_error=1:die_after_fork=0:atexit_sleep_ms=0",
}
# GCC 12 for AArch64 crashes when it vectorises a loop that takes the fmax of floats in a double, as references do.
TEST_FLAGS = ["-Itests/c", "-fno-tree-vectorize"]


def find_tests(names: Sequence[str]) -> list[Path]:
    """Those whose path contains one of the names; all of them if there are none."""
    return [test for test in sources("tests/c", "test_*.c") if any(name in str(test) for name in names or [""])]


def fails_allocations(test: Path) -> bool:
    """Such a test needs AddressSanitizer."""
    return '"failing_allocator.h"' in (ROOT / test).read_text()


def build_programs(variant: Variant, tests: list[Path], runtime: Variant | None = None) -> list[Path]:
    primitives = build_primitives(variant)
    library = [build_library(variant, runtime)] if any(test.parent.name != "primitives" for test in tests) else []
    compilations = [variant.compile(test, TEST_FLAGS) for test in tests]
    run_jobs(compilations)
    links = []
    for test, compilation in zip(tests, compilations, strict=True):
        program = ROOT / variant.folder / test.with_suffix("")
        linked = {"primitives": primitives, "api": library}.get(test.parent.name, primitives + library)
        inputs, search = [compilation.output, *linked], f"-Wl,-rpath,{ROOT / variant.folder}"
        links.append(Job(program, [*variant.compiler, *inputs, search, *SYSTEM_LIBRARIES, "-o", program], inputs))
    run_jobs(links)
    return [link.output for link in links]


@dataclass(frozen=True)
class Run:
    program: Path
    isa: str
    """The value of TFC_ISA. Empty leaves the choice to the library."""
    emulator: Sequence[str] = ()
    arguments: Sequence[str | Path] = ()

    def passes(self) -> bool:
        """Run in an empty folder. TFC_TEST_ROOT tells the program where the project's files are."""
        settings = {"TFC_ISA": self.isa, "TFC_TEST_ROOT": str(ROOT), **_SANITIZER_OPTIONS}
        command = ["timeout", "--verbose", str(_HANG_SECONDS), *self.emulator, self.program, *self.arguments]
        with tempfile.TemporaryDirectory() as folder:
            passed = subprocess.run(command, cwd=folder, env=os.environ | settings, check=False).returncode == 0
        setting = " ".join([*self.emulator[:1], self.isa or "uncapped"])
        print(f"{'ok  ' if passed else 'FAIL'} {self.program.name} ({setting})\n", end="", flush=True)
        return passed


def all_pass(runs: Iterable[Run]) -> bool:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(Run.passes, runs))
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return bool(results) and all(results)
