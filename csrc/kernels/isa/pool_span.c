#include "kernels/pool_span.h"

#include "base/memory.h"
#include "simd/simd.h"

enum { GROUP = 4 };

#define EACH_TAP(span, offset)                                                                                  \
  for (size_t z = 0; z < (span)->taps[0]; z++)                                                                  \
    for (size_t y = 0; y < (span)->taps[1]; y++)                                                                \
      for (size_t x = 0, offset = z * (span)->tap_strides[0] + y * (span)->tap_strides[1]; x < (span)->taps[2]; \
           x++, offset += (span)->tap_strides[2])

SIMD_INLINE vfloat load_some(const float *source, size_t count) {
  return count == LANES ? v_load(source) : v_load_first(source, count);
}

SIMD_INLINE void store_some(float *target, vfloat value, size_t count) {
  count == LANES ? v_store(target, value) : v_store_first(target, value, count);
}

/* Pools `vectors` vectors of `lanes` channels at once, which lie the given steps apart. */
SIMD_INLINE void pool_vectors(const PoolSpan *span, bool average, int vectors, size_t lanes, const float *input,
                              size_t input_step, float *output, size_t output_step) {
  vfloat totals[GROUP];
  UNROLL for (int i = 0; i < vectors; i++) totals[i] = v_splat(span->start);
  EACH_TAP(span, tap) {
    UNROLL for (int i = 0; i < vectors; i++) {
      vfloat term = load_some(input + tap + i * input_step, lanes);
      totals[i] = average ? totals[i] + term : v_max_skipping_nan(term, totals[i]);
    }
  }
  float count = (float)(int64_t)size_max(span->taps[0] * span->taps[1] * span->taps[2], 1);
  UNROLL for (int i = 0; i < vectors; i++) {
    vfloat result = average ? totals[i] / count : totals[i];
    store_some(output + i * output_step, result, lanes);
  }
}

/* One vector of channels along the whole span. */
SIMD_INLINE void pool_across_pixels(const PoolSpan *span, bool average, size_t lanes, const float *input,
                                    float *output) {
  size_t pixel = 0, stride = span->window_stride, channels = span->channels;
  for (; pixel + GROUP <= span->pixels; pixel += GROUP) {
    pool_vectors(span, average, GROUP, lanes, input + pixel * stride, stride, output + pixel * channels, channels);
  }
  for (; pixel < span->pixels; pixel++)
    pool_vectors(span, average, 1, lanes, input + pixel * stride, 0, output + pixel * channels, 0);
}

/* Groups run across the channels while there are enough of them, and then across pixels. */
SIMD_INLINE void pool_span(const PoolSpan *shared, bool average, const float *input, float *output) {
  const PoolSpan span = *shared;
  size_t grouped = span.channels - span.channels % (GROUP * LANES), channel;
  for (size_t pixel = 0; grouped && pixel < span.pixels; pixel++) {
    for (channel = 0; channel < grouped; channel += GROUP * LANES) {
      pool_vectors(&span, average, GROUP, LANES, input + pixel * span.window_stride + channel, LANES,
                   output + pixel * span.channels + channel, LANES);
    }
  }
  for (channel = grouped; channel + LANES <= span.channels; channel += LANES)
    pool_across_pixels(&span, average, LANES, input + channel, output + channel);
  if (channel < span.channels)
    pool_across_pixels(&span, average, span.channels % LANES, input + channel, output + channel);
}

static void max_span(const PoolSpan *span, const float *input, float *output) { pool_span(span, false, input, output); }
static void average_span(const PoolSpan *span, const float *input, float *output) {
  pool_span(span, true, input, output);
}

SIMD_INLINE void give_to_maximum(const PoolSpan *span, size_t count, const float *input, const float *gradient,
                                 float *result) {
  vfloat largest = load_some(input, count), slope = load_some(gradient, count);
  vuint winner = {0}, tap = {0};
  EACH_TAP(span, offset) {
    vfloat term = load_some(input + offset, count);
    vint is_larger = term > largest;
    winner = (vuint)v_select(is_larger, (vfloat)tap, (vfloat)winner);
    largest = v_select(is_larger, term, largest);
    tap += 1;
  }
  EACH_TAP(span, offset) {
    vfloat sum = load_some(result + offset, count) + v_select(winner == 0, slope, v_zero());
    store_some(result + offset, sum, count);
    winner -= 1;
  }
}

static void max_gradient_span(const PoolSpan *shared_span, const float *input, const float *gradient, float *result) {
  const PoolSpan span = *shared_span;
  if (!span.taps[0] || !span.taps[1] || !span.taps[2]) return;
  for (size_t pixel = 0; pixel < span.pixels; pixel++, gradient += span.channels) {
    size_t channel = 0, first = pixel * span.window_stride;
    for (; channel + LANES <= span.channels; channel += LANES)
      give_to_maximum(&span, LANES, input + first + channel, gradient + channel, result + first + channel);
    if (channel < span.channels)
      give_to_maximum(&span, span.channels % LANES, input + first + channel, gradient + channel,
                      result + first + channel);
  }
}

const PoolKernels PER_ISA(pool_kernels) = {max_span, average_span, max_gradient_span};
