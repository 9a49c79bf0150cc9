"""Time adding two small tensors, and importing tfc, turn by turn with NumPy."""

from __future__ import annotations

import statistics
import subprocess
import sys
import timeit

import numpy as np

import tfc

ROUNDS, CALLS = 15, 100_000
MOST_ADDITION_RATIO, MOST_IMPORT_SECONDS = 2, 0.030
IMPORT_STEPS = ["import numpy", "import tfc", "tfc.constant(1.0) + 1"]


def addition_seconds(a: object, b: object) -> float:
    return timeit.timeit("a + b", globals={"a": a, "b": b}, number=CALLS) / CALLS


def import_seconds() -> list[float]:
    """How long each step takes in a new interpreter."""
    steps = (f"start = perf_counter(); {step}; print(perf_counter() - start)" for step in IMPORT_STEPS)
    program = "\n".join(["from time import perf_counter", *steps])
    return list(map(float, subprocess.check_output([sys.executable, "-c", program]).split()))


def report_addition() -> None:
    arrays = [np.arange(4, dtype=np.float32) for _ in range(2)]
    tensors = [tfc.constant(array) for array in arrays]
    rounds = [(addition_seconds(*arrays), addition_seconds(*tensors)) for _ in range(ROUNDS)]
    theirs, ours = map(statistics.median, zip(*rounds, strict=True))
    print(f"a + b: NumPy {theirs * 1e9:.0f} ns, tfc {ours * 1e9:.0f} ns")
    print(f"  ratio {ours / theirs:.2f} (budget {MOST_ADDITION_RATIO})")


def report_import() -> None:
    numpy, package, first_use = map(statistics.median, zip(*(import_seconds() for _ in range(ROUNDS)), strict=True))
    print(f"import numpy: {numpy * 1e3:.1f} ms (budget for tfc: {MOST_IMPORT_SECONDS * 1e3:.0f} ms more)")
    for label, added in [("import tfc", package), ("with the first op, which loads the rest", package + first_use)]:
        print(f"  {label}: {added * 1e3:.1f} ms more, ratio {(numpy + added) / numpy:.2f}")


if __name__ == "__main__":
    report_addition()
    report_import()
