"""Build the C tests with AddressSanitizer and UBSan, and run each on every instruction set.

tests/c/primitives/ links with csrc/ directly; tests/c/api/ links with a sanitized libtfc.so, as a client does.
On a processor with AVX2 alone, the AVX-512 kernels are tested through a 16-lane build of the portable vector layer.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.jobs import ROOT, BuildError, Job, run_jobs
from tools.library import SYSTEM_LIBRARIES, Variant, build_library, build_primitives, sources

CPU_FLAGS = Path("/proc/cpuinfo").read_text().split()
SANITIZED = Variant(
    "sanitized",
    ("-O1", "-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-fno-omit-frame-pointer"),
    emulate_avx512="avx2" in CPU_FLAGS and "avx512f" not in CPU_FLAGS,
)


def build(tests: list[Path]) -> list[Path]:
    primitives = build_primitives(SANITIZED)
    library = build_library(SANITIZED) if any(test.parent.name == "api" for test in tests) else Path()
    compilations = [SANITIZED.compile(test, ["-Itests/c"]) for test in tests]
    run_jobs(compilations)
    links = []
    for test, compilation in zip(tests, compilations, strict=True):
        program = ROOT / SANITIZED.folder / test.with_suffix("")
        inputs = [compilation.output, *([library] if test.parent.name == "api" else primitives)]
        search = f"-Wl,-rpath,{ROOT / SANITIZED.folder}"
        links.append(Job(program, [*SANITIZED.compiler, *inputs, search, *SYSTEM_LIBRARIES, "-o", program], inputs))
    run_jobs(links)
    return [link.output for link in links]


def passes(program: Path, isa: str) -> bool:
    """Run one test in an empty folder. TFC_TEST_ROOT tells it where the project's files are."""
    settings = {"TFC_ISA": isa, "TFC_TEST_ROOT": str(ROOT), "ASAN_OPTIONS": "allocator_may_return_null=1"}
    with tempfile.TemporaryDirectory() as folder:
        passed = subprocess.run([program], cwd=folder, env=os.environ | settings, check=False).returncode == 0
    print(f"{'ok  ' if passed else 'FAIL'} {program.name} ({isa})", flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only tests whose path contains one of these")
    names = parser.parse_args().names or [""]
    tests = [test for test in sources("tests/c", "test_*.c") if any(name in str(test) for name in names)]
    results = [passes(program, isa) for program in build(tests) for isa in SANITIZED.target.isa_flags]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BuildError as error:
        sys.exit(str(error))
