/* The Castagnoli checksum of checkpoints and record files. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* Continues `crc`, which is 0 for the first piece. */
uint32_t crc32c_extend(uint32_t crc, const void *data, size_t size);

/* The checksum of two pieces in a row, from those that each has alone. */
uint32_t crc32c_concatenate(uint32_t first, uint32_t second, size_t second_size);

/* The form in which files store a checksum. */
static inline uint32_t crc32c_mask(uint32_t crc) { return (crc >> 15 | crc << 17) + 0xa282ead8u; }
