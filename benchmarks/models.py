"""Time models from C on tfc and on TensorFlow's own library, turn by turn. Needs the test dependencies."""

from __future__ import annotations

import argparse
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import applications, layers
from programs import CACHE, compiled_for_both, printed_numbers

ROUNDS = 3


def encoder() -> Any:
    """Six layers of MiniLM's sizes, on 128 embedded tokens."""
    x = tokens = keras.Input((128, 384))
    for _ in range(6):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(12, 32)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(384)(layers.Dense(1536, "gelu")(x)))
    return keras.Model(tokens, x)


MODELS: dict[str, Callable[[], Any]] = {
    "resnet50": lambda: applications.ResNet50(weights=None, classifier_activation=None),
    "mobilenet_v2": lambda: applications.MobileNetV2(weights=None, classifier_activation=None),
    "efficientnet_b0": lambda: applications.EfficientNetB0(weights=None, classifier_activation=None),
    "encoder": encoder,
}


def exported(name: str) -> list[str]:
    """The arguments of latency.c for this model, which is exported the first time."""
    folder = CACHE / name
    if not (folder / "saved_model.pb").exists():
        model = MODELS[name]()
        for weight in model.weights:
            if weight.name in ("bias", "beta"):  # Zeros would let a runtime skip work, and the outputs vanish.
                weight.assign(np.random.default_rng(0).normal(0, 0.1, weight.shape))
        model.export(folder, verbose=False)
    saved = tf.__internal__.saved_model.parse_saved_model(str(folder))
    signature = saved.meta_graphs[0].signature_def["serving_default"]
    [feed], [fetch] = signature.inputs.values(), signature.outputs.values()
    dims = [str(abs(dim.size)) for dim in feed.tensor_shape.dim]
    return [str(folder), feed.name.partition(":")[0], fetch.name.partition(":")[0], *dims]


def measure(program: Path, arguments: list[str]) -> tuple[float, list[float]]:
    milliseconds, *outputs = printed_numbers(program, arguments)
    return milliseconds, outputs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", default=list(MODELS), help=", ".join(MODELS))
    models = {name: exported(name) for name in parser.parse_args().names}
    programs = compiled_for_both("latency")
    print("| Model | libtensorflow, ms | tfc, ms | Lead |\n| --- | --- | --- | --- |")
    leads = []
    for name, arguments in models.items():
        rounds = [[measure(program, arguments) for program in programs] for _ in range(ROUNDS)]
        (ours, outputs), (theirs, expected) = map(min, zip(*rounds, strict=True))
        np.testing.assert_allclose(outputs, expected, rtol=0, atol=1e-3 * max(map(abs, expected)))
        leads.append(theirs / ours)
        print(f"| {name} | {theirs:.1f} | {ours:.1f} | {leads[-1]:.2f}x |", flush=True)
    print(f"| Geometric mean | | | {statistics.geometric_mean(leads):.2f}x |")


if __name__ == "__main__":
    main()
