/* Float32 softmax along each row of a dense rows x cols matrix, either of which may be 0.
 * The output is the input or does not overlap it. A row comes out all NaN if it holds a NaN or plus infinity, or
 * nothing but minus infinity; otherwise minus infinity has a probability of exactly zero. */
#pragma once
#include <stddef.h>

#include "base/compute.h"

void softmax_f32(Compute *compute, size_t rows, size_t cols, const float *input, float *output);
void log_softmax_f32(Compute *compute, size_t rows, size_t cols, const float *input, float *output);
