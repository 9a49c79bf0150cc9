/* The product in a recurrent cell: few rows, and weights that were in this core's caches a moment ago. */
#pragma once
#include "kernels/gemm_block.h"

/* Rows that share one pass over a panel. */
enum { CELL_TILE_ROWS = 4 };

/* output = input x panels + addends, over whole panels of the layout in gemm_block.h. Strides are between rows. */
typedef struct {
  size_t rows, depth, cols;
  const float *input, *panels, *addends[2]; /* An addend may be NULL. */
  float *output;
  size_t input_stride, addend_strides[2], output_stride;
  bool backwards; /* The order of the panels, which does not change the result. */
} CellProduct;

typedef struct {
  void (*multiply)(const CellProduct *product);
} CellProductKernels;

DECLARE_DISPATCH(CellProductKernels, cell_product_kernels)
