"""Classify handwritten digits on a Ray cluster: python classify_dataset.py MODEL SAMPLES"""

import sys
from pathlib import Path

import numpy as np
import ray

from tfc.ray import Predictor


def main(model_path: str, samples_path: str) -> None:
    samples = np.loadtxt(samples_path, np.float32, ndmin=2)
    digits = ray.data.from_items([{"label": int(row[0]), "pixels": row[1:].reshape(8, 8, 1)} for row in samples])

    model = Path(model_path).absolute()
    rows = digits.map_batches(Predictor, fn_constructor_args=[model], num_cpus=1, batch_size=256).take_all()

    print(f"{sum(row['probabilities'].argmax() == row['label'] for row in rows)} of {len(rows)} correct")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    if not ray.is_initialized():
        ray.init(address="auto")
    main(*sys.argv[1:])
