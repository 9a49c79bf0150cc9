/* Products of operands that are used once, so that any packing happens on the way, in each thread's scratch. */
#include "base/thread_pool.h"
#include "kernels/gemm_block.h"
#include "kernels/gemm_copy.h"
#include "kernels/gemv.h"
#include "kernels/thread_scratch.h"

enum {
  MOST_SCALAR_MULTIPLIES = 64,
  MOST_GEMV_ROWS = 3,
  LEAST_DOT_DEPTH = 8,
  MOST_GEMV_COLS = 2048,     /* The sums stay in the first-level cache. */
  PACKED_FLOATS = 48 * 1024, /* A block of b, which stays in the second-level cache. */
  PACKED_DEPTH = 256,
  BLOCK_ROWS = 24, /* A block of a, which stays in the first. */
  TASKS_PER_THREAD = 2,
  LEAST_TASK_CYCLES = 12000,
};

/* A task is one part of the rows times one part of the columns of one product. */
typedef struct {
  GemmBatch batch;
  float *output;
  const StripKernels *kernels;
  size_t row_parts, column_parts;
  Gemv *gemv;
  size_t depth_step, panel_floats, thread_floats;
  float *scratch;
} BatchJob;

typedef struct {
  size_t rows, cols;
  Matrix a, b;
  float *output;
} BatchTask;

static BatchTask whole_product(const BatchJob *job, size_t index) {
  const GemmBatch *batch = &job->batch;
  BatchTask task = {batch->rows, batch->cols, batch->a, batch->b, job->output + index * batch->rows * batch->cols};
  task.a.data += batch->a_offsets ? batch->a_offsets[index] : index * batch->rows * batch->depth;
  task.b.data += batch->b_offsets ? batch->b_offsets[index] : index * batch->depth * batch->cols;
  return task;
}

static BatchTask find_task(const BatchJob *job, size_t index) {
  size_t parts = job->row_parts * job->column_parts;
  if (parts == 1) return whole_product(job, index);
  BatchTask whole = whole_product(job, index / parts);
  Span rows = row_part(whole.rows, TILE_ROWS, job->row_parts, index % parts / job->column_parts);
  Span cols = column_part(job->kernels, whole.cols, job->column_parts, index % job->column_parts);
  return (BatchTask){rows.count, cols.count, matrix_from(whole.a, rows.begin, 0), matrix_from(whole.b, 0, cols.begin),
                     whole.output + rows.begin * whole.cols + cols.begin};
}

static void run_scalar(void *argument, size_t begin, size_t end, int thread) {
  (void)thread;
  const BatchJob *job = argument;
  for (size_t index = begin; index < end; index++) {
    BatchTask task = whole_product(job, index);
    for (size_t row = 0; row < task.rows; row++) {
      for (size_t col = 0; col < task.cols; col++) {
        const float *a = matrix_from(task.a, row, 0).data, *b = matrix_from(task.b, 0, col).data;
        float sum = *a * *b;
        for (size_t k = 1; k < job->batch.depth; k++) sum += *(a += task.a.col_stride) * *(b += task.b.row_stride);
        *task.output++ = sum;
      }
    }
  }
}

static void run_gemv(void *argument, size_t begin, size_t end, int thread) {
  (void)thread;
  const BatchJob *job = argument;
  for (size_t index = begin; index < end; index++) {
    BatchTask task = find_task(job, index);
    job->gemv(task.rows, job->batch.depth, task.cols, &task.a, &task.b, task.output, job->batch.cols);
  }
}

/* The microkernel needs contiguous rows, so a transposed block is copied to the buffer. */
static GemmInput input_rows(const StripKernels *kernels, size_t rows, size_t depth, Matrix a, float *buffer) {
  if (a.col_stride == 1) return (GemmInput){.data = a.data, .stride = a.row_stride};
  gemm_copy_kernels()->from_columns(rows, depth, a.data, a.col_stride, buffer);
  return (GemmInput){.data = buffer, .stride = padded_cols(kernels, depth)};
}

static void multiply_packing(const BatchJob *job, const BatchTask *task, float *panels) {
  GemmBlock block = {
      .cols = task->cols, .taps = 1, .panels = panels, .epilogue = epilogue_none(), .output_stride = job->batch.cols};
  for (size_t k = 0; k < job->batch.depth; k += job->depth_step) {
    block.depth = size_min(job->depth_step, job->batch.depth - k);
    block.accumulates = k > 0;
    pack_panels(block.depth, task->cols, (Span){0, block.depth}, matrix_from(task->b, k, 0), panels);
    for (size_t row = 0; row < task->rows; row += block.rows) {
      block.rows = task->rows - row < BLOCK_ROWS + TILE_ROWS ? task->rows - row : BLOCK_ROWS;
      Matrix a = matrix_from(task->a, row, k);
      block.input = input_rows(job->kernels, block.rows, block.depth, a, panels + job->panel_floats);
      block.output = task->output + row * block.output_stride;
      gemm_block_multiply(job->kernels, &block);
    }
  }
}

static void run_packing(void *argument, size_t begin, size_t end, int thread) {
  const BatchJob *job = argument;
  for (size_t index = begin; index < end; index++) {
    BatchTask task = find_task(job, index);
    multiply_packing(job, &task, job->scratch + (size_t)thread * job->thread_floats);
  }
}

/* Cuts products until the threads have enough tasks, across their longer side, since each part reads, or packs, all of
 * the other operand again. Returns the number of tasks. */
static size_t divide_products(BatchJob *job, int threads, size_t cost, size_t most_cols) {
  const GemmBatch *batch = &job->batch;
  size_t panels = panel_count(job->kernels, batch->cols), most_row_parts = batch->rows / (2 * TILE_ROWS);
  size_t wanted = threads == 1 ? 1 : size_min((size_t)threads * TASKS_PER_THREAD, cost / LEAST_TASK_CYCLES);
  job->column_parts = divide_up(panels, most_cols / job->kernels->panel_cols);
  for (;;) {
    size_t tasks = batch->count * job->row_parts * job->column_parts;
    bool uneven = wanted >= (size_t)threads && tasks < 4 * wanted && tasks % (size_t)threads != 0;
    bool can_cut_rows = job->row_parts < most_row_parts, can_cut_cols = job->column_parts < panels;
    if ((tasks >= wanted && !uneven) || !(can_cut_rows || can_cut_cols)) return tasks;
    bool taller = batch->rows / job->row_parts > batch->cols / job->column_parts;
    if (can_cut_rows && (taller || !can_cut_cols)) {
      job->row_parts++;
    } else {
      job->column_parts++;
    }
  }
}

static Matrix transposed(Matrix matrix) { return (Matrix){matrix.data, matrix.col_stride, matrix.row_stride}; }

/* A column of results lies in memory as a row does, and a row suits vectors. */
static GemmBatch with_result_as_row(const GemmBatch *batch) {
  return (GemmBatch){
      batch->count,    1, batch->depth, batch->rows, transposed(batch->b), transposed(batch->a), batch->b_offsets,
      batch->a_offsets};
}

static Gemv *choose_gemv(const GemmBatch *batch) {
  if (batch->rows > MOST_GEMV_ROWS) return NULL;
  if (batch->a.col_stride == 1 && batch->b.row_stride == 1 && batch->depth >= LEAST_DOT_DEPTH) {
    return gemv_kernels()->dot_columns;
  }
  return batch->b.col_stride == 1 ? gemv_kernels()->combine_rows : NULL;
}

static bool reserve_scratch(Compute *compute, BatchJob *job) {
  const StripKernels *kernels = job->kernels;
  size_t panels = divide_up(panel_count(kernels, job->batch.cols), job->column_parts);
  job->panel_floats = align_up(job->depth_step * (panels * kernels->panel_cols + kernels->lanes), LINE_FLOATS);
  job->thread_floats = job->panel_floats + align_up(job->depth_step, LINE_FLOATS) * (BLOCK_ROWS + TILE_ROWS);
  job->scratch = thread_scratch(compute, &job->thread_floats);
  return job->scratch != NULL;
}

bool gemm_batch_f32(Compute *compute, const GemmBatch *batch, float *output) {
  BatchJob job = {.batch = batch->cols == 1 ? with_result_as_row(batch) : *batch, .output = output, .row_parts = 1};
  batch = &job.batch;
  size_t multiplies = batch->rows * batch->depth * batch->cols;
  if (multiplies <= MOST_SCALAR_MULTIPLIES) {
    parallel_for(compute->threads, batch->count, 2 * multiplies + 10, run_scalar, &job);
    return true;
  }
  job.kernels = strip_kernels();
  job.gemv = choose_gemv(batch);
  job.depth_step = divide_up(batch->depth, divide_up(batch->depth, PACKED_DEPTH));
  /* Reading b costs about as much as a tile's rows of arithmetic. */
  size_t row_cost = (batch->depth + 4) * padded_cols(job.kernels, batch->cols) / (2 * job.kernels->lanes);
  size_t cost = batch->count * (batch->rows + TILE_ROWS) * row_cost;
  size_t tasks =
      divide_products(&job, compute->threads, cost, job.gemv ? MOST_GEMV_COLS : PACKED_FLOATS / job.depth_step);
  if (!job.gemv && !reserve_scratch(compute, &job)) return false;
  parallel_for(compute->threads, tasks, cost / tasks + 1, job.gemv ? run_gemv : run_packing, &job);
  return true;
}
