#define REAL double
#define WIDTH 1
#include "kernels/fft_transform.h"

const FftLineKernel fft_scalar_f64 = FFT_KERNEL;
