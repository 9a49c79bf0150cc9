"""What test_multiprocessing.py runs: python pool_job.py START_METHOD MODEL SAMPLES"""

import multiprocessing
import operator
import sys
from pathlib import Path

import numpy as np

import tfc

SECONDS_UNTIL_HUNG = 120


def keep(given):
    global model
    model = given


def classify(pixels):
    probabilities = model(pixels)
    return probabilities, sum(name.read_text() == "tfc-worker\n" for name in Path("/proc/self/task").glob("*/comm"))


def error_of(function, *arguments):
    try:
        function(*arguments)
    except Exception as error:
        return type(error), str(error), getattr(error, "error_code", None)
    raise AssertionError("nothing was raised")


def main(method, model_path, samples_path):
    pixels = tfc.constant(np.resize(np.loadtxt(samples_path, np.float32)[:, 1:], (2000, 8, 8, 1)))
    keep(tfc.load(model_path, threads=2))
    expected, helpers = classify(pixels)
    assert helpers == 1, "the parent should have a thread that a child of fork lacks"

    with multiprocessing.get_context(method).Pool(2, keep, [model]) as pool:

        def remotely(function, *arguments):
            return pool.apply_async(function, arguments).get(SECONDS_UNTIL_HUNG)

        for result, helpers in pool.map_async(classify, [pixels] * 4).get(SECONDS_UNTIL_HUNG):
            assert (type(result), helpers) == (tfc.Tensor, 1)
            np.testing.assert_array_equal(result, expected)
        np.testing.assert_array_equal(remotely(model, pixels), expected)
        np.testing.assert_array_equal(remotely(model.signatures["serve"], pixels)["probabilities"], expected)

        for dtype in (tfc.bfloat16, tfc.int64, tfc.complex64):
            assert remotely(operator.attrgetter("dtype"), tfc.constant([1], dtype)) is dtype
        assert remotely(tfc.constant, ["é"]).numpy().tolist() == ["é".encode()]
        spec = model.signatures["serve"].inputs["pixels"]
        assert remotely(operator.itemgetter(0), [spec]) == spec

        for call in [(classify, pixels[0]), (operator.matmul, pixels[0], pixels[0]), (tfc.load, samples_path)]:
            assert error_of(remotely, *call) == error_of(*call)

    np.testing.assert_array_equal(model(pixels), expected)
    print("done")


if __name__ == "__main__":
    main(*sys.argv[1:])
