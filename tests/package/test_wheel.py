"""A wheel, built from the checkout's objects, works when installed elsewhere."""

import functools
import os
import shlex
import sys
import sysconfig
import zipfile

import numpy as np

from support.command import DIGITS, ROOT, output_of

CYTHON_CLIENT = """
from tfc.capi cimport TF_NOT_FOUND, TF_DeleteStatus, TF_GetCode, TF_NewStatus, TF_SetStatus, TF_Status

cdef TF_Status* status = TF_NewStatus()
with nogil:
    TF_SetStatus(status, TF_NOT_FOUND, "absent")
code = <int>TF_GetCode(status)
TF_DeleteStatus(status)
"""


def test_installed_wheel_runs_from_python_c_and_cython(tmp_path):
    output_of(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("tfc-*-cp311-abi3-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        files = set(archive.namelist())
    assert {"tfc/py.typed", "tfc/capi/__init__.pyi", "tfc/_bindings/tensor.pyi", "tfc/include/tfc/tfc.h"} <= files
    assert {"tfc/lib/libtfc_jpeg.so", "tfc/lib/libtfc_png.so"} <= files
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

    flags = shlex.split(run(command, "config", "--cflags", "--libs"))
    (tmp_path / "client.pyx").write_text(CYTHON_CLIENT)
    run(sys.executable, "-m", "cython", "-3", "client.pyx")
    run("cc", "-shared", "-fPIC", f"-I{sysconfig.get_path('include')}", "client.c", *flags, "-o", "client.so")
    assert run(sys.executable, "-c", "import client, tfc; print(client.code == tfc.capi.TF_NOT_FOUND)") == "True\n"

    run("cc", DIGITS / "classify.c", *flags, "-o", "classify")
    assert "10 of 10 correct" in run("env", "-i", "./classify", DIGITS / "model", DIGITS / "samples.txt")
    for client in ("classify", site / "tfc/_bindings/session.abi3.so"):
        assert f"libtfc.so => {site}" in run("ldd", client)
