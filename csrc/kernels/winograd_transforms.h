/* The three transforms of Winograd's algorithm F(m x m, 3 x 3), which computes a tile of m x m outputs from
 * (m + 2) x (m + 2) inputs by as many products, one at each "point". Every count of channels is at least a vector. */
#pragma once
#include <stddef.h>

#include "kernels/dispatch.h"
#include "kernels/epilogue.h"

enum { WINOGRAD_MOST_POINTS = 36 };

/* The part of a tile that lies inside the output. */
typedef struct {
  size_t height, width, channels;
  const float *scale, *bias;
  const float *residual; /* Laid out as the output, or NULL. */
  float low, high;
  float *output;
  size_t line_stride, pixel_stride;
} OutputTile;

/* In each, the channels of point p lie together at points + p * point_stride. */
typedef struct {
  /* One line of m + 2 points, from nine taps that lie `tap_stride` apart. Each has `count` floats, at least a cache
   * line. Constant factors are left to the transform of the output, which has less to do. */
  void (*filter)(size_t line, size_t count, const float *taps, size_t tap_stride, float *points, size_t point_stride);
  /* From the tile's input pixels, line by line. */
  void (*input)(size_t channels, const float *const *pixels, float *points, size_t point_stride);
  void (*output)(const float *points, size_t point_stride, const OutputTile *tile);
} WinogradTransforms;

typedef struct {
  WinogradTransforms two, four; /* By m. */
} WinogradKernels;

DECLARE_DISPATCH(WinogradKernels, winograd_kernels)
