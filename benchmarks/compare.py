"""Compare tfc with libtensorflow, ONNX Runtime, LiteRT and OpenVINO. Needs: pip install ".[bench]"."""

from __future__ import annotations

import argparse
import compileall
import json
import os
import signal
import statistics
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from chart import chart
from engines import ENGINES, REFUSAL
from measure import Measurement
from model_cache import HERE, converted, exported, nominal_flops
from programs import compiled, printed_numbers
from tables import MODEL_SETS, Outcome, Results, comparison_tables, peak_table

import tfc

MODELS = [name for names in MODEL_SETS.values() for name in names]
TOLERANCE = 1e-3


def positive(argument: str) -> int:
    if int(argument) < 1:
        raise argparse.ArgumentTypeError(f"expected a positive number, got {argument}")
    return int(argument)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add, peers, cores = parser.add_argument, list(ENGINES)[1:], len(os.sched_getaffinity(0))
    cache = Path(os.getenv("XDG_CACHE_HOME") or Path.home() / ".cache", "tfc-benchmarks")
    add("--models", nargs="+", choices=[*MODEL_SETS, *MODELS], default=["tuned"], metavar="NAME", help="%(choices)s")
    add("--engines", nargs="*", choices=peers, default=peers, metavar="NAME", help="those beside tfc: %(choices)s")
    add("--threads", type=int, choices=range(1, cores + 1), default=cores, metavar="N", help="cores for every engine")
    add("--batch", type=positive, default=1, help="examples in one run")
    add("--rounds", type=positive, default=3, help="fresh processes for each engine and model")
    add("--seconds", type=float, default=0.5, help="of timed runs in each process")
    add("--chart", type=Path, default=HERE.parent / "build/benchmarks/latency.svg", help="the SVG file to write")
    add("--cache", type=Path, default=cache, help="the folder for the models")
    add("--prepare", action="store_true", help="only export and convert the models")
    return parser.parse_args()


def attempt(engine: str, model: Path, threads: int, seconds: float) -> Outcome:
    folder = converted(model, engine)
    if (folder / REFUSAL).exists():
        print(f"  {engine} does not convert it: see {folder / REFUSAL}", file=sys.stderr)
        return "does not convert"
    command = [sys.executable, HERE / "measure.py", engine, model, folder, threads, seconds]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        print(f"  {engine} ended with code {done.returncode}:", *done.stderr.splitlines()[-3:], file=sys.stderr)
        return "does not run"
    measurement = Measurement(*json.loads(done.stdout.splitlines()[-1]))
    if not measurement.error <= TOLERANCE:
        print(f"  {engine} is off by {measurement.error:.2g} of the largest output", file=sys.stderr)
        return "wrong result"
    return measurement


def median_outcome(outcomes: list[Outcome]) -> Outcome:
    if isinstance(outcomes[-1], str):
        return outcomes[-1]
    return Measurement(*map(statistics.median, zip(*outcomes, strict=True)))


def measure_in_rounds(models: dict[str, Path], engines: list[str], arguments: argparse.Namespace) -> Results:
    """The engines take turns, and each round starts with the next, so that a drift in speed favours none."""
    outcomes: dict[str, dict[str, list[Outcome]]] = {name: {engine: [] for engine in engines} for name in models}
    for index in range(arguments.rounds):
        first = index % len(engines)
        for name, model in models.items():
            print(f"round {index + 1} of {arguments.rounds}: {name}", file=sys.stderr)
            for engine in engines[first:] + engines[:first]:
                if not any(isinstance(each, str) for each in outcomes[name][engine]):
                    outcomes[name][engine].append(attempt(engine, model, arguments.threads, arguments.seconds))
    return {name: {engine: median_outcome(each) for engine, each in row.items()} for name, row in outcomes.items()}


def compare(arguments: argparse.Namespace) -> None:
    engines = list(dict.fromkeys(["tfc", *arguments.engines]))
    packages = {"tfc": tfc.__version__} | {name: version(name) for each in engines for name in ENGINES[each].packages}
    names = dict.fromkeys(name for choice in arguments.models for name in MODEL_SETS.get(choice, [choice]))
    models = {name: exported(arguments.cache, name, arguments.batch) for name in names}
    for model in models.values():
        for engine in engines:
            converted(model, engine)
    if arguments.prepare:
        return
    arguments.chart.parent.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(Path(tfc.__file__).parent, quiet=1)  # As pip has done for the peers.
    flops = {name: nominal_flops(model) for name, model in models.items()}
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.threads])
    program = compiled("peak", "native", ["-march=native", "-ffp-contract=fast", "-pthread"])
    [peak] = printed_numbers(program, [str(arguments.threads)])
    results = measure_in_rounds(models, engines, arguments)

    setting = f"float32, batch {arguments.batch}, {arguments.threads} thread{'s' * (arguments.threads > 1)}"
    print(f"{setting}; {', '.join(map(' '.join, packages.items()))}.")
    print(*comparison_tables(results), *peak_table(results, flops, peak), sep="\n")
    arguments.chart.write_text(chart(results, setting))
    print(f"wrote {arguments.chart}", file=sys.stderr)
    if any(isinstance(row["tfc"], str) for row in results.values()):
        sys.exit("tfc failed on a model")


if __name__ == "__main__":
    try:
        compare(parse_arguments())
    except PackageNotFoundError as error:
        sys.exit(f'{error.name} is missing: pip install ".[bench]"')
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.stderr or ''}{error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
