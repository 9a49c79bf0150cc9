import numpy as np

from support.gradient_cases import case, complex_, ints, real


def rfft(name, shape, *lengths):
    return case(name, real(*shape), ints(*lengths), Tcomplex=np.complex128).but(in_tensorflow=False)


def irfft(name, shape, *lengths):
    return case(name, complex_(*shape), ints(*lengths), Treal=np.float64).but(in_tensorflow=False)


CASES = [
    *(case(name, complex_(2, 2, 3, 4)) for name in ["FFT", "FFT2D", "FFT3D", "IFFT", "IFFT2D", "IFFT3D"]),
    rfft("RFFT", (2, 6), 6).but(in_tensorflow=True),
    rfft("RFFT", (7,), 5),
    rfft("RFFT", (2,), 1),
    rfft("RFFT2D", (2, 4, 5), 3, 4),
    rfft("RFFT3D", (2, 3, 3), 2, 3, 3),
    irfft("IRFFT", (2, 4), 6).but(in_tensorflow=True),
    irfft("IRFFT", (5,), 5),
    rfft("RFFT", (0, 4), 4),
    irfft("IRFFT", (2, 0), 4),
    irfft("IRFFT2D", (2, 4, 4), 3, 4),
    irfft("IRFFT3D", (2, 3, 2), 2, 3, 3),
]
