"""A wheel, built from the checkout's objects, works when installed elsewhere."""

import functools
import os
import shlex
import sys
import zipfile

import numpy as np

from support.command import DIGITS, ROOT, output_of


def test_installed_wheel_runs_from_python_and_from_c(tmp_path):
    output_of(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("tfc-*-cp311-abi3-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        files = set(archive.namelist())
    assert {"tfc/py.typed", "tfc/_bindings/tensor.pyi", "tfc/include/tfc/tfc.h"} <= files
    assert not any("_runtime" in file for file in files)

    site = tmp_path / "site packages"
    output_of(sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target", site, wheel)
    run = functools.partial(output_of, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)})
    command = site / "bin/tfc"

    samples = np.loadtxt(DIGITS / "samples.txt")
    np.save(tmp_path / "pixels.npy", samples[:, 1:].reshape(-1, 8, 8, 1))
    run(command, "run", DIGITS / "model", "-i", "pixels.npy", "-o", "result.npz")
    with np.load(tmp_path / "result.npz") as result:
        np.testing.assert_array_equal(result["probabilities"].argmax(axis=1), samples[:, 0])

    run("cc", DIGITS / "classify.c", *shlex.split(run(command, "config", "--cflags", "--libs")), "-o", "classify")
    assert "10 of 10 correct" in run("env", "-i", "./classify", DIGITS / "model", DIGITS / "samples.txt")
    for client in ("classify", site / "tfc/_bindings/session.abi3.so"):
        assert f"libtfc.so => {site}" in run("ldd", client)
