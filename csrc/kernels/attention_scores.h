/* The microkernels behind attention.h, which work on a block of scores in place. */
#pragma once
#include "kernels/attention.h"
#include "kernels/dispatch.h"

typedef struct {
  size_t rows, cols;
  float *data;
  size_t stride;
} RowBlock;

/* The first two need rows that are padded to whole vectors. */
typedef struct {
  /* Reads the step's operand from element `first` on. Fills the padding with minus infinity, and gives each row's
   * maximum, which is at least -FLT_MAX and may be wrong if the row has a NaN. */
  void (*apply_step)(const RowBlock *scores, const ScoreStep *step, size_t first, float *maxima);
  /* Takes each score to e^(score - its row's maximum), and adds the row's sum to its total. */
  void (*exponentiate)(const RowBlock *scores, const float *maxima, float *totals);
  void (*scale_rows)(const RowBlock *block, const float *factors);
} ScoreKernels;

DECLARE_DISPATCH(ScoreKernels, score_kernels)
