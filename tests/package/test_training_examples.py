import contextlib
import os
import re
import subprocess
import sys

import numpy as np

import tfc
from support.command import DIGITS, ROOT, compiled, output_of
from support.saving import assert_loaders_give

FINE_TUNE = [sys.executable, "-m", "examples.fine_tuning.fine_tune", DIGITS / "model", DIGITS / "samples.txt"]


def test_c_program_trains_a_network_that_tensorflow_loads(lib, reference, tmp_path):
    program = compiled(ROOT / "examples/training/train.c", tmp_path, "-std=c99", "-pedantic")
    lines = [line.split() for line in output_of(program, tmp_path / "model").splitlines()]
    losses, probabilities = [float(line[-1]) for line in lines[:-4]], np.float32([line[1:] for line in lines[-4:]])
    assert losses[-1] < losses[0] / 2
    assert probabilities.argmax(axis=1).tolist() == [0, 1, 2, 3]

    images = np.zeros((4, 8, 8, 1), np.float32)
    images[0, 2, :5] = images[1, :5, 2] = 1
    images[2:, :5, :5, 0] = np.eye(5), np.eye(5)[::-1]
    expected = {"probabilities": probabilities}
    assert_loaders_give(expected, [lib, reference], tmp_path / "model", atol=1e-5, images=images)


def test_python_program_fine_tunes_a_model_that_tensorflow_loads(lib, reference, tmp_path):
    text = output_of(*FINE_TUNE, tmp_path, cwd=ROOT)
    before, after = map(float, re.findall(r"([\d.]+)%", text))
    assert before < 60 and after > 90
    assert len(text.splitlines()) == 7 and "#" not in text

    samples = np.loadtxt(DIGITS / "samples.txt", np.float32)
    pixels = samples[:, 1:].reshape(-1, 8, 8, 1)[:, ::-1].copy()
    probabilities = tfc.load(tmp_path)(pixels).numpy()
    assert probabilities.argmax(axis=1).tolist() == samples[:, 0].tolist()
    assert_loaders_give({"probabilities": probabilities}, [lib, reference], tmp_path, atol=1e-5, pixels=pixels)


def test_python_program_draws_a_bar_on_a_terminal(tmp_path):
    screen, terminal = os.openpty()
    shown = b""
    with subprocess.Popen([*FINE_TUNE, tmp_path], cwd=ROOT, stdout=terminal) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # That is how a terminal ends.
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0 and shown.count(b"\n") == 3
    assert f"\r[{'#' * 15:30}] step 100/200".encode() in shown
