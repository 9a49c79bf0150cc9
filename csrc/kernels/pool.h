/* Float32 pooling with channels last, in up to three dimensions. Padding is no part of a window.
 * The output does not overlap the input. */
#pragma once
#include <stddef.h>

#include "base/compute.h"
#include "kernels/conv.h"

/* The part of one window that lies within the input: `taps` taps from position `first`, after `skipped` outside. */
typedef struct {
  size_t first, skipped, taps;
} ClippedWindow;

ClippedWindow clip_window(const WindowAxis *axis, size_t output);

/* The batch and the channels may be 0. A 2-D pooling has a depth axis of all ones and no padding. */
typedef struct {
  size_t batch, channels;
  WindowAxis depth, height, width;
} PoolGeometry;

/* As TensorFlow's MaxPool, skips NaN and never gives less than -FLT_MAX, which an empty window also gives. */
void max_pool_f32(Compute *compute, const PoolGeometry *geometry, const float *input, float *output);

/* As if the padding were zeros. */
void zero_padded_max_pool_f32(Compute *compute, const PoolGeometry *geometry, const float *input, float *output);

/* Gives each element of `gradient`, which is shaped as the output, to the first maximum of its window. */
void max_pool_gradient_f32(Compute *compute, const PoolGeometry *geometry, const float *input, const float *gradient,
                           float *result);

/* Divides by the number of real elements. An empty window gives zero. */
void average_pool_f32(Compute *compute, const PoolGeometry *geometry, const float *input, float *output);
