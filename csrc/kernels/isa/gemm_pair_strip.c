#include "base/float16.h"
#include "kernels/bfloat16_pairs.h"
#include "simd/simd.h"

/* c + the dot product of the two bfloat16 numbers in each lane of a and of b. */
SIMD_INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
#ifdef __AVX512F__
  __asm__ volatile("vdpbf16ps %2, %1, %0" : "+v"(c) : "v"(a), "v"(b));
  return c;
#else
  c = v_fma((vfloat)((vuint)a & 0xffff0000), (vfloat)((vuint)b & 0xffff0000), c);
  return v_fma((vfloat)((vuint)a << 16), (vfloat)((vuint)b << 16), c);
#endif
}

SIMD_INLINE void multiply_into(vfloat *sum, vfloat a, vfloat b) { *sum = multiply_add(a, b, *sum); }

#include "kernels/isa/gemm_tiles.h"

const StripKernels PER_ISA(pair_strip_kernels) = {LANES, PANEL_VECTORS * LANES, multiply};

static void round_numbers(size_t count, const float *input, void *output) {
  typedef uint16_t Narrow __attribute__((may_alias));
  typedef uint16_t vnarrow __attribute__((vector_size(2 * LANES), aligned(2), may_alias));
  Narrow *numbers = output;
  size_t i = 0;
  for (; i + LANES <= count; i += LANES) {
    vfloat x = v_load(input + i);
    vuint bits = (vuint)x, rounded = bits + 0x7fff + (bits >> 16 & 1);
    bits = (vuint)v_select(x != x, (vfloat)(bits | 0x400000), (vfloat)rounded);
    *(vnarrow *)(numbers + i) = __builtin_convertvector(bits >> 16, vnarrow);
  }
  for (; i < count; i++) numbers[i] = bfloat16_from_float(input[i]);
}

const RoundingKernels PER_ISA(rounding_kernels) = {round_numbers};
