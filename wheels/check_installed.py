"""Use an installed wheel as a user would. Run it with `python -I`, which keeps the checkout off the path."""

import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import tfc
from tfc import capi

DIGITS = Path(__file__).resolve().parent.parent / "examples/digits"
SAMPLES = np.loadtxt(DIGITS / "samples.txt", np.float32)
LABELS, PIXELS = SAMPLES[:, 0], SAMPLES[:, 1:].reshape(-1, 8, 8, 1)
GRADIENT = np.stack([*np.mgrid[0:128:4, 0:128:4], np.full((32, 32), 200)], axis=-1).astype(np.uint8)
LIB = Path(tfc.get_library()).resolve().parent

# Prints the files that loading a copy of the library's folder brings into a process.
LOAD_A_COPY = """
import ctypes, pathlib, sys
mapped = lambda: {line.split(maxsplit=5)[-1].strip() for line in open("/proc/self/maps") if "/" in line}
before = mapped()
for library in pathlib.Path(sys.argv[1]).glob("libtfc*.so"):
    ctypes.CDLL(str(library))
print(*mapped() - before, sep="\\n")
"""
SYSTEM_LIBRARY = re.compile(r"lib(c|m|dl|pthread|z)[-.]")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class InstalledWheel(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()

    def test_it_is_the_installed_package_that_runs(self) -> None:
        self.assertIn(Path(sys.prefix).resolve(), LIB.parents)

    def test_model(self) -> None:
        with tfc.load(DIGITS / "model", threads=2) as model:
            assert_array_equal(model(PIXELS).numpy().argmax(axis=1), LABELS)

    def test_eager_ops(self) -> None:
        values = np.random.default_rng(0).normal(size=(300, 300))
        x = tfc.constant(values)
        assert_allclose((x @ x).numpy(), values @ values, atol=1e-10)
        assert_allclose(tfc.raw_ops.Exp(x=x).numpy(), np.exp(values), rtol=1e-14)

    def test_random_ops_seed_themselves(self) -> None:
        draw = "import tfc; print(tfc.raw_ops.RandomUniform(shape=[4], dtype=tfc.float64))"
        self.assertNotEqual(*(output_of(sys.executable, "-I", "-c", draw) for _ in range(2)))

    def test_dlpack_shares_memory_both_ways(self) -> None:
        array = np.zeros(3)
        returned = np.from_dlpack(tfc.from_dlpack(array))
        array[1] = 5
        assert_array_equal(returned, [0, 5, 0])

    def test_capi(self) -> None:
        status = capi.TF_NewStatus()
        capi.TF_SetStatus(status, capi.TF_NOT_FOUND, "absent")
        self.assertEqual((capi.TF_GetCode(status), capi.TF_Message(status)), (capi.TF_NOT_FOUND, "absent"))
        capi.TF_DeleteStatus(status)

    def test_command_line(self) -> None:
        pixels, result = self.folder / "pixels.npy", self.folder / "result.npz"
        np.save(pixels, PIXELS)
        output_of("tfc", "run", DIGITS / "model", "--input", pixels, "--output", result)
        with np.load(result) as outputs:
            assert_array_equal(outputs["probabilities"].argmax(axis=1), LABELS)

    def test_jpeg(self) -> None:
        file = tfc.raw_ops.EncodeJpeg(image=GRADIENT, quality=100, chroma_downsampling=False)
        self.assertEqual(file.numpy().item()[:2], b"\xff\xd8")
        assert_allclose(tfc.raw_ops.DecodeJpeg(contents=file).numpy().astype(int), GRADIENT, atol=4)

    def test_png(self) -> None:
        file = tfc.raw_ops.EncodePng(image=GRADIENT)
        self.assertEqual(file.numpy().item()[:4], b"\x89PNG")
        assert_array_equal(tfc.raw_ops.DecodePng(contents=file).numpy(), GRADIENT)

    def test_a_copy_of_the_library_folder_is_self_contained(self) -> None:
        copy = shutil.copytree(LIB, self.folder / "copy")
        loaded = set(map(Path, output_of(sys.executable, "-I", "-c", LOAD_A_COPY, copy).splitlines()))
        self.assertLessEqual({copy / "libtfc.so", copy / "libtfc_jpeg.so", copy / "libtfc_png.so"}, loaded)
        self.assertEqual([file for file in loaded if file.parent != copy and not SYSTEM_LIBRARY.match(file.name)], [])

    def test_the_image_libraries_come_with_their_licences(self) -> None:
        texts = " ".join(file.read_text() for file in LIB.glob("tfc-licenses/*/*"))
        for credit in ("Independent JPEG Group", "Glenn Randers-Pehrson"):
            self.assertTrue(credit in texts, f"no licence names {credit}")


if __name__ == "__main__":
    unittest.main()
