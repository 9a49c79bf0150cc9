"""Compare the runs per second of one session that two threads call at once with those that one thread gets."""

from __future__ import annotations

import argparse
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import tfc

ROUNDS = 5
SECONDS = 0.5


def runs_per_second(run: Callable[[], object], callers: int) -> float:
    def call_for_a_while(_: int) -> float:
        start, runs = time.perf_counter(), 0
        while time.perf_counter() - start < SECONDS:
            run()
            runs += 1
        return runs / (time.perf_counter() - start)

    with ThreadPoolExecutor(callers) as pool:
        return sum(pool.map(call_for_a_while, range(callers)))


def compare(path: Path) -> None:
    signature = tfc.load(path).signatures["serving_default"]
    inputs = {
        name: np.zeros([size or 1 for size in spec.shape or ()], spec.dtype.name)
        for name, spec in signature.inputs.items()
        if spec is not None
    }
    signature(inputs)
    rounds = [[runs_per_second(lambda: signature(inputs), callers) for callers in (1, 2)] for _ in range(ROUNDS)]
    one, two = map(statistics.median, zip(*rounds, strict=True))
    print(f"{path}: {one:.1f} runs a second from one thread, {two:.1f} from two: {two / one:.2f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL", help="a SavedModel; unknown sizes are 1")
    for model in parser.parse_args().models:
        compare(model)
