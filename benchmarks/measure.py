"""Measure one engine on one model in this fresh process, and print a Measurement as JSON.

Usage: measure.py ENGINE MODEL_FOLDER ENGINE_FOLDER THREADS SECONDS
"""

from __future__ import annotations

import json
import re
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np
from engines import ENGINES, EXPECTED, INPUT

LEAST_RUNS = 3


class Measurement(NamedTuple):
    latency_ms: float
    first_result_ms: float
    memory_mb: float
    error: float  # The largest, relative to TensorFlow's largest output.


def megabytes(field: str) -> float:
    """getrusage would count the peak of the parent too."""
    return int(re.findall(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def median_seconds(run: Callable[[], object], seconds: float) -> float:
    times: list[float] = []
    deadline = perf_counter() + seconds
    while (start := perf_counter()) < deadline or len(times) < LEAST_RUNS:
        run()
        times.append(perf_counter() - start)
    return statistics.median(times)


def measure(engine: str, model: Path, folder: Path, threads: int, seconds: float) -> Measurement:
    values, expected = np.load(model / INPUT), np.load(model / EXPECTED).ravel()
    resident, start = megabytes("VmRSS"), perf_counter()
    predict = ENGINES[engine].load(folder, threads)
    first = predict(values)
    first_seconds = perf_counter() - start
    first = np.array(first).ravel()
    median_seconds(lambda: predict(values), seconds / 4)
    latency = median_seconds(lambda: predict(values), seconds)
    memory = megabytes("VmHWM") - resident
    error = np.abs(np.stack([first, np.ravel(predict(values))]) - expected).max() / np.abs(expected).max()
    return Measurement(latency * 1e3, first_seconds * 1e3, memory, float(error))


if __name__ == "__main__":
    engine, model, folder, threads, seconds = sys.argv[1:]
    print(json.dumps(measure(engine, Path(model), Path(folder), int(threads), float(seconds))))
