/* Vectors of plain bytes, for moving data. A vbytes is PARTS parts of 16 bytes, and shuffles stay within a part.
 *
 *   bytes_gather(src, stride)          part p from src + p * stride
 *   bytes_zip(a, b, width, upper)      alternates the `width`-byte items of the lower or upper halves of two parts
 */
#pragma once
#include "simd/simd.h"

enum { PART_BYTES = 16 };

#ifdef __AVX2__
#include <immintrin.h>

enum { PARTS = 2 };
typedef __m256i vbytes;

SIMD_INLINE vbytes bytes_gather(const char *src, ptrdiff_t stride) {
  __m128i first = _mm_loadu_si128((const void *)src), second = _mm_loadu_si128((const void *)(src + stride));
  return _mm256_inserti128_si256(_mm256_castsi128_si256(first), second, 1);
}

SIMD_INLINE vbytes bytes_zip(vbytes a, vbytes b, size_t width, bool upper) {
  if (width == 1) return upper ? _mm256_unpackhi_epi8(a, b) : _mm256_unpacklo_epi8(a, b);
  if (width == 2) return upper ? _mm256_unpackhi_epi16(a, b) : _mm256_unpacklo_epi16(a, b);
  if (width == 4) return upper ? _mm256_unpackhi_epi32(a, b) : _mm256_unpacklo_epi32(a, b);
  return upper ? _mm256_unpackhi_epi64(a, b) : _mm256_unpacklo_epi64(a, b);
}
#else
enum { PARTS = 1 };
typedef uint8_t vbytes __attribute__((vector_size(PART_BYTES)));

SIMD_INLINE vbytes bytes_gather(const char *src, ptrdiff_t stride __attribute__((unused))) {
  vbytes x;
  memcpy(&x, src, sizeof x);
  return x;
}

/* Where byte i of a zip comes from, counting through a and then b. */
#define ZIP_SOURCE(i, width, half) ((i) / (width) % 2 * 16 + (half) * 8 + (i) / (2 * (width)) * (width) + (i) % (width))
#define ZIP_FOUR(i, ...)                                                                      \
  ZIP_SOURCE(i, __VA_ARGS__), ZIP_SOURCE(i + 1, __VA_ARGS__), ZIP_SOURCE(i + 2, __VA_ARGS__), \
      ZIP_SOURCE(i + 3, __VA_ARGS__)
#define ZIP_SOURCES(...) \
  ZIP_FOUR(0, __VA_ARGS__), ZIP_FOUR(4, __VA_ARGS__), ZIP_FOUR(8, __VA_ARGS__), ZIP_FOUR(12, __VA_ARGS__)
#ifdef __clang__
#define ZIP(...) __builtin_shufflevector(a, b, ZIP_SOURCES(__VA_ARGS__))
#else
#define ZIP(...) __builtin_shuffle(a, b, (vbytes){ZIP_SOURCES(__VA_ARGS__)})
#endif

SIMD_INLINE vbytes bytes_zip(vbytes a, vbytes b, size_t width, bool upper) {
  if (width == 1) return upper ? ZIP(1, 1) : ZIP(1, 0);
  if (width == 2) return upper ? ZIP(2, 1) : ZIP(2, 0);
  if (width == 4) return upper ? ZIP(4, 1) : ZIP(4, 0);
  return upper ? ZIP(8, 1) : ZIP(8, 0);
}
#undef ZIP
#endif

/* Any alignment. */
SIMD_INLINE void bytes_store(char *dst, vbytes x) {
  typedef vbytes unaligned __attribute__((aligned(1), may_alias));
  *(unaligned *)dst = x;
}
