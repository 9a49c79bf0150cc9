/* A task takes some queries of one head through the keys, a block at a time. Each query has the maximum of its scores
 * so far, and the total of their exponentials, by which its output is divided in the end. */
#include "kernels/attention.h"

#include <string.h>

#include "base/thread_pool.h"
#include "kernels/attention_scores.h"
#include "kernels/gemm_block.h"
#include "kernels/gemv.h"
#include "kernels/thread_scratch.h"

enum {
  MOST_BLOCK_KEYS = 256,
  BLOCK_SCORES = 5 * 1024, /* They share the first-level cache with a panel. */
  MOST_BLOCK_QUERIES = 48,
  QUERY_UNIT = 12,           /* Whole tiles, whatever the panel's width. */
  MOST_UNPACKED_QUERIES = 3, /* So few read the keys and values where they lie, all in one block. */
  LEAST_TASK_QUERIES = 24,   /* Every task packs its head anew. */
  BALANCED_TASKS_PER_THREAD = 6,
  SOFTMAX_CYCLES_PER_VECTOR = 10,
};

typedef struct {
  const Attention *attention;
  const StripKernels *strips;
  const ScoreKernels *kernels;
  bool packs;
  size_t parts; /* Of each head's queries. */
  size_t block_keys, block_queries;
  float *scratch;
  size_t score_floats, key_floats, value_floats, query_floats, thread_floats;
} AttentionJob;

/* The block that a thread is working on, and its scratch. */
typedef struct {
  size_t head;
  Span queries, keys;
  float *scores, *key_panels, *value_panels;
  float *maxima, *totals; /* From the block's first query on. */
} Block;

static size_t index_in(const HeadMatrices *matrices, size_t head, size_t row, size_t col) {
  return matrices->offsets[head] + row * matrices->row_stride + col * matrices->col_stride;
}

static Matrix matrix_in(const HeadMatrices *matrices, size_t head, size_t row, size_t col) {
  return (Matrix){(float *)matrices->data + index_in(matrices, head, row, col), matrices->row_stride,
                  matrices->col_stride};
}

/* output = a x b, or += if it accumulates, which needs b's panels. */
static void multiply(const AttentionJob *job, size_t depth, Matrix a, Matrix b, const float *panels, bool accumulates,
                     const RowBlock *output) {
  if (!job->packs) {
    Gemv *gemv = b.col_stride == 1 ? gemv_kernels()->combine_rows : gemv_kernels()->dot_columns;
    gemv(output->rows, depth, output->cols, &a, &b, output->data, output->stride);
    return;
  }
  GemmBlock product = {
      .rows = output->rows,
      .cols = output->cols,
      .taps = 1,
      .depth = depth,
      .input = {.data = a.data, .stride = a.row_stride},
      .panels = panels,
      .accumulates = accumulates,
      .epilogue = epilogue_none(),
      .output = output->data,
      .output_stride = output->stride,
  };
  gemm_block_multiply(job->strips, &product);
}

static void apply_step(const AttentionJob *job, const Block *block, const RowBlock *scores, const ScoreStep *step,
                       float *maxima) {
  size_t first = 0;
  if (step->action != SCORE_KEEP)
    first = index_in(&step->operand, block->head, block->queries.begin, block->keys.begin);
  job->kernels->apply_step(scores, step, first, maxima);
}

/* Shrinks what the earlier keys gave, to suit the maxima of this block. */
static void raise_maxima(const AttentionJob *job, const Block *block, const float *maxima, const RowBlock *output) {
  float factors[MOST_BLOCK_QUERIES];
  for (size_t row = 0; row < output->rows; row++) {
    factors[row] = 1;
    if (maxima[row] <= block->maxima[row]) continue;
    factors[row] = expf(block->maxima[row] - maxima[row]);
    block->maxima[row] = maxima[row];
    block->totals[row] *= factors[row];
  }
  job->kernels->scale_rows(output, factors);
}

/* Whether the weight step replaces every weight of the query by zero, as it does even to NaN. */
static bool loses_all_weights(const Attention *attention, size_t head, size_t query) {
  const ScoreStep *step = &attention->weight_step;
  if (step->action < SCORE_KEEP_IF) return false;
  for (size_t key = 0; key < attention->keys; key++) {
    bool is_true = ((const uint8_t *)step->operand.data)[index_in(&step->operand, head, query, key)];
    if (is_true == (step->action == SCORE_KEEP_IF)) return false;
  }
  return true;
}

static void divide_by_totals(const AttentionJob *job, const Block *block, const RowBlock *output) {
  float factors[MOST_BLOCK_QUERIES];
  for (size_t row = 0; row < output->rows; row++) {
    float total = block->totals[row];
    factors[row] =
        total > 0 || !loses_all_weights(job->attention, block->head, block->queries.begin + row) ? 1 / total : 1;
  }
  job->kernels->scale_rows(output, factors);
}

static void attend_block(const AttentionJob *job, const Block *block) {
  const Attention *attention = job->attention;
  size_t head = block->head, rows = block->queries.count, stride = padded_cols(job->strips, block->keys.count);
  RowBlock scores = {rows, block->keys.count, block->scores, stride};
  RowBlock output = {rows, attention->value_depth,
                     (float *)attention->output.data + index_in(&attention->output, head, block->queries.begin, 0),
                     attention->output.row_stride};
  /* Panels are padded too, and whole vectors are quicker to store. */
  multiply(job, attention->depth, matrix_in(&attention->query, head, block->queries.begin, 0),
           matrix_in(&attention->key, head, 0, 0), block->key_panels, false,
           &(RowBlock){rows, job->packs ? stride : scores.cols, scores.data, stride});

  float maxima[MOST_BLOCK_QUERIES];
  for (int i = 0; i < attention->step_count; i++) apply_step(job, block, &scores, &attention->steps[i], maxima);
  bool continues = block->keys.begin > 0;
  if (continues) {
    raise_maxima(job, block, maxima, &output);
  } else {
    memcpy(block->maxima, maxima, rows * sizeof(float));
    memset(block->totals, 0, rows * sizeof(float));
  }
  job->kernels->exponentiate(&scores, block->maxima, block->totals);
  if (attention->weight_step.action != SCORE_KEEP) apply_step(job, block, &scores, &attention->weight_step, maxima);

  multiply(job, scores.cols, (Matrix){scores.data, stride, 1}, matrix_in(&attention->value, head, 0, 0),
           block->value_panels, continues, &output);
  if (block->keys.begin + block->keys.count == attention->keys) divide_by_totals(job, block, &output);
}

static void pack_keys_and_values(const Attention *attention, const Block *block) {
  pack_panels(attention->depth, block->keys.count, (Span){0, attention->depth},
              matrix_in(&attention->key, block->head, 0, block->keys.begin), block->key_panels);
  pack_panels(block->keys.count, attention->value_depth, (Span){0, block->keys.count},
              matrix_in(&attention->value, block->head, block->keys.begin, 0), block->value_panels);
}

static void attend(void *argument, size_t begin, size_t end, int thread) {
  const AttentionJob *job = argument;
  const Attention *attention = job->attention;
  Block block = {.scores = job->scratch + (size_t)thread * job->thread_floats};
  block.key_panels = block.scores + job->score_floats;
  block.value_panels = block.key_panels + job->key_floats;
  for (size_t task = begin; task < end; task++) {
    Span queries = row_part(attention->queries, QUERY_UNIT, job->parts, task % job->parts);
    block.head = task / job->parts;
    for (size_t key = 0; key < attention->keys; key += job->block_keys) {
      block.keys = (Span){key, size_min(job->block_keys, attention->keys - key)};
      if (job->packs) pack_keys_and_values(attention, &block);
      for (size_t done = 0; done < queries.count; done += job->block_queries) {
        block.queries = (Span){queries.begin + done, size_min(job->block_queries, queries.count - done)};
        block.maxima = block.value_panels + job->value_floats + done;
        block.totals = block.maxima + job->query_floats;
        attend_block(job, &block);
      }
    }
  }
}

/* Cuts the heads only if they are too few to be shared evenly. */
static size_t choose_parts(const Attention *attention, size_t threads) {
  size_t parts = 1, most = attention->queries / LEAST_TASK_QUERIES, heads = attention->heads;
  while (parts < most && heads * parts % threads && heads * parts < BALANCED_TASKS_PER_THREAD * threads) parts++;
  return parts;
}

static void choose_blocks(AttentionJob *job) {
  const Attention *attention = job->attention;
  job->block_keys = align_up(attention->keys, LINE_FLOATS);
  job->block_queries = attention->queries;
  if (!job->packs) return;
  if (attention->keys > MOST_BLOCK_KEYS) {
    size_t blocks = divide_up(attention->keys, MOST_BLOCK_KEYS);
    job->block_keys = align_up(divide_up(attention->keys, blocks), job->strips->panel_cols);
  }
  size_t units = size_max(BLOCK_SCORES / (job->block_keys * QUERY_UNIT), 1);
  job->block_queries = size_min(units * QUERY_UNIT, MOST_BLOCK_QUERIES);
  job->key_floats = align_up(attention->depth * job->block_keys, LINE_FLOATS);
  job->value_floats = job->block_keys * align_up(attention->value_depth, LINE_FLOATS);
}

bool attention_f32(Compute *compute, const Attention *attention) {
  AttentionJob job = {
      .attention = attention,
      .strips = strip_kernels(),
      .kernels = score_kernels(),
      .packs = attention->queries > MOST_UNPACKED_QUERIES,
      .parts = choose_parts(attention, (size_t)compute->threads),
  };
  choose_blocks(&job);
  size_t task_queries = attention->queries / job.parts;
  job.score_floats = align_up(job.block_queries * job.block_keys, LINE_FLOATS);
  job.query_floats = align_up(task_queries + QUERY_UNIT, LINE_FLOATS);
  job.thread_floats = job.score_floats + job.key_floats + job.value_floats + 2 * job.query_floats;
  job.scratch = thread_scratch(compute, &job.thread_floats);
  if (!job.scratch) return false;
  /* Reading the keys and values costs about as much as a tile's rows of arithmetic. */
  size_t vector_cost = (attention->depth + attention->value_depth) / 2 + SOFTMAX_CYCLES_PER_VECTOR;
  size_t cost = (task_queries + TILE_ROWS) * divide_up(attention->keys, job.strips->lanes) * vector_cost;
  parallel_for(compute->threads, attention->heads * job.parts, cost, attend, &job);
  return true;
}
