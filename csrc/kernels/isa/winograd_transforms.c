/* F(2, 3) interpolates at 0, 1, -1 and infinity; F(4, 3) at 0, NEAR, -NEAR, FAR, -FAR and infinity. Each transform of a
 * tile is that of one dimension, applied to the columns and then to the lines. */
#include "kernels/winograd_transforms.h"

#include "simd/simd.h"

/* Nearly reciprocal points round less than half as badly as 1 and 2 do. These have so few bits that the constants of
 * the input and output transforms are exact. */
#define NEAR (21.0f / 32)
#define FAR (49.0f / 32)
#define NEAR2 (NEAR * NEAR)
#define FAR2 (FAR * FAR)

enum { MOST_SIDE = 6 };

SIMD_INLINE vfloat add_scaled(vfloat x, float factor, vfloat y) { return v_fma(v_splat(factor), y, x); }

/* Evaluates the taps' polynomial at a point and at its negative. */
SIMD_INLINE void evaluate_pair(const vfloat *taps, float point, float factor, vfloat *values) {
  vfloat even = add_scaled(taps[0], point * point, taps[2]);
  values[0] = add_scaled(even, point, taps[1]) * factor;
  values[1] = add_scaled(even, -point, taps[1]) * factor;
}

SIMD_INLINE void transform_taps(int size, const vfloat *taps, vfloat *points) {
  if (size == 2) {
    points[0] = taps[0];
    evaluate_pair(taps, 1, 0.5f, points + 1);
  } else {
    points[0] = taps[0] * (1 / (NEAR2 * FAR2));
    evaluate_pair(taps, NEAR, 1 / (2 * NEAR2 * (NEAR2 - FAR2)), points + 1);
    evaluate_pair(taps, FAR, 1 / (2 * FAR2 * (FAR2 - NEAR2)), points + 3);
  }
  points[size + 1] = taps[2];
}

SIMD_INLINE void transform_pair(const vfloat *x, float point, float other_squared, vfloat *points) {
  vfloat even = add_scaled(x[4], -other_squared, x[2]), odd = add_scaled(x[3], -other_squared, x[1]);
  points[0] = add_scaled(even, point, odd);
  points[1] = add_scaled(even, -point, odd);
}

SIMD_INLINE void transform_inputs(int size, const vfloat *x, vfloat *points) {
  if (size == 2) {
    points[0] = x[0] - x[2];
    points[1] = x[2] + x[1];
    points[2] = x[2] - x[1];
    points[3] = x[3] - x[1];
  } else {
    points[0] = add_scaled(add_scaled(x[4], -(NEAR2 + FAR2), x[2]), NEAR2 * FAR2, x[0]);
    transform_pair(x, NEAR, FAR2, points + 1);
    transform_pair(x, FAR, NEAR2, points + 3);
    points[5] = add_scaled(add_scaled(x[5], -(NEAR2 + FAR2), x[3]), NEAR2 * FAR2, x[1]);
  }
}

SIMD_INLINE void transform_products(int size, const vfloat *points, vfloat *y) {
  vfloat near_even = points[1] + points[2], near_odd = points[1] - points[2];
  if (size == 2) {
    y[0] = points[0] + near_even;
    y[1] = points[3] + near_odd;
  } else {
    vfloat far_even = points[3] + points[4], far_odd = points[3] - points[4];
    y[0] = points[0] + near_even + far_even;
    y[1] = add_scaled(near_odd * NEAR, FAR, far_odd);
    y[2] = add_scaled(near_even * NEAR2, FAR2, far_even);
    y[3] = add_scaled(add_scaled(points[5], NEAR * NEAR2, near_odd), FAR * FAR2, far_odd);
  }
}

SIMD_INLINE void transform_filter(int size, size_t channels, const float *taps, size_t tap_stride, const float *scale,
                                  float *points, size_t point_stride) {
  const int side = size + 2;
  for (size_t channel = 0; channel < channels; channel += LANES) {
    size_t count = size_min(channels - channel, LANES);
    vfloat factor = scale ? v_load_first(scale + channel, count) : v_splat(1), columns[3][MOST_SIDE];
    for (int x = 0; x < 3; x++) {
      vfloat column[3];
      for (int y = 0; y < 3; y++) column[y] = v_load_first(taps + (y * 3 + x) * tap_stride + channel, count) * factor;
      transform_taps(size, column, columns[x]);
    }
    for (int y = 0; y < side; y++) {
      vfloat line[3] = {columns[0][y], columns[1][y], columns[2][y]}, values[MOST_SIDE];
      transform_taps(size, line, values);
      UNROLL for (int x = 0; x < side; x++) v_store(points + (y * side + x) * point_stride + channel, values[x]);
    }
  }
}

/* The last vector overlaps the one before it, instead of being masked. */
SIMD_INLINE size_t vector_start(size_t next, size_t channels) { return size_min(next, channels - LANES); }

SIMD_INLINE void transform_input(int size, size_t channels, const float *const *pixels, float *points,
                                 size_t point_stride) {
  const int side = size + 2;
  for (size_t next = 0; next < channels; next += LANES) {
    size_t channel = vector_start(next, channels);
    vfloat columns[MOST_SIDE][MOST_SIDE], source[MOST_SIDE], values[MOST_SIDE];
    UNROLL for (int x = 0; x < side; x++) {
      UNROLL for (int y = 0; y < side; y++) source[y] = v_load(pixels[y * side + x] + channel);
      transform_inputs(size, source, columns[x]);
    }
    float *target = points + channel;
    UNROLL for (int y = 0; y < side; y++) {
      UNROLL for (int x = 0; x < side; x++) source[x] = columns[x][y];
      transform_inputs(size, source, values);
      UNROLL for (int x = 0; x < side; x++) v_store(target + (y * side + x) * point_stride, values[x]);
    }
  }
}

SIMD_INLINE void transform_output(int size, const float *points, size_t point_stride, const OutputTile *shared_tile) {
  const int side = size + 2;
  const OutputTile tile = *shared_tile;
  for (size_t next = 0; next < tile.channels; next += LANES) {
    size_t channel = vector_start(next, tile.channels);
    vfloat columns[MOST_SIDE][MOST_SIDE], source[MOST_SIDE], values[MOST_SIDE];
    for (int x = 0; x < side; x++) {
      UNROLL for (int y = 0; y < side; y++) source[y] = v_load(points + (y * side + x) * point_stride + channel);
      transform_products(size, source, columns[x]);
    }
    vfloat bias = v_load(tile.bias + channel), low = v_splat(tile.low), high = v_splat(tile.high);
    for (size_t y = 0; y < tile.height; y++) {
      UNROLL for (int x = 0; x < side; x++) source[x] = columns[x][y];
      transform_products(size, source, values);
      UNROLL for (int x = 0; x < size; x++) {
        if ((size_t)x >= tile.width) continue;
        size_t offset = y * tile.line_stride + x * tile.pixel_stride + channel;
        vfloat sum = values[x] + bias;
        if (tile.residual) sum += v_load(tile.residual + offset);
        v_store(tile.output + offset, v_clamp(sum, low, high));
      }
    }
  }
}

#define DEFINE_TRANSFORMS(size)                                                                                       \
  static void filter_##size(size_t channels, const float *taps, size_t tap_stride, const float *scale, float *points, \
                            size_t point_stride) {                                                                    \
    transform_filter(size, channels, taps, tap_stride, scale, points, point_stride);                                  \
  }                                                                                                                   \
  static void input_##size(size_t channels, const float *const *pixels, float *points, size_t point_stride) {         \
    transform_input(size, channels, pixels, points, point_stride);                                                    \
  }                                                                                                                   \
  static void output_##size(const float *points, size_t point_stride, const OutputTile *tile) {                       \
    transform_output(size, points, point_stride, tile);                                                               \
  }
DEFINE_TRANSFORMS(2)
DEFINE_TRANSFORMS(4)

const WinogradKernels PER_ISA(winograd_kernels) = {{filter_2, input_2, output_2}, {filter_4, input_4, output_4}};
