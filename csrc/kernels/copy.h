/* Copying plain elements between any two strided layouts: transposes, slices, fills, tiles and reversals. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "base/compute.h"

enum { COPY_MAX_RANK = 34 };

/* For each index i within dims, dst[i . dst_strides] = src[i . src_strides].
 * Elements have 1, 2, 4, 8 or 16 bytes and any alignment. Strides count elements and may be negative; those of the
 * source may also be zero. No element is written twice, or both read and written, though the two sides may interleave
 * in one buffer. Rank 0 copies one element. If a dim is 0, nothing is touched and the pointers may be NULL. */
void copy_strided(Compute *compute, size_t element_size, int rank, const int64_t *dims, const void *src,
                  const int64_t *src_strides, void *dst, const int64_t *dst_strides);
