#define REAL double
#define WIDTH (LANES / 2)
#include "kernels/fft_transform.h"

const FftLineKernel PER_ISA(fft_lanes_f64) = FFT_KERNEL;
