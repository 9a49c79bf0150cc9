#include "kernels/normalize.h"

#include "base/thread_pool.h"
#include "kernels/normalize_rows.h"

enum { CYCLES_PER_ROW = 30, ELEMENTS_PER_CYCLE = 2 };

typedef struct {
  const Normalization *normalization;
  const float *input;
  float *output;
} NormalizeJob;

static void normalize_groups(void *argument, size_t begin, size_t end, int thread __attribute__((unused))) {
  const NormalizeJob *job = argument;
  size_t row = begin * NORMALIZED_TOGETHER, offset = row * job->normalization->cols;
  size_t rows = size_min(end * NORMALIZED_TOGETHER, job->normalization->rows) - row;
  normalize_kernels()->normalize(job->normalization, rows, job->input + offset, job->output + offset);
}

void normalize_f32(Compute *compute, const Normalization *normalization, const float *input, float *output) {
  size_t cost = NORMALIZED_TOGETHER * (CYCLES_PER_ROW + normalization->cols / ELEMENTS_PER_CYCLE);
  parallel_for(compute->threads, divide_up(normalization->rows, NORMALIZED_TOGETHER), cost, normalize_groups,
               &(NormalizeJob){normalization, input, output});
}
