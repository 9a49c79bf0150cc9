"""Run the C tests and a convolutional model on processors that an x86-64 machine with AVX2 can emulate.

Needs Debian's gcc-aarch64-linux-gnu, libc6-dev-arm64-cross, qemu-user and libsimde-dev.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tools.c_programs import Run, all_pass, build_programs, fails_allocations, find_tests
from tools.emulated_avx512 import with_emulated_avx512
from tools.jobs import ROOT, BuildError, Job, run_jobs
from tools.library import BUILD, RELEASE, Variant, build_library

MODEL_WRITER = ROOT / "tests/c/emulation/write_convnet.py"
MODEL_CHECKER = Path("tests/c/emulation/check_convnet.c")
AARCH64 = replace(RELEASE, name="aarch64", cc="aarch64-linux-gnu-gcc")


@dataclass(frozen=True)
class Processor:
    isa: str
    """The instruction set that the library must choose on it."""
    variant: Variant
    emulator: Sequence[str] = ()
    runtime: Variant | None = None
    """Compiles the runtime sooner than `variant` would."""


PROCESSORS = {
    "aarch64": Processor(
        "neon",
        AARCH64,
        ["qemu-aarch64", "-cpu", "cortex-a53", "-L", "/usr/aarch64-linux-gnu"],
        runtime=replace(AARCH64, name="aarch64-runtime", flags=("-Og", "-w")),
    ),
    "no-avx": Processor("portable", RELEASE, ["qemu-x86_64", "-cpu", "qemu64"]),
    "avx512": Processor("avx512", with_emulated_avx512(RELEASE)),
}


def write_model() -> Path:
    model = ROOT / BUILD / "convnet.pb"
    run_jobs([Job(model, [sys.executable, MODEL_WRITER, model], [MODEL_WRITER])])
    return model


def can_run(processor: Processor, test: Path) -> bool:
    # QEMU 7.2 fails an assertion of its own when the child of a threaded process starts a thread.
    breaks_emulator = bool(processor.emulator) and "fork()" in (ROOT / test).read_text()
    return not fails_allocations(test) and not breaks_emulator


def runs_on(processor: Processor, names: Sequence[str]) -> list[Run]:
    tests = [test for test in find_tests(names) if can_run(processor, test)]
    checker, *programs = build_programs(processor.variant, [MODEL_CHECKER, *tests], processor.runtime)
    model, isa_by_cap = write_model(), {"": processor.isa, "portable": "portable"}
    return [
        *(Run(checker, cap, processor.emulator, [model, isa]) for cap, isa in isa_by_cap.items()),
        *(Run(program, "", processor.emulator) for program in programs),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("processor", choices=PROCESSORS)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only C tests whose path contains one of these")
    parser.add_argument("--library", action="store_true", help="only build libtfc.so for it, and print the path")
    arguments = parser.parse_args()
    processor = PROCESSORS[arguments.processor]
    if arguments.library:
        print(build_library(processor.variant, processor.runtime))
        return 0
    return 0 if all_pass(runs_on(processor, arguments.names)) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BuildError as error:
        sys.exit(str(error))
