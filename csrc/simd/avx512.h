/* The vector layer for AVX-512 (F, VL, BW and DQ). Include simd/simd.h instead. */
#pragma once
#include <immintrin.h>

#define LANES 16
#define REGISTERS 32
#define SIMD_FUSED 1
SIMD_DEFINE_TYPES

SIMD_INLINE vfloat v_splat(float x) { return _mm512_set1_ps(x); }
SIMD_INLINE vfloat v_fma(vfloat a, vfloat b, vfloat c) { return _mm512_fmadd_ps(a, b, c); }
SIMD_INLINE vfloat v_min(vfloat a, vfloat b) { return _mm512_min_ps(a, b); }
SIMD_INLINE vfloat v_max(vfloat a, vfloat b) { return _mm512_max_ps(a, b); }
SIMD_INLINE vfloat v_sqrt(vfloat x) { return _mm512_sqrt_ps(x); }
SIMD_INLINE vfloat v_floor(vfloat x) { return _mm512_roundscale_ps(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC); }
SIMD_INLINE vfloat v_round(vfloat x) { return _mm512_roundscale_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC); }

SIMD_INLINE __mmask16 first_lanes(size_t count) { return (__mmask16)((1u << count) - 1); }
SIMD_INLINE vfloat v_load_first(const float *src, size_t count) {
  return _mm512_maskz_loadu_ps(first_lanes(count), src);
}
SIMD_INLINE void v_store_first(float *dst, vfloat x, size_t count) {
  _mm512_mask_storeu_ps(dst, first_lanes(count), x);
}

SIMD_INLINE vint v_load_bytes(const uint8_t *src) {
  return (vint)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)src));
}

SIMD_INLINE float v_sum(vfloat x) { return _mm512_reduce_add_ps(x); }
SIMD_INLINE float v_largest(vfloat x) { return _mm512_reduce_max_ps(x); }
SIMD_INLINE bool v_any(vint mask) { return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask) != 0; }
