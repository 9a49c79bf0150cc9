"""Teach the digits model to read upside down: python fine_tune.py MODEL SAMPLES RESULT"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import tfc
from tfc import raw_ops as ops

STEPS, BATCH, TEST_SIZE = 200, 32, 500
LEARNING_RATE, MOMENTUM, LONGEST_GRADIENT = 0.01, 0.9, 2.0
BAR_WIDTH, PLAIN_LINES = 30, 5


def variations(samples: NDArray[Any], count: int, rng: np.random.Generator) -> tuple[NDArray[Any], NDArray[Any]]:
    """Pixels and labels of samples that are turned over, moved sideways and speckled."""
    chosen = rng.choice(samples, count)
    turned = chosen[:, 1:].reshape(-1, 8, 8, 1)[:, ::-1]
    moved = np.stack([np.roll(image, rng.integers(-1, 2), axis=1) for image in turned])
    return np.clip(moved + rng.normal(0, 2, moved.shape), 0, 16).astype(np.float32), chosen[:, 0].astype(np.int32)


def training_step(model: tfc.Model) -> Callable[[NDArray[Any], NDArray[Any]], Any]:
    """Gradient descent with momentum. The first gradients are long, since the model is confidently wrong."""
    variables = model.trainable_variables
    velocities = [tfc.Variable(np.zeros(variable.shape, np.float32)) for variable in variables]

    @tfc.function
    def step(pixels: Any, labels: Any) -> Any:
        with tfc.GradientTape() as tape:
            of_truth = ops.GatherV2(params=model(pixels), indices=labels, axis=1, batch_dims=1)
            loss = -ops.Mean(input=ops.Log(x=of_truth + 1e-12), axis=0)
        gradients = tape.gradient(loss, variables)
        length = (2 * ops.AddN(inputs=[ops.L2Loss(t=gradient) for gradient in gradients])) ** 0.5
        rate = LEARNING_RATE * ops.Minimum(x=LONGEST_GRADIENT / length, y=1.0)
        for variable, velocity, gradient in zip(variables, velocities, gradients, strict=True):
            variable.assign_sub(velocity.assign(MOMENTUM * velocity + rate * gradient))
        return loss

    return step


def show_progress(done: int, loss: float) -> None:
    text = f"step {done:3}/{STEPS}  loss {loss:7.4f}"
    if sys.stdout.isatty():
        bar = "#" * (BAR_WIDTH * done // STEPS)
        print(f"\r[{bar:{BAR_WIDTH}}] {text}", end="\n" if done == STEPS else "", flush=True)
    elif done % (STEPS // PLAIN_LINES) == 0:
        print(text, flush=True)


def main(model_path: str, samples_path: str, result_path: str) -> None:
    samples, rng = np.loadtxt(samples_path, np.float32, ndmin=2), np.random.default_rng(0)
    test_pixels, test_labels = variations(samples, TEST_SIZE, rng)

    with tfc.load(model_path) as model:

        def accuracy() -> float:
            return float(np.mean(model(test_pixels).numpy().argmax(axis=1) == test_labels))

        print(f"accuracy before: {accuracy():.1%}")
        step = training_step(model)
        for done in range(1, STEPS + 1):
            show_progress(done, float(step(*variations(samples, BATCH, rng))))
        print(f"accuracy after: {accuracy():.1%}")
        model.save(result_path)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
