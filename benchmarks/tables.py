"""The comparison's results as Markdown."""

from __future__ import annotations

import statistics
from collections.abc import Iterator

from engines import ENGINES
from measure import Measurement

Outcome = Measurement | str  # A string says why there is no measurement.
Results = dict[str, dict[str, Outcome]]  # By model, then by engine, with tfc first.

MODEL_SETS = {
    "tuned": ["resnet50", "mobilenet_v2", "efficientnet_b0", "encoder", "lstm"],
    "untuned": ["densenet121", "inception_v3", "convnext_tiny", "mobilenet_v3", "vit_tiny", "gru"],
}
_METRICS = {
    "latency_ms": ("Latency", "ms"),
    "first_result_ms": ("Time to the first result", "ms"),
    "memory_mb": ("Peak memory", "MB"),
}


def peers_in(results: Results) -> list[str]:
    return list(next(iter(results.values())))[1:]


def ratio(row: dict[str, Outcome], peer: str, metric: str) -> float | str:
    """The peer's figure over tfc's, or why there is none."""
    ours, theirs = row["tfc"], row[peer]
    if isinstance(theirs, str):
        return theirs
    return "" if isinstance(ours, str) else float(getattr(theirs, metric) / getattr(ours, metric))


def _ratios(row: dict[str, Outcome], metric: str) -> list[float | str]:
    """For each peer, and then for the best of them."""
    ratios = [ratio(row, peer, metric) for peer in list(row)[1:]]
    return [*ratios, min((each for each in ratios if isinstance(each, float)), default="")]


def _figure(outcome: Outcome, metric: str) -> str:
    if isinstance(outcome, str):
        return outcome
    value = getattr(outcome, metric)
    return f"{value:.3g}" if value < 100 else f"{value:.0f}"


def _mean(column: tuple[float | str, ...]) -> str:
    ratios = [each for each in column if isinstance(each, float)]
    if not ratios:
        return ""
    return _cell(statistics.geometric_mean(ratios)) + f" (of {len(ratios)})" * (len(ratios) < len(column))


def _cell(ratio: float | str) -> str:
    if isinstance(ratio, str):
        return ratio
    return f"**{ratio:.2f}x**" if ratio < 1 else f"{ratio:.2f}x"


def _markdown(caption: str, titles: list[str], rows: list[list[str]]) -> Iterator[str]:
    yield f"\n{caption}\n"
    for row in [titles, ["---"] * len(titles), *rows]:
        yield f"| {' | '.join(row)} |"


def comparison_tables(results: Results) -> Iterator[str]:
    peers = [ENGINES[peer].title for peer in peers_in(results)]
    for metric, (title, unit) in _METRICS.items():
        rows = []
        for set_name, names in MODEL_SETS.items():
            ratios = {name: _ratios(results[name], metric) for name in names if name in results}
            rows += [[name, _figure(results[name]["tfc"], metric), *map(_cell, row)] for name, row in ratios.items()]
            if len(ratios) > 1:
                rows.append([f"Geometric mean, {set_name}", "", *map(_mean, zip(*ratios.values(), strict=True))])
        caption = f"{title}, as a multiple of tfc's. Losses are in bold."
        yield from _markdown(caption, ["Model", f"tfc, {unit}", *peers, "Best peer"], rows)


def peak_table(results: Results, flops: dict[str, int], peak_gflops: float) -> Iterator[str]:
    rows = []
    for name, row in results.items():
        if isinstance(ours := row["tfc"], Measurement):
            speed = flops[name] / ours.latency_ms / 1e6
            rows.append([name, f"{flops[name] / 1e9:.3g}", f"{speed:.0f}", f"{speed / peak_gflops:.0%}"])
    caption = f"tfc's nominal speed, against the measured peak of {peak_gflops:.0f} GFLOP/s."
    yield from _markdown(caption, ["Model", "GFLOP", "GFLOP/s", "Of peak"], rows)
