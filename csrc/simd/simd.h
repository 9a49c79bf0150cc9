/* The vector layer. A file in kernels/isa/ includes this, and the build compiles it once per instruction set.
 *
 * vfloat, vint and vuint hold LANES lanes and take C's operators, with scalars broadcast. A comparison gives a vint
 * of all-ones or zero lanes, and a cast between the types keeps the bits. An instruction set's header supplies
 * LANES, REGISTERS and what the operators cannot express:
 *
 *   v_splat(x)
 *   v_fma(a, b, c)                 a * b + c, with one rounding if SIMD_FUSED is defined
 *   v_min(a, b), v_max(a, b)       b if either is NaN, or if they are equal
 *   v_sqrt(x), v_floor(x), v_round(x)   the last to nearest, ties to even
 *   v_load_first(src, n)           n <= LANES floats, the other lanes zero; reads no further
 *   v_store_first(dst, x, n)       likewise
 *   v_load_bytes(src)              LANES bytes, as a vint
 *   v_sum(x), v_largest(x)         across the lanes; the latter may ignore NaN
 *   v_any(mask)
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define SIMD_INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 32")

#define SIMD_DEFINE_TYPES                                       \
  typedef float vfloat __attribute__((vector_size(4 * LANES))); \
  typedef int32_t vint __attribute__((vector_size(4 * LANES))); \
  typedef uint32_t vuint __attribute__((vector_size(4 * LANES)));

/* PER_ISA names the one symbol that a file exports; see kernels/dispatch.h. */
#if defined(SIMD_AVX512)
#define PER_ISA(name) name##_avx512
#include "simd/avx512.h"
#elif defined(SIMD_AVX2)
#define PER_ISA(name) name##_avx2
#include "simd/avx2.h"
#elif defined(SIMD_NEON)
#define PER_ISA(name) name##_neon
#include "simd/neon.h"
#else
#define PER_ISA(name) name##_portable
#include "simd/portable.h"
#endif

/* Any alignment. */
SIMD_INLINE vfloat v_load(const float *src) {
  typedef vfloat unaligned __attribute__((aligned(4), may_alias));
  return *(const unaligned *)src;
}

SIMD_INLINE void v_store(float *dst, vfloat x) {
  typedef vfloat unaligned __attribute__((aligned(4), may_alias));
  *(unaligned *)dst = x;
}

SIMD_INLINE vfloat v_zero(void) { return (vfloat){0}; }
SIMD_INLINE vfloat v_select(vint mask, vfloat a, vfloat b) { return (vfloat)((mask & (vint)a) | (~mask & (vint)b)); }
SIMD_INLINE vfloat v_abs(vfloat x) { return (vfloat)((vint)x & INT32_MAX); }
SIMD_INLINE vfloat v_from_int(vint x) { return __builtin_convertvector(x, vfloat); }

/* Keeps NaN, which a limit must not be. A zero that equals a limit may take its sign. */
SIMD_INLINE vfloat v_clamp(vfloat x, vfloat low, vfloat high) {
#ifdef SIMD_NEON
  return vminq_f32(high, vmaxq_f32(low, x));
#else
  return v_min(high, v_max(low, x));
#endif
}

/* NaN if either is. */
SIMD_INLINE vfloat v_maximum(vfloat a, vfloat b) { return v_select(a != a, a, v_max(a, b)); }
SIMD_INLINE vfloat v_minimum(vfloat a, vfloat b) { return v_select(a != a, a, v_min(a, b)); }

/* Gives `best` if x is NaN. */
SIMD_INLINE vfloat v_max_skipping_nan(vfloat x, vfloat best) { return v_max(x, best); }

/* The first `count` lanes of x, with `filler` in the others. */
SIMD_INLINE vfloat v_first_or(vfloat x, size_t count, float filler) {
  static const float lane_numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return v_select(v_load(lane_numbers) < (float)(int)count, x, v_splat(filler));
}

SIMD_INLINE vfloat v_load_first_or(const float *src, size_t count, float filler) {
  return v_first_or(v_load_first(src, count), count, filler);
}
