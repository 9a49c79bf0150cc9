"""Write a seeded SavedModel, an input and TensorFlow's output for it. Usage: export.py MODEL BATCH FOLDER"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import architectures
import keras
import numpy as np
import tensorflow as tf
from engines import EXPECTED, INPUT, NODE_NAMES, SAVED_MODEL
from numpy.typing import NDArray

CALIBRATION_BATCH = 4


def random_input(model: Any, batch: int, rng: np.random.Generator) -> NDArray[Any]:
    shape = (batch, *model.input.shape[1:])
    if model.input.dtype == "int32":
        [embedding] = [layer for layer in model.layers if isinstance(layer, keras.layers.Embedding)]
        return rng.integers(embedding.input_dim, size=shape, dtype=np.int32)
    is_image = len(shape) == 4
    return (rng.uniform(0, 255, shape) if is_image else rng.normal(size=shape)).astype(np.float32)


def imitate_training(model: Any, rng: np.random.Generator) -> None:
    """Initial weights would let an engine skip work on zeros and ones, and let the signal die before the output."""
    for weight in model.trainable_weights:
        values = weight.numpy()
        if values.min() == values.max():
            weight.assign(rng.uniform(0.5, 1, values.shape) if values.any() else rng.normal(0, 0.1, values.shape))
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(random_input(model, CALIBRATION_BATCH, rng), training=True)


def export(name: str, batch: int, folder: Path) -> None:
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    model = getattr(architectures, name)()
    imitate_training(model, rng)
    values = random_input(model, batch, rng)
    np.save(folder / INPUT, values)
    np.save(folder / EXPECTED, model(values))
    model.export(folder / SAVED_MODEL, input_signature=[tf.TensorSpec(values.shape, values.dtype, "x")], verbose=False)
    saved = tf.__internal__.saved_model.parse_saved_model(str(folder / SAVED_MODEL))
    signature = saved.meta_graphs[0].signature_def["serving_default"]
    tensors = [*signature.inputs.values(), *signature.outputs.values()]
    (folder / NODE_NAMES).write_text(json.dumps([tensor.name.removesuffix(":0") for tensor in tensors]))


if __name__ == "__main__":
    export(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
