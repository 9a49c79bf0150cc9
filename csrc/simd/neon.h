/* The vector layer for AArch64's NEON. Include simd/simd.h instead. */
#pragma once
#include <arm_neon.h>

#define LANES 4
#define REGISTERS 32
#define SIMD_FUSED 1
SIMD_DEFINE_TYPES

SIMD_INLINE vfloat v_splat(float x) { return vdupq_n_f32(x); }
SIMD_INLINE vfloat v_fma(vfloat a, vfloat b, vfloat c) { return vfmaq_f32(c, a, b); }

/* Not fmin and fmax, which treat NaN and the two zeros differently from the other instruction sets. */
SIMD_INLINE vfloat v_min(vfloat a, vfloat b) { return vbslq_f32(vcltq_f32(a, b), a, b); }
SIMD_INLINE vfloat v_max(vfloat a, vfloat b) { return vbslq_f32(vcgtq_f32(a, b), a, b); }

SIMD_INLINE vfloat v_sqrt(vfloat x) { return vsqrtq_f32(x); }
SIMD_INLINE vfloat v_floor(vfloat x) { return vrndmq_f32(x); }
SIMD_INLINE vfloat v_round(vfloat x) { return vrndnq_f32(x); }

SIMD_INLINE vfloat v_load_first(const float *src, size_t count) {
  if (count == LANES) return vld1q_f32(src);
  float32x2_t zeros = vdup_n_f32(0), odd = count & 1 ? vld1_lane_f32(src + count - 1, zeros, 0) : zeros;
  return count & 2 ? vcombine_f32(vld1_f32(src), odd) : vcombine_f32(odd, zeros);
}

SIMD_INLINE void v_store_first(float *dst, vfloat x, size_t count) {
  if (count == LANES) {
    vst1q_f32(dst, x);
    return;
  }
  if (count & 2) vst1_f32(dst, vget_low_f32(x));
  if (count & 1) dst[count - 1] = count & 2 ? x[2] : x[0];
}

SIMD_INLINE vint v_load_bytes(const uint8_t *src) {
  uint32_t word;
  memcpy(&word, src, sizeof word);
  return (vint)vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(word))));
}

SIMD_INLINE float v_sum(vfloat x) { return vaddvq_f32(x); }
SIMD_INLINE float v_largest(vfloat x) { return vmaxvq_f32(x); }
SIMD_INLINE bool v_any(vint mask) { return vmaxvq_u32((uint32x4_t)mask) != 0; }
