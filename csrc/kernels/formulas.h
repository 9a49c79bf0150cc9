/* The microkernels behind elementwise.h: one formula over one two-dimensional block. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "kernels/dispatch.h"
#include "kernels/elementwise.h"

/* Element (i, j) is data[i * row_stride + (wide ? j : 0)]. */
typedef struct {
  const float *data;
  size_t row_stride;
  bool wide;
} FormulaInput;

/* At least one input is wide, and a unary formula ignores b, which must still be readable. The output overlaps an input
 * exactly or not at all. */
typedef struct {
  size_t rows, cols;
  FormulaInput a, b;
  float *output;
  size_t output_stride;
} FormulaBlock;

typedef struct {
  void (*apply[FORMULA_COUNT])(const FormulaBlock *block);
} FormulaKernels;

DECLARE_DISPATCH(FormulaKernels, formula_kernels)
