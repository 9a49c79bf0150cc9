/* The copies that bring an operand into the GEMM microkernel's layout. */
#pragma once
#include <stddef.h>

#include "kernels/dispatch.h"

/* Copies a rows x cols matrix bit for bit. The target's stride is `cols` rounded up to whole vectors, and the excess is
 * zeroed. */
typedef void PaddedCopy(size_t rows, size_t cols, const float *source, size_t source_stride, float *target);

typedef struct {
  PaddedCopy *from_rows;    /* Element (i, j) is source[i * source_stride + j]. */
  PaddedCopy *from_columns; /* Element (i, j) is source[j * source_stride + i]. */
} GemmCopyKernels;

DECLARE_DISPATCH(GemmCopyKernels, gemm_copy_kernels)
