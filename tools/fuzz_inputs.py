"""The fuzz targets, and the inputs that each starts from: generated seeds, and what earlier searches found."""

from __future__ import annotations

import sys
from pathlib import Path

from tools.jobs import ROOT, Job, run_jobs
from tools.library import BUILD, sources

FUZZ = Path("tests/fuzz")
TARGETS = {source.stem: source for source in sources(FUZZ / "targets", "*.c")}


def starting_inputs(name: str) -> list[Path]:
    """Writing the seeds needs TensorFlow, and the library in the checkout."""
    seeds = ROOT / BUILD / "seeds"
    writers = [ROOT / path for folder in (FUZZ, "tests/properties") for path in sources(folder, "*.py")]
    settings = ["PYTHONPATH=.:tests", "TF_CPP_MIN_LOG_LEVEL=3", "TF_ENABLE_ONEDNN_OPTS=0"]
    run_jobs([Job(seeds / "count", ["env", *settings, sys.executable, "-m", "fuzz.write_seeds", seeds], writers)])
    return sorted([*(seeds / name).iterdir(), *(ROOT / FUZZ / "findings" / name).glob("*")])
