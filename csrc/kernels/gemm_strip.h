/* The GEMM microkernel: some rows of an input times one panel of packed weights. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/dispatch.h"

/* A tile is the part of the output that is held in registers. A panel one vector wider than usual has lower ones. */
enum { TILE_ROWS = 6, WIDE_TILE_ROWS = 4 };

enum { CACHE_LINE = 64, LINE_FLOATS = CACHE_LINE / sizeof(float) };

/* Rows that consist of one or more taps. Tap t of row r starts at pointers[t * stride + r] + offset or, if there are
 * no pointers, and then there is only one tap, at data + r * stride + offset. */
typedef struct {
  const float *data;
  const float *const *pointers;
  size_t stride, offset;
} GemmInput;

/* output = clamp((input x panel + the old output, if it accumulates) * scale + bias + residual) */
typedef struct {
  size_t rows, cols, taps, depth; /* The depth is that of one tap. */
  GemmInput input;
  const float *panel;        /* taps x depth rows, each padded to whole vectors. */
  const float *scale, *bias; /* For each column, or NULL. A scale needs a bias. */
  const float *residual;     /* Laid out as the output, or NULL. */
  float *output;
  size_t output_stride;
  bool accumulates, clamps;
  float low, high;
  /* An address to prefetch from. For every two rows of the panel that a tile reads, it advances by `prefetch_rate`
   * bytes, at most CACHE_LINE, for each cache line in such a row. */
  uintptr_t prefetch;
  size_t prefetch_rate;
} Strip;

typedef struct {
  size_t lanes;
  size_t panel_cols; /* A strip may have up to one vector more. */
  void (*multiply)(Strip *strip);
} StripKernels;

DECLARE_DISPATCH(StripKernels, strip_kernels)
