"""Build the C tests with sanitizers, and run them.

Under AddressSanitizer and UBSan each test runs on every instruction set, and each fuzz target replays its inputs. On a
processor with AVX2 alone, AVX-512 is emulated. Tests that fail each allocation in turn run only on the best set.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from tools.c_programs import Run, all_pass, build_programs, fails_allocations, find_tests
from tools.emulated_avx512 import with_emulated_avx512
from tools.fuzz_inputs import TARGETS, starting_inputs
from tools.jobs import BuildError
from tools.library import Variant

CPU_FLAGS = Path("/proc/cpuinfo").read_text().split()
SANITIZED = Variant(
    "sanitized", ("-O1", "-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-fno-omit-frame-pointer")
)
# The runtime is mostly cold code, and compiles much sooner so.
SANITIZED_RUNTIME = Variant("sanitized-runtime", ("-Og", *SANITIZED.flags[1:], "-w"))
THREAD_SANITIZED = Variant("thread-sanitized", ("-Og", "-g1", "-fsanitize=thread", "-w"))


def for_memory_errors(names: Sequence[str]) -> Iterator[Run]:
    variant = with_emulated_avx512(SANITIZED) if "avx2" in CPU_FLAGS and "avx512f" not in CPU_FLAGS else SANITIZED
    targets = [target for target in TARGETS.values() if any(name in str(target) for name in names or [""])]
    tests = [*targets, *find_tests(names)]
    for test, program in zip(tests, build_programs(variant, tests, SANITIZED_RUNTIME), strict=True):
        if test in targets:
            yield Run(program, "", arguments=starting_inputs(test.stem))
        else:
            yield from (Run(program, isa) for isa in ([""] if fails_allocations(test) else variant.target.isa_flags))


def for_races(names: Sequence[str]) -> Iterator[Run]:
    tests = [test for test in find_tests(names) if not fails_allocations(test)]
    return (Run(program, "") for program in build_programs(THREAD_SANITIZED, tests))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only tests whose path contains one of these")
    parser.add_argument("--races", action="store_true", help="use ThreadSanitizer instead, on the best set")
    arguments = parser.parse_args()
    return 0 if all_pass((for_races if arguments.races else for_memory_errors)(arguments.names)) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BuildError as error:
        sys.exit(str(error))
