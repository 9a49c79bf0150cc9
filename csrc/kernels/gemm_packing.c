/* Constant weights, into the layout of gemm_plan.h and back. */
#include <string.h>

#include "base/thread_pool.h"
#include "kernels/gemm_plan.h"

enum {
  PACK_ROWS = 64, /* The block of weights that a thread packs at a time. */
  PACK_COLS = 512,
  LEAST_LOSSLESS_DEPTH = 128, /* From here on, one more multiplication of each sum costs under 1%. */
};

bool gemm_packs_losslessly(size_t depth) { return depth >= LEAST_LOSSLESS_DEPTH; }

typedef struct {
  size_t depth, cols, row_blocks, column_parts;
  Matrix weights;
  const float *scale; /* Only if it goes into the weights. */
  float *packed;
} Packing;

static void scale_panels(const StripKernels *kernels, size_t depth, size_t cols, Span rows, const float *scale,
                         float *panels) {
  for (size_t col = 0, width; col < cols; col += width) {
    width = panel_width(kernels, cols - col);
    for (size_t row = rows.begin; row < rows.begin + rows.count; row++) {
      float *weights = panels + col * depth + row * padded_cols(kernels, width);
      for (size_t i = 0; i < width; i++) weights[i] *= scale[col + i];
    }
  }
}

static void pack_blocks(void *argument, size_t begin, size_t end, int thread) {
  (void)thread;
  const Packing *job = argument;
  const StripKernels *kernels = strip_kernels();
  for (size_t block = begin; block < end; block++) {
    size_t row = block % job->row_blocks * PACK_ROWS, part = block / job->row_blocks, group = part / job->column_parts;
    Span rows = {row, size_min(PACK_ROWS, job->depth - row)};
    Span cols = column_part(kernels, job->cols, job->column_parts, part % job->column_parts);
    size_t col = group * job->cols + cols.begin;
    float *panels = job->packed + group * group_floats(kernels, job->depth, job->cols) + cols.begin * job->depth;
    pack_panels(job->depth, cols.count, rows, matrix_from(job->weights, 0, col), panels);
    if (job->scale) scale_panels(kernels, job->depth, cols.count, rows, job->scale + col, panels);
  }
}

size_t grouped_packed_size(size_t groups, size_t depth, size_t cols) {
  size_t lanes = strip_kernels()->lanes, row_size = saturating_mul((cols - 1) / lanes + 1, lanes * sizeof(float));
  return saturating_mul(saturating_mul(groups, saturating_add(depth, 2)), row_size);
}

void grouped_pack(Compute *compute, size_t groups, size_t depth, size_t cols, Matrix weights, const float *scale,
                  const float *bias, float *packed) {
  const StripKernels *kernels = strip_kernels();
  size_t padded = padded_cols(kernels, cols);
  Packing job = {depth, cols, divide_up(depth, PACK_ROWS), divide_up(cols, PACK_COLS), weights, NULL, packed};
  if (!gemm_packs_losslessly(depth)) job.scale = scale;
  size_t cost = size_min(depth, PACK_ROWS) * padded_cols(kernels, cols / job.column_parts) / 2;
  parallel_for(compute->threads, groups * job.column_parts * job.row_blocks, cost, pack_blocks, &job);
  for (size_t group = 0; group < groups; group++) {
    float *biases = packed + group * group_floats(kernels, depth, cols) + depth * padded, *scales = biases + padded;
    for (size_t col = 0; col < padded; col++) {
      biases[col] = bias && col < cols ? bias[group * cols + col] : 0;
      scales[col] = scale && col < cols ? scale[group * cols + col] : 1;
    }
  }
}

void grouped_unpack(size_t groups, size_t depth, size_t cols, const float *packed, float *weights, size_t row_stride,
                    size_t col_stride) {
  const StripKernels *kernels = strip_kernels();
  for (size_t group = 0; group < groups; group++, packed += group_floats(kernels, depth, cols)) {
    for (size_t col = 0, width; col < cols; col += width) {
      width = panel_width(kernels, cols - col);
      for (size_t row = 0; row < depth; row++) {
        const float *source = packed + col * depth + row * padded_cols(kernels, width);
        float *target = weights + row * row_stride + (group * cols + col) * col_stride;
        for (size_t i = 0; i < width; i++) memcpy(target + i * col_stride, source + i, sizeof(float));
      }
    }
  }
}

size_t gemm_packed_size(size_t depth, size_t cols) { return grouped_packed_size(1, depth, cols); }

void gemm_pack(Compute *compute, size_t depth, size_t cols, Matrix weights, const float *scale, const float *bias,
               float *packed) {
  grouped_pack(compute, 1, depth, cols, weights, scale, bias, packed);
}

void gemm_unpack(size_t depth, size_t cols, const float *packed, float *weights, size_t row_stride, size_t col_stride) {
  grouped_unpack(1, depth, cols, packed, weights, row_stride, col_stride);
}
