"""What test_ray.py runs on Ray. It ends by printing a report in JSON."""

import json
import runpy
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import ray

import tfc
from tfc.ray import Predictor

ROWS, BATCHES = 2000, 8
example, model, samples = sys.argv[1:]


class Watched(Predictor):
    """Adds columns that tell what its process has done."""

    def __init__(self, *arguments, **options):
        if not isinstance(tfc.load, mock.Mock):
            tfc.load = mock.Mock(wraps=tfc.load)
        super().__init__(*arguments, **options)

    def __call__(self, batch):
        result = super().__call__(batch)
        helpers = sum(name.read_text() == "tfc-worker\n" for name in Path("/proc/self/task").glob("*/comm"))
        facts = {"loads": tfc.load.call_count, "threads": 1 + helpers}
        return result | {name: np.full(ROWS, value) for name, value in facts.items()}


def classify(cpus):
    images = np.resize(np.loadtxt(samples, np.float32)[:, 1:], (ROWS, 8, 8, 1))
    dataset = ray.data.from_items(
        [{"data": image} for image in images] * BATCHES, override_num_blocks=BATCHES
    ).map_batches(
        Watched,
        fn_constructor_args=[model],
        fn_constructor_kwargs={"signature": "serve", "columns": {"pixels": "data"}},
        compute=ray.data.ActorPoolStrategy(size=1),
        num_cpus=cpus,
        batch_size=ROWS,
    )
    return [
        {name: int(batch[name][0]) for name in ("loads", "threads")}
        | {"digits": batch["probabilities"].argmax(axis=1).tolist()}
        for batch in dataset.iter_batches(batch_size=ROWS)
    ]


sys.argv = [example, model, samples]
runpy.run_path(example, run_name="__main__")
report = {"one CPU": classify(1), "two CPUs": classify(2)}
print("report:", json.dumps(report | {"addresses": [node["NodeManagerAddress"] for node in ray.nodes()]}))
