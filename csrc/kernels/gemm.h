/* Float32 matrix products. Every dimension is at least 1, and outputs overlap no input.
 * A function that returns bool fails only when scratch memory runs out. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/compute.h"
#include "kernels/epilogue.h"

/* Element (i, j) is data[i * row_stride + j * col_stride]. One of the strides is 1. */
typedef struct {
  const float *data;
  size_t row_stride, col_stride;
} Matrix;

/* Bytes that gemm_pack writes; SIZE_MAX on overflow. */
size_t gemm_packed_size(size_t depth, size_t cols);

/* Lays out constant weights (depth x cols) for gemm_packed_f32, with column j multiplied by scale[j], and bias[j]
 * stored for adding afterwards. Either may be NULL. `packed` is 64-byte aligned and serves any number of rows. */
void gemm_pack(Compute *compute, size_t depth, size_t cols, Matrix weights, const float *scale, const float *bias,
               float *packed);

/* Whether gemm_pack keeps every bit of weights this deep, by leaving the scale to be applied to the sums. */
bool gemm_packs_losslessly(size_t depth);

/* Recovers weights that were packed losslessly. The strides are those of a Matrix. */
void gemm_unpack(size_t depth, size_t cols, const float *packed, float *weights, size_t row_stride, size_t col_stride);

/* output = epilogue(input x weights + bias), where input (rows x depth) and output (rows x cols) are dense. */
bool gemm_packed_f32(Compute *compute, size_t rows, size_t depth, size_t cols, const float *input, const float *packed,
                     const Epilogue *epilogue, float *output);

/* `count` products of operands that are used once. Product p reads a at a.data + a_offsets[p] and b likewise, and
 * writes the p-th dense rows x cols matrix of the output. Null offsets mean consecutive matrices. */
typedef struct {
  size_t count, rows, depth, cols;
  Matrix a, b;
  const size_t *a_offsets, *b_offsets; /* Not in the Compute's scratch. */
} GemmBatch;

bool gemm_batch_f32(Compute *compute, const GemmBatch *batch, float *output);
