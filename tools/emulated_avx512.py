"""Compile the AVX-512 kernels, from their own source, for a processor that has AVX2 alone. Needs libsimde-dev."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from tools.jobs import Job
from tools.library import RELEASE, Variant

_DETECTION = Path("csrc/base/cpu.c")
# Any more optimisation unrolls the tiles, which are then very slow to compile.
_KERNEL_FLAGS = ["-Og", "-mavx2", "-Wno-psabi", "-include", "tests/c/emulation/avx512_intrinsics.h"]


@dataclass(frozen=True)
class _Emulating(Variant):
    base: Variant = RELEASE

    def compile(self, source: Path, flags: list[str], tag: str = "") -> Job:
        if source == _DETECTION:
            return super().compile(source, [*flags, "-DSIMD_EMULATE_AVX512"], tag)
        if "avx512" in tag:
            kept = [flag for flag in flags if not flag.startswith("-mavx512")]
            return super().compile(source, [*kept, *_KERNEL_FLAGS], tag)
        return self.base.compile(source, flags, tag)


def with_emulated_avx512(base: Variant) -> Variant:
    """A variant that reports "avx512", and shares all other objects with `base`."""
    return _Emulating(f"{base.name}-emulated-avx512", base.flags, base=base)
