#include "kernels/gemv.h"

#include "simd/simd.h"

enum { COMBINED_ROWS = 8, DOTTED_COLUMNS = 4 };

SIMD_INLINE void combine_vector(int count, const vfloat *factors, const float *b, size_t stride, size_t lanes,
                                float *output) {
  vfloat sum = factors[0] * (lanes == LANES ? v_load(b) : v_load_first(b, lanes));
  UNROLL for (int k = 1; k < count; k++) {
    sum = v_fma(factors[k], lanes == LANES ? v_load(b + k * stride) : v_load_first(b + k * stride, lanes), sum);
  }
  v_store_first(output, sum + (lanes == LANES ? v_load(output) : v_load_first(output, lanes)), lanes);
}

/* Adds `count` rows of b, each times its element of a, to the output. */
SIMD_INLINE void combine(int count, size_t cols, const float *a, size_t a_stride, const float *b, size_t b_stride,
                         float *output) {
  vfloat factors[COMBINED_ROWS];
  UNROLL for (int k = 0; k < count; k++) factors[k] = v_splat(a[k * a_stride]);
  size_t col = 0;
  for (; col + LANES <= cols; col += LANES) combine_vector(count, factors, b + col, b_stride, LANES, output + col);
  if (cols % LANES) combine_vector(count, factors, b + col, b_stride, cols % LANES, output + col);
}

static void combine_rows(size_t rows, size_t depth, size_t cols, const Matrix *a, const Matrix *b, float *output,
                         size_t output_stride) {
  for (size_t row = 0; row < rows; row++) memset(output + row * output_stride, 0, cols * sizeof(float));
  for (size_t k = 0, count; k < depth; k += count) {
    count = depth - k < COMBINED_ROWS ? 1 : COMBINED_ROWS;
    for (size_t row = 0; row < rows; row++) {
      const float *factors = a->data + row * a->row_stride + k * a->col_stride, *terms = b->data + k * b->row_stride;
      float *sums = output + row * output_stride;
      if (count == 1) {
        combine(1, cols, factors, a->col_stride, terms, b->row_stride, sums);
      } else {
        combine(COMBINED_ROWS, cols, factors, a->col_stride, terms, b->row_stride, sums);
      }
    }
  }
}

/* The dot products of a with `count` columns of b. */
SIMD_INLINE void dot(int count, size_t depth, const float *a, const float *b, size_t stride, float *output) {
  vfloat even[DOTTED_COLUMNS], odd[DOTTED_COLUMNS];
  UNROLL for (int j = 0; j < count; j++) even[j] = odd[j] = v_zero();
  size_t k = 0;
  for (; k + 2 * LANES <= depth; k += 2 * LANES) {
    UNROLL for (int j = 0; j < count; j++) {
      even[j] = v_fma(v_load(a + k), v_load(b + j * stride + k), even[j]);
      odd[j] = v_fma(v_load(a + k + LANES), v_load(b + j * stride + k + LANES), odd[j]);
    }
  }
  for (; k < depth; k += LANES) {
    size_t lanes = size_min(depth - k, LANES);
    UNROLL for (int j = 0; j < count; j++) {
      even[j] = v_fma(v_load_first(a + k, lanes), v_load_first(b + j * stride + k, lanes), even[j]);
    }
  }
  UNROLL for (int j = 0; j < count; j++) output[j] = v_sum(even[j] + odd[j]);
}

static void dot_columns(size_t rows, size_t depth, size_t cols, const Matrix *a, const Matrix *b, float *output,
                        size_t output_stride) {
  for (size_t col = 0, count; col < cols; col += count) {
    count = cols - col < DOTTED_COLUMNS ? 1 : DOTTED_COLUMNS;
    for (size_t row = 0; row < rows; row++) {
      const float *left = a->data + row * a->row_stride, *right = b->data + col * b->col_stride;
      float *sums = output + row * output_stride + col;
      if (count == 1) {
        dot(1, depth, left, right, b->col_stride, sums);
      } else {
        dot(DOTTED_COLUMNS, depth, left, right, b->col_stride, sums);
      }
    }
  }
}

const GemvKernels PER_ISA(gemv_kernels) = {combine_rows, dot_columns};
