/* Convolution whose groups have too few outputs to fill a vector, by the kernels of narrow_strip.h. */
#include <string.h>

#include "base/thread_pool.h"
#include "kernels/conv_taps.h"
#include "kernels/narrow_strip.h"

enum {
  MOST_JOINED_CHANNELS = 64, /* With more, a tap's last vector wastes little. */
  BLOCK_FLOATS = 4096,       /* The outputs of a task, which are still in the first-level cache for the activation. */
  MOST_BLOCK_PIXELS = 512,
  TASKS_PER_THREAD = 4,
  /* In multiply-adds of vectors: */
  LOAD_COST = 2,   /* of a vector of input, which often lies across two cache lines; */
  TOTAL_COST = 3,  /* of adding up the lanes of one output; */
  RAGGED_COST = 8, /* and of the matrix product's ending for a row of less than a vector. */
};

_Static_assert((int)NARROW_TILE_ROWS <= (int)TAP_TABLE_SLACK, "tiles read beyond the table");

/* The outputs are cut into slices, each for one call of a kernel: some columns of a group, or a vector of groups. */
typedef struct {
  const NarrowKernels *kernels;
  bool merges_groups;
  size_t tap_pixels, taps;
  size_t depth, cols;          /* Of one tap of one group. */
  size_t slices, group_slices; /* The latter only if groups are not merged. */
  size_t sum_vectors;          /* The weights of one sum, its start included. */
} Layout;

typedef struct {
  Span inputs, outputs;
  size_t width;
} Slice;

static Layout layout_of(const ConvGeometry *geometry) {
  Layout layout = {.kernels = narrow_kernels(), .tap_pixels = joined_pixels(geometry, MOST_JOINED_CHANNELS)};
  size_t lanes = layout.kernels->lanes, groups = geometry->groups;
  layout.taps = filter_taps(geometry) / layout.tap_pixels;
  layout.depth = saturating_mul(layout.tap_pixels, geometry->in_channels / groups);
  layout.cols = geometry->out_channels / groups;
  layout.merges_groups = groups > 1 && layout.depth == layout.cols && layout.cols <= MOST_MERGED_GROUP &&
                         layout.kernels->merged_groups[layout.cols];
  layout.group_slices = divide_up(layout.cols, MOST_DOTTED_COLS);
  layout.slices = layout.merges_groups ? divide_up(geometry->out_channels, lanes) : groups * layout.group_slices;
  layout.sum_vectors = saturating_add(saturating_mul(layout.taps, (layout.depth - 1) / lanes + 1), 1);
  return layout;
}

static Slice slice_at(const ConvGeometry *geometry, const Layout *layout, size_t index) {
  if (layout->merges_groups) {
    size_t lanes = layout->kernels->lanes;
    Span channels = {index * lanes, size_min(lanes, geometry->out_channels - index * lanes)};
    return (Slice){channels, channels, layout->cols};
  }
  size_t group = index / layout->group_slices;
  Span cols = row_part(layout->cols, 1, layout->group_slices, index % layout->group_slices);
  return (Slice){{group * layout->depth, layout->depth}, {group * layout->cols + cols.begin, cols.count}, cols.count};
}

static size_t sums_per_pixel(const ConvGeometry *geometry, const Layout *layout) {
  return layout->merges_groups ? layout->slices * layout->cols : geometry->out_channels;
}

bool conv_is_narrow(const ConvGeometry *geometry) {
  if (geometry->out_channels / geometry->groups >= narrow_kernels()->lanes) return false;
  Layout layout = layout_of(geometry);
  double by_dots =
      (double)(layout.sum_vectors - 1) * (double)size_max(layout.cols, LOAD_COST) + (double)(layout.cols * TOTAL_COST);
  return layout.merges_groups || by_dots < (double)layout.taps * (double)layout.depth + RAGGED_COST;
}

size_t narrow_packed_size(const ConvGeometry *geometry) {
  Layout layout = layout_of(geometry);
  return saturating_mul(saturating_mul(sums_per_pixel(geometry, &layout), layout.sum_vectors),
                        layout.kernels->lanes * sizeof(float));
}

static void pack_slice(const Layout *layout, Slice slice, Matrix filter, const float *scale, float *packed) {
  size_t lanes = layout->kernels->lanes;
  for (size_t tap = 0; tap < layout->taps; tap++) {
    for (size_t k = 0; k < slice.inputs.count; k += lanes) {
      for (size_t j = 0; j < slice.width; j++, packed += lanes) {
        for (size_t i = 0; i < size_min(lanes, slice.inputs.count - k); i++) {
          size_t row = tap * layout->depth + (layout->merges_groups ? i & (slice.width - 1) : k + i);
          size_t col = slice.outputs.begin + (layout->merges_groups ? i ^ j : j);
          packed[i] = *matrix_from(filter, row, col).data * (scale ? scale[col] : 1);
        }
      }
    }
  }
}

void narrow_pack(const ConvGeometry *geometry, const float *filter, const float *scale, const float *bias,
                 float *packed) {
  Layout layout = layout_of(geometry);
  size_t lanes = layout.kernels->lanes;
  memset(packed, 0, narrow_packed_size(geometry));
  for (size_t index = 0; index < layout.slices; index++) {
    Slice slice = slice_at(geometry, &layout, index);
    for (size_t i = 0; bias && i < slice.outputs.count; i++) {
      packed[layout.merges_groups ? i : i * lanes] = bias[slice.outputs.begin + i];
    }
    pack_slice(&layout, slice, (Matrix){filter, geometry->out_channels, 1}, scale, packed + slice.width * lanes);
    packed += slice.width * layout.sum_vectors * lanes;
  }
}

typedef struct {
  Layout layout;
  TapTables tables;
  const float *packed;
  const Epilogue *epilogue;
  float *output;
  size_t pixels, block_pixels;
} NarrowJob;

/* The run is one that output_run gives. */
static void convolve_run(const NarrowJob *job, GemmInput input, Span run) {
  const ConvGeometry *geometry = job->tables.geometry;
  const Layout *layout = &job->layout;
  const Epilogue *epilogue = job->epilogue;
  size_t channels = geometry->out_channels, stride = epilogue_stride(epilogue, channels);
  NarrowStrip strip = {.rows = run.count,
                       .taps = layout->taps,
                       .input = input,
                       .weights = job->packed,
                       .output_stride = stride,
                       .low = epilogue->low,
                       .high = epilogue->high};
  for (size_t index = 0; index < layout->slices; index++) {
    Slice slice = slice_at(geometry, layout, index);
    strip.cols = slice.outputs.count;
    strip.depth = slice.inputs.count;
    strip.input.offset = slice.inputs.begin;
    strip.residual = epilogue_from(*epilogue, run.begin + slice.outputs.begin).residual;
    strip.output = job->output + run.begin + slice.outputs.begin;
    (layout->merges_groups ? layout->kernels->merged_groups : layout->kernels->dots)[slice.width](&strip);
    strip.weights += slice.width * layout->sum_vectors * layout->kernels->lanes;
  }
  if (!epilogue->activation) return;
  size_t joined = stride == channels ? run.count : 1;
  program_apply_in_place(epilogue->activation, run.count / joined, joined * channels, job->output + run.begin,
                         joined * stride);
}

static void run_blocks(void *argument, size_t begin, size_t end, int thread) {
  const NarrowJob *job = argument;
  for (size_t block = begin; block < end; block++) {
    Span pixels = {block * job->block_pixels, size_min(job->block_pixels, job->pixels - block * job->block_pixels)};
    tap_table_fill(&job->tables, thread, pixels);
    for (size_t done = 0; done < pixels.count;) {
      Span run = output_run(job->tables.geometry, job->epilogue, pixels.begin + done, pixels.count - done);
      convolve_run(job, (GemmInput){.pointers = tap_table(&job->tables, thread) + done, .stride = pixels.count}, run);
      done += run.count;
    }
  }
}

size_t narrow_scratch_bound(const ConvGeometry *geometry, size_t pixels) {
  return tap_table_scratch(geometry, layout_of(geometry).tap_pixels, pixels);
}

static size_t block_pixels(const ConvGeometry *geometry, size_t pixels, size_t threads) {
  size_t most = size_min(BLOCK_FLOATS / geometry->out_channels, MOST_BLOCK_PIXELS);
  most = size_min(most, tap_table_pixel_limit(geometry));
  if (threads > 1) most = size_min(most, pixels / (threads * TASKS_PER_THREAD));
  return size_min(align_up(size_max(most, 1), NARROW_TILE_ROWS), pixels);
}

bool conv_narrow(Compute *compute, const ConvGeometry *geometry, const float *input, const float *packed,
                 const Epilogue *epilogue, float *output) {
  Layout layout = layout_of(geometry);
  size_t pixels = output_lines(geometry) * geometry->width.output;
  size_t block = block_pixels(geometry, pixels, (size_t)compute->threads);
  TapTables tables = {.geometry = geometry, .input = input, .tap_pixels = layout.tap_pixels};
  if (!tap_tables_reserve(compute, &tables, block)) return false;
  NarrowJob job = {layout, tables, packed, epilogue, output, pixels, block};
  size_t cost = block * sums_per_pixel(geometry, &layout) * (layout.sum_vectors + TOTAL_COST) / 2 +
                block * geometry->out_channels / 16 * epilogue_cost(epilogue);
  parallel_for(compute->threads, divide_up(pixels, block), cost, run_blocks, &job);
  return true;
}
