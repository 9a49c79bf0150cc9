#include "kernels/gemm_block.h"

#include "kernels/gemm_copy.h"

enum {
  /* A part of a panel that stays in the second-level cache while the rows pass by. Parts that fit the first are no
   * faster to read, and have the sums reloaded more often. */
  PANEL_BLOCK_FLOATS = 16 * 1024,
  ACTIVATION_FLOATS = 4096, /* Outputs that are gathered for one call of the activation. */
  PACKED_ROWS_AT_ONCE = 16, /* Few enough for the processor to follow each as a stream. */
  PACKED_COLUMN_LENGTH = 64,
};

void pack_panels(size_t depth, size_t cols, Span rows, Matrix weights, float *panels) {
  const StripKernels *kernels = strip_kernels();
  bool by_rows = weights.col_stride == 1;
  PaddedCopy *copy = by_rows ? gemm_copy_kernels()->from_rows : gemm_copy_kernels()->from_columns;
  size_t stride = by_rows ? weights.row_stride : weights.col_stride;
  size_t step = by_rows ? PACKED_ROWS_AT_ONCE : PACKED_COLUMN_LENGTH, end = rows.begin + rows.count;
  for (size_t row = rows.begin; row < end; row += step) {
    for (size_t col = 0, width; col < cols; col += width) {
      width = panel_width(kernels, cols - col);
      copy(size_min(step, end - row), width, matrix_from(weights, row, col).data, stride,
           panels + col * depth + row * padded_cols(kernels, width));
    }
  }
}

/* How much of a panel one strip takes: several whole taps, or a part of one. */
typedef struct {
  size_t taps, depth;
} DepthStep;

static DepthStep choose_depth_step(const StripKernels *kernels, size_t taps, size_t depth) {
  if (taps * depth * kernels->panel_cols <= PANEL_BLOCK_FLOATS) return (DepthStep){taps, depth};
  size_t most = PANEL_BLOCK_FLOATS / kernels->panel_cols;
  if (depth > most) return (DepthStep){1, align_up(divide_up(depth, divide_up(depth, most)), 16)};
  return (DepthStep){divide_up(taps, divide_up(taps, most / depth)), depth};
}

/* Spreads the prefetches evenly over the block's arithmetic. */
static size_t prefetch_rate(const GemmBlock *block) {
  if (block->next_panels) return size_min(divide_up(2 * CACHE_LINE, divide_up(block->rows, TILE_ROWS)), CACHE_LINE);
  if (block->next_input) return size_min(divide_up(2 * TILE_ROWS * CACHE_LINE, block->cols), CACHE_LINE);
  return 0;
}

static void multiply_panel(const StripKernels *kernels, const GemmBlock *block, DepthStep step, size_t col,
                           Strip *strip) {
  const Epilogue *epilogue = &block->epilogue;
  strip->panel = block->panels + col * block->taps * block->depth;
  strip->output = block->output + col;
  strip->accumulates = block->accumulates;
  for (size_t tap = 0; tap < block->taps; tap += step.taps) {
    strip->taps = size_min(step.taps, block->taps - tap);
    if (block->input.pointers) strip->input.pointers = block->input.pointers + tap * block->input.stride;
    for (size_t k = 0; k < block->depth; k += step.depth) {
      strip->depth = size_min(step.depth, block->depth - k);
      strip->input.offset = block->input.offset + k;
      bool last = tap + strip->taps == block->taps && k + strip->depth == block->depth;
      strip->scale = last && block->scale ? block->scale + col : NULL;
      strip->bias = last && block->bias ? block->bias + col : NULL;
      strip->residual = last && epilogue->residual ? epilogue->residual + col : NULL;
      strip->clamps = last && epilogue_clamps(epilogue);
      const float *following = strip->panel + strip->taps * strip->depth * padded_cols(kernels, strip->cols);
      if (block->next_panels) {
        strip->prefetch = (uintptr_t)(last && col + strip->cols == block->cols ? block->next_panels : following);
      }
      kernels->multiply(strip);
      strip->panel = following;
      strip->accumulates = true;
    }
  }
}

void gemm_block_multiply(const StripKernels *kernels, const GemmBlock *block) {
  Strip strip;
  strip.rows = block->rows;
  strip.input = block->input;
  strip.output_stride = block->output_stride;
  strip.low = block->epilogue.low;
  strip.high = block->epilogue.high;
  strip.prefetch = (uintptr_t)(block->next_input ? block->next_input : block->panels);
  strip.prefetch_rate = prefetch_rate(block);
  DepthStep step = choose_depth_step(kernels, block->taps, block->depth);
  const Program *activation = block->epilogue.activation;
  for (size_t col = 0, activated = 0; col < block->cols;) {
    strip.cols = panel_width(kernels, block->cols - col);
    multiply_panel(kernels, block, step, col, &strip);
    col += strip.cols;
    if (activation && (col == block->cols || block->rows * (col - activated) >= ACTIVATION_FLOATS)) {
      program_apply_in_place(activation, block->rows, col - activated, block->output + activated, block->output_stride);
      activated = col;
    }
  }
}
