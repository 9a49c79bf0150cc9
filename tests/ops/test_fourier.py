import numpy as np
import pytest

from support.compare import run_op
from support.values import random_array

# Each radix, lengths beyond the first cache, and primes that take Bluestein's way, alone and doubled.
LENGTHS = [1, 2, 3, 4, 5, 6, 7, 16, 31, 37, 74, 105, 400, 512, 1001, 2048, 2053]
PRECISIONS = [("float32", "complex64", 1e-6), ("float64", "complex128", 4e-15)]


def noise(rng, shape, dtype):
    values = rng.normal(size=shape) + 1j * rng.normal(size=shape)
    return (values if np.dtype(dtype).kind == "c" else values.real).astype(dtype)


@pytest.mark.parametrize(("real", "complex_type", "tolerance"), PRECISIONS)
@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("batch", [1, 19])
def test_every_length_is_accurate(check_op, rng, batch, length, real, complex_type, tolerance):
    signal, spectrum = noise(rng, (batch, length), real), noise(rng, (batch, length), complex_type)
    exact, size = spectrum.astype(np.clongdouble), np.int32([length])
    check_op("FFT", spectrum, expected=np.fft.fft(exact).astype(complex_type), tolerance=tolerance)
    check_op("IFFT", spectrum, expected=np.fft.ifft(exact).astype(complex_type), tolerance=tolerance)
    expected = np.fft.rfft(signal.astype(np.longdouble)).astype(complex_type)
    check_op("RFFT", signal, size, Tcomplex=np.dtype(complex_type), expected=expected, tolerance=tolerance)
    expected = np.fft.irfft(exact, length).astype(real)
    check_op("IRFFT", spectrum, size, Treal=np.dtype(real), expected=expected, tolerance=tolerance)


def test_a_long_prime_length(lib, rng):
    signal = noise(rng, (2, 100_003), "complex64")
    (spectrum,) = run_op(lib, "FFT", [signal], {})
    expected = np.fft.fft(signal.astype(np.complex128))
    assert np.linalg.norm(spectrum - expected) < 5e-7 * np.linalg.norm(expected)


@pytest.mark.parametrize("op", ["FFT2D", "IFFT2D", "FFT3D", "IFFT3D"])
@pytest.mark.parametrize("shape", [(2, 3, 37, 20), (5, 6, 1), (1, 1, 1), (0, 2, 3), (2, 3, 0)])
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_several_axes(check_op, rng, op, shape, dtype):
    check_op(op, noise(rng, shape, dtype))


@pytest.mark.parametrize("lengths", [[9], [4], [6, 9], [3, 4], [5, 1], [3, 6, 8], [2, 5, 7]])
@pytest.mark.parametrize(("real", "complex_type"), [precision[:2] for precision in PRECISIONS])
def test_real_transforms_crop_their_input(check_op, rng, lengths, real, complex_type):
    suffix, shape = f"{len(lengths)}D".replace("1D", ""), (2, 3, 6, 9)
    check_op(f"RFFT{suffix}", noise(rng, shape, real), np.int32(lengths), Tcomplex=np.dtype(complex_type))
    check_op(f"IRFFT{suffix}", noise(rng, shape, complex_type), np.int32(lengths), Treal=np.dtype(real))


def test_a_frame_does_not_affect_its_neighbours(lib_on_each_isa):
    frames = np.zeros((5, 64), np.float32)
    frames[1], frames[3] = np.nan, 1e30
    (spectra,) = run_op(lib_on_each_isa, "RFFT", [frames, np.int32([64])], {})
    assert not spectra[::2].any()
    assert np.isnan(spectra[1]).all()


@pytest.mark.parametrize(("shape", "length", "bins"), [((2, 0), 4, 3), ((0, 4), 4, 3), ((2, 0), 0, 0), ((2, 4), 0, 0)])
def test_nothing_transforms_to_zeros(check_op, shape, length, bins):
    """TensorFlow gives uninitialised memory for the first case, and aborts on the last."""
    size = np.int32([length])
    check_op("RFFT", np.ones(shape, np.float32), size, expected=np.zeros((shape[0], bins), np.complex64))
    check_op("IRFFT", np.ones(shape, np.complex64), size, expected=np.zeros((shape[0], length), np.float32))


@pytest.mark.parametrize(("op", "dtype"), [("RFFT", "float32"), ("IRFFT", "complex64")])
@pytest.mark.parametrize(
    ("shape", "lengths", "match"),
    [((4,), [8], "at least"), ((4,), [-1], "negative"), ((4,), [2, 2], "fft_length"), ((), [1], "rank")],
)
def test_real_transforms_reject(check_op, rng, op, dtype, shape, lengths, match):
    check_op.rejects(op, random_array(rng, shape, dtype), np.int32(lengths), match=match)


def test_too_few_axes(check_op):
    check_op.rejects("FFT2D", np.ones(4, np.complex64), match="rank")


def test_mixed_precisions(check_op):
    check_op.rejects("RFFT", np.ones(4), np.int32([4]), match="one precision", ask_tensorflow=False)
