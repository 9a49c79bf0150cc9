"""Fuzz the targets of tests/fuzz/ with libFuzzer, under AddressSanitizer and UBSan.

Needs Debian's clang, libclang-rt-dev and llvm. Each target's corpus is kept, so a later search goes on from it.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from tools.c_programs import TEST_FLAGS
from tools.fuzz_inputs import FUZZ, TARGETS, starting_inputs
from tools.jobs import ROOT, BuildError, Job, run_jobs
from tools.library import INTERLEAVING_FLAGS, SYSTEM_LIBRARIES, Variant, build_primitives, build_runtime

_SECONDS_UNTIL_HUNG = 25


class _ForClang(Variant):
    def compile(self, source: Path, flags: list[str], tag: str = "") -> Job:
        # The vector kernels and the mutator have no branch that is worth steering towards.
        guidance = [] if tag or source.name == "mutator.c" else ["-fsanitize=fuzzer-no-link"]
        job, for_gcc = super().compile(source, [*flags, *guidance], tag), [*self.target.flags, *INTERLEAVING_FLAGS]
        return replace(job, command=[word for word in job.command if word not in for_gcc])


FUZZING = _ForClang("fuzzing", ("-O1", "-gline-tables-only", "-w", "-fsanitize=address,undefined"), "clang")


def build_fuzzers(targets: list[Path]) -> list[Path]:
    mutator, *compilations = (FUZZING.compile(source, TEST_FLAGS) for source in [FUZZ / "mutator.c", *targets])
    run_jobs([mutator, *compilations])
    shared = [mutator.output, *build_primitives(FUZZING), *build_runtime(FUZZING)]
    links = []
    for target, compilation in zip(targets, compilations, strict=True):
        program, objects = ROOT / FUZZING.folder / target.stem / "fuzzer", [compilation.output, *shared]
        linker = [*FUZZING.compiler, "-fsanitize=fuzzer", "-Wl,--gc-sections"]
        links.append(Job(program, [*linker, *objects, *SYSTEM_LIBRARIES, "-o", program], objects))
    run_jobs(links)
    return [link.output for link in links]


def searches_cleanly(fuzzer: Path, inputs: list[Path], minutes: float) -> bool:
    folder = fuzzer.parent
    corpus, log = folder / "corpus", folder / "log"
    corpus.mkdir(exist_ok=True)
    options = [f"-max_total_time={round(minutes * 60)}", f"-timeout={_SECONDS_UNTIL_HUNG}", "-print_final_stats=1"]
    options += [f"-artifact_prefix={folder}/", "-close_fd_mask=3"]
    options += ["-entropic=0"]  # With this much code, that schedule's bookkeeping takes nine tenths of the time.
    with log.open("w") as output:
        command: list[str | Path] = [fuzzer, *options, corpus, *{path.parent for path in inputs}]
        settings = os.environ | {"UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1"}
        is_clean = subprocess.run(command, cwd=folder, env=settings, stderr=output, check=False).returncode == 0
    tried = "".join(re.findall(r"number_of_executed_units: (\d+)", log.read_text(errors="replace")))
    print(f"{'ok  ' if is_clean else 'FAIL'} {folder.name}: {tried} inputs; see {log}\n", end="", flush=True)
    return is_clean


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only these of {', '.join(TARGETS)}")
    parser.add_argument("--minutes", type=float, default=5, help="for each target (default: %(default)s)")
    arguments = parser.parse_args()
    names = arguments.names or list(TARGETS)
    if unknown := set(names) - set(TARGETS):
        parser.error(f"no target is called {min(unknown)}")
    fuzzers, inputs = build_fuzzers([TARGETS[name] for name in names]), list(map(starting_inputs, names))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(searches_cleanly, fuzzers, inputs, [arguments.minutes] * len(names)))) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BuildError as error:
        sys.exit(str(error))
