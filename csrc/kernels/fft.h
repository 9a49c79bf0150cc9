/* Discrete Fourier transforms over the last one to three axes of a dense array, in O(n log n) for every length. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/compute.h"

enum { FFT_MAX_RANK = 3 };

/* Inverse transforms divide by the number of points. The spectrum of a real signal keeps length / 2 + 1 bins of the
 * last axis, and the inverse ignores the imaginary parts that no real signal could have given. */
typedef enum { FFT_FORWARD, FFT_INVERSE, FFT_FROM_REAL, FFT_TO_REAL } FftKind;

/* No size is zero. An input axis may be longer than the transform needs, and the excess is ignored. */
typedef struct {
  FftKind kind;
  bool is_double;
  int rank;
  size_t batch;
  size_t lengths[FFT_MAX_RANK];
  size_t input_dims[FFT_MAX_RANK];
} Fft;

/* A complex number is its real part, then its imaginary part. The arrays do not overlap. No signal of the batch
 * affects another's result. False if memory runs out. */
bool fft_run(Compute *compute, const Fft *fft, const void *input, void *output);
