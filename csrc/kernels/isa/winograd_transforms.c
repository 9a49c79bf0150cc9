/* F(2, 3) interpolates at 0, 1, -1 and infinity; F(4, 3) at 0, NEAR, -NEAR, FAR, -FAR and infinity. Each transform of a
 * tile is that of one dimension, applied to the columns and then to the lines. */
#include "kernels/winograd_transforms.h"

#include "kernels/gemm_strip.h"
#include "simd/simd.h"

/* Nearly reciprocal points round less than half as badly as 1 and 2 do. These have so few bits that the constants of
 * the input and output transforms are exact. */
#define NEAR (21.0f / 32)
#define FAR (49.0f / 32)
#define NEAR2 (NEAR * NEAR)
#define FAR2 (FAR * FAR)

enum { MOST_SIDE = 6 };

SIMD_INLINE vfloat add_scaled(vfloat x, float factor, vfloat y) { return v_fma(v_splat(factor), y, x); }

/* Interpolation divides the value at each point by the product of its distances from the others. */
#define ZERO_WEIGHT (1 / (NEAR2 * FAR2))
#define NEAR_WEIGHT (1 / (2 * NEAR2 * (NEAR2 - FAR2)))
#define FAR_WEIGHT (1 / (2 * FAR2 * (FAR2 - NEAR2)))

/* Evaluates the taps' polynomial at a point and at its negative. */
SIMD_INLINE void evaluate_pair(const vfloat *taps, float point, vfloat *values) {
  vfloat even = add_scaled(taps[0], point * point, taps[2]);
  values[0] = add_scaled(even, point, taps[1]);
  values[1] = add_scaled(even, -point, taps[1]);
}

SIMD_INLINE void transform_taps(int size, const vfloat *taps, vfloat *points) {
  points[0] = taps[0];
  evaluate_pair(taps, size == 2 ? 1 : NEAR, points + 1);
  if (size == 4) evaluate_pair(taps, FAR, points + 3);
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
    y[0] = add_scaled(points[0], 0.5f, near_even);
    y[1] = add_scaled(points[3], 0.5f, near_odd);
  } else {
    vfloat far_even = points[3] + points[4], far_odd = points[3] - points[4];
    y[0] = add_scaled(add_scaled(points[0] * ZERO_WEIGHT, NEAR_WEIGHT, near_even), FAR_WEIGHT, far_even);
    y[1] = add_scaled(near_odd * (NEAR_WEIGHT * NEAR), FAR_WEIGHT * FAR, far_odd);
    y[2] = add_scaled(near_even * (NEAR_WEIGHT * NEAR2), FAR_WEIGHT * FAR2, far_even);
    y[3] = add_scaled(add_scaled(points[5], NEAR_WEIGHT * NEAR * NEAR2, near_odd), FAR_WEIGHT * FAR * FAR2, far_odd);
  }
}

/* Takes whole cache lines of each tap in turn, since the taps tend to compete for one set of the cache. Down the
 * filter, the polynomial is evaluated at `point` if `evaluates`; otherwise the first three taps are taken. */
SIMD_INLINE void transform_filter_line(int size, bool evaluates, float point, size_t count, const float *taps,
                                       size_t tap_stride, float *points, size_t point_stride) {
  enum { VECTORS = LINE_FLOATS / LANES };
  for (size_t next = 0; next < count; next += LINE_FLOATS) {
    size_t start = size_min(next, count - LINE_FLOATS);
    vfloat line[VECTORS][3], values[MOST_SIDE];
    UNROLL for (int x = 0; x < 3; x++) {
      UNROLL for (int v = 0; v < VECTORS; v++) {
        const float *top = taps + x * tap_stride + start + v * LANES;
        line[v][x] = v_load(top);
        if (!evaluates) continue;
        vfloat rest = add_scaled(v_load(top + 3 * tap_stride), point, v_load(top + 6 * tap_stride));
        line[v][x] = add_scaled(line[v][x], point, rest);
      }
    }
    UNROLL for (int v = 0; v < VECTORS; v++) {
      transform_taps(size, line[v], values);
      UNROLL for (int x = 0; x < size + 2; x++) v_store(points + x * point_stride + start + v * LANES, values[x]);
    }
  }
}

SIMD_INLINE void transform_filter(int size, size_t line, size_t count, const float *taps, size_t tap_stride,
                                  float *points, size_t point_stride) {
  if (line == 0 || line == (size_t)size + 1) {
    transform_filter_line(size, false, 0, count, taps + (line ? 6 * tap_stride : 0), tap_stride, points, point_stride);
  } else {
    float point = size == 2 ? 1 : line <= 2 ? NEAR : FAR;
    transform_filter_line(size, true, line % 2 ? point : -point, count, taps, tap_stride, points, point_stride);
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
    vfloat scale = v_load(tile.scale + channel), bias = v_load(tile.bias + channel);
    vfloat low = v_splat(tile.low), high = v_splat(tile.high);
    for (size_t y = 0; y < tile.height; y++) {
      UNROLL for (int x = 0; x < side; x++) source[x] = columns[x][y];
      transform_products(size, source, values);
      UNROLL for (int x = 0; x < size; x++) {
        if ((size_t)x >= tile.width) continue;
        size_t offset = y * tile.line_stride + x * tile.pixel_stride + channel;
        vfloat sum = v_fma(values[x], scale, bias);
        if (tile.residual) sum += v_load(tile.residual + offset);
        v_store(tile.output + offset, v_clamp(sum, low, high));
      }
    }
  }
}

#define DEFINE_TRANSFORMS(size)                                                                               \
  static void filter_##size(size_t line, size_t count, const float *taps, size_t tap_stride, float *points,   \
                            size_t point_stride) {                                                            \
    transform_filter(size, line, count, taps, tap_stride, points, point_stride);                              \
  }                                                                                                           \
  static void input_##size(size_t channels, const float *const *pixels, float *points, size_t point_stride) { \
    transform_input(size, channels, pixels, points, point_stride);                                            \
  }                                                                                                           \
  static void output_##size(const float *points, size_t point_stride, const OutputTile *tile) {               \
    transform_output(size, points, point_stride, tile);                                                       \
  }
DEFINE_TRANSFORMS(2)
DEFINE_TRANSFORMS(4)

const WinogradKernels PER_ISA(winograd_kernels) = {{filter_2, input_2, output_2}, {filter_4, input_4, output_4}};
