#include "kernels/softmax_rows.h"

#include "base/memory.h"
#include "simd/math.h"

enum { SUM_BLOCK = 64 * LANES }; /* Longer sums continue in double precision. */

/* May ignore NaN, which reaches the sum anyway. */
SIMD_INLINE float row_maximum(const float *row, size_t body, vfloat tail) {
  vfloat even = tail, odd = tail;
  size_t col = 0;
  for (; col + 4 * LANES <= body; col += 4 * LANES) {
    even = v_max(even, v_max(v_load(row + col), v_load(row + col + LANES)));
    odd = v_max(odd, v_max(v_load(row + col + 2 * LANES), v_load(row + col + 3 * LANES)));
  }
  for (; col < body; col += LANES) even = v_max(even, v_load(row + col));
  return v_largest(v_max(even, odd));
}

/* A row is a body of whole vectors and a tail of 1 to LANES elements, which stays in a register. */
SIMD_INLINE void normalise_rows(size_t rows, size_t cols, const float *input, float *output, bool logarithm) {
  const size_t body = (cols - 1) / LANES * LANES;
  for (; rows; rows--, input += cols, output += cols) {
    vfloat tail = v_load_first_or(input + body, cols - body, -INFINITY);
    vfloat maximum = v_splat(row_maximum(input, body, tail));
    vfloat tail_weights = v_decay(maximum - tail), sums = tail_weights;
    double total = 0;
    size_t col = 0;
    do {
      for (size_t stop = size_min(body, col + SUM_BLOCK); col < stop; col += LANES) {
        vfloat weights = v_decay(maximum - v_load(input + col));
        if (!logarithm) v_store(output + col, weights);
        sums += weights;
      }
      total += v_sum(sums);
      sums = v_zero();
    } while (col < body);
    if (logarithm) {
      float log_total = logf((float)total);
      for (col = 0; col < body; col += LANES) v_store(output + col, v_load(input + col) - maximum - log_total);
      v_store_first(output + body, tail - maximum - log_total, cols - body);
    } else {
      float scale = 1 / (float)total;
      for (col = 0; col < body; col += LANES) v_store(output + col, v_load(output + col) * scale);
      v_store_first(output + body, tail_weights * scale, cols - body);
    }
  }
}

static void softmax_rows(size_t rows, size_t cols, const float *input, float *output) {
  normalise_rows(rows, cols, input, output, false);
}

static void log_softmax_rows(size_t rows, size_t cols, const float *input, float *output) {
  normalise_rows(rows, cols, input, output, true);
}

const SoftmaxKernels PER_ISA(softmax_kernels) = {softmax_rows, log_softmax_rows};
