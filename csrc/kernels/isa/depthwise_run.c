#include "kernels/depthwise_run.h"

#include "kernels/isa/sums.h"

enum { MOST_PIXELS = 8 };

/* Constants in each kernel. A ragged one has less than a vector of channels. */
typedef struct {
  int taps, stride, pixels;
  bool ragged;
} TileShape;

SIMD_INLINE vfloat load_channels(TileShape shape, const float *source, size_t channels) {
  return shape.ragged ? v_load_first(source, channels) : load_once(source);
}

/* Adds one row of taps. Bit j of `missing` is set if column j is padding. */
SIMD_INLINE void add_row(TileShape shape, const DepthwiseRun *run, size_t offset, const float *weights,
                         unsigned missing, vfloat *sums) {
  const int columns = (shape.pixels - 1) * shape.stride + shape.taps, margin = shape.taps / 2;
  vfloat factors[SLIDING_MOST_TAPS];
  UNROLL for (int tap = 0; tap < shape.taps; tap++) factors[tap] = load_once(weights + tap * LANES);
  uintptr_t address = (uintptr_t)run->input + offset * sizeof(float);
  UNROLL for (int column = 0; column < columns; column++, address += run->input_step * sizeof(float)) {
    if ((column < margin || column >= columns - margin) && __builtin_expect(missing & (1u << column), 0)) continue;
    /* Hidden from the compiler, which would otherwise keep, and spill, an offset for every column. */
    __asm__ volatile("" : "+r"(address));
    vfloat value = load_channels(shape, (const float *)address, run->channels);
    UNROLL for (int tap = 0; tap < shape.taps; tap++) {
      int pixel = (column - tap) / shape.stride;
      if (column < tap || (column - tap) % shape.stride || pixel >= shape.pixels) continue;
      accumulate_product(&sums[pixel], value, factors[tap]);
    }
  }
}

SIMD_INLINE void finish_pixels(TileShape shape, const DepthwiseRun *run, size_t offset, vfloat *sums) {
  size_t channels = run->channels;
  if (run->residual) {
    const float *residual = run->residual + offset;
    UNROLL for (int pixel = 0; pixel < shape.pixels; pixel++) {
      sums[pixel] += load_channels(shape, residual + pixel * channels, channels);
    }
  }
  if (run->clamps) {
    vfloat low = v_splat(run->low), high = v_splat(run->high);
    UNROLL for (int pixel = 0; pixel < shape.pixels; pixel++) sums[pixel] = v_clamp(sums[pixel], low, high);
  }
  float *output = run->output + offset;
  UNROLL for (int pixel = 0; pixel < shape.pixels; pixel++) {
    v_store_first(output + pixel * channels, sums[pixel], shape.ragged ? channels : LANES);
  }
}

SIMD_INLINE void convolve_tile(TileShape shape, const DepthwiseRun *shared_run, size_t first) {
  const DepthwiseRun run = *shared_run;
  const int columns = (shape.pixels - 1) * shape.stride + shape.taps;
  unsigned missing = first == 0 ? (1u << run.missing_before) - 1 : 0;
  if (first + shape.pixels == run.pixels) missing |= ~0u << (columns - run.missing_after);
  const float *weights = run.weights;
  size_t start = first * shape.stride * run.input_step, last = shape.ragged ? 0 : run.channels - LANES;
  for (size_t next = 0; next < run.channels; next += LANES, weights += run.vector_weights) {
    size_t channel = next < last ? next : last;
    vfloat sums[MOST_PIXELS];
    UNROLL for (int pixel = 0; pixel < shape.pixels; pixel++) sums[pixel] = v_load(weights);
    for (const TapRow *row = run.rows; row != run.rows + run.row_count; row++) {
      add_row(shape, &run, row->input + start + channel, weights + row->weights, missing, sums);
    }
    /* Not from the copy, whose limits the compiler would hold in registers that the sums need. */
    finish_pixels(shape, shared_run, first * run.channels + channel, sums);
  }
}

/* Full tiles, but for two that share the rest, so that none is below half of the full size unless the run is. */
SIMD_INLINE size_t next_tile_pixels(size_t left) {
  return left <= MOST_PIXELS ? left : left < 2 * MOST_PIXELS ? left / 2 : MOST_PIXELS;
}

SIMD_INLINE void convolve_run(int taps, int stride, bool ragged, const DepthwiseRun *run) {
  const int least_pixels = taps == 1 ? 1 : SLIDING_LEAST_PIXELS;
  for (size_t first = 0, pixels; first < run->pixels; first += pixels) {
    pixels = next_tile_pixels(run->pixels - first);
#define TILE_OF(count) \
  if (count >= least_pixels && pixels == count) convolve_tile((TileShape){taps, stride, count, ragged}, run, first)
    TILE_OF(1);
    TILE_OF(2);
    TILE_OF(3);
    TILE_OF(4);
    TILE_OF(5);
    TILE_OF(6);
    TILE_OF(7);
    TILE_OF(8);
  }
}

static void slide_3_by_1(const DepthwiseRun *run) { convolve_run(3, 1, false, run); }
static void slide_3_by_2(const DepthwiseRun *run) { convolve_run(3, 2, false, run); }
static void slide_5_by_1(const DepthwiseRun *run) { convolve_run(5, 1, false, run); }
static void slide_5_by_2(const DepthwiseRun *run) { convolve_run(5, 2, false, run); }
static void slide_7_by_1(const DepthwiseRun *run) { convolve_run(7, 1, false, run); }
static void general(const DepthwiseRun *run) { convolve_run(1, 1, false, run); }
static void few_channels(const DepthwiseRun *run) { convolve_run(1, 1, true, run); }

const DepthwiseKernels PER_ISA(depthwise_kernels) = {
    .lanes = LANES,
    .sliding = {[3] = {NULL, slide_3_by_1, slide_3_by_2},
                [5] = {NULL, slide_5_by_1, slide_5_by_2},
                [7] = {NULL, slide_7_by_1}},
    .general = general,
    .few_channels = few_channels,
};
