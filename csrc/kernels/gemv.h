/* Products of very few rows with a matrix that is read once, where it lies. */
#pragma once
#include <stddef.h>

#include "kernels/dispatch.h"
#include "kernels/gemm.h"

/* output = a x b, where a is rows x depth and b is depth x cols. */
typedef void Gemv(size_t rows, size_t depth, size_t cols, const Matrix *a, const Matrix *b, float *output,
                  size_t output_stride);

typedef struct {
  Gemv *combine_rows; /* b's col_stride is 1. */
  Gemv *dot_columns;  /* a's col_stride and b's row_stride are 1. */
} GemvKernels;

DECLARE_DISPATCH(GemvKernels, gemv_kernels)
