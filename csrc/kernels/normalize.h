/* Layer normalisation and its kin, over the rows of a dense float32 matrix. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/compute.h"

/* Takes v to max(scale * v, floor) + offset, keeping NaN. */
typedef struct {
  float scale, floor, offset;
} Adjustment;

/* What a row is divided by: after_root(sqrt(before_root(the mean of its squares))). */
typedef struct {
  int is_centered; /* The squares are those of the distances from the mean. */
  Adjustment before_root, after_root;
} RowDivisor;

/* output = (input, less its row's mean if `subtracts_mean`) * gain / divisor * gamma + beta */
typedef struct {
  size_t rows, cols; /* At least 1. */
  bool subtracts_mean;
  float gain;
  RowDivisor divisor;
  const float *gamma, *beta; /* For each column, or NULL. */
} Normalization;

/* The output may be the very memory of any operand of its size. */
void normalize_f32(Compute *compute, const Normalization *normalization, const float *input, float *output);
