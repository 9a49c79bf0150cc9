#include "base/cpu.h"
#include "check.h"
#include "close.h"
#include "kernels/attention.h"

enum { MOST_HEADS = 5, MOST_KEYS = 700, MOST_BUFFERS = 5 + ATTENTION_MAX_STEPS };

static struct {
  float *data;
  size_t count, offsets[MOST_HEADS];
} buffers[MOST_BUFFERS];
static size_t buffer_count;

/* The heads are interleaved, in reverse order, and the last element touches a guard page. */
static HeadMatrices random_matrices(size_t heads, size_t rows, size_t cols, bool transposed, bool is_bool) {
  size_t length = transposed ? rows : cols, count = heads * rows * cols, *offsets = buffers[buffer_count].offsets;
  float *floats = buffers[buffer_count].data = guarded_floats(count);
  buffers[buffer_count++].count = count;
  for (size_t head = 0; head < heads; head++) offsets[head] = (heads - 1 - head) * length;
  uint8_t *bools = (uint8_t *)(floats + count) - count;
  for (size_t i = 0; is_bool && i < count; i++) bools[i] = random_bits() & 1;
  return (HeadMatrices){is_bool ? (void *)bools : floats, offsets, transposed ? 1 : heads * length,
                        transposed ? heads * length : 1};
}

static size_t index_of(const HeadMatrices *matrices, size_t head, size_t row, size_t col) {
  return matrices->offsets[head] + row * matrices->row_stride + col * matrices->col_stride;
}

static double element(const HeadMatrices *matrices, size_t head, size_t row, size_t col) {
  return ((const float *)matrices->data)[index_of(matrices, head, row, col)];
}

static double after_step(const ScoreStep *step, double score, size_t head, size_t query, size_t key) {
  score *= step->scale;
  if (step->action == SCORE_KEEP) return score;
  if (step->action >= SCORE_KEEP_IF) {
    bool is_true = ((const uint8_t *)step->operand.data)[index_of(&step->operand, head, query, key)];
    return is_true == (step->action == SCORE_KEEP_IF) ? score : step->filler;
  }
  double operand = element(&step->operand, head, query, key);
  return step->action == SCORE_MULTIPLY ? score * operand : score + (step->action == SCORE_ADD ? operand : -operand);
}

static void check_query(const Attention *job, size_t head, size_t query) {
  double weights[MOST_KEYS], maximum = -INFINITY, total = 0;
  for (size_t key = 0; key < job->keys; key++) {
    double score = 0;
    for (size_t k = 0; k < job->depth; k++)
      score += element(&job->query, head, query, k) * element(&job->key, head, k, key);
    for (int i = 0; i < job->step_count; i++) score = after_step(&job->steps[i], score, head, query, key);
    maximum = fmax(maximum, weights[key] = score);
  }
  for (size_t key = 0; key < job->keys; key++) total += weights[key] = exp(weights[key] - maximum);
  for (size_t key = 0; key < job->keys; key++) {
    weights[key] = after_step(&job->weight_step, weights[key] / total, head, query, key);
  }
  for (size_t col = 0; col < job->value_depth; col++) {
    double expected = 0;
    for (size_t key = 0; key < job->keys; key++) expected += weights[key] * element(&job->value, head, key, col);
    float actual = (float)element(&job->output, head, query, col);
    CHECK(within(actual, expected, 1e-5), "query %zu of %zu, %zu keys: %.9g, not %.9g", query, job->queries, job->keys,
          actual, expected);
  }
}

static ScoreStep random_step(const Attention *job, ScoreAction action, float filler) {
  bool varies_by_key = random_bits() % 4, varies_by_query = random_bits() % 4;
  ScoreStep step = {action, random_bits() % 4 ? 0.75f : -1, filler,
                    random_matrices(job->heads, varies_by_query ? job->queries : 1, varies_by_key ? job->keys : 1,
                                    false, action >= SCORE_KEEP_IF)};
  step.operand.row_stride *= varies_by_query;
  step.operand.col_stride *= varies_by_key;
  return step;
}

/* A special value, unless it is zero, goes to a random place among the keys. */
static void check_random(size_t heads, size_t queries, size_t depth, size_t keys, size_t value_depth, float special) {
  static const float fillers[] = {-INFINITY, -2, -80};
  static const ScoreAction weight_actions[] = {SCORE_KEEP, SCORE_MULTIPLY, SCORE_KEEP_IF, SCORE_KEEP_UNLESS};
  Attention job = {.heads = heads, .queries = queries, .depth = depth, .keys = keys, .value_depth = value_depth};
  job.query = random_matrices(heads, queries, depth, false, false);
  job.key = random_matrices(heads, depth, keys, random_bits() & 1, false);
  job.value = random_matrices(heads, keys, value_depth, random_bits() & 1, false);
  job.output = random_matrices(heads, queries, value_depth, false, false);
  if (special != 0) ((float *)job.key.data)[random_bits() % (heads * depth * keys)] = special;
  job.step_count = (int)random_between(1, random_bits() % 2 ? 1 : ATTENTION_MAX_STEPS);
  for (int i = 0; i < job.step_count; i++) {
    job.steps[i] =
        random_step(&job, random_between(SCORE_KEEP, SCORE_KEEP_UNLESS), fillers[random_bits() % COUNT(fillers)]);
  }
  job.weight_step = random_step(&job, weight_actions[random_bits() % COUNT(weight_actions)], 0);
  if (job.weight_step.action == SCORE_KEEP) job.weight_step.scale = 1;

  Compute compute = compute_make((int)random_between(1, 4));
  CHECK(attention_f32(&compute, &job));
  compute_free(&compute);
  for (size_t head = 0; head < heads; head++) {
    for (size_t query = 0; query < queries; query++) check_query(&job, head, query);
  }
  for (; buffer_count; buffer_count--) guarded_free(buffers[buffer_count - 1].data, buffers[buffer_count - 1].count);
}

int main(void) {
  static const float specials[] = {0, 0, NAN, INFINITY, -INFINITY};
  float_mode_enter();
  for (size_t i = 0; i < 400; i++) {
    check_random(random_between(1, MOST_HEADS), random_between(1, 14), random_between(1, 20), i % 100 + 1,
                 random_between(1, i % 8 ? 20 : 150), specials[random_bits() % COUNT(specials)]);
  }
  for (size_t i = 0; i < 40; i++) {
    check_random(random_between(1, 2), random_between(1, i % 4 ? 110 : 3), random_between(1, 9),
                 random_between(240, MOST_KEYS), random_between(1, 18), specials[i % COUNT(specials)]);
  }
  check_random(2, 30, 140, 300, 81, 0);
}
