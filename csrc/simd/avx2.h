/* The vector layer for AVX2 with FMA. Include simd/simd.h instead. */
#pragma once
#include <immintrin.h>

#define LANES 8
#define REGISTERS 16
#define SIMD_FUSED 1
SIMD_DEFINE_TYPES

SIMD_INLINE vfloat v_splat(float x) { return _mm256_set1_ps(x); }
SIMD_INLINE vfloat v_fma(vfloat a, vfloat b, vfloat c) { return _mm256_fmadd_ps(a, b, c); }
SIMD_INLINE vfloat v_min(vfloat a, vfloat b) { return _mm256_min_ps(a, b); }
SIMD_INLINE vfloat v_max(vfloat a, vfloat b) { return _mm256_max_ps(a, b); }
SIMD_INLINE vfloat v_sqrt(vfloat x) { return _mm256_sqrt_ps(x); }
SIMD_INLINE vfloat v_floor(vfloat x) { return _mm256_floor_ps(x); }
SIMD_INLINE vfloat v_round(vfloat x) { return _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC); }

SIMD_INLINE __m256i first_lanes(size_t count) { return (__m256i)((vint){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)count); }
SIMD_INLINE vfloat v_load_first(const float *src, size_t count) { return _mm256_maskload_ps(src, first_lanes(count)); }

/* In pieces, since a masked store is microcoded on AMD processors. */
SIMD_INLINE void v_store_first(float *dst, vfloat x, size_t count) {
  if (count == LANES) {
    _mm256_storeu_ps(dst, x);
    return;
  }
  __m128 piece = _mm256_castps256_ps128(x);
  if (count & 4) {
    _mm_storeu_ps(dst, piece);
    piece = _mm256_extractf128_ps(x, 1);
    dst += 4;
  }
  if (count & 2) {
    _mm_storeu_si64(dst, _mm_castps_si128(piece));
    piece = _mm_movehl_ps(piece, piece);
    dst += 2;
  }
  if (count & 1) _mm_store_ss(dst, piece);
}

SIMD_INLINE vint v_load_bytes(const uint8_t *src) { return (vint)_mm256_cvtepu8_epi32(_mm_loadu_si64(src)); }

SIMD_INLINE float v_sum(vfloat x) {
  __m128 half = _mm_add_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
  half = _mm_add_ps(half, _mm_movehl_ps(half, half));
  return _mm_cvtss_f32(_mm_add_ss(half, _mm_movehdup_ps(half)));
}

SIMD_INLINE float v_largest(vfloat x) {
  __m128 half = _mm_max_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
  half = _mm_max_ps(half, _mm_movehl_ps(half, half));
  return _mm_cvtss_f32(_mm_max_ss(half, _mm_movehdup_ps(half)));
}

SIMD_INLINE bool v_any(vint mask) { return _mm256_movemask_ps((__m256)mask) != 0; }
