#define REAL float
#define WIDTH 1
#include "kernels/fft_transform.h"

const FftLineKernel fft_scalar_f32 = FFT_KERNEL;
