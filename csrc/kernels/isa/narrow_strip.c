#include "kernels/narrow_strip.h"

#include "kernels/isa/sums.h"

enum { TILE_SUMS = REGISTERS / 2 };

#define FOUR_LANES(F, n, first) F(n, first), F(n, first + 1), F(n, first + 2), F(n, first + 3)
#if LANES == 4
#define EACH_LANE(F, n) FOUR_LANES(F, n, 0)
#elif LANES == 8
#define EACH_LANE(F, n) FOUR_LANES(F, n, 0), FOUR_LANES(F, n, 4)
#else
#define EACH_LANE(F, n) FOUR_LANES(F, n, 0), FOUR_LANES(F, n, 4), FOUR_LANES(F, n, 8), FOUR_LANES(F, n, 12)
#endif
#define OF_PAIR(member, lane) (2 * (lane) + (member))
#define FLIPPED(bit, lane) (((lane) ^ (bit)) % LANES)

/* The sums of neighbouring lanes: those of a, then those of b. */
SIMD_INLINE vfloat add_pairs(vfloat a, vfloat b) {
  return __builtin_shufflevector(a, b, EACH_LANE(OF_PAIR, 0)) + __builtin_shufflevector(a, b, EACH_LANE(OF_PAIR, 1));
}

/* Lane i gets lane i ^ bit. */
SIMD_INLINE vfloat flip_lanes(vfloat x, int bit) {
  if (bit == 1) return __builtin_shufflevector(x, x, EACH_LANE(FLIPPED, 1));
  if (bit == 2) return __builtin_shufflevector(x, x, EACH_LANE(FLIPPED, 2));
  return __builtin_shufflevector(x, x, EACH_LANE(FLIPPED, 4));
}

SIMD_INLINE int tile_rows(int width) {
  int rows = TILE_SUMS / (width + width % 2);
  return width == 1 ? NARROW_TILE_ROWS : rows;
}

SIMD_INLINE vfloat load_lanes(const float *source, size_t count) {
  return count == LANES ? load_once(source) : v_load_first(source, count);
}

SIMD_INLINE void multiply_step(int width, const float *const *input, size_t k, size_t count, const float *weights,
                               vfloat *sums) {
  vfloat factors[MOST_MERGED_GROUP];
  UNROLL for (int j = 0; j < width; j++) factors[j] = v_load(weights + j * LANES);
  UNROLL for (int r = 0; r < tile_rows(width); r++) {
    vfloat values = load_lanes(input[r] + k, count);
    UNROLL for (int j = 0; j < width; j++) accumulate_product(&sums[r * width + j], values, factors[j]);
  }
}

/* Sum j of row r is sums[r * width + j]. */
SIMD_INLINE void accumulate(int width, const NarrowStrip *strip, size_t depth, size_t row, vfloat *sums) {
  const float *weights = strip->weights, *const *pointers = strip->input.pointers + row;
  UNROLL for (int i = 0; i < tile_rows(width) * width; i++) sums[i] = v_load(weights + i % width * LANES);
  for (size_t tap = 0; tap < strip->taps; tap++, pointers += strip->input.stride) {
    const float *input[NARROW_TILE_ROWS];
    UNROLL for (int r = 0; r < tile_rows(width); r++) input[r] = pointers[r];
    size_t k = strip->input.offset;
    for (size_t steps = depth / LANES; steps; steps--, k += LANES) {
      multiply_step(width, input, k, LANES, weights += width * LANES, sums);
    }
    if (depth % LANES) multiply_step(width, input, k, depth % LANES, weights += width * LANES, sums);
  }
}

SIMD_INLINE void finish(const NarrowStrip *strip, size_t offset, size_t count, vfloat sums) {
  if (strip->residual) sums += v_load_first(strip->residual + offset, count);
  v_store_first(strip->output + offset, v_clamp(sums, v_splat(strip->low), v_splat(strip->high)), count);
}

/* Leaves the total of sums[i] in the i-th float of the array. */
SIMD_INLINE void total_lanes(int count, vfloat *sums) {
  UNROLL for (int level = 0; level < __builtin_ctz(LANES); level++) {
    UNROLL for (int i = 0; i < TILE_SUMS / 2; i++) {
      if (2 * i < count) sums[i] = add_pairs(sums[2 * i], sums[2 * i + (2 * i + 1 < count)]);
    }
    count = (count + 1) / 2;
  }
}

SIMD_INLINE void multiply_dots(int width, const NarrowStrip *strip) {
  enum { MOST_VECTORS = (TILE_SUMS + LANES - 1) / LANES };
  const int height = tile_rows(width), vectors = (height * width + LANES - 1) / LANES;
  for (size_t row = 0; row < strip->rows; row += height) {
    vfloat sums[TILE_SUMS];
    accumulate(width, strip, strip->depth, row, sums);
    total_lanes(height * width, sums);
    size_t rows = strip->rows - row < (size_t)height ? strip->rows - row : (size_t)height;
    if (strip->output_stride == (size_t)width && rows == (size_t)height) {
      UNROLL for (int v = 0; v < vectors; v++) {
        finish(strip, row * width + v * LANES, v + 1 < vectors ? LANES : height * width - v * LANES, sums[v]);
      }
    } else {
      float totals[(MOST_VECTORS + 1) * LANES];
      UNROLL for (int v = 0; v < vectors; v++) v_store(totals + v * LANES, sums[v]);
      v_store(totals + vectors * LANES, v_zero());
      for (size_t r = 0; r < rows; r++)
        finish(strip, (row + r) * strip->output_stride, width, v_load(totals + r * width));
    }
  }
}

SIMD_INLINE void multiply_groups(int width, const NarrowStrip *strip, size_t cols) {
  for (size_t row = 0; row < strip->rows; row += tile_rows(width)) {
    vfloat sums[TILE_SUMS];
    accumulate(width, strip, cols, row, sums);
    UNROLL for (int r = 0; r < tile_rows(width); r++) {
      vfloat *own = sums + r * width;
      UNROLL for (int j = width - 1; j > 0; j--) {
        int bit = j >= 4 ? 4 : j >= 2 ? 2 : 1;
        own[j - bit] += flip_lanes(own[j], bit);
      }
      if (row + r < strip->rows) finish(strip, (row + r) * strip->output_stride, cols, own[0]);
    }
  }
}

#define DEFINE_DOTS(width) \
  static void dots_##width(const NarrowStrip *strip) { multiply_dots(width, strip); }
DEFINE_DOTS(1)
DEFINE_DOTS(2)
DEFINE_DOTS(3)
DEFINE_DOTS(4)

#define DEFINE_GROUPS(width)                                                                                          \
  static void groups_##width(const NarrowStrip *strip) {                                                              \
    strip->cols == LANES ? multiply_groups(width, strip, LANES) : multiply_groups(width, strip, strip->cols % LANES); \
  }
DEFINE_GROUPS(2)
#if LANES >= 8
DEFINE_GROUPS(4)
#endif
#if LANES >= 16
DEFINE_GROUPS(8)
#endif

const NarrowKernels PER_ISA(narrow_kernels) = {
    LANES,
    {NULL, dots_1, dots_2, dots_3, dots_4},
    {
        [2] = groups_2,
#if LANES >= 8
        [4] = groups_4,
#endif
#if LANES >= 16
        [8] = groups_8,
#endif
    },
};
