#include "kernels/gemm.h"

#include "base/thread_pool.h"
#include "kernels/gemm_plan.h"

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

void gemm_dense_run(Compute *compute, const PackedProduct *product, const float *input) {
  DenseProduct job = {gemm_plan(product, compute->threads, product->rows), input};
  parallel_for(compute->threads, job.plan.tasks, job.plan.task_cost, multiply_dense, &job);
}

bool gemm_packed_f32(Compute *compute, size_t rows, size_t depth, size_t cols, const float *input, const float *packed,
                     const Epilogue *epilogue, float *output) {
  PackedProduct product = {rows, 1, 1, depth, cols, rows * depth, packed, epilogue, output, false};
  gemm_dense_run(compute, &product, input);
  return true;
}
