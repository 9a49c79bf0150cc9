"""Classify handwritten digits: python classify.py MODEL SAMPLES"""

import sys

import numpy as np

import tfc


def main(model_path: str, samples_path: str) -> None:
    samples = np.loadtxt(samples_path, np.float32, ndmin=2)
    labels, pixels = samples[:, 0].astype(int), samples[:, 1:].reshape(-1, 8, 8, 1)

    with tfc.load(model_path) as model:
        probabilities = model(pixels).numpy()

    answers = probabilities.argmax(axis=1)
    for label, answer, row in zip(labels, answers, probabilities, strict=True):
        print(f"a {label} reads as {answer}, with probability {row[answer]:.2f}")
    print(f"{np.sum(answers == labels)} of {len(labels)} correct")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
