/* Convolution as a matrix product whose rows, one for each output pixel, are found through a table of pointers. */
#include "base/thread_pool.h"
#include "kernels/conv_taps.h"
#include "kernels/gemm_plan.h"

enum { MOST_JOINED_CHANNELS = 24 };

typedef struct {
  GemmPlan plan;
  TapTables tables;
} DirectJob;

/* A product's rows are evenly spaced, so lines that lie apart each make one of their own. */
static void run_by_lines(const DirectJob *job, size_t task, Span pixels, GemmInput input) {
  const PackedProduct *whole = job->plan.product;
  PackedProduct product = *whole;
  GemmPlan plan = job->plan;
  plan.product = &product;
  for (size_t done = 0; done < pixels.count;) {
    Span run = output_run(job->tables.geometry, whole->epilogue, pixels.begin + done, pixels.count - done);
    Epilogue epilogue = epilogue_from(*whole->epilogue, run.begin);
    product.epilogue = &epilogue;
    product.output = whole->output + run.begin;
    gemm_task_run(&plan, task, (Span){0, run.count}, input);
    input.pointers += run.count;
    done += run.count;
  }
}

static void run_tasks(void *argument, size_t begin, size_t end, int thread) {
  const DirectJob *job = argument;
  for (size_t task = begin; task < end; task++) {
    Span pixels = gemm_task_rows(&job->plan, task);
    if (task == begin || task % job->plan.chunks_per_part == 0) tap_table_fill(&job->tables, thread, pixels);
    GemmInput input = {.pointers = tap_table(&job->tables, thread), .stride = pixels.count};
    if (spaces_lines(job->tables.geometry)) {
      run_by_lines(job, task, pixels, input);
    } else {
      gemm_task_run(&job->plan, task, pixels, input);
    }
  }
}

size_t direct_scratch_bound(const ConvGeometry *geometry, size_t pixels) {
  return tap_table_scratch(geometry, joined_pixels(geometry, MOST_JOINED_CHANNELS), pixels);
}

bool conv_direct(Compute *compute, const ConvGeometry *geometry, const float *input, const float *packed,
                 const Epilogue *epilogue, float *output) {
  size_t groups = geometry->groups, channels = geometry->in_channels;
  size_t pixels = output_lines(geometry) * geometry->width.output, taps = filter_taps(geometry);
  size_t tap_pixels = joined_pixels(geometry, MOST_JOINED_CHANNELS);
  PackedProduct product = {
      .rows = pixels,
      .groups = groups,
      .taps = taps / tap_pixels,
      .depth = tap_pixels * channels / groups,
      .cols = geometry->out_channels / groups,
      .input_floats = size_min(input_pixels(geometry), saturating_mul(pixels, taps)) * channels,
      .packed = packed,
      .epilogue = epilogue,
      .output = output,
      .has_pairs = geometry->uses_bfloat16,
  };
  if (groups == 1 && maps_one_to_one(&geometry->depth) && maps_one_to_one(&geometry->height) &&
      maps_one_to_one(&geometry->width) && !spaces_lines(geometry)) {
    gemm_dense_run(compute, &product, input);
    return true;
  }
  DirectJob job = {gemm_plan(&product, compute->threads, tap_table_pixel_limit(geometry)),
                   {.geometry = geometry, .input = input, .tap_pixels = tap_pixels}};
  if (!tap_tables_reserve(compute, &job.tables, job.plan.most_rows)) return false;
  parallel_for(compute->threads, job.plan.tasks, job.plan.task_cost, run_tasks, &job);
  return true;
}
