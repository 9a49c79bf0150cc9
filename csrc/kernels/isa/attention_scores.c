#include "kernels/attention_scores.h"

#include <float.h>

#include "simd/math.h"

/* The floats or bools of `lanes` scores, as the bits of a vector. */
SIMD_INLINE vfloat load_operand(const void *data, size_t index, size_t lanes, bool is_bool) {
  if (!is_bool)
    return lanes == LANES ? v_load((const float *)data + index) : v_load_first((const float *)data + index, lanes);
  const uint8_t *bools = (const uint8_t *)data + index;
  if (lanes == LANES) return (vfloat)v_load_bytes(bools);
  uint8_t padded[LANES] = {0};
  for (size_t lane = 0; lane < LANES; lane++) {
    if (lane < lanes) padded[lane] = bools[lane];
  }
  return (vfloat)v_load_bytes(padded);
}

SIMD_INLINE vfloat repeat_operand(const void *data, size_t index, bool is_bool) {
  return is_bool ? (vfloat)((vint){0} + ((const uint8_t *)data)[index]) : v_splat(((const float *)data)[index]);
}

SIMD_INLINE vfloat act(ScoreAction action, const ScoreStep *step, vfloat score, vfloat operand) {
  vfloat scale = v_splat(step->scale), filler = v_splat(step->filler);
  switch (action) {
    case SCORE_ADD:
      return v_fma(score, scale, operand);
    case SCORE_SUBTRACT:
      return v_fma(score, scale, -operand);
    case SCORE_MULTIPLY:
      return score * scale * operand;
    case SCORE_KEEP_IF:
      return v_select((vint)operand == 0, filler, score * scale);
    case SCORE_KEEP_UNLESS:
      return v_select((vint)operand == 0, score * scale, filler);
    default:
      return score * scale;
  }
}

SIMD_INLINE void apply_action(ScoreAction action, RowBlock block, ScoreStep step, size_t first, float *maxima) {
  const bool is_bool = action >= SCORE_KEEP_IF, varies = action != SCORE_KEEP && step.operand.col_stride;
  const size_t body = block.cols / LANES * LANES, rest = block.cols % LANES;
  const void *data = step.operand.data;
  for (size_t row = 0; row < block.rows; row++, first += step.operand.row_stride) {
    float *scores = block.data + row * block.stride;
    vfloat same = action == SCORE_KEEP || varies ? v_zero() : repeat_operand(data, first, is_bool);
    vfloat largest = v_splat(-FLT_MAX);
    for (size_t col = 0; col < body; col += LANES) {
      vfloat operand = varies ? load_operand(data, first + col, LANES, is_bool) : same;
      vfloat score = act(action, &step, v_load(scores + col), operand);
      v_store(scores + col, score);
      largest = v_max_skipping_nan(score, largest);
    }
    if (rest) {
      vfloat operand = varies ? load_operand(data, first + body, rest, is_bool) : same;
      vfloat score = v_first_or(act(action, &step, v_load(scores + body), operand), rest, -INFINITY);
      v_store(scores + body, score);
      largest = v_max_skipping_nan(score, largest);
    }
    maxima[row] = v_largest(largest);
  }
}

static void apply_step(const RowBlock *scores, const ScoreStep *step, size_t first, float *maxima) {
#define CASE(action) \
  case action:       \
    return apply_action(action, *scores, *step, first, maxima)
  switch (step->action) {
    CASE(SCORE_KEEP);
    CASE(SCORE_ADD);
    CASE(SCORE_SUBTRACT);
    CASE(SCORE_MULTIPLY);
    CASE(SCORE_KEEP_IF);
    CASE(SCORE_KEEP_UNLESS);
  }
#undef CASE
}

static void exponentiate(const RowBlock *shared, const float *maxima, float *totals) {
  const RowBlock block = *shared;
  for (size_t row = 0; row < block.rows; row++) {
    float *scores = block.data + row * block.stride;
    vfloat maximum = v_splat(maxima[row]), sums = v_zero();
    for (size_t col = 0; col < block.cols; col += LANES) {
      vfloat weights = v_decay(maximum - v_load(scores + col));
      v_store(scores + col, weights);
      sums += weights;
    }
    totals[row] += v_sum(sums);
  }
}

static void scale_rows(const RowBlock *shared, const float *factors) {
  const RowBlock block = *shared;
  const size_t body = block.cols / LANES * LANES, rest = block.cols % LANES;
  for (size_t row = 0; row < block.rows; row++) {
    float *data = block.data + row * block.stride, factor = factors[row];
    for (size_t col = 0; col < body; col += LANES) v_store(data + col, v_load(data + col) * factor);
    if (rest) v_store_first(data + body, v_load_first(data + body, rest) * factor, rest);
  }
}

const ScoreKernels PER_ISA(score_kernels) = {apply_step, exponentiate, scale_rows};
