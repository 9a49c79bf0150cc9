/* The microkernel behind copy.h. */
#pragma once
#include <stddef.h>

#include "kernels/dispatch.h"

typedef struct {
  size_t size;
  ptrdiff_t src_stride, dst_stride; /* In bytes. */
} CopyAxis;

typedef struct {
  /* Copies a matrix of at least one item. An item is `width` adjacent bytes, and the width is any positive number. */
  void (*block)(const CopyAxis *rows, const CopyAxis *cols, size_t width, const char *src, char *dst);
} CopyKernels;

DECLARE_DISPATCH(CopyKernels, copy_kernels)
