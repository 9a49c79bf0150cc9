"""Where the time of traced runs goes, by step and by op."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tfc._commands.step_stats import Execution, Step
from tfc._commands.terminal import table

_COST_TITLES = ["ms", "share", "GFLOP/s", "calls"]


class _Cost(NamedTuple):
    """In one run."""

    ns: float
    flops: float
    calls: int

    def cells(self, total_ns: float) -> list[str]:
        speed = f"{self.flops / self.ns:.1f}" if self.flops and self.ns else ""
        return [f"{self.ns / 1e6:.4f}", f"{self.ns / (total_ns or 1):.1%}", speed, str(self.calls)]


def _total(costs: list[_Cost]) -> _Cost:
    return _Cost(sum(each.ns for each in costs), sum(each.flops for each in costs), sum(each.calls for each in costs))


def _median_costs(runs: list[list[Execution]]) -> dict[Step, _Cost]:
    """In the order in which the steps first ran, each over the runs that have it."""
    samples = defaultdict[Step, list[tuple[int, int]]](list)
    for run in runs:
        times = Counter[Step]()
        for execution in run:
            times[execution.step] += execution.own_ns
        for step, calls in Counter(execution.step for execution in run).items():
            samples[step].append((times[step], calls))
    medians = {step: statistics.median_low(pairs) for step, pairs in samples.items()}
    return {step: _Cost(ns, step.flops * calls, calls) for step, (ns, calls) in medians.items()}


def _first(shapes: tuple[str, ...]) -> str:
    return shapes[0] if shapes else ""


def step_tables(runs: list[list[Execution]], top: int | None) -> Iterator[str]:
    """The `top` slowest steps, or else all in order, and then the ops."""
    costs = _median_costs(runs)
    total = _total(list(costs.values()))
    shown = list(costs) if top is None else sorted(costs, key=costs.__getitem__, reverse=True)[:top]
    yield f"steps: {len(shown)} of {len(costs)}, {'in order' if top is None else 'the slowest first'}"
    rows = [
        [*costs[step].cells(total.ns), step.op, _first(step.input_shapes), _first(step.output_shapes), step.name]
        for step in shown
    ]
    yield from table([[*_COST_TITLES, "op", "input", "output", "name"], *rows], len(_COST_TITLES))

    by_op = defaultdict[str, list[_Cost]](list)
    for step, cost in costs.items():
        by_op[step.op].append(cost)
    totals = sorted(((_total(each), op) for op, each in by_op.items()), reverse=True)
    rows = [[*cost.cells(total.ns), op] for cost, op in [*totals, (total, "total")]]
    yield "\nops:"
    yield from table([[*_COST_TITLES, "op"], *rows], len(_COST_TITLES))
