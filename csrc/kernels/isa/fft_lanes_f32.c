#define REAL float
#define WIDTH LANES
#include "kernels/fft_transform.h"

const FftLineKernel PER_ISA(fft_lanes_f32) = FFT_KERNEL;
