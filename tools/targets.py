"""The processors that tfc can be compiled for, and the compiler flags that each needs."""

from __future__ import annotations

import functools
import subprocess
from dataclasses import dataclass

from tools.jobs import BuildError


@dataclass(frozen=True)
class Target:
    flags: list[str]
    """For every source."""
    isa_flags: dict[str, list[str]]
    """For csrc/kernels/isa/, by instruction set."""


TARGETS = {
    "x86_64": Target(
        # By default a shape is copied or cleared by `rep` instructions, which take longer to start than a small op.
        [f"-m{name}-strategy=vector_loop:256:noalign,libcall:-1:noalign" for name in ("memcpy", "memset")],
        {
            "portable": [],
            "avx2": ["-DSIMD_AVX2", "-mavx2", "-mfma"],
            "avx512": ["-DSIMD_AVX512", "-mavx512f", "-mavx512vl", "-mavx512bw", "-mavx512dq", "-mfma"],
        },
    ),
    "aarch64": Target(
        # As on x86-64: a char is signed, and only the vector kernels fuse a product with a sum.
        ["-fsigned-char", "-ffp-contract=off"],
        # Scheduling before registers are assigned would hoist loads until a tile's sums are spilled.
        {"portable": [], "neon": ["-DSIMD_NEON", "-ffp-contract=fast", "-fno-schedule-insns"]},
    ),
}


@functools.cache
def target_of(*compiler: str) -> Target:
    """What this compiler makes code for, which need not be the machine that it runs on."""
    triple = subprocess.check_output([*compiler, "-dumpmachine"], text=True).strip()
    if (processor := triple.partition("-")[0]) not in TARGETS:
        raise BuildError(f"{compiler[0]} compiles for {triple}, and tfc supports only {' and '.join(TARGETS)}")
    return TARGETS[processor]
