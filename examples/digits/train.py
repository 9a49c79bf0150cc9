"""Train the digits model, and write model/ and samples.txt beside this file. Needs TensorFlow and scikit-learn.

The data is scikit-learn's copy of "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak (1998),
UCI Machine Learning Repository, https://doi.org/10.24432/C50P49, licensed under CC BY 4.0.
"""

import shutil
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers
from sklearn.datasets import load_digits

HERE = Path(__file__).parent
SIDE = 8
FULL_INK = 16
HELD_OUT = 300


def build_model() -> Any:
    pixels = keras.Input((SIDE, SIDE, 1), name="pixels")
    features = layers.Rescaling(1 / FULL_INK)(pixels)
    for filters in (12, 24):
        features = layers.Conv2D(filters, 3, padding="same", use_bias=False)(features)
        features = layers.BatchNormalization(momentum=0.9)(features)
        features = layers.MaxPooling2D()(layers.ReLU()(features))
    probabilities = layers.Dense(10, activation="softmax")(layers.Flatten()(features))
    return keras.Model(pixels, {"probabilities": probabilities})


def main() -> None:
    keras.utils.set_random_seed(0)
    digits = load_digits()
    images, labels = digits.images[..., np.newaxis].astype(np.float32), digits.target
    test_images, test_labels = images[-HELD_OUT:], labels[-HELD_OUT:]

    model = build_model()
    model.compile(keras.optimizers.Adam(3e-3), "sparse_categorical_crossentropy")
    model.fit(images[:-HELD_OUT], {"probabilities": labels[:-HELD_OUT]}, epochs=20, verbose=0)
    predictions = np.argmax(model(test_images)["probabilities"], axis=1)
    print(f"{np.sum(predictions == test_labels)} of {HELD_OUT} held-out digits are classified correctly")

    shutil.rmtree(HERE / "model", ignore_errors=True)
    model.export(HERE / "model", verbose=False)
    _, first_of_each = np.unique(test_labels, return_index=True)
    samples = np.column_stack([test_labels, test_images.reshape(HELD_OUT, -1)])[first_of_each]
    np.savetxt(HERE / "samples.txt", samples, fmt="%d")


if __name__ == "__main__":
    main()
