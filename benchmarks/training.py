"""Time one training step under tfc.function and under tf.function, and watch tfc's memory over many steps.

Both libraries run the same Python code, on raw ops. Each figure is the median of fresh processes that take turns.
"""

from __future__ import annotations

import argparse
import importlib
import json
import math
import os
import statistics
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from measure import median_seconds, megabytes

BATCH, CLASSES = 64, 10
ROUNDS, SECONDS = 3, 1.0
CHECKED_STEPS, MEMORY_STEPS, WARM_STEPS = 5, 10_000, 100
RATE = np.float32(0.001)

# The shape of an example, and those of the layers' weights.
MODELS: dict[str, tuple[tuple[int, ...], list[tuple[int, ...]]]] = {
    "mlp": ((784,), [(784, 256), (256, 128), (128, CLASSES)]),
    "cnn": ((28, 28, 1), [(3, 3, 1, 32), (3, 3, 32, 64), (1600, 128), (128, CLASSES)]),
}
OPTIMIZERS = ["sgd", "adam"]


def predict(ops: Any, x: Any, variables: list[Any]) -> Any:
    for weights, bias in zip(variables[::2], variables[1::2], strict=True):
        if len(weights.shape) == 4:
            x = ops.Conv2D(input=x, filter=weights, strides=[1, 1, 1, 1], padding="VALID")
            x = ops.Relu(features=ops.BiasAdd(value=x, bias=bias))
            x = ops.MaxPool(input=x, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID")
        else:
            x = ops.BiasAdd(value=ops.MatMul(a=ops.Reshape(tensor=x, shape=[BATCH, -1]), b=weights), bias=bias)
            x = x if weights is variables[-2] else ops.Relu(features=x)
    return x


def training_step(library: Any, model: str, optimizer: str, is_traced: bool = True) -> Callable[[], float]:
    """Each call trains on the same batch, and returns the loss."""
    ops, rng = library.raw_ops, np.random.default_rng(0)
    example, layers = MODELS[model]
    values = []
    for shape in layers:
        values.append(rng.standard_normal(shape, np.float32) / math.sqrt(math.prod(shape[:-1])))
        values.append(np.zeros(shape[-1], np.float32))
    variables = [library.Variable(value) for value in values]
    moments = [[library.Variable(0 * value) for _ in range(2)] for value in values]
    images = library.constant(rng.random((BATCH, *example), np.float32))
    labels = library.constant(rng.integers(0, CLASSES, BATCH))

    def step(images: Any, labels: Any) -> Any:
        with library.GradientTape() as tape:
            logits = predict(ops, images, variables)
            loss = ops.Mean(input=ops.SparseSoftmaxCrossEntropyWithLogits(features=logits, labels=labels)[0], axis=0)
        for variable, (m, v), gradient in zip(variables, moments, tape.gradient(loss, variables), strict=True):
            if optimizer == "sgd":
                variable.assign_sub(RATE * gradient)
            else:
                rates = {"beta1": 0.9, "beta2": 0.999, "beta1_power": 0.0, "beta2_power": 0.0, "epsilon": 1e-3}
                ops.ResourceApplyAdam(var=variable.handle, m=m.handle, v=v.handle, lr=RATE, grad=gradient, **rates)
        return loss

    run = library.function(step) if is_traced else step
    return lambda: float(run(images, labels))


def time_step(library_name: str, model: str, optimizer: str) -> list[float]:
    """The milliseconds of a step, and the loss after a few."""
    step = training_step(importlib.import_module(library_name), model, optimizer)
    loss = [step() for _ in range(CHECKED_STEPS)][-1]
    median_seconds(step, SECONDS / 2)
    return [median_seconds(step, SECONDS) * 1e3, loss]


def in_fresh_process(*arguments: str) -> list[float]:
    command = [sys.executable, __file__, "--time", *arguments]
    return list(json.loads(subprocess.check_output(command, env=os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3"})))


def compare(model: str, optimizer: str) -> None:
    rounds = [[in_fresh_process(name, model, optimizer) for name in ("tensorflow", "tfc")] for _ in range(ROUNDS)]
    (theirs, their_loss), (ours, our_loss) = (
        map(statistics.median, zip(*side, strict=True)) for side in zip(*rounds, strict=True)
    )
    np.testing.assert_allclose(our_loss, their_loss, rtol=1e-3)
    print(f"| {model} | {optimizer} | {theirs:.3g} | {ours:.3g} | {theirs / ours:.2f}x |", flush=True)


def watch_memory(model: str, is_traced: bool) -> None:
    step = training_step(importlib.import_module("tfc"), model, "adam", is_traced)
    sizes = []
    for count in WARM_STEPS, MEMORY_STEPS:
        for _ in range(count):
            step()
        sizes.append(megabytes("VmRSS"))
    form = "traced" if is_traced else "eager"
    print(f"{model}, {form}: {sizes[0]:.1f} MB resident, and {sizes[1]:.1f} MB after {MEMORY_STEPS:,} more steps")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", nargs="*", choices=MODELS, default=["mlp"], help="the models to watch memory on")
    parser.add_argument("--time", nargs=3, metavar=("LIBRARY", "MODEL", "OPTIMIZER"), help="only this, as JSON")
    arguments = parser.parse_args()
    if arguments.time:
        print(json.dumps(time_step(*arguments.time)))
        return
    print("| Model | Optimiser | tf.function, ms | tfc.function, ms | Lead |\n| --- | --- | --- | --- | --- |")
    for model in MODELS:
        for optimizer in OPTIMIZERS:
            compare(model, optimizer)
    for model in arguments.memory:
        for is_traced in True, False:
            watch_memory(model, is_traced)


if __name__ == "__main__":
    main()
