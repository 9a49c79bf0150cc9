/* Without padding, each element of a patch lies at a fixed offset from the patch's first. So padding is first made
 * real, in a copy of the images. A task sums one share of the pixels, for one block of the filter. */
#include "kernels/filter_gradient.h"

#include <string.h>

#include "base/thread_pool.h"
#include "kernels/conv_forms.h"
#include "kernels/gemm_copy.h"
#include "kernels/outer_products.h"
#include "kernels/reduce.h"
#include "kernels/thread_scratch.h"

enum {
  MOST_FILTER_FLOATS = 80 * 1024, /* Beyond this, gathering the patches costs little beside multiplying them. */
  BAND_PIXELS = 128,              /* Their part of the gradient stays in the first-level cache. */
  BLOCK_ROWS = 96 * TILE_ROWS,
  WANTED_TASKS = 16, /* The same for any number of threads, so that the result is too. */
};

typedef struct {
  ConvGeometry geometry; /* Without padding. */
  const float *images, *gradient;
  const size_t *row_offsets;
  size_t rows, pixels, shares, row_blocks, panels;
  float *sums; /* A filter for each share. */
  float *scratch;
  size_t thread_floats;
} FilterJob;

static WindowAxis with_real_padding(WindowAxis axis) {
  size_t span = saturating_mul(axis.taps - 1, axis.dilation);
  size_t last = saturating_add(saturating_mul(axis.output - 1, axis.stride), span);
  axis.input = size_max(saturating_add(last, 1), saturating_add(axis.padding, axis.input));
  axis.padding = 0;
  return axis;
}

static ConvGeometry padded(ConvGeometry geometry) {
  geometry.depth = with_real_padding(geometry.depth);
  geometry.height = with_real_padding(geometry.height);
  geometry.width = with_real_padding(geometry.width);
  return geometry;
}

bool filter_gradient_suits(const ConvGeometry *geometry) {
  ConvGeometry wider = padded(*geometry);
  size_t plane = saturating_mul(wider.height.input, wider.width.input);
  size_t pixels = saturating_mul(saturating_mul(wider.batch, wider.depth.input), plane);
  size_t taps = filter_taps(geometry), floats = saturating_mul(taps, geometry->in_channels * geometry->out_channels);
  if (geometry->groups > 1 || taps == 1 || geometry->out_channels == 1 || floats > MOST_FILTER_FLOATS) return false;
  return pixels / 4 <= input_pixels(geometry);
}

typedef struct {
  const ConvGeometry *narrow, *wide;
  const float *source;
  float *target;
} Padding;

static void pad_lines(void *argument, size_t begin, size_t end, int thread __attribute__((unused))) {
  const Padding *job = argument;
  const ConvGeometry *narrow = job->narrow, *wide = job->wide;
  size_t channels = narrow->in_channels, floats = narrow->width.input * channels;
  for (size_t line = begin; line < end; line++) {
    size_t plane = line / wide->height.input, image = plane / wide->depth.input;
    size_t z = plane % wide->depth.input - narrow->depth.padding,
           y = line % wide->height.input - narrow->height.padding;
    float *target = job->target + line * wide->width.input * channels;
    memset(target, 0, wide->width.input * channels * sizeof(float));
    if (z >= narrow->depth.input || y >= narrow->height.input) continue;
    const float *source = job->source + ((image * narrow->depth.input + z) * narrow->height.input + y) * floats;
    memcpy(target + narrow->width.padding * channels, source, floats * sizeof(float));
  }
}

static void find_row_offsets(const ConvGeometry *geometry, size_t *offsets) {
  const WindowAxis *height = &geometry->height, *width = &geometry->width;
  for (size_t tap = 0; tap < filter_taps(geometry); tap++) {
    size_t row = tap / width->taps;
    size_t start = input_line_start(geometry, (Line){0}, row / height->taps, row % height->taps);
    size_t first = (start + tap % width->taps * width->dilation) * geometry->in_channels;
    for (size_t channel = 0; channel < geometry->in_channels; channel++) *offsets++ = first + channel;
  }
}

static void find_pixel_offsets(const ConvGeometry *geometry, size_t pixel, size_t count, size_t *offsets) {
  const WindowAxis *width = &geometry->width;
  for (size_t line = pixel / width->output, x = pixel % width->output; count; line++, x = 0) {
    size_t start = input_line_start(geometry, output_line(geometry, line), 0, 0);
    for (; x < width->output && count; x++, count--) *offsets++ = (start + x * width->stride) * geometry->in_channels;
  }
}

static void sum_shares(void *argument, size_t begin, size_t end, int thread) {
  const FilterJob *job = argument;
  size_t cols = job->geometry.out_channels, panel_cols = strip_kernels()->panel_cols, pixel_offsets[BAND_PIXELS];
  float *panel = job->scratch + (size_t)thread * job->thread_floats;
  for (size_t task = begin; task < end; task++) {
    size_t share = task / (job->panels * job->row_blocks), col = task / job->row_blocks % job->panels * panel_cols;
    Span rows = row_part(job->rows, TILE_ROWS, job->row_blocks, task % job->row_blocks);
    Span pixels = row_part(job->pixels, 1, job->shares, share);
    OuterProducts products = {
        .rows = rows.count,
        .cols = size_min(panel_cols, cols - col),
        .images = job->images,
        .row_offsets = job->row_offsets + rows.begin,
        .pixel_offsets = pixel_offsets,
        .panel = panel,
        .output = job->sums + (share * job->rows + rows.begin) * cols + col,
        .output_stride = cols,
    };
    for (size_t done = 0; done < pixels.count; done += BAND_PIXELS) {
      size_t first = pixels.begin + done;
      products.pixels = size_min(BAND_PIXELS, pixels.count - done);
      products.accumulates = done > 0;
      find_pixel_offsets(&job->geometry, first, products.pixels, pixel_offsets);
      gemm_copy_kernels()->from_rows(products.pixels, products.cols, job->gradient + first * cols + col, cols, panel);
      outer_product_kernels()->sum(&products);
    }
  }
}

static bool sum_filter(Compute *compute, FilterJob *job, float *filter) {
  const StripKernels *kernels = strip_kernels();
  size_t cols = job->geometry.out_channels, floats = job->rows * cols;
  job->row_blocks = divide_up(job->rows, BLOCK_ROWS);
  job->panels = divide_up(cols, kernels->panel_cols);
  size_t blocks = job->row_blocks * job->panels;
  job->shares = size_min(divide_up(WANTED_TASKS, blocks), divide_up(job->pixels, 2 * BAND_PIXELS));
  job->thread_floats = BAND_PIXELS * kernels->panel_cols;
  job->scratch = thread_scratch(compute, &job->thread_floats);
  if (!job->scratch) return false;
  job->sums = job->shares == 1 ? filter : memory_alloc_aligned(job->shares * floats * sizeof(float));
  if (!job->sums) return false;
  size_t tasks = job->shares * blocks, cost = saturating_mul(job->pixels, floats / (2 * kernels->lanes) + cols);
  parallel_for(compute->threads, tasks, cost / tasks + 1, sum_shares, job);
  if (job->shares == 1) return true;
  reduce_f32(compute, REDUCTION_SUM, 1, job->shares, floats, 1, job->sums, filter);
  memory_free(job->sums);
  return true;
}

bool filter_gradient_f32(Compute *compute, const ConvGeometry *geometry, const float *images, const float *gradient,
                         float *filter) {
  FilterJob job = {padded(*geometry), .images = images, .gradient = gradient};
  job.rows = filter_taps(geometry) * geometry->in_channels;
  job.pixels = output_lines(geometry) * geometry->width.output;
  size_t pixels = input_pixels(&job.geometry), line_floats = job.geometry.width.input * geometry->in_channels;
  size_t copied = pixels > input_pixels(geometry) ? pixels * geometry->in_channels : 0;
  size_t *row_offsets = memory_alloc(job.rows * sizeof(size_t) + copied * sizeof(float));
  if (!row_offsets) return false;
  find_row_offsets(&job.geometry, row_offsets);
  job.row_offsets = row_offsets;
  if (copied) {
    Padding padding = {geometry, &job.geometry, images, (float *)(row_offsets + job.rows)};
    parallel_for(compute->threads, copied / line_floats, line_floats / 4 + 20, pad_lines, &padding);
    job.images = padding.target;
  }
  bool succeeded = sum_filter(compute, &job, filter);
  memory_free(row_offsets);
  return succeeded;
}
