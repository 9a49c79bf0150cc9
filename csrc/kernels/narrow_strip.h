/* Microkernels for convolutions whose groups have too few outputs to fill a vector. Their vectors run along the input
 * instead, each is multiplied by `width` vectors of weights, and lanes are added together only at the end. */
#pragma once
#include "kernels/gemm_strip.h"

enum { NARROW_TILE_ROWS = 8, MOST_DOTTED_COLS = 4, MOST_MERGED_GROUP = 8 };

/* output = clamp(sums + residual) */
typedef struct {
  size_t rows, cols, taps, depth; /* The depth is that of one tap. */
  GemmInput input;                /* Has pointers. Up to NARROW_TILE_ROWS - 1 rows beyond the last are read too. */
  /* `width` vectors for the sums to start from, then as many for each vector, whole or not, of each tap. */
  const float *weights;
  const float *residual; /* Laid out as the output, or NULL. */
  float *output;
  size_t output_stride;
  float low, high;
} NarrowStrip;

typedef void NarrowKernel(const NarrowStrip *strip);

/* Both tables are indexed by the width. */
typedef struct {
  size_t lanes;
  /* Column j is the total of the lanes of sum j. */
  NarrowKernel *dots[MOST_DOTTED_COLS + 1];
  /* For neighbouring groups of `width` inputs and outputs, where cols == depth <= lanes. Lane i of sum j goes to column
   * i ^ j, so nothing leaves its group. NULL unless the width is a power of two of which a vector holds several. */
  NarrowKernel *merged_groups[MOST_MERGED_GROUP + 1];
} NarrowKernels;

DECLARE_DISPATCH(NarrowKernels, narrow_kernels)
