"""Pools of processes, started after a model has been loaded and run."""

import multiprocessing
import os
import sys
from pathlib import Path

import pytest

from support.command import DIGITS, ROOT, output_of

ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT), "TFC_NUM_THREADS": "3"}


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_models_tensors_dtypes_and_errors_cross_between_processes(method):
    job = Path(__file__).with_name("pool_job.py"), method, DIGITS / "model", DIGITS / "samples.txt"
    assert output_of(sys.executable, *job, env=ENVIRONMENT) == "done\n"
