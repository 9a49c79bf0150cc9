/* The layout of packed weights, and what one thread does with one block of a product.
 *
 * Weights are cut into panels of panel_cols columns. The last one may be narrower, or up to a vector wider, which
 * spares a slow panel of one vector. Each is dense, with rows padded to whole vectors, so the panel that begins at
 * column j begins j * depth floats into the whole. */
#pragma once
#include "kernels/gemm.h"
#include "kernels/gemm_strip.h"

static inline size_t padded_cols(const StripKernels *kernels, size_t cols) {
  return (cols + kernels->lanes - 1) & -kernels->lanes;
}

static inline size_t panel_count(const StripKernels *kernels, size_t cols) {
  return cols <= kernels->panel_cols ? 1 : divide_up(cols - kernels->lanes, kernels->panel_cols);
}

/* The width of the panel that begins `remaining` columns before the end. */
static inline size_t panel_width(const StripKernels *kernels, size_t remaining) {
  return remaining <= kernels->panel_cols + kernels->lanes ? remaining : kernels->panel_cols;
}

typedef struct {
  size_t begin, count;
} Span;

/* The columns of panels [first, end). */
static inline Span panel_span(const StripKernels *kernels, size_t cols, size_t first, size_t end) {
  size_t begin = first * kernels->panel_cols, limit = end * kernels->panel_cols;
  return (Span){begin, (limit + kernels->lanes >= cols ? cols : limit) - begin};
}

/* One of `parts` nearly equal runs of whole panels; parts <= panel_count. */
static inline Span column_part(const StripKernels *kernels, size_t cols, size_t parts, size_t index) {
  size_t panels = panel_count(kernels, cols);
  return panel_span(kernels, cols, index * panels / parts, (index + 1) * panels / parts);
}

/* One of `parts` nearly equal runs of rows that begin at multiples of `unit`; parts <= max(rows / unit, 1).
 * None has more than rows / parts + unit rows. */
static inline Span row_part(size_t rows, size_t unit, size_t parts, size_t index) {
  if (parts == 1) return (Span){0, rows};
  size_t begin = (index * rows + parts * unit / 2) / (parts * unit) * unit;
  size_t end = index + 1 == parts ? rows : ((index + 1) * rows + parts * unit / 2) / (parts * unit) * unit;
  return (Span){begin, end - begin};
}

static inline Matrix matrix_from(Matrix matrix, size_t row, size_t col) {
  matrix.data += row * matrix.row_stride + col * matrix.col_stride;
  return matrix;
}

/* The epilogue of the part of an output that begins `offset` floats into it. */
static inline Epilogue epilogue_from(Epilogue epilogue, size_t offset) {
  if (epilogue.residual) epilogue.residual += offset;
  return epilogue;
}

static inline bool epilogue_clamps(const Epilogue *epilogue) {
  return epilogue->low > -INFINITY || epilogue->high < INFINITY;
}

/* Rough cycles per 16 outputs. */
static inline size_t epilogue_cost(const Epilogue *epilogue) {
  return 4 + (epilogue->activation ? program_cost(epilogue->activation) : 0);
}

/* Writes the given rows of all the panels of a depth x cols matrix. */
void pack_panels(size_t depth, size_t cols, Span rows, Matrix weights, float *panels);

/* output = epilogue(input x panels * scale + bias), over whole panels. */
typedef struct {
  size_t rows, cols, taps, depth; /* The depth is that of one tap. */
  GemmInput input;
  const float *panels;
  const float *scale, *bias; /* For each column, or NULL. A scale needs a bias. */
  bool accumulates;          /* The sums start from the output's old contents. */
  Epilogue epilogue;
  float *output;
  size_t output_stride;
  /* What to prefetch. If the panels are far away, it is they, and then `next_panels`, as the next block will need them.
   * If they are cached, `next_panels` is NULL, and it is rows x depth dense floats of `next_input`, if any. */
  const float *next_panels, *next_input;
} GemmBlock;

void gemm_block_multiply(const StripKernels *kernels, const GemmBlock *block);
