#include "kernels/normalize_rows.h"

#include <math.h>

#include "simd/simd.h"

enum { SUM_BLOCK = 128 * LANES }; /* Longer sums continue in double precision. */

SIMD_INLINE vfloat add_term(vfloat sum, vfloat x, float center, bool squares) {
  return squares ? v_fma(x - center, x - center, sum) : sum + x;
}

/* Each row's mean, or that of its squared distances from its center. */
SIMD_INLINE void average(int rows, size_t cols, const float *input, const float *centers, bool squares, float *means) {
  const size_t body = cols / LANES * LANES;
  vfloat sums[NORMALIZED_TOGETHER];
  double totals[NORMALIZED_TOGETHER];
  UNROLL for (int r = 0; r < rows; r++) {
    totals[r] = 0;
    sums[r] = v_zero();
    if (body == cols) continue;
    sums[r] = add_term(sums[r], v_load_first_or(input + r * cols + body, cols - body, centers[r]), centers[r], squares);
  }
  size_t col = 0;
  do {
    for (size_t stop = size_min(body, col + SUM_BLOCK); col < stop; col += LANES) {
      UNROLL for (int r = 0; r < rows; r++) {
        sums[r] = add_term(sums[r], v_load(input + r * cols + col), centers[r], squares);
      }
    }
    UNROLL for (int r = 0; r < rows; r++) {
      totals[r] += v_sum(sums[r]);
      sums[r] = v_zero();
    }
  } while (col < body);
  UNROLL for (int r = 0; r < rows; r++) means[r] = (float)(totals[r] * (1 / (double)(ptrdiff_t)cols));
}

SIMD_INLINE float adjust(const Adjustment *adjustment, float value) {
  value *= adjustment->scale;
  return (adjustment->floor > value ? adjustment->floor : value) + adjustment->offset;
}

SIMD_INLINE vfloat load_lanes(const float *source, size_t lanes) {
  return lanes == LANES ? v_load(source) : v_load_first(source, lanes);
}

SIMD_INLINE void write_lanes(int rows, const Normalization *job, size_t col, size_t lanes, const float *centers,
                             const float *factors, const float *input, float *output) {
  vfloat gamma = job->gamma ? load_lanes(job->gamma + col, lanes) : v_splat(1);
  vfloat beta = job->beta ? load_lanes(job->beta + col, lanes) : v_splat(-0.0f);
  vfloat x[NORMALIZED_TOGETHER];
  UNROLL for (int r = 0; r < rows; r++) x[r] = load_lanes(input + r * job->cols + col, lanes);
  UNROLL for (int r = 0; r < rows; r++) {
    vfloat result = v_fma((x[r] - centers[r]) * factors[r], gamma, beta);
    if (lanes == LANES) {
      v_store(output + r * job->cols + col, result);
    } else {
      v_store_first(output + r * job->cols + col, result, lanes);
    }
  }
}

SIMD_INLINE void normalize_together(int rows, const Normalization *job, const float *input, float *output) {
  const RowDivisor *divisor = &job->divisor;
  float means[NORMALIZED_TOGETHER] = {0}, centers[NORMALIZED_TOGETHER] = {0}, factors[NORMALIZED_TOGETHER];
  if (job->subtracts_mean || divisor->is_centered) average(rows, job->cols, input, centers, false, means);
  UNROLL for (int r = 0; r < rows; r++) centers[r] = divisor->is_centered ? means[r] : 0;
  average(rows, job->cols, input, centers, true, factors);
  UNROLL for (int r = 0; r < rows; r++) {
    factors[r] = job->gain / adjust(&divisor->after_root, sqrtf(adjust(&divisor->before_root, factors[r])));
    centers[r] = job->subtracts_mean ? means[r] : 0;
  }
  size_t col = 0;
  for (; col + LANES <= job->cols; col += LANES) write_lanes(rows, job, col, LANES, centers, factors, input, output);
  if (col < job->cols) write_lanes(rows, job, col, job->cols % LANES, centers, factors, input, output);
}

static void normalize(const Normalization *shared, size_t rows, const float *input, float *output) {
  const Normalization job = *shared;
  size_t row = 0;
  for (; row + NORMALIZED_TOGETHER <= rows; row += NORMALIZED_TOGETHER) {
    normalize_together(NORMALIZED_TOGETHER, &job, input + row * job.cols, output + row * job.cols);
  }
  for (; row < rows; row++) normalize_together(1, &job, input + row * job.cols, output + row * job.cols);
}

const NormalizeKernels PER_ISA(normalize_kernels) = {normalize};
