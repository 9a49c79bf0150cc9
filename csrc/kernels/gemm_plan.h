/* Products with packed weights, cut into tasks for the threads. Matrix products and convolutions both come to this. */
#pragma once
#include "kernels/gemm_block.h"

/* Group g multiplies the `depth` floats that lie g * depth into each tap by its own weights, and fills the g-th `cols`
 * columns of the dense output. */
typedef struct {
  size_t rows, groups, taps, depth, cols;
  size_t input_floats; /* All that the rows read, counting overlaps once. */
  const float *packed;
  const Epilogue *epilogue;
  float *output;
  bool has_pairs; /* Each float of the input and the weights is two bfloat16 numbers. */
} PackedProduct;

/* Of one group and one tap, with dense input. */
void gemm_dense_run(Compute *compute, const PackedProduct *product, const float *input);

/* As gemm_packed_size and gemm_pack, for weights that have groups x cols columns. */
size_t grouped_packed_size(size_t groups, size_t depth, size_t cols);
void grouped_pack(Compute *compute, size_t groups, size_t depth, size_t cols, Matrix weights, const float *scale,
                  const float *bias, float *packed);

void grouped_unpack(size_t groups, size_t depth, size_t cols, const float *packed, float *weights, size_t row_stride,
                    size_t col_stride);

/* The floats of one group: its panels, its bias, and its scale. */
static inline size_t group_floats(const StripKernels *kernels, size_t depth, size_t cols) {
  return (depth + 2) * padded_cols(kernels, cols);
}

static inline const float *packed_bias(const StripKernels *kernels, size_t depth, size_t cols, const float *group) {
  return group + depth * padded_cols(kernels, cols);
}

/* To be applied only if gemm_packs_losslessly. */
static inline const float *packed_scale(const StripKernels *kernels, size_t depth, size_t cols, const float *group) {
  return group + (depth + 1) * padded_cols(kernels, cols);
}

/* A task is one block of rows times one chunk of the panels of all groups. Tasks are numbered by column part, then by
 * row block, then by chunk within the part, so that each thread starts on its own rows or on its own weights. */
typedef struct {
  const PackedProduct *product;
  const StripKernels *kernels;
  size_t panels; /* Of one group. */
  size_t row_unit, row_blocks, column_parts, chunks_per_part;
  bool weights_stay_cached;
  size_t tasks, task_cost; /* For parallel_for. */
  size_t most_rows;        /* Of any task. */
} GemmPlan;

/* Blocks keep to about `row_limit` rows, or to a few tiles if that is more. */
GemmPlan gemm_plan(const PackedProduct *product, int threads, size_t row_limit);

/* No plan has a larger most_rows. */
size_t gemm_most_task_rows(void);

Span gemm_task_rows(const GemmPlan *plan, size_t task);

/* `input` begins at the first of the task's rows. */
void gemm_task_run(const GemmPlan *plan, size_t task, Span rows, GemmInput input);
