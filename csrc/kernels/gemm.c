#include "kernels/gemm.h"

#include "base/thread_pool.h"
#include "kernels/gemm_plan.h"

/* The block of weights that a thread packs at a time. */
enum { PACK_ROWS = 64, PACK_COLS = 512 };

typedef struct {
  size_t depth, cols, row_blocks, column_parts;
  Matrix weights;
  const float *scale;
  float *packed;
} Packing;

static void pack_blocks(void *argument, size_t begin, size_t end, int thread) {
  (void)thread;
  const Packing *job = argument;
  const StripKernels *kernels = strip_kernels();
  for (size_t block = begin; block < end; block++) {
    size_t row = block % job->row_blocks * PACK_ROWS, part = block / job->row_blocks, group = part / job->column_parts;
    Span cols = column_part(kernels, job->cols, job->column_parts, part % job->column_parts);
    size_t col = group * job->cols + cols.begin;
    float *panels = job->packed + group * group_floats(kernels, job->depth, job->cols) + cols.begin * job->depth;
    pack_panels(job->depth, cols.count, (Span){row, size_min(PACK_ROWS, job->depth - row)},
                matrix_from(job->weights, 0, col), job->scale ? job->scale + col : NULL, panels);
  }
}

size_t grouped_packed_size(size_t groups, size_t depth, size_t cols) {
  size_t lanes = strip_kernels()->lanes, row_size = saturating_mul((cols - 1) / lanes + 1, lanes * sizeof(float));
  return saturating_mul(saturating_mul(groups, saturating_add(depth, 1)), row_size);
}

void grouped_pack(Compute *compute, size_t groups, size_t depth, size_t cols, Matrix weights, const float *scale,
                  const float *bias, float *packed) {
  const StripKernels *kernels = strip_kernels();
  Packing job = {depth, cols, divide_up(depth, PACK_ROWS), divide_up(cols, PACK_COLS), weights, scale, packed};
  size_t cost = size_min(depth, PACK_ROWS) * padded_cols(kernels, cols / job.column_parts) / 2;
  parallel_for(compute->threads, groups * job.column_parts * job.row_blocks, cost, pack_blocks, &job);
  for (size_t group = 0; group < groups; group++) {
    float *target = packed + group * group_floats(kernels, depth, cols) + depth * padded_cols(kernels, cols);
    pack_bias(cols, bias ? bias + group * cols : NULL, target);
  }
}

size_t gemm_packed_size(size_t depth, size_t cols) { return grouped_packed_size(1, depth, cols); }

void gemm_pack(Compute *compute, size_t depth, size_t cols, Matrix weights, const float *scale, const float *bias,
               float *packed) {
  grouped_pack(compute, 1, depth, cols, weights, scale, bias, packed);
}

typedef struct {
  GemmPlan plan;
  const float *input;
} DenseProduct;

static void multiply_dense(void *argument, size_t begin, size_t end, int thread) {
  (void)thread;
  const DenseProduct *job = argument;
  size_t depth = job->plan.product->depth;
  for (size_t task = begin; task < end; task++) {
    Span rows = gemm_task_rows(&job->plan, task);
    gemm_task_run(&job->plan, task, rows, (GemmInput){.data = job->input + rows.begin * depth, .stride = depth});
  }
}

bool gemm_packed_f32(Compute *compute, size_t rows, size_t depth, size_t cols, const float *input, const float *packed,
                     const Epilogue *epilogue, float *output) {
  PackedProduct product = {rows, 1, 1, depth, cols, rows * depth, packed, epilogue, output};
  DenseProduct job = {gemm_plan(&product, compute->threads, rows), input};
  parallel_for(compute->threads, job.plan.tasks, job.plan.task_cost, multiply_dense, &job);
  return true;
}
