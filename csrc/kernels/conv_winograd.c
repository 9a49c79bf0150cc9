/* 3x3 convolution by Winograd's algorithm: a block of tiles is transformed, multiplied at each point by that point's
 * matrix of weights, and transformed back. The filter is packed as for a direct convolution, and those matrices are
 * made from it on the way: stored, they would be four times as large, and take longer to fetch than to make. */
#include <string.h>

#include "base/thread_pool.h"
#include "kernels/conv_forms.h"
#include "kernels/gemm_plan.h"
#include "kernels/thread_scratch.h"
#include "kernels/winograd_transforms.h"

enum {
  LEAST_CHANNELS = 16, /* A whole vector on every instruction set, and a filter so deep that it is packed unscaled. */
  TAPS = 9,
  FILTER_COST = 4, /* Making a point's matrix takes as long as multiplying it by this many tiles. */
  /* Vectors of a whole cache line multiply twice as fast, but the taps arrive no sooner, and are waited for. */
  WIDE_FILTER_COST = 8,
  WIDE_WAITING_COST = 100,
  MATRIX_FLOATS = 2048, /* The part of a point's matrix that is made at a time. */
  TRANSFORM_COST = 8,   /* Of one channel at one point, in multiplications. */
  /* Points of a block of tiles, and their products for a chunk of columns, that a thread holds at a time. */
  BLOCK_FLOATS = 96 * 1024,
  LEAST_BLOCK_TILES = 50,
  MOST_BLOCK_TILES = 96,
  CHUNK_COLS = 64,
  LEAST_DEPTH_STEP = 64,
  /* With fewer tiles than this for each thread, the threads divide the weights instead, and share the points. */
  LEAST_OWN_TILES = 24,
  SHARED_TASKS_PER_THREAD = 4,
};

static size_t point_count(size_t size) { return (size + 2) * (size + 2); }

static size_t tile_count(const ConvGeometry *geometry, size_t size) {
  size_t planes = geometry->batch * geometry->depth.output;
  return planes * divide_up(geometry->height.output, size) * divide_up(geometry->width.output, size);
}

static bool has_three_adjacent_taps(const WindowAxis *axis) {
  return axis->taps == 3 && axis->stride == 1 && axis->dilation == 1;
}

/* Costs are in multiplications for each pair of an input and an output channel. */
int winograd_tile_size(const ConvGeometry *geometry) {
  if (!geometry->allows_winograd || geometry->groups != 1 || geometry->depth.taps != 1) return 0;
  if (!has_three_adjacent_taps(&geometry->height) || !has_three_adjacent_taps(&geometry->width)) return 0;
  if (size_min(geometry->in_channels, geometry->out_channels) < LEAST_CHANNELS) return 0;
  double transforms = TRANSFORM_COST * (1 / (double)geometry->in_channels + 1 / (double)geometry->out_channels);
  double least_cost = TAPS * (double)tile_count(geometry, 1);
  bool is_wide = strip_kernels()->lanes == LINE_FLOATS;
  int best = 0;
  for (int size = 2; size <= 4; size += 2) {
    size_t points = point_count(size), tiles = tile_count(geometry, size);
    size_t filter = is_wide ? points * WIDE_FILTER_COST + WIDE_WAITING_COST : points * FILTER_COST;
    double cost = (double)filter + (1 + transforms) * (double)(points * tiles);
    if (cost < least_cost) {
      least_cost = cost;
      best = size;
    }
  }
  return best;
}

typedef struct {
  const ConvGeometry *geometry;
  const StripKernels *kernels;
  const WinogradTransforms *transforms;
  size_t size, points;
} Winograd;

static Winograd describe(const ConvGeometry *geometry) {
  size_t size = (size_t)winograd_tile_size(geometry);
  const WinogradTransforms *transforms = size == 2 ? &winograd_kernels()->two : &winograd_kernels()->four;
  return (Winograd){geometry, strip_kernels(), transforms, size, point_count(size)};
}

/* For each point, a matrix with a row for each tile. */
typedef struct {
  size_t row_stride, point_stride;
} PointLayout;

/* An odd number of cache lines between the points keeps them from competing for one set of the cache. */
static PointLayout point_layout(size_t tiles, size_t channels) {
  size_t row_stride = align_up(channels, LINE_FLOATS);
  return (PointLayout){row_stride, (tiles * row_stride) | LINE_FLOATS};
}

typedef struct {
  Winograd form;
  const float *input, *packed, *zeros;
  const Epilogue *epilogue;
  float *output;
  size_t tiles, tiles_down, tiles_across, blocks, chunks;
  PointLayout inputs, products;
  float *shared_inputs; /* Of all the tiles; NULL if each thread transforms its own. */
  float *scratch;       /* For each thread: a line of the points' matrices, its products, and its inputs. */
  size_t depth_step, matrix_stride;
  size_t thread_floats;
} WinogradJob;

/* The first output of a tile. */
typedef struct {
  size_t plane, y, x;
} Corner;

static Corner tile_corner(const WinogradJob *job, size_t tile) {
  size_t line = tile / job->tiles_across, size = job->form.size;
  return (Corner){line / job->tiles_down, line % job->tiles_down * size, tile % job->tiles_across * size};
}

static void transform_inputs(const WinogradJob *job, Span tiles, float *points) {
  const ConvGeometry *geometry = job->form.geometry;
  size_t side = job->form.size + 2, channels = geometry->in_channels;
  for (size_t tile = 0; tile < tiles.count; tile++) {
    Corner corner = tile_corner(job, tiles.begin + tile);
    Line line = {corner.plane / geometry->depth.output, corner.plane % geometry->depth.output, corner.y};
    const float *pixels[WINOGRAD_MOST_POINTS];
    for (size_t y = 0; y < side; y++) {
      size_t start = input_line_start(geometry, line, 0, y);
      for (size_t x = 0; x < side; x++) {
        size_t position = corner.x + x - geometry->width.padding;
        bool inside = start != SIZE_MAX && position < geometry->width.input;
        pixels[y * side + x] = inside ? job->input + (start + position) * channels : job->zeros;
      }
    }
    job->form.transforms->input(channels, pixels, points + tile * job->inputs.row_stride, job->inputs.point_stride);
  }
}

static size_t matrix_floats(const WinogradJob *job) { return (job->form.size + 2) * job->matrix_stride; }

/* Multiplies one line of points by the part of a panel that begins at `taps`, whose size the strip has. Meanwhile it
 * prefetches that line's share of the taps at `next_taps`. */
static void multiply_line(const WinogradJob *job, size_t line, const float *taps, const float *next_taps,
                          const float *inputs, float *matrices, float *products, Strip *strip) {
  const Winograd *form = &job->form;
  size_t side = form->size + 2, count = strip->depth * strip->cols;
  size_t tap_stride = form->geometry->in_channels * strip->cols;
  size_t strips_per_tap = form->size == 2 ? 1 : 4, tile_groups = divide_up(strip->rows, TILE_ROWS);
  form->transforms->filter(line, count, taps, tap_stride, matrices, job->matrix_stride);
  strip->prefetch_rate = size_min(divide_up(2 * CACHE_LINE, strips_per_tap * tile_groups), CACHE_LINE);
  for (size_t x = 0, point = line * side; x < side; x++, point++) {
    size_t tap = form->size == 2 ? point * TAPS / 16 : point / 4, share = point & (strips_per_tap - 1);
    strip->prefetch = (uintptr_t)next_taps + (tap * tap_stride + share * count / 4) * sizeof(float);
    strip->input.data = inputs + point * job->inputs.point_stride;
    strip->panel = matrices + x * job->matrix_stride;
    strip->output = products + point * job->products.point_stride;
    form->kernels->multiply(strip);
  }
}

static void multiply_points(const WinogradJob *job, size_t tiles, Span cols, const float *inputs, float *matrices,
                            float *products) {
  const StripKernels *kernels = job->form.kernels;
  size_t depth = job->form.geometry->in_channels;
  Strip strip = {
      .rows = tiles, .taps = 1, .input.stride = job->inputs.row_stride, .output_stride = job->products.row_stride};
  for (size_t col = 0; col < cols.count; col += strip.cols) {
    strip.cols = padded_cols(kernels, panel_width(kernels, cols.count - col));
    const float *panel = job->packed + (cols.begin + col) * TAPS * depth;
    for (size_t k = 0; k < depth; k += strip.depth) {
      strip.depth = depth - k < job->depth_step + LEAST_CHANNELS ? depth - k : job->depth_step;
      strip.input.offset = k;
      strip.accumulates = k > 0;
      const float *next = panel + (k + strip.depth < depth ? k + strip.depth : TAPS * depth) * strip.cols;
      for (size_t line = 0; line < job->form.size + 2; line++) {
        multiply_line(job, line, panel + k * strip.cols, next, inputs, matrices, products + col, &strip);
      }
    }
  }
}

/* Calls the activation once for each line of output that neighbouring tiles have finished. */
static void activate_tiles(const WinogradJob *job, const OutputTile *last, size_t width) {
  float *start = last->output - (width - last->width) * last->pixel_stride;
  for (size_t y = 0; y < last->height; y++) {
    program_apply_in_place(job->epilogue->activation, width, last->channels, start + y * last->line_stride,
                           last->pixel_stride);
  }
}

static void transform_outputs(const WinogradJob *job, Span tiles, Span cols, const float *products) {
  const Winograd *form = &job->form;
  size_t height = form->geometry->height.output, width = form->geometry->width.output;
  size_t channels = form->geometry->out_channels, depth = TAPS * form->geometry->in_channels;
  size_t stride = epilogue_stride(job->epilogue, channels);
  OutputTile target = {
      .channels = cols.count,
      .scale = packed_scale(form->kernels, depth, channels, job->packed) + cols.begin,
      .bias = packed_bias(form->kernels, depth, channels, job->packed) + cols.begin,
      .low = job->epilogue->low,
      .high = job->epilogue->high,
      .line_stride = width * stride,
      .pixel_stride = stride,
  };
  for (size_t tile = 0, finished_width = 0; tile < tiles.count; tile++) {
    Corner corner = tile_corner(job, tiles.begin + tile);
    size_t offset = ((corner.plane * height + corner.y) * width + corner.x) * stride + cols.begin;
    target.height = size_min(form->size, height - corner.y);
    target.width = size_min(form->size, width - corner.x);
    target.residual = epilogue_from(*job->epilogue, offset).residual;
    target.output = job->output + offset;
    form->transforms->output(products + tile * job->products.row_stride, job->products.point_stride, &target);
    finished_width += target.width;
    if (job->epilogue->activation && (tile + 1 == tiles.count || corner.x + target.width == width)) {
      activate_tiles(job, &target, finished_width);
      finished_width = 0;
    }
  }
}

static void finish_chunk(const WinogradJob *job, Span tiles, size_t chunk, const float *inputs, float *scratch) {
  Span cols = column_part(job->form.kernels, job->form.geometry->out_channels, job->chunks, chunk);
  float *products = scratch + matrix_floats(job);
  multiply_points(job, tiles.count, cols, inputs, scratch, products);
  transform_outputs(job, tiles, cols, products);
}

static void run_own_blocks(void *argument, size_t begin, size_t end, int thread) {
  const WinogradJob *job = argument;
  float *scratch = job->scratch + (size_t)thread * job->thread_floats;
  float *inputs = scratch + matrix_floats(job) + job->form.points * job->products.point_stride;
  for (size_t block = begin; block < end; block++) {
    Span tiles = row_part(job->tiles, TILE_ROWS, job->blocks, block);
    transform_inputs(job, tiles, inputs);
    for (size_t chunk = 0; chunk < job->chunks; chunk++) finish_chunk(job, tiles, chunk, inputs, scratch);
  }
}

static void transform_shared_inputs(void *argument, size_t begin, size_t end, int thread) {
  (void)thread;
  const WinogradJob *job = argument;
  transform_inputs(job, (Span){begin, end - begin}, job->shared_inputs + begin * job->inputs.row_stride);
}

static void run_shared_chunks(void *argument, size_t begin, size_t end, int thread) {
  const WinogradJob *job = argument;
  for (size_t task = begin; task < end; task++) {
    Span tiles = row_part(job->tiles, TILE_ROWS, job->blocks, task % job->blocks);
    finish_chunk(job, tiles, task / job->blocks, job->shared_inputs + tiles.begin * job->inputs.row_stride,
                 job->scratch + (size_t)thread * job->thread_floats);
  }
}

static void divide_work(WinogradJob *job, size_t threads, bool shares_inputs) {
  const Winograd *form = &job->form;
  size_t cols = form->geometry->out_channels, panels = panel_count(form->kernels, cols);
  size_t block_tiles = BLOCK_FLOATS / (form->points * (form->geometry->in_channels + size_min(cols, CHUNK_COLS)));
  job->blocks = divide_up(job->tiles, size_min(size_max(block_tiles, LEAST_BLOCK_TILES), MOST_BLOCK_TILES));
  job->chunks = divide_up(panels * form->kernels->panel_cols, CHUNK_COLS);
  size_t depth = form->geometry->in_channels,
         most_depth = size_max(MATRIX_FLOATS / form->kernels->panel_cols, LEAST_DEPTH_STEP);
  job->depth_step = align_up(divide_up(depth, divide_up(depth, most_depth)), 4);
  if (shares_inputs) {
    job->chunks = size_min(size_max(job->chunks, divide_up(threads * SHARED_TASKS_PER_THREAD, job->blocks)), panels);
    job->blocks = size_max(job->blocks, divide_up(threads, job->chunks));
  } else {
    job->blocks = align_up(job->blocks, threads);
  }
  job->blocks = size_min(job->blocks, size_max(job->tiles / TILE_ROWS, 1));
}

static bool reserve_scratch(Compute *compute, WinogradJob *job, bool shares_inputs) {
  const Winograd *form = &job->form;
  size_t most_tiles = size_min(job->tiles / job->blocks + TILE_ROWS, job->tiles);
  size_t cols = padded_cols(form->kernels, form->geometry->out_channels);
  size_t most_panels = divide_up(panel_count(form->kernels, cols), job->chunks);
  job->products =
      point_layout(most_tiles, size_min(most_panels * form->kernels->panel_cols + form->kernels->lanes, cols));
  job->inputs = point_layout(shares_inputs ? job->tiles : most_tiles, form->geometry->in_channels);
  size_t input_floats = form->points * job->inputs.point_stride, zero_floats = job->inputs.row_stride;
  job->matrix_stride =
      align_up((job->depth_step + LEAST_CHANNELS) * (form->kernels->panel_cols + form->kernels->lanes), LINE_FLOATS) |
      LINE_FLOATS;
  size_t inputs_offset = matrix_floats(job) + form->points * job->products.point_stride;
  job->thread_floats = inputs_offset + input_floats + zero_floats;
  job->scratch = thread_scratch(compute, &job->thread_floats);
  if (!job->scratch) return false;
  job->zeros = memset(job->scratch + inputs_offset + input_floats, 0, zero_floats * sizeof(float));
  job->shared_inputs = shares_inputs ? job->scratch + inputs_offset : NULL;
  return true;
}

bool conv_winograd(Compute *compute, const ConvGeometry *geometry, const float *input, const float *packed,
                   const Epilogue *epilogue, float *output) {
  WinogradJob job = {describe(geometry), .input = input, .packed = packed, .epilogue = epilogue, .output = output};
  job.tiles = tile_count(geometry, job.form.size);
  job.tiles_down = divide_up(geometry->height.output, job.form.size);
  job.tiles_across = divide_up(geometry->width.output, job.form.size);
  size_t threads = (size_t)compute->threads;
  bool shares_inputs = threads > 1 && job.tiles < threads * LEAST_OWN_TILES;
  divide_work(&job, threads, shares_inputs);
  if (!reserve_scratch(compute, &job, shares_inputs)) return false;

  size_t multiplies_per_cycle = 2 * job.form.kernels->lanes;
  size_t cost = job.tiles * job.form.points * geometry->in_channels * geometry->out_channels / multiplies_per_cycle;
  if (shares_inputs) {
    size_t tile_cost = job.form.points * geometry->in_channels * TRANSFORM_COST / multiplies_per_cycle;
    size_t tasks = job.blocks * job.chunks;
    parallel_for(compute->threads, job.tiles, tile_cost, transform_shared_inputs, &job);
    parallel_for(compute->threads, tasks, cost / tasks, run_shared_chunks, &job);
  } else {
    parallel_for(compute->threads, job.blocks, cost / job.blocks, run_own_blocks, &job);
  }
  return true;
}
