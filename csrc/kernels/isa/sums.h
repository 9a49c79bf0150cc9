/* Register discipline for microkernels that fill the register file. */
#pragma once
#include "simd/simd.h"

/* The width of a panel of packed weights, at which a tile's sums fill three quarters of the registers. */
#define PANEL_VECTORS (REGISTERS / 8)

#if (LANES == 8 && defined(__AVX2__)) || (LANES == 16 && defined(__AVX512F__))
/* *sum += a * b, in the sum's own register. Given the choice, GCC writes results over the factors instead, so that
 * sums wander through the registers of an unrolled loop, and some are spilled. */
SIMD_INLINE void accumulate_product(vfloat *sum, vfloat a, vfloat b) {
  vfloat result = *sum;
  __asm__ volatile("vfmadd231ps %2, %1, %0" : "+v"(result) : "v"(a), "v"(b));
  *sum = result;
}

/* A load that the compiler neither moves nor repeats for each use. */
SIMD_INLINE vfloat load_once(const float *source) {
  vfloat value = v_load(source);
  __asm__ volatile("" : "+v"(value));
  return value;
}
#else
SIMD_INLINE void accumulate_product(vfloat *sum, vfloat a, vfloat b) { *sum = v_fma(a, b, *sum); }
SIMD_INLINE vfloat load_once(const float *source) { return v_load(source); }
#endif
