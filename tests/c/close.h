/* Comparing float32 results with references in double precision. */
#pragma once
#include <float.h>
#include <math.h>
#include <stdbool.h>

/* Within `error` of the reference, whose NaN or overflow must be matched exactly. Denormals count as zero. */
static inline bool within(float actual, double expected, double error) {
  if (isnan(expected)) return isnan(actual);
  if (isinf((float)expected)) return actual == (float)expected;
  if (actual == 0 && fabs(expected) < FLT_MIN * 1.00001) return true;
  return fabs(actual - expected) <= error;
}
