/* Convolution as a matrix product whose rows, one for each output pixel, are found through a table of pointers. */
#include <string.h>

#include "base/thread_pool.h"
#include "kernels/conv_forms.h"
#include "kernels/gemm_plan.h"

/* With so few channels, the taps of a row of the filter, which are neighbours in memory, are joined into one. */
enum { MOST_JOINED_CHANNELS = 24 };

/* Bounds a thread's table and patches when the filter is very long. */
enum { MOST_GATHERED_PIXELS = 32 * 1024 };

typedef struct {
  GemmPlan plan;
  const ConvGeometry *geometry;
  const float *input;
  size_t tap_pixels; /* More than one if taps are joined. */
  const float *zeros;
  char *scratch;
  size_t table_size, thread_size; /* Each thread has a table, then room for patches. */
} DirectJob;

/* A tap that is partly padding reads a copy, which this makes at *patches and advances that. */
static const float *border_tap(const DirectJob *job, const float *line, size_t position, float **patches) {
  if (job->tap_pixels == 1) return job->zeros;
  size_t channels = job->geometry->in_channels, pixel_size = channels * sizeof(float);
  Span inside = steps_inside(position, 1, job->tap_pixels, job->geometry->width.input);
  if (inside.count == 0) return job->zeros;
  float *patch = memset(*patches, 0, job->tap_pixels * pixel_size);
  memcpy(patch + inside.begin * channels, line + (position + inside.begin) * channels, inside.count * pixel_size);
  *patches += job->tap_pixels * channels;
  return patch;
}

/* Points at one tap of `count` neighbouring outputs, the first of which reads from `position` in the line. */
static void point_along_line(const DirectJob *job, size_t line_start, size_t position, size_t count,
                             const float **pointers, float **patches) {
  if (line_start == SIZE_MAX) {
    for (size_t i = 0; i < count; i++) pointers[i] = job->zeros;
    return;
  }
  size_t channels = job->geometry->in_channels, stride = job->geometry->width.stride;
  size_t width = job->geometry->width.input, whole_taps = width < job->tap_pixels ? 0 : width - job->tap_pixels + 1;
  const float *line = job->input + line_start * channels;
  size_t begin = 0, end = count;
  for (; begin < end && position + begin * stride >= whole_taps; begin++) {
    pointers[begin] = border_tap(job, line, position + begin * stride, patches);
  }
  for (; begin < end && position + (end - 1) * stride >= whole_taps; end--) {
    pointers[end - 1] = border_tap(job, line, position + (end - 1) * stride, patches);
  }
  for (size_t i = begin; i < end; i++) pointers[i] = line + (position + i * stride) * channels;
}

static void fill_table(const DirectJob *job, Span pixels, const float **table, float *patches) {
  const ConvGeometry *geometry = job->geometry;
  size_t index = pixels.begin / geometry->width.output, x = pixels.begin % geometry->width.output;
  for (size_t done = 0, count; done < pixels.count; done += count, index++, x = 0) {
    count = size_min(geometry->width.output - x, pixels.count - done);
    Line line = output_line(geometry, index);
    const float **pointers = table + done;
    for (size_t z_tap = 0; z_tap < geometry->depth.taps; z_tap++) {
      for (size_t y_tap = 0; y_tap < geometry->height.taps; y_tap++) {
        size_t start = input_line_start(geometry, line, z_tap, y_tap);
        for (size_t x_tap = 0; x_tap < geometry->width.taps; x_tap += job->tap_pixels, pointers += pixels.count) {
          point_along_line(job, start, tap_position(&geometry->width, x, x_tap), count, pointers, &patches);
        }
      }
    }
  }
}

static void run_tasks(void *argument, size_t begin, size_t end, int thread) {
  const DirectJob *job = argument;
  char *scratch = job->scratch + (size_t)thread * job->thread_size;
  const float **table = (const float **)scratch;
  for (size_t task = begin; task < end; task++) {
    Span pixels = gemm_task_rows(&job->plan, task);
    if (task == begin || task % job->plan.chunks_per_part == 0) {
      fill_table(job, pixels, table, (float *)(scratch + job->table_size));
    }
    gemm_task_run(&job->plan, task, pixels, (GemmInput){.pointers = table, .stride = pixels.count});
  }
}

static bool reserve_scratch(Compute *compute, DirectJob *job) {
  size_t taps = job->plan.most_rows * job->plan.product->taps;
  size_t tap_size = job->tap_pixels * job->geometry->in_channels * sizeof(float);
  job->table_size = taps * sizeof(float *);
  job->thread_size = align_up(job->table_size + (job->tap_pixels > 1 ? taps * tap_size : 0), MEMORY_ALIGNMENT);
  size_t threads_size = saturating_mul((size_t)compute->threads, job->thread_size);
  job->scratch = compute_scratch(compute, saturating_add(threads_size, tap_size));
  if (!job->scratch) return false;
  job->zeros = memset(job->scratch + threads_size, 0, tap_size);
  return true;
}

static size_t joined_pixels(const ConvGeometry *geometry) {
  bool joins = geometry->groups == 1 && geometry->width.dilation == 1 && geometry->in_channels <= MOST_JOINED_CHANNELS;
  return joins ? geometry->width.taps : 1;
}

size_t direct_scratch_bound(const ConvGeometry *geometry, size_t pixels) {
  size_t tap_pixels = joined_pixels(geometry), tap_size = tap_pixels * geometry->in_channels * sizeof(float);
  size_t taps = pixels * filter_taps(geometry) / tap_pixels;
  return taps * (sizeof(float *) + (tap_pixels > 1 ? tap_size : 0)) + MEMORY_ALIGNMENT + tap_size;
}

bool conv_direct(Compute *compute, const ConvGeometry *geometry, const float *input, const float *packed,
                 const Epilogue *epilogue, float *output) {
  size_t groups = geometry->groups, channels = geometry->in_channels;
  size_t pixels = output_lines(geometry) * geometry->width.output, taps = filter_taps(geometry);
  if (groups == 1 && maps_one_to_one(&geometry->depth) && maps_one_to_one(&geometry->height) &&
      maps_one_to_one(&geometry->width)) {
    return gemm_packed_f32(compute, pixels, channels, geometry->out_channels, input, packed, epilogue, output);
  }
  size_t tap_pixels = joined_pixels(geometry);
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
  };
  size_t row_limit = MOST_GATHERED_PIXELS / taps;
  DirectJob job = {gemm_plan(&product, compute->threads, row_limit), geometry, input, .tap_pixels = tap_pixels};
  if (!reserve_scratch(compute, &job)) return false;
  parallel_for(compute->threads, job.plan.tasks, job.plan.task_cost, run_tasks, &job);
  return true;
}
