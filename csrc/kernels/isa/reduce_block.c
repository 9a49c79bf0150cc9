#include "kernels/reduce_block.h"

#include <math.h>

#include "simd/simd.h"

enum { ROW_VECTORS = 4, STRIP_VECTORS = 8 };

SIMD_INLINE float identity(Reduction reduction) {
  return reduction == REDUCTION_SUM ? 0 : reduction == REDUCTION_MAX ? -INFINITY : INFINITY;
}

SIMD_INLINE vfloat combine(Reduction reduction, vfloat total, vfloat term) {
  if (reduction == REDUCTION_SUM) return total + term;
  return reduction == REDUCTION_MAX ? v_maximum(term, total) : v_minimum(term, total);
}

SIMD_INLINE float combine_lanes(Reduction reduction, vfloat x) {
  if (reduction == REDUCTION_SUM) return v_sum(x);
  return v_any(x != x) ? NAN : reduction == REDUCTION_MAX ? v_largest(x) : -v_largest(-x);
}

SIMD_INLINE void reduce_rows(Reduction reduction, size_t rows, size_t count, float divisor, const float *input,
                             float *output) {
  const size_t grouped = count - count % (ROW_VECTORS * LANES), body = count - count % LANES;
  for (size_t row = 0; row < rows; row++, input += count) {
    vfloat total = v_splat(identity(reduction));
    if (grouped) {
      vfloat totals[ROW_VECTORS];
      UNROLL for (int i = 0; i < ROW_VECTORS; i++) totals[i] = total;
      for (size_t col = 0; col < grouped; col += ROW_VECTORS * LANES) {
        UNROLL for (int i = 0; i < ROW_VECTORS; i++) totals[i] =
            combine(reduction, totals[i], v_load(input + col + i * LANES));
      }
      total = combine(reduction, combine(reduction, totals[0], totals[1]), combine(reduction, totals[2], totals[3]));
    }
    for (size_t col = grouped; col < body; col += LANES) total = combine(reduction, total, v_load(input + col));
    if (body < count)
      total = combine(reduction, total, v_load_first_or(input + body, count - body, identity(reduction)));
    output[row] = combine_lanes(reduction, total) / divisor;
  }
}

/* Reduces strips of `vectors` vectors from column `col` on, while they fit, and returns the column it reached. */
SIMD_INLINE size_t reduce_strips(Reduction reduction, int vectors, size_t col, size_t count, size_t cols, size_t stride,
                                 float divisor, const float *input, float *output) {
  for (; col + (size_t)vectors * LANES <= cols; col += (size_t)vectors * LANES) {
    vfloat totals[STRIP_VECTORS];
    UNROLL for (int i = 0; i < vectors; i++) totals[i] = v_splat(identity(reduction));
    for (size_t row = 0; row < count; row++) {
      const float *terms = input + row * stride + col;
      UNROLL for (int i = 0; i < vectors; i++) totals[i] = combine(reduction, totals[i], v_load(terms + i * LANES));
    }
    UNROLL for (int i = 0; i < vectors; i++)
        v_store(output + col + i * LANES, divisor == 1 ? totals[i] : totals[i] / divisor);
  }
  return col;
}

SIMD_INLINE void reduce_columns(Reduction reduction, size_t count, size_t cols, size_t stride, float divisor,
                                const float *input, float *output) {
  size_t col = reduce_strips(reduction, STRIP_VECTORS, 0, count, cols, stride, divisor, input, output);
  col = reduce_strips(reduction, 4, col, count, cols, stride, divisor, input, output);
  col = reduce_strips(reduction, 2, col, count, cols, stride, divisor, input, output);
  col = reduce_strips(reduction, 1, col, count, cols, stride, divisor, input, output);
  if (col == cols) return;
  vfloat total = v_splat(identity(reduction));
  for (size_t row = 0; row < count; row++)
    total = combine(reduction, total, v_load_first(input + row * stride + col, cols - col));
  v_store_first(output + col, total / divisor, cols - col);
}

#define DEFINE_REDUCER(name, reduction)                                                                   \
  static void name##_rows(size_t rows, size_t count, float divisor, const float *input, float *output) {  \
    reduce_rows(reduction, rows, count, divisor, input, output);                                          \
  }                                                                                                       \
  static void name##_columns(size_t count, size_t cols, size_t stride, float divisor, const float *input, \
                             float *output) {                                                             \
    reduce_columns(reduction, count, cols, stride, divisor, input, output);                               \
  }

DEFINE_REDUCER(sum, REDUCTION_SUM)
DEFINE_REDUCER(max, REDUCTION_MAX)
DEFINE_REDUCER(min, REDUCTION_MIN)

const ReduceKernels PER_ISA(reduce_kernels) = {{
    [REDUCTION_SUM] = {sum_rows, sum_columns},
    [REDUCTION_MAX] = {max_rows, max_columns},
    [REDUCTION_MIN] = {min_rows, min_columns},
}};
