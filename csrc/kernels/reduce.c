#include "kernels/reduce.h"

#include "base/thread_pool.h"
#include "kernels/reduce_block.h"

enum {
  TILE_COLS = 256,
  LEAF_ROWS = 64,     /* The most terms that a column adds in sequence. */
  LEAF_TERMS = 1024,  /* Likewise for a row, which spreads them over many lanes. */
  FOLDED_COLS = 128,  /* Narrow rows are laid side by side up to this width, to fill the vectors. */
  PART_TERMS = 65536, /* The least that repays a thread of its own. */
  PARTIAL_FLOATS = 4096,
  TERMS_PER_CYCLE = 6,
  CYCLES_PER_ITEM = 10,
};

/* Halves the rows until they make a leaf. At most TILE_COLS columns. */
static void reduce_tree(const Reducer *reducer, size_t count, size_t cols, size_t stride, float divisor,
                        const float *input, float *output) {
  if (stride == 1 && count <= LEAF_TERMS) {
    reducer->rows(1, count, divisor, input, output);
  } else if (count <= LEAF_ROWS) {
    reducer->columns(count, cols, stride, divisor, input, output);
  } else {
    float halves[2 * cols];
    size_t first = count / 2;
    reduce_tree(reducer, first, cols, stride, 1, input, halves);
    reduce_tree(reducer, count - first, cols, stride, 1, input + first * stride, halves + cols);
    reducer->columns(2, cols, cols, divisor, halves, output);
  }
}

static void reduce_tile(const Reducer *reducer, size_t count, size_t cols, size_t stride, float divisor,
                        const float *input, float *output) {
  if (stride > FOLDED_COLS / 2 || count * stride <= LEAF_TERMS) {
    reduce_tree(reducer, count, cols, stride, divisor, input, output);
    return;
  }
  /* The folded rows' results, then one row for the rows left over. */
  float partials[FOLDED_COLS + FOLDED_COLS / 2];
  size_t fold = FOLDED_COLS / cols, width = fold * cols, folded = count / fold;
  reduce_tree(reducer, folded, width, width, 1, input, partials);
  reduce_tree(reducer, count % fold, cols, cols, 1, input + folded * width, partials + width);
  reduce_tree(reducer, fold + 1, cols, cols, divisor, partials, output);
}

/* Reduces each of `parts` shares of the middle axis on its own, into [outer][parts][inner]. An item is one tile of
 * the columns of one part. */
typedef struct {
  const Reducer *reducer;
  size_t count, inner, parts;
  float divisor;
  const float *input;
  float *output;
} Task;

static void reduce_tiles(void *argument, size_t begin, size_t end, int thread __attribute__((unused))) {
  const Task *task = argument;
  size_t inner = task->inner, tiles = divide_up(inner, TILE_COLS), share = divide_up(task->count, task->parts);
  size_t col = begin % tiles * TILE_COLS, part = begin / tiles % task->parts, outer = begin / tiles / task->parts;
  for (size_t item = begin; item < end; item++) {
    size_t first = size_min(part * share, task->count);
    reduce_tile(task->reducer, size_min(share, task->count - first), size_min(TILE_COLS, inner - col), inner,
                task->divisor, task->input + (outer * task->count + first) * inner + col,
                task->output + (outer * task->parts + part) * inner + col);
    if ((col += TILE_COLS) < inner) continue;
    col = 0;
    if (++part < task->parts) continue;
    part = 0;
    outer++;
  }
}

static void reduce_short_rows(void *argument, size_t begin, size_t end, int thread __attribute__((unused))) {
  const Task *task = argument;
  task->reducer->rows(end - begin, task->count, task->divisor, task->input + begin * task->count, task->output + begin);
}

static void run_task(int threads, size_t outer, Task task) {
  size_t tiles = divide_up(task.inner, TILE_COLS), terms = task.count * task.inner / (task.parts * tiles);
  bool short_rows = task.inner == 1 && task.parts == 1 && task.count <= LEAF_TERMS;
  parallel_for(threads, outer * task.parts * tiles, CYCLES_PER_ITEM + terms / TERMS_PER_CYCLE,
               short_rows ? reduce_short_rows : reduce_tiles, &task);
}

/* More than one when the outer axis alone would leave threads idle. */
static size_t count_parts(size_t threads, size_t outer, size_t count, size_t inner) {
  size_t affordable = size_min(count * inner / PART_TERMS, count);
  if (affordable <= 1 || outer >= 4 * threads || outer % threads == 0) return 1;
  return size_max(size_min(size_min(threads, affordable), PARTIAL_FLOATS / (outer * inner)), 1);
}

void reduce_f32(Compute *compute, Reduction reduction, size_t outer, size_t count, size_t inner, float divisor,
                const float *input, float *output) {
  if (outer == 0 || inner == 0) return;
  const Reducer *reducer = &reduce_kernels()->reducers[reduction];
  size_t parts = count_parts((size_t)compute->threads, outer, count, inner);
  if (parts == 1) {
    run_task(compute->threads, outer, (Task){reducer, count, inner, 1, divisor, input, output});
    return;
  }
  _Alignas(MEMORY_ALIGNMENT) float partials[PARTIAL_FLOATS];
  run_task(compute->threads, outer, (Task){reducer, count, inner, parts, 1, input, partials});
  run_task(1, outer, (Task){reducer, parts, inner, 1, divisor, partials, output});
}
