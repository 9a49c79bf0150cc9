#include "kernels/gemm_plan.h"

#include "kernels/bfloat16_pairs.h"

enum {
  /* Weights up to this size stay in the second-level cache while blocks of rows stream through it. */
  CACHED_WEIGHT_FLOATS = 24 * 1024,
  STREAMED_BLOCK_FLOATS = 40 * 1024, /* The inputs and outputs of such a block. */
  /* Larger weights stream past a block of input that stays in the second-level cache. */
  CACHED_INPUT_FLOATS = 56 * 1024,
  LEAST_CACHED_ROWS = 54,
  MOST_BLOCK_ROWS = 204,
  WEIGHT_DOMINANCE = 2, /* Threads divide the columns when weights outnumber inputs by more than this. */
  TASKS_PER_THREAD = 6,
  LEAST_TASK_CYCLES = 10000,
  MEMORY_BOUND_ROWS = 6, /* Fewer rows take as long as these, because they wait for the weights. */
  COMMON_TILE_ROWS = 12, /* Whole tiles, whatever the panel's width. */
};

static size_t block_rows(const PackedProduct *product, bool weights_stay_cached) {
  size_t row_floats = divide_up(product->input_floats, product->rows);
  if (weights_stay_cached) {
    size_t rows = STREAMED_BLOCK_FLOATS / (row_floats + product->groups * product->cols);
    return size_min(size_max(rows - rows % COMMON_TILE_ROWS, COMMON_TILE_ROWS), MOST_BLOCK_ROWS);
  }
  row_floats = size_min(row_floats, product->taps * product->depth);
  return size_min(size_max(CACHED_INPUT_FLOATS / row_floats, LEAST_CACHED_ROWS), MOST_BLOCK_ROWS);
}

GemmPlan gemm_plan(const PackedProduct *product, int threads, size_t row_limit) {
  const StripKernels *kernels = product->has_pairs ? pair_strip_kernels() : strip_kernels();
  size_t rows = product->rows, cols = product->groups * padded_cols(kernels, product->cols);
  size_t weights = product->taps * product->depth * cols;
  size_t cost = size_max(rows, MEMORY_BOUND_ROWS) * (weights / (2 * kernels->lanes) + 1) +
                rows * cols / 16 * epilogue_cost(product->epilogue);
  size_t crew = size_min((size_t)threads, cost / LEAST_TASK_CYCLES + 1);

  GemmPlan plan = {.product = product, .kernels = kernels, .panels = panel_count(kernels, product->cols)};
  plan.weights_stay_cached = weights <= CACHED_WEIGHT_FLOATS;
  bool has_wide_panel = product->cols > plan.panels * kernels->panel_cols;
  plan.row_unit = has_wide_panel ? COMMON_TILE_ROWS : TILE_ROWS;
  size_t all_panels = product->groups * plan.panels, most_blocks = size_max(rows / plan.row_unit, 1);
  bool by_rows = weights <= WEIGHT_DOMINANCE * product->input_floats && most_blocks >= 2 * crew;
  plan.column_parts = by_rows ? 1 : size_min(crew, all_panels);
  size_t row_blocks =
      divide_up(rows, size_min(block_rows(product, plan.weights_stay_cached), size_max(row_limit, COMMON_TILE_ROWS)));
  plan.row_blocks = size_min(align_up(row_blocks, divide_up(crew, plan.column_parts)), most_blocks);

  size_t wanted = crew == 1 ? 1 : size_min(crew * TASKS_PER_THREAD, cost / LEAST_TASK_CYCLES);
  size_t parts = plan.column_parts * plan.row_blocks;
  plan.chunks_per_part = size_min(divide_up(wanted, parts), all_panels / plan.column_parts);
  plan.tasks = parts * plan.chunks_per_part;
  plan.task_cost = cost / plan.tasks + 1;
  plan.most_rows = size_min(rows / plan.row_blocks + plan.row_unit, rows);
  return plan;
}

size_t gemm_most_task_rows(void) { return MOST_BLOCK_ROWS + COMMON_TILE_ROWS; }

Span gemm_task_rows(const GemmPlan *plan, size_t task) {
  size_t block = task / plan->chunks_per_part % plan->row_blocks;
  return row_part(plan->product->rows, plan->row_unit, plan->row_blocks, block);
}

/* The task's panels, counted through all the groups. */
static Span task_panels(const GemmPlan *plan, size_t task) {
  size_t panels = plan->product->groups * plan->panels, chunks = plan->column_parts * plan->chunks_per_part;
  if (chunks == 1) return (Span){0, panels};
  size_t part = task / (plan->chunks_per_part * plan->row_blocks);
  size_t chunk = part * plan->chunks_per_part + task % plan->chunks_per_part, begin = chunk * panels / chunks;
  return (Span){begin, (chunk + 1) * panels / chunks - begin};
}

void gemm_task_run(const GemmPlan *plan, size_t task, Span rows, GemmInput input) {
  const PackedProduct *product = plan->product;
  const StripKernels *kernels = plan->kernels;
  size_t depth = product->taps * product->depth,
         stride = epilogue_stride(product->epilogue, product->groups * product->cols);
  Span panels = task_panels(plan, task);
  for (size_t group = panels.begin / plan->panels, first = panels.begin % plan->panels; panels.count; group++) {
    size_t count = size_min(panels.count, plan->panels - first);
    Span cols = panel_span(kernels, product->cols, first, first + count);
    size_t offset = rows.begin * stride + group * product->cols + cols.begin;
    const float *packed = product->packed + group * group_floats(kernels, depth, product->cols);
    const float *weights = packed + cols.begin * depth;
    bool prefetches_input = plan->weights_stay_cached && !input.pointers;
    GemmBlock block = {
        .rows = rows.count,
        .cols = cols.count,
        .taps = product->taps,
        .depth = product->depth,
        .input = {input.data, input.pointers, input.stride, input.offset + group * product->depth},
        .panels = weights,
        .scale = gemm_packs_losslessly(depth) ? packed_scale(kernels, depth, product->cols, packed) + cols.begin : NULL,
        .bias = packed_bias(kernels, depth, product->cols, packed) + cols.begin,
        .epilogue = epilogue_from(*product->epilogue, offset),
        .output = product->output + offset,
        .output_stride = stride,
        .next_panels = plan->weights_stay_cached ? NULL : weights + depth * padded_cols(kernels, cols.count),
        .next_input = prefetches_input ? input.data + rows.count * input.stride : NULL,
    };
    gemm_block_multiply(kernels, &block);
    panels.count -= count;
    first = 0;
  }
}
