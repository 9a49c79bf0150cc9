/* The code of the GEMM microkernel, for a file that has defined what a product is:
 * multiply_add(a, b, c) gives a * b + c, and multiply_into(&sum, a, b) does that in the sum's own register. */
#include "kernels/gemm_strip.h"
#include "kernels/isa/sums.h"

enum {
  MOST_VECTORS = PANEL_VECTORS + 1,
  STEPS_PER_PASS = 4,
  SUMS_IN_FLIGHT = 8, /* Two multiply-add units with a latency of four cycles. */
};

typedef vfloat Sums[TILE_ROWS][MOST_VECTORS];

SIMD_INLINE void multiply_step(int rows, int vectors, const float *const *input, size_t k, const float *panel,
                               vfloat (*sums)[MOST_VECTORS]) {
  vfloat weights[MOST_VECTORS];
  UNROLL for (int v = 0; v < vectors; v++) weights[v] = v_load(panel + v * LANES);
  UNROLL for (int r = 0; r < rows; r++) {
    vfloat value = v_splat(input[r][k]);
    if (vectors == 1) {
      sums[r][0] = multiply_add(value, weights[0], sums[r][0]); /* The broadcast can become part of the instruction. */
    } else {
      UNROLL for (int v = 0; v < vectors; v++) multiply_into(&sums[r][v], value, weights[v]);
    }
  }
}

/* One of the STEPS_PER_PASS steps that begin at k. */
SIMD_INLINE void multiply_in_pass(int rows, int vectors, const float *const *input, size_t k, int step,
                                  const float *panel, vfloat (*sums)[MOST_VECTORS]) {
#ifdef SIMD_NEON
  /* A product can take its factor from a lane, so the steps share one load of each row. Those leave two registers for
   * the weights. */
  UNROLL for (int v = 0; v < vectors; v++) {
    vfloat weights = load_once(panel + v * LANES);
    UNROLL for (int r = 0; r < rows; r++) multiply_into(&sums[r][v], weights, v_splat(v_load(input[r] + k)[step]));
  }
#else
  multiply_step(rows, vectors, input, k + step, panel, sums);
#endif
}

SIMD_INLINE void find_dense_rows(int rows, const GemmInput *input, size_t row, const float **starts) {
  starts[0] = input->data + row * input->stride + input->offset;
  UNROLL for (int r = 1; r < rows; r++) starts[r] = starts[r - 1] + input->stride;
}

SIMD_INLINE void find_tap(int rows, const GemmInput *input, size_t tap, size_t row, const float **starts) {
  UNROLL for (int r = 0; r < rows; r++) starts[r] = input->pointers[tap * input->stride + row + r] + input->offset;
}

/* One or two rows have too few sums to keep the processor busy, so alternate steps go to spare rows of the tile. */
SIMD_INLINE int sum_sets(int rows, int vectors) {
  if (rows > 2 || rows * vectors >= SUMS_IN_FLIGHT) return 1;
  return rows == 1 && vectors < 4 ? 4 : 2;
}

SIMD_INLINE void accumulate(int rows, int vectors, Strip *strip, size_t row, Sums sums) {
  const int sets = sum_sets(rows, vectors), width = vectors * LANES;
  const int lines = width < LINE_FLOATS ? 1 : width / LINE_FLOATS;
  UNROLL for (int r = 0; r < rows * sets; r++) { UNROLL for (int v = 0; v < vectors; v++) sums[r][v] = v_zero(); }
  const float *panel = strip->panel;
  uintptr_t prefetch = strip->prefetch;
  size_t prefetch_step = strip->prefetch_rate * lines;
  const float *input[TILE_ROWS];
  if (strip->input.pointers) {
    find_tap(rows, &strip->input, 0, row, input);
  } else {
    find_dense_rows(rows, &strip->input, row, input);
  }
  for (size_t tap = 1;; tap++) {
    size_t k = 0;
    for (size_t end = strip->depth - strip->depth % STEPS_PER_PASS; k != end; k += STEPS_PER_PASS) {
      UNROLL for (int step = 0; step < STEPS_PER_PASS; step++) {
        multiply_in_pass(rows, vectors, input, k, step, panel + step * width, sums + step % sets * rows);
        if (step % 2) continue;
        UNROLL for (int line = 0; line < lines; line++) __builtin_prefetch((char *)prefetch + line * CACHE_LINE, 0, 2);
        prefetch += prefetch_step;
      }
      panel += STEPS_PER_PASS * width;
    }
    for (; k != strip->depth; k++, panel += width) multiply_step(rows, vectors, input, k, panel, sums);
    if (tap == strip->taps) break;
    find_tap(rows, &strip->input, tap, row, input);
  }
  strip->prefetch = prefetch;
  UNROLL for (int r = rows; r < rows * sets; r++) {
    UNROLL for (int v = 0; v < vectors; v++) sums[r % rows][v] += sums[r][v];
  }
}

SIMD_INLINE void prefetch_tile(int rows, int vectors, const float *tile, size_t stride) {
  UNROLL for (int r = 0; r < rows; r++, tile += stride) {
    UNROLL for (int col = 0; col < vectors * LANES; col += LINE_FLOATS) __builtin_prefetch(tile + col);
  }
}

SIMD_INLINE void add_tile(int rows, int vectors, const float *tile, size_t stride, Sums sums) {
  UNROLL for (int r = 0; r < rows; r++, tile += stride) {
    UNROLL for (int v = 0; v < vectors; v++) sums[r][v] += v_load(tile + v * LANES);
  }
}

SIMD_INLINE void store_tile(int rows, int vectors, Sums sums, float *tile, size_t stride) {
  UNROLL for (int r = 0; r < rows; r++, tile += stride) {
    UNROLL for (int v = 0; v < vectors; v++) v_store(tile + v * LANES, sums[r][v]);
  }
}

SIMD_INLINE void finish_tile(int rows, int vectors, const Strip *strip, size_t row, Sums sums) {
  size_t stride = strip->output_stride;
  if (strip->accumulates) add_tile(rows, vectors, strip->output + row * stride, stride, sums);
  if (strip->scale) {
    UNROLL for (int v = 0; v < vectors; v++) {
      vfloat scale = v_load(strip->scale + v * LANES), bias = v_load(strip->bias + v * LANES);
      UNROLL for (int r = 0; r < rows; r++) sums[r][v] = v_fma(sums[r][v], scale, bias);
    }
  } else if (strip->bias) {
    add_tile(rows, vectors, strip->bias, 0, sums);
  }
  if (strip->residual) add_tile(rows, vectors, strip->residual + row * stride, stride, sums);
  if (strip->clamps) {
    vfloat low = v_splat(strip->low), high = v_splat(strip->high);
    UNROLL for (int r = 0; r < rows; r++) {
      UNROLL for (int v = 0; v < vectors; v++) sums[r][v] = v_clamp(sums[r][v], low, high);
    }
  }
  store_tile(rows, vectors, sums, strip->output + row * stride, stride);
}

SIMD_INLINE void finish_column(const Strip *strip, size_t row, size_t rows, size_t col, size_t count,
                               const float *sums) {
  const Strip s = *strip;
  for (size_t end = row + rows; row < end; row++, sums += MOST_VECTORS * LANES) {
    vfloat sum = v_load(sums + col);
    if (s.accumulates) sum += v_load_first(s.output + row * s.output_stride + col, count);
    if (s.scale) sum *= v_load_first(s.scale + col, count);
    if (s.bias) sum += v_load_first(s.bias + col, count);
    if (s.residual) sum += v_load_first(s.residual + row * s.output_stride + col, count);
    if (s.clamps) sum = v_clamp(sum, v_splat(s.low), v_splat(s.high));
    v_store_first(s.output + row * s.output_stride + col, sum, count);
  }
}

/* For strips that end within a vector; shared by all the shapes of tile. */
static __attribute__((noinline)) void finish_ragged_tile(const Strip *strip, size_t row, size_t rows,
                                                         const float *sums) {
  size_t col = 0;
  for (; col + LANES < strip->cols; col += LANES) finish_column(strip, row, rows, col, LANES, sums);
  finish_column(strip, row, rows, col, strip->cols % LANES, sums);
}

SIMD_INLINE void multiply_tiles(int rows, int vectors, Strip *strip, size_t row, size_t end) {
  for (; row < end; row += rows) {
    size_t stride = strip->output_stride;
    prefetch_tile(rows, vectors, strip->output + row * stride, stride);
    if (strip->residual) prefetch_tile(rows, vectors, strip->residual + row * stride, stride);
    Sums sums;
    accumulate(rows, vectors, strip, row, sums);
    if (strip->cols % LANES == 0) {
      finish_tile(rows, vectors, strip, row, sums);
    } else {
      float spilled[TILE_ROWS * MOST_VECTORS * LANES];
      store_tile(rows, vectors, sums, spilled, MOST_VECTORS * LANES);
      finish_ragged_tile(strip, row, rows, spilled);
    }
  }
}

#define UP_TO_FOUR_ROWS(X, vectors) X(1, vectors) X(2, vectors) X(3, vectors) X(4, vectors)
#define UP_TO_SIX_ROWS(X, vectors) UP_TO_FOUR_ROWS(X, vectors) X(5, vectors) X(6, vectors)
#if PANEL_VECTORS == 2
#define EACH_TILE(X) UP_TO_SIX_ROWS(X, 1) UP_TO_SIX_ROWS(X, 2) UP_TO_FOUR_ROWS(X, 3)
#else
#define EACH_TILE(X) \
  UP_TO_SIX_ROWS(X, 1) UP_TO_SIX_ROWS(X, 2) UP_TO_SIX_ROWS(X, 3) UP_TO_SIX_ROWS(X, 4) UP_TO_FOUR_ROWS(X, 5)
#endif

typedef void TileFunction(Strip *strip, size_t row, size_t end);

#define DEFINE_TILE(rows, vectors)                                             \
  static void tiles_##rows##x##vectors(Strip *strip, size_t row, size_t end) { \
    multiply_tiles(rows, vectors, strip, row, end);                            \
  }
EACH_TILE(DEFINE_TILE)

#define LIST_TILE(rows, vectors) [vectors - 1][rows - 1] = tiles_##rows##x##vectors,
static TileFunction *const tile_functions[MOST_VECTORS][TILE_ROWS] = {EACH_TILE(LIST_TILE)};

/* Leftover rows share two tiles evenly with the last full one, since a very low tile wastes the processor. */
static void multiply(Strip *strip) {
  size_t vectors = (strip->cols + LANES - 1) / LANES, rows = strip->rows;
  TileFunction *const *by_height = tile_functions[vectors - 1];
  bool wide = vectors == MOST_VECTORS;
  size_t height = wide ? WIDE_TILE_ROWS : TILE_ROWS, left = wide ? rows % WIDE_TILE_ROWS : rows % TILE_ROWS;
  if (left && rows > height) left += height;
  if (rows > left) by_height[height - 1](strip, 0, rows - left);
  if (left > height) {
    by_height[left / 2 - 1](strip, rows - left, rows - left + left / 2);
    left -= left / 2;
  }
  if (left) by_height[left - 1](strip, rows - left, rows);
}
