/* The vector layer in plain C. Include simd/simd.h instead. */
#pragma once
#include <math.h>

#define LANES 4
#define REGISTERS 16
SIMD_DEFINE_TYPES

SIMD_INLINE vfloat v_splat(float x) { return x - (vfloat){0}; }
SIMD_INLINE vfloat v_fma(vfloat a, vfloat b, vfloat c) { return a * b + c; }

SIMD_INLINE vfloat v_min(vfloat a, vfloat b) { return (vfloat)(((a < b) & (vint)a) | (~(a < b) & (vint)b)); }
SIMD_INLINE vfloat v_max(vfloat a, vfloat b) { return (vfloat)(((a > b) & (vint)a) | (~(a > b) & (vint)b)); }

#define DEFINE_BY_LANE(name, function)                                    \
  SIMD_INLINE vfloat name(vfloat x) {                                     \
    for (int lane = 0; lane < LANES; lane++) x[lane] = function(x[lane]); \
    return x;                                                             \
  }
DEFINE_BY_LANE(v_sqrt, sqrtf)
DEFINE_BY_LANE(v_floor, floorf)
DEFINE_BY_LANE(v_round, rintf)
#undef DEFINE_BY_LANE

SIMD_INLINE vfloat v_load_first(const float *src, size_t count) {
  float lanes[LANES] = {0};
  for (size_t lane = 0; lane < LANES; lane++) {
    if (lane < count) lanes[lane] = src[lane];
  }
  vfloat x;
  memcpy(&x, lanes, sizeof x);
  return x;
}

SIMD_INLINE void v_store_first(float *dst, vfloat x, size_t count) {
  for (size_t lane = 0; lane < LANES; lane++) {
    if (lane < count) dst[lane] = x[lane];
  }
}

SIMD_INLINE vint v_load_bytes(const uint8_t *src) {
  vint x;
  for (int lane = 0; lane < LANES; lane++) x[lane] = src[lane];
  return x;
}

SIMD_INLINE float v_sum(vfloat x) {
  float sum = x[0];
  for (int lane = 1; lane < LANES; lane++) sum += x[lane];
  return sum;
}

SIMD_INLINE float v_largest(vfloat x) {
  float largest = x[0];
  for (int lane = 1; lane < LANES; lane++) largest = x[lane] > largest ? x[lane] : largest;
  return largest;
}

SIMD_INLINE bool v_any(vint mask) {
  int32_t any = 0;
  for (int lane = 0; lane < LANES; lane++) any |= mask[lane];
  return any != 0;
}
