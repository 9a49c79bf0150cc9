"""Build the C tests with AddressSanitizer and UBSan, and run each on every instruction set.

On a processor with AVX2 alone, AVX-512 is emulated. Tests that fail each allocation in turn run only on the best set.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from tools.c_programs import Run, all_pass, build_programs, fails_allocations, find_tests
from tools.emulated_avx512 import with_emulated_avx512
from tools.jobs import BuildError
from tools.library import Variant

CPU_FLAGS = Path("/proc/cpuinfo").read_text().split()
SANITIZED = Variant(
    "sanitized", ("-O1", "-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-fno-omit-frame-pointer")
)
# The runtime is mostly cold code, and compiles much sooner so.
SANITIZED_RUNTIME = Variant("sanitized-runtime", ("-Og", *SANITIZED.flags[1:], "-w"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only tests whose path contains one of these")
    variant = with_emulated_avx512(SANITIZED) if "avx2" in CPU_FLAGS and "avx512f" not in CPU_FLAGS else SANITIZED
    tests = find_tests(parser.parse_args().names)
    runs = (
        Run(program, isa)
        for test, program in zip(tests, build_programs(variant, tests, SANITIZED_RUNTIME), strict=True)
        for isa in ([""] if fails_allocations(test) else variant.target.isa_flags)
    )
    return 0 if all_pass(runs) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BuildError as error:
        sys.exit(str(error))
