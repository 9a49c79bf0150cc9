/* Float32 reductions over the middle axis of a dense [outer][count][inner] array. */
#pragma once
#include <stddef.h>

#include "base/compute.h"

/* Each is NaN if any term is. Of no terms they are 0, minus infinity and plus infinity. */
typedef enum { REDUCTION_SUM, REDUCTION_MAX, REDUCTION_MIN, REDUCTION_COUNT } Reduction;

/* Fills a dense [outer][inner] output, which does not overlap the input. Any size may be 0.
 * Each result is divided by `divisor`: the count for a mean, otherwise 1. Sums are taken in a tree of short blocks,
 * so their error hardly grows with the count. */
void reduce_f32(Compute *compute, Reduction reduction, size_t outer, size_t count, size_t inner, float divisor,
                const float *input, float *output);
