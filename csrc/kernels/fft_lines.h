/* The microkernels behind fft.h. Each transforms a few lines at once, one in each lane of a vector. */
#pragma once
#include <stddef.h>

#include "kernels/dispatch.h"
#include "kernels/fft.h"
#include "kernels/fft_plan.h"

enum { FFT_MAX_WIDTH = 16 };

/* A step is the distance between a line's elements, in real numbers; it is 1 for real elements. A line's output may
 * be its input. */
typedef struct {
  size_t count; /* From 1 to the kernel's width. */
  size_t input_step, output_step;
  const void *inputs[FFT_MAX_WIDTH];
  void *outputs[FFT_MAX_WIDTH];
} FftLines;

typedef struct {
  size_t width, real_size;
  void (*transform)(const FftPlan *plan, FftKind kind, const FftLines *lines, void *aligned_work);
} FftLineKernel;

/* In bytes: two buffers of complex vectors, with room for a real signal's last bin. */
static inline size_t fft_work_size(const FftLineKernel *kernel, const FftPlan *plan) {
  return 2 * (plan->size + 1) * 2 * kernel->width * kernel->real_size;
}

extern const FftLineKernel fft_scalar_f32, fft_scalar_f64;
DECLARE_DISPATCH(FftLineKernel, fft_lanes_f32)
DECLARE_DISPATCH(FftLineKernel, fft_lanes_f64)
