/* AVX-512's intrinsics in software, for processors that have AVX2 alone. Included ahead of a kernel's own source, it
 * takes over the names that <immintrin.h> has declared.
 *
 * They come from SIMDe, whose whole is slow to compile, so each is included singly. What SIMDe 0.7.4 lacks is supplied
 * below. An intrinsic that neither has fails to compile, with "target specific option mismatch". */
#pragma once
#include <immintrin.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512/fmadd.h>
#include <simde/x86/avx512/max.h>
#include <simde/x86/avx512/min.h>
#include <simde/x86/avx512/roundscale.h>
#include <simde/x86/avx512/set1.h>
#include <simde/x86/avx512/sqrt.h>
#include <simde/x86/avx512/test.h>

/* SIMDe's macro uses its second argument without parentheses. */
#undef _mm512_roundscale_ps
#define _mm512_roundscale_ps(x, mode) simde_mm512_roundscale_ps(x, (mode))

/* Inlining these would cost more time in compiling than it saves in running. */
#define SUPPLIED static __attribute__((noinline, unused))

/* Lanes outside the mask are not touched, and so cannot fault. */
#undef _mm512_maskz_loadu_ps
#define _mm512_maskz_loadu_ps supplied_maskz_loadu_ps
SUPPLIED __m512 supplied_maskz_loadu_ps(__mmask16 mask, const void *src) {
  __m512 x = {0};
  for (int lane = 0; lane < 16; lane++) {
    if (mask >> lane & 1) x[lane] = ((const float *)src)[lane];
  }
  return x;
}

#undef _mm512_mask_storeu_ps
#define _mm512_mask_storeu_ps supplied_mask_storeu_ps
SUPPLIED void supplied_mask_storeu_ps(void *dst, __mmask16 mask, __m512 x) {
  for (int lane = 0; lane < 16; lane++) {
    if (mask >> lane & 1) ((float *)dst)[lane] = x[lane];
  }
}

#undef _mm512_reduce_add_ps
#define _mm512_reduce_add_ps supplied_reduce_add_ps
SUPPLIED float supplied_reduce_add_ps(__m512 x) {
  for (int half = 8; half > 0; half /= 2) {
    for (int lane = 0; lane < half; lane++) x[lane] += x[half + lane];
  }
  return x[0];
}

#undef _mm512_reduce_max_ps
#define _mm512_reduce_max_ps supplied_reduce_max_ps
SUPPLIED float supplied_reduce_max_ps(__m512 x) {
  for (int half = 8; half > 0; half /= 2) {
    for (int lane = 0; lane < half; lane++) x[lane] = x[half + lane] > x[lane] ? x[half + lane] : x[lane];
  }
  return x[0];
}

#undef _mm512_cvtepu8_epi32
#define _mm512_cvtepu8_epi32 supplied_cvtepu8_epi32
SUPPLIED __m512i supplied_cvtepu8_epi32(__m128i bytes) {
  __v16si x;
  for (int lane = 0; lane < 16; lane++) x[lane] = ((__v16qu)bytes)[lane];
  return (__m512i)x;
}
