#include "kernels/softmax.h"

#include "base/thread_pool.h"
#include "kernels/softmax_rows.h"

enum { CYCLES_PER_ROW = 50 }; /* Beside about one for each element. */

typedef struct {
  SoftmaxRows *kernel;
  size_t cols;
  const float *input;
  float *output;
} Softmax;

static void softmax_range(void *argument, size_t begin, size_t end, int thread __attribute__((unused))) {
  const Softmax *task = argument;
  task->kernel(end - begin, task->cols, task->input + begin * task->cols, task->output + begin * task->cols);
}

static void share_rows(Compute *compute, size_t rows, Softmax task) {
  if (task.cols) parallel_for(compute->threads, rows, CYCLES_PER_ROW + task.cols, softmax_range, &task);
}

void softmax_f32(Compute *compute, size_t rows, size_t cols, const float *input, float *output) {
  share_rows(compute, rows, (Softmax){softmax_kernels()->softmax, cols, input, output});
}

void log_softmax_f32(Compute *compute, size_t rows, size_t cols, const float *input, float *output) {
  share_rows(compute, rows, (Softmax){softmax_kernels()->log_softmax, cols, input, output});
}
