"""`tfc bench`: how long a model takes, and where."""

from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter

import numpy as np

from tfc._commands.array_files import check_writable, read_npy, replace_file
from tfc._commands.generated_inputs import Sizes, generate_inputs
from tfc._commands.run import arrays_by_name, load_signature
from tfc._commands.step_stats import TRACING_OPTIONS, read_executions, trace_events
from tfc._commands.step_tables import step_tables
from tfc._commands.terminal import ProgressBar, table
from tfc._printable import printable

_WARM_UP_SECONDS, _TIMED_SECONDS, _LEAST_RUNS = 0.2, 2.0, 5
_TRACED_SECONDS, _MOST_TRACED_RUNS, _MOST_TRACED_BYTES = 2.0, 25, 4 << 20
_PERCENTILES = {"min": 0, "p50": 50, "p90": 90, "p99": 99, "max": 100}


def _latencies(title: str, run: Callable[[], object], progress: Callable[[int, float], float]) -> list[float]:
    """In seconds. It goes on until `progress`, given the runs and the seconds so far, reaches 1."""
    latencies: list[float] = []
    began = perf_counter()
    with ProgressBar(title) as bar:
        while (fraction := progress(len(latencies), perf_counter() - began)) < 1:
            bar.update(fraction)
            start = perf_counter()
            run()
            latencies.append(perf_counter() - start)
    return latencies


def _untraced_latencies(run: Callable[[], object], runs: int | None) -> list[float]:
    _latencies("warming up", run, lambda _, seconds: seconds / _WARM_UP_SECONDS)
    if runs:
        return _latencies("timing", run, lambda count, _: count / runs)
    return _latencies("timing", run, lambda count, seconds: min(count / _LEAST_RUNS, seconds / _TIMED_SECONDS))


def _traces(run: Callable[[], bytes], most_runs: int) -> list[bytes]:
    traces: list[bytes] = []

    def progress(count: int, seconds: float) -> float:
        return count and max(count / most_runs, seconds / _TRACED_SECONDS, sum(map(len, traces)) / _MOST_TRACED_BYTES)

    _latencies("tracing", lambda: traces.append(run()), progress)
    return traces


def _latency_lines(latencies: list[float]) -> Iterator[str]:
    values = [*np.percentile(latencies, list(_PERCENTILES.values())), np.mean(latencies)]
    yield f"latency in ms, of {len(latencies)} untraced run{'s' * (len(latencies) > 1)}:"
    yield from table([[*_PERCENTILES, "mean"], [f"{value * 1e3:.4f}" for value in values]], len(values))


def bench(
    model_path: Path,
    *,
    input_files: list[tuple[str | None, Path]],
    shapes: list[tuple[str | None, Sizes]],
    batch: int | None,
    fetches: list[str],
    tags: list[str] | None,
    signature_key: str | None,
    threads: int | None,
    runs: int | None,
    top: int | None,
    trace_file: Path | None,
    confine_files: bool | Path,
) -> None:
    if trace_file:
        check_writable(trace_file)
    inputs = [(name, read_npy(file)) for name, file in input_files]
    began = perf_counter()
    signature = load_signature(model_path, tags, signature_key, fetches, confine_files, threads)
    load_seconds = perf_counter() - began

    arrays = arrays_by_name(inputs, signature)
    generated = generate_inputs(signature._unfed(arrays, fetches), shapes, batch)
    arrays |= generated
    step, tensors = signature._select(arrays, fetches)._bind(arrays)
    [first_seconds] = _latencies("first run", lambda: step.run(tensors), lambda count, _: count)
    latencies = _untraced_latencies(lambda: step.run(tensors), runs)
    traces = _traces(lambda: step.metadata(tensors, TRACING_OPTIONS), min(len(latencies), _MOST_TRACED_RUNS))
    traced_runs = sorted(map(read_executions, traces), key=lambda run: sum(each.own_ns for each in run))
    if trace_file:
        replace_file(trace_file, lambda stream: stream.write(trace_events(traced_runs[len(traces) // 2]).encode()))

    for name, tensor in zip(arrays, tensors, strict=True):
        print(f"input {printable(name)}: {tensor.dtype} {list(tensor.shape)}{', generated' * (name in generated)}")
    print(f"load: {load_seconds * 1e3:.1f} ms")
    print(f"first run: {first_seconds * 1e3:.1f} ms")
    print(f"first result: {(load_seconds + first_seconds) * 1e3:.1f} ms")
    print("", *_latency_lines(latencies), "", *step_tables(traced_runs, top), sep="\n")
