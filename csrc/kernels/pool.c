#include "kernels/pool.h"

#include <float.h>
#include <string.h>

#include "base/thread_pool.h"
#include "kernels/pool_span.h"
#include "kernels/reduce.h"

enum { CHANNELS_PER_CYCLE = 8 };

ClippedWindow clip_window(const WindowAxis *axis, size_t output) {
  size_t start = output * axis->stride, limit = axis->padding + axis->input;
  if (start >= limit) return (ClippedWindow){0};
  size_t skipped = start < axis->padding ? divide_up(axis->padding - start, axis->dilation) : 0;
  bool overhangs = start + (axis->taps - 1) * axis->dilation >= limit;
  size_t reached = overhangs ? divide_up(limit - start, axis->dilation) : axis->taps;
  if (skipped >= reached) return (ClippedWindow){0};
  return (ClippedWindow){start + skipped * axis->dilation - axis->padding, skipped, reached - skipped};
}

typedef struct {
  PoolKernel *kernel;
  const PoolGeometry *geometry;
  const float *input;
  float *output;
  float start, clipped_start; /* Of a whole window, and of one that is partly padding. */
  const float *gradient;      /* If there is one, there is no kernel, and the output is laid out as the input. */
} Pooling;

/* Outputs [begin, end) of one row. The unclipped windows make one span, and each of the others its own. */
static void pool_row(const Pooling *pooling, PoolSpan *span, size_t begin, size_t end, size_t input_row,
                     size_t output_row) {
  const WindowAxis *width = &pooling->geometry->width;
  for (size_t x = begin; x < end; x += span->pixels) {
    ClippedWindow window = clip_window(width, x);
    span->taps[2] = window.taps;
    span->pixels = 1;
    bool is_whole = window.taps == width->taps && span->taps[1] == pooling->geometry->height.taps &&
                    span->taps[0] == pooling->geometry->depth.taps;
    span->start = is_whole ? pooling->start : pooling->clipped_start;
    if (window.taps == width->taps) {
      size_t room = width->input - 1 - (window.first + (width->taps - 1) * width->dilation);
      span->pixels = size_min(room / width->stride + 1, end - x);
    }
    size_t first = input_row + window.first * span->channels, pooled = output_row + x * span->channels;
    if (pooling->gradient) {
      pool_kernels()->max_gradient(span, pooling->input + first, pooling->gradient + pooled, pooling->output + first);
    } else {
      pooling->kernel(span, pooling->input + first, pooling->output + pooled);
    }
  }
}

static void pool_pixels(void *argument, size_t begin, size_t end, int thread __attribute__((unused))) {
  const Pooling *pooling = argument;
  const WindowAxis *depth = &pooling->geometry->depth, *height = &pooling->geometry->height,
                   *width = &pooling->geometry->width;
  size_t channels = pooling->geometry->channels, row_floats = width->input * channels,
         plane_floats = height->input * row_floats;
  PoolSpan span = {
      .channels = channels,
      .window_stride = width->stride * channels,
      .tap_strides = {depth->dilation * plane_floats, height->dilation * row_floats, width->dilation * channels},
  };
  for (size_t row = begin / width->output; row * width->output < end; row++) {
    size_t plane = row / height->output, image = plane / depth->output, pixel = row * width->output;
    ClippedWindow z = clip_window(depth, plane % depth->output), y = clip_window(height, row % height->output);
    span.taps[0] = z.taps;
    span.taps[1] = y.taps;
    size_t input_row = (image * depth->input + z.first) * plane_floats + y.first * row_floats;
    pool_row(pooling, &span, size_max(begin, pixel) - pixel, size_min(end - pixel, width->output), input_row,
             pixel * channels);
  }
}

static void pool(Compute *compute, Pooling pooling) {
  const PoolGeometry *geometry = pooling.geometry;
  if (geometry->channels == 0) return;
  const WindowAxis *axes[] = {&geometry->depth, &geometry->height, &geometry->width};
  size_t pixels = geometry->batch, taps = 1;
  for (int i = 0; i < 3; i++) {
    pixels *= axes[i]->output;
    taps *= size_min(axes[i]->taps, axes[i]->input);
  }
  parallel_for(compute->threads, pixels, (taps + 2) * divide_up(geometry->channels, CHANNELS_PER_CYCLE), pool_pixels,
               &pooling);
}

void max_pool_f32(Compute *compute, const PoolGeometry *geometry, const float *input, float *output) {
  pool(compute, (Pooling){pool_kernels()->max, geometry, input, output, -FLT_MAX, -FLT_MAX, NULL});
}

void zero_padded_max_pool_f32(Compute *compute, const PoolGeometry *geometry, const float *input, float *output) {
  pool(compute, (Pooling){pool_kernels()->max, geometry, input, output, -FLT_MAX, 0, NULL});
}

static size_t image_floats(const PoolGeometry *geometry) {
  return geometry->depth.input * geometry->height.input * geometry->width.input * geometry->channels;
}

static void trace_images(void *argument, size_t begin, size_t end, int thread) {
  const Pooling *pooling = argument;
  const PoolGeometry *geometry = pooling->geometry;
  size_t floats = image_floats(geometry),
         pixels = geometry->depth.output * geometry->height.output * geometry->width.output;
  for (size_t image = begin; image < end; image++) {
    memset(pooling->output + image * floats, 0, floats * sizeof(float));
    if (pixels) pool_pixels(argument, image * pixels, (image + 1) * pixels, thread);
  }
}

/* Windows may overlap, so each thread takes whole images. */
void max_pool_gradient_f32(Compute *compute, const PoolGeometry *geometry, const float *input, const float *gradient,
                           float *result) {
  Pooling pooling = {.geometry = geometry, .input = input, .output = result, .gradient = gradient};
  parallel_for(compute->threads, geometry->batch, image_floats(geometry) / 2 + 1, trace_images, &pooling);
}

static bool is_global(const WindowAxis *axis) { return axis->output == 1 && clip_window(axis, 0).taps == axis->input; }

void average_pool_f32(Compute *compute, const PoolGeometry *geometry, const float *input, float *output) {
  if (is_global(&geometry->depth) && is_global(&geometry->height) && is_global(&geometry->width)) {
    /* Few outputs with many terms each: a reduction shares them better between threads, and rounds less. */
    size_t count = geometry->depth.input * geometry->height.input * geometry->width.input;
    reduce_f32(compute, REDUCTION_SUM, geometry->batch, count, geometry->channels, (float)count, input, output);
  } else {
    pool(compute, (Pooling){pool_kernels()->average, geometry, input, output, 0, 0, NULL});
  }
}
