/* The microkernels behind softmax.h, with its contract, for cols >= 1 and on the calling thread. */
#pragma once
#include <stddef.h>

#include "kernels/dispatch.h"

typedef void SoftmaxRows(size_t rows, size_t cols, const float *input, float *output);

typedef struct {
  SoftmaxRows *softmax, *log_softmax;
} SoftmaxKernels;

DECLARE_DISPATCH(SoftmaxKernels, softmax_kernels)
