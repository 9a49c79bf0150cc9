#include "kernels/gemm_copy.h"

#include "base/memory.h"
#include "simd/simd.h"

static void from_rows(size_t rows, size_t cols, const float *source, size_t source_stride, float *target) {
  size_t stride = align_up(cols, LANES), col = 0;
  for (; col + LANES <= cols; col += LANES) {
    for (size_t row = 0; row < rows; row++) {
      v_store(target + row * stride + col, v_load(source + row * source_stride + col));
    }
  }
  if (col == cols) return;
  for (size_t row = 0; row < rows; row++) {
    v_store(target + row * stride + col, v_load_first(source + row * source_stride + col, cols - col));
  }
}

/* Four lanes transpose cheaply on every instruction set. */
typedef float Quad __attribute__((vector_size(16), aligned(4), may_alias));

SIMD_INLINE void transpose_quads(const float *source, size_t source_stride, float *target, size_t stride) {
  Quad columns[4], pairs[4];
  UNROLL for (int i = 0; i < 4; i++) columns[i] = *(const Quad *)(source + i * source_stride);
  UNROLL for (int i = 0; i < 4; i += 2) {
    pairs[i] = __builtin_shufflevector(columns[i], columns[i + 1], 0, 4, 1, 5);
    pairs[i + 1] = __builtin_shufflevector(columns[i], columns[i + 1], 2, 6, 3, 7);
  }
  UNROLL for (int i = 0; i < 2; i++) {
    *(Quad *)(target + 2 * i * stride) = __builtin_shufflevector(pairs[i], pairs[i + 2], 0, 1, 4, 5);
    *(Quad *)(target + (2 * i + 1) * stride) = __builtin_shufflevector(pairs[i], pairs[i + 2], 2, 3, 6, 7);
  }
}

static void from_columns(size_t rows, size_t cols, const float *source, size_t source_stride, float *target) {
  size_t stride = align_up(cols, LANES), quad_rows = rows - rows % 4, quad_cols = cols - cols % 4;
  if (cols < stride) {
    for (size_t row = 1; row <= rows; row++) v_store(target + row * stride - LANES, v_zero());
  }
  for (size_t col = 0; col < quad_cols; col += 4) {
    for (size_t row = 0; row < quad_rows; row += 4) {
      transpose_quads(source + col * source_stride + row, source_stride, target + row * stride + col, stride);
    }
  }
  for (size_t col = quad_rows == rows ? quad_cols : 0; col < cols; col++) {
    for (size_t row = col < quad_cols ? quad_rows : 0; row < rows; row++) {
      target[row * stride + col] = source[col * source_stride + row];
    }
  }
}

const GemmCopyKernels PER_ISA(gemm_copy_kernels) = {from_rows, from_columns};
