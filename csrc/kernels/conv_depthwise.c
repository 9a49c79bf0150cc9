/* Convolution in which each output channel reads one input channel. Padding is skipped, never read. */
#include <string.h>

#include "base/thread_pool.h"
#include "kernels/conv_forms.h"
#include "kernels/depthwise_run.h"

/* A task is a segment of a line of output, which is still in the first-level cache for the activation. */
enum { SEGMENT_FLOATS = 4096, LEAST_SEGMENT_PIXELS = 16, SEGMENT_UNIT = 8 };

size_t depthwise_packed_size(const ConvGeometry *geometry) {
  size_t lanes = depthwise_kernels()->lanes, vectors = (geometry->out_channels - 1) / lanes + 1;
  return saturating_mul(saturating_mul(vectors, lanes * sizeof(float)), saturating_add(filter_taps(geometry), 1));
}

void depthwise_pack(const ConvGeometry *geometry, const float *filter, const float *scale, const float *bias,
                    float *packed) {
  size_t lanes = depthwise_kernels()->lanes, channels = geometry->out_channels, taps = filter_taps(geometry);
  size_t count = size_min(lanes, channels);
  memset(packed, 0, depthwise_packed_size(geometry));
  for (size_t next = 0; next < channels; next += lanes) {
    size_t first = size_min(next, channels - count);
    if (bias) memcpy(packed, bias + first, count * sizeof(float));
    packed += lanes;
    for (size_t tap = 0; tap < taps; tap++, packed += lanes) {
      for (size_t i = 0; i < count; i++)
        packed[i] = filter[tap * channels + first + i] * (scale ? scale[first + i] : 1);
    }
  }
}

typedef struct {
  const ConvGeometry *geometry;
  const DepthwiseKernels *kernels;
  DepthwiseRun image; /* What all runs have in common, with the whole output and residual. */
  const Program *activation;
  DepthwiseKernel *sliding; /* Or NULL. */
  Span sliding_pixels;      /* Those of a line whose padding is no more than it can skip. */
  size_t segments;
  TapRow *rows;
  size_t rows_per_thread;
} DepthwiseJob;

/* Lists the given taps along the width for every row of the filter that meets the input. */
static DepthwiseRun start_run(const DepthwiseJob *job, size_t line_index, Span pixels, Span taps, TapRow *rows) {
  const ConvGeometry *geometry = job->geometry;
  DepthwiseRun run = job->image;
  size_t offset = (line_index * geometry->width.output + pixels.begin) * run.channels;
  run.pixels = pixels.count;
  run.output += offset;
  if (run.residual) run.residual += offset;
  run.rows = rows;
  Line line = output_line(geometry, line_index);
  for (size_t z_tap = 0, row_start = 1; z_tap < geometry->depth.taps; z_tap++) {
    for (size_t y_tap = 0; y_tap < geometry->height.taps; y_tap++, row_start += geometry->width.taps) {
      size_t start = input_line_start(geometry, line, z_tap, y_tap);
      for (size_t tap = taps.begin; start != SIZE_MAX && tap < taps.begin + taps.count; tap++) {
        size_t pixel = start + tap_position(&geometry->width, pixels.begin, tap);
        rows[run.row_count++] = (TapRow){pixel * run.channels, (row_start + tap) * job->kernels->lanes};
      }
    }
  }
  return run;
}

static Span taps_inside(const WindowAxis *axis, size_t output) {
  return steps_inside(tap_position(axis, output, 0), axis->dilation, axis->taps, axis->input);
}

/* Makes a run of each stretch of pixels that have the same taps inside the input. */
static void convolve_generally(const DepthwiseJob *job, size_t line, size_t x, size_t end, TapRow *rows) {
  const WindowAxis *width = &job->geometry->width;
  bool few_channels = job->image.channels < job->kernels->lanes;
  while (x < end) {
    Span taps = taps_inside(width, x);
    /* The stretch ends when its last tap leaves the input, or when the one before its first enters. */
    size_t count = taps.count ? end - x : 1;
    if (taps.count) {
      size_t last = tap_position(width, x, taps.begin + taps.count - 1);
      count = size_min(count, divide_up(width->input - last, width->stride));
      if (taps.begin) count = size_min(count, divide_up(-tap_position(width, x, taps.begin - 1), width->stride));
    }
    DepthwiseRun run = start_run(job, line, (Span){x, count}, taps, rows);
    run.input_step = width->stride * run.channels;
    (few_channels ? job->kernels->few_channels : job->kernels->general)(&run);
    x += count;
  }
}

static void convolve_sliding(const DepthwiseJob *job, size_t line, size_t x, size_t end, TapRow *rows) {
  const WindowAxis *width = &job->geometry->width;
  DepthwiseRun run = start_run(job, line, (Span){x, end - x}, (Span){0, 1}, rows);
  run.input_step = run.channels;
  size_t reach = (end - 1) * width->stride + width->taps, limit = width->padding + width->input;
  run.missing_before = width->padding - size_min(width->padding, x * width->stride);
  run.missing_after = reach - size_min(reach, limit);
  job->sliding(&run);
}

static void run_segments(void *argument, size_t begin, size_t end, int thread) {
  const DepthwiseJob *job = argument;
  size_t width = job->geometry->width.output, channels = job->image.channels;
  TapRow *rows = job->rows + (size_t)thread * job->rows_per_thread;
  for (size_t task = begin; task < end; task++) {
    size_t line = task / job->segments;
    Span segment = row_part(width, SEGMENT_UNIT, job->segments, task % job->segments);
    size_t x = segment.begin, sliding_begin = size_max(x, job->sliding_pixels.begin);
    size_t sliding_end = size_min(x + segment.count, job->sliding_pixels.begin + job->sliding_pixels.count);
    if (sliding_end >= sliding_begin + SLIDING_LEAST_PIXELS) {
      convolve_generally(job, line, x, sliding_begin, rows);
      convolve_sliding(job, line, sliding_begin, sliding_end, rows);
      x = sliding_end;
    }
    convolve_generally(job, line, x, segment.begin + segment.count, rows);
    if (job->activation) {
      float *outputs = job->image.output + (line * width + segment.begin) * channels;
      program_apply_in_place(job->activation, 1, segment.count * channels, outputs, segment.count * channels);
    }
  }
}

static void choose_sliding_kernel(DepthwiseJob *job) {
  const WindowAxis *width = &job->geometry->width;
  if (width->taps > SLIDING_MOST_TAPS || width->stride > SLIDING_MOST_STRIDE || width->dilation != 1) return;
  if ((ptrdiff_t)width->padding < 0) return;
  job->sliding = job->kernels->sliding[width->taps][width->stride];
  if (!job->sliding || job->image.channels < job->kernels->lanes) return;
  job->sliding_pixels =
      steps_inside(tap_position(width, 0, width->taps / 2), width->stride, width->output, width->input);
}

/* With a channel multiplier, each input channel is first repeated for all the outputs that read it. */
typedef struct {
  const float *input;
  float *repeated;
  size_t multiplier;
} Repetition;

static void repeat_channels(void *argument, size_t begin, size_t end, int thread) {
  (void)thread;
  const Repetition job = *(const Repetition *)argument;
  for (size_t i = begin; i < end; i++) {
    for (size_t copy = 0; copy < job.multiplier; copy++) job.repeated[i * job.multiplier + copy] = job.input[i];
  }
}

size_t depthwise_scratch_bound(const ConvGeometry *geometry) {
  return align_up(filter_taps(geometry) * sizeof(TapRow), MEMORY_ALIGNMENT);
}

bool conv_depthwise(Compute *compute, const ConvGeometry *geometry, const float *input, const float *packed,
                    const Epilogue *epilogue, float *output) {
  const DepthwiseKernels *kernels = depthwise_kernels();
  size_t channels = geometry->out_channels, multiplier = channels / geometry->in_channels, taps = filter_taps(geometry);
  size_t rows_per_thread = depthwise_scratch_bound(geometry) / sizeof(TapRow);
  size_t row_count = (size_t)compute->threads * rows_per_thread,
         inputs = input_pixels(geometry) * geometry->in_channels;
  size_t repeated_size = multiplier > 1 ? saturating_mul(inputs, multiplier * sizeof(float)) : 0;
  TapRow *rows = compute_scratch(compute, saturating_add(row_count * sizeof(TapRow), repeated_size));
  if (!rows) return false;
  if (multiplier > 1) {
    Repetition repetition = {input, (float *)(rows + row_count), multiplier};
    parallel_for(compute->threads, inputs, multiplier + 1, repeat_channels, &repetition);
    input = repetition.repeated;
  }
  size_t width = geometry->width.output;
  DepthwiseJob job = {
      .geometry = geometry,
      .kernels = kernels,
      .image = {.channels = channels,
                .input = input,
                .weights = packed,
                .vector_weights = (taps + 1) * kernels->lanes,
                .residual = epilogue->residual,
                .output = output,
                .clamps = epilogue_clamps(epilogue),
                .low = epilogue->low,
                .high = epilogue->high},
      .activation = epilogue->activation,
      .segments = divide_up(width, size_max(SEGMENT_FLOATS / channels, LEAST_SEGMENT_PIXELS)),
      .rows = rows,
      .rows_per_thread = rows_per_thread,
  };
  choose_sliding_kernel(&job);
  size_t pixel_cost = divide_up(channels, kernels->lanes) * taps + divide_up(channels, 16) * epilogue_cost(epilogue);
  parallel_for(compute->threads, output_lines(geometry) * job.segments, width / job.segments * pixel_cost, run_segments,
               &job);
  return true;
}
