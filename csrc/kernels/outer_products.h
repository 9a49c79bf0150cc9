/* The microkernel behind filter_gradient.h: a sum, over pixels, of a patch times a row of the gradient. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "kernels/dispatch.h"

/* output[r][c] = the sum over p of images[row_offsets[r] + pixel_offsets[p]] * panel[p][c] */
typedef struct {
  size_t rows, cols, pixels; /* The columns are at most the panel_cols of strip_kernels. */
  const float *images;
  const size_t *row_offsets, *pixel_offsets;
  const float *panel; /* Its rows are padded to whole vectors. */
  float *output;
  size_t output_stride;
  bool accumulates; /* The output's old contents are added. */
} OuterProducts;

typedef struct {
  void (*sum)(const OuterProducts *products);
} OuterProductKernels;

DECLARE_DISPATCH(OuterProductKernels, outer_product_kernels)
