/* Transcendental functions over the vector layer. Each keeps NaN, takes the right limit at the infinities, gives zero
 * for a denormal result and, unless it says otherwise, has a relative error below 1e-6.
 * The coefficients are minimax fits of the relative error, lowest power first. */
#pragma once
#include <math.h>

#include "simd/simd.h"

SIMD_INLINE vfloat v_polynomial(vfloat x, const float *coefficients, int count) {
  vfloat sum = v_splat(coefficients[count - 1]);
  UNROLL for (int power = count - 2; power >= 0; power--) sum = v_fma(sum, x, v_splat(coefficients[power]));
  return sum;
}
#define POLYNOMIAL(x, coefficients) v_polynomial(x, coefficients, sizeof(coefficients) / sizeof(float))

/* x + sign * n ln 2 for a whole n. Unfused, ln 2 comes in two parts, the first so short that its product is exact. */
SIMD_INLINE vfloat add_ln2_multiple(vfloat x, vfloat n, float sign) {
#ifdef SIMD_FUSED
  return v_fma(n, v_splat(sign * (float)M_LN2), x);
#else
  return v_fma(n, v_splat(sign * (float)(M_LN2 - 0x1.63p-1)), v_fma(n, v_splat(sign * 0x1.63p-1f), x));
#endif
}

/* e^(sign * x) = power * e^(sign * rest), where |rest| <= ln 2 / 2. A sign is 1 or -1, and folds into the constants. */
typedef struct {
  vfloat power, rest;
} ExpParts;

/* For sign * x in [-88, 89]. The power of two is zero below -87.7 and infinite above 88.4. */
SIMD_INLINE ExpParts exp_parts(vfloat x, float sign) {
  /* Adding this rounds to a whole number and leaves it in the lowest bits, with the bias of an exponent field. */
  const float rounder = 0x1.8p23f + 127;
  vfloat rounded = v_fma(x, v_splat(sign * (float)M_LOG2E), v_splat(rounder));
  return (ExpParts){(vfloat)((vuint)rounded << 23), add_ln2_multiple(x, rounded - rounder, -sign)};
}

SIMD_INLINE vfloat exp_of_rest(vfloat rest, float sign) {
  const float fit[] = {1, sign * 0.9999997f, 0.49999148f, sign * 0.16667637f, 0.041898098f, sign * 0.008290283f};
  return POLYNOMIAL(rest, fit);
}

/* e^-x for x in [-88, 88]. */
SIMD_INLINE vfloat v_decay_bounded(vfloat x) {
  ExpParts parts = exp_parts(x, -1);
  return exp_of_rest(parts.rest, -1) * parts.power;
}

/* e^-x for x >= 0. */
SIMD_INLINE vfloat v_decay(vfloat x) { return v_decay_bounded(v_min(v_splat(88), x)); }

SIMD_INLINE vfloat v_exp(vfloat x) {
  ExpParts parts = exp_parts(v_clamp(x, v_splat(-88), v_splat(89)), 1);
  /* The largest finite results need 2^128, which is applied as 2^127 * 2. */
  vint beyond = parts.power == INFINITY;
  vfloat fraction = exp_of_rest(parts.rest, 1);
  return (fraction + (vfloat)((vint)fraction & beyond)) * v_min(v_splat(0x1p127f), parts.power);
}

/* e^x - 1 for x in [-88, 88]. */
SIMD_INLINE vfloat v_expm1_bounded(vfloat x) {
  static const float fit[] = {1, 0.49999997f, 0.16666543f, 0.0416672f, 0.008366538f, 0.0013882518f};
  ExpParts parts = exp_parts(x, 1);
  return v_fma(POLYNOMIAL(parts.rest, fit), parts.rest * parts.power, parts.power - 1);
}

/* log(1 + x) for x in [-0.5, 1], as 2 atanh(x / (2 + x)). */
SIMD_INLINE vfloat v_log1p_bounded(vfloat x) {
  static const float fit[] = {1, 0.08333302f, 0.012506727f, 0.0021876416f, 0.00054710853f};
  vfloat ratio = x / v_fma(x, v_splat(0.5f), v_splat(1));
  return ratio * POLYNOMIAL(ratio * ratio, fit);
}

SIMD_INLINE vfloat v_log(vfloat x) {
  /* x = fraction * 2^exponent, with the fraction within a factor of sqrt 2 of one. */
  vint exponent = (vint)((vuint)x - (vuint)v_splat((float)M_SQRT1_2)) >> 23;
  vfloat fraction = (vfloat)((vuint)x - ((vuint)exponent << 23));
  vfloat ordinary = add_ln2_multiple(v_log1p_bounded(fraction - 1), v_from_int(exponent), 1);
  vfloat not_positive = v_select(x == 0, v_splat(-INFINITY), v_splat(NAN));
  return v_select(x > 0, v_select(x == INFINITY, x, ordinary), not_positive);
}

SIMD_INLINE vfloat v_log1p(vfloat x) { return v_select(v_abs(x) < 0.5f, v_log1p_bounded(x), v_log(1 + x)); }

/* The sine or cosine, as plus or minus the sine of the distance to the nearest zero. */
SIMD_INLINE vfloat v_sinusoid(vfloat x, bool cosine) {
  typedef double vdouble __attribute__((vector_size(8 * LANES)));
  static const float taylor[] = {1, -1.0f / 6, 1.0f / 120, -1.0f / 5040, 1.0f / 362880, -1.0f / 39916800};
  if (v_any(v_abs(x) > 0x1p17f)) {
    for (int lane = 0; lane < LANES; lane++) x[lane] = cosine ? cosf(x[lane]) : sinf(x[lane]);
    return x;
  }
  /* Adding this rounds to a whole number and leaves its parity in the lowest bit. */
  const float rounder = 0x1.8p23f;
  vfloat rounded = v_fma(x, v_splat((float)M_1_PI), v_splat(cosine ? 0.5f : 0)) + rounder;
  vdouble half_turns = __builtin_convertvector(rounded - rounder - (cosine ? 0.5f : 0), vdouble);
  /* Pi comes in two parts, the first so short that its product is exact. */
  vdouble distance =
      __builtin_convertvector(x, vdouble) - half_turns * 0x1.921fb544p1 - half_turns * 0x1.0b4611a626331p-33;
  vfloat rest = __builtin_convertvector(distance, vfloat);
  vfloat sine = v_clamp(rest * POLYNOMIAL(rest * rest, taylor), v_splat(-1), v_splat(1));
  return (vfloat)((vuint)sine ^ (vuint)rounded << 31);
}

/* As a division is needed anyway, e^-r is taken as (c - r) / (c + r), where c is a fit of r coth(r / 2). */
SIMD_INLINE vfloat v_sigmoid(vfloat x) {
  ExpParts parts = exp_parts(v_clamp(x, v_splat(-89), v_splat(88)), -1);
  vfloat c = v_fma(parts.rest * parts.rest, v_splat(0.166251f), v_splat(2.0000125f)), above = c + parts.rest;
  return above / v_fma(c - parts.rest, parts.power, above);
}

/* NaN at minus infinity, and zero once the sigmoid underflows. */
SIMD_INLINE vfloat v_swish(vfloat x) { return x * v_sigmoid(x); }

SIMD_INLINE vfloat v_tanh(vfloat x) {
  vfloat size = v_min(v_splat(10), v_abs(x));
  vfloat grown = v_expm1_bounded(size + size);
  return (vfloat)((vint)(grown / (grown + 2)) | ((vint)x & INT32_MIN));
}

SIMD_INLINE vfloat v_erf(vfloat x) {
  static const float above[] = {1.1283791f, 0.19040701f, 0.0527488f, 0.0037656417f, 0.00028488357f, 2.0500868e-06f};
  static const float below[] = {1, 0.50207657f, 0.11410934f, 0.014969266f, 0.001162542f, 3.8091755e-05f};
  /* The fit ends at 3.92 and then rises past one, so the second clamp saturates exactly. */
  x = v_clamp(x, v_splat(-4.25f), v_splat(4.25f));
  vfloat square = x * x;
  return v_clamp(POLYNOMIAL(square, above) / POLYNOMIAL(square, below) * x, v_splat(-1), v_splat(1));
}

/* Rounding the square of x raises the relative error to 2e-6 beyond 4, and to 5e-6 beyond 8. */
SIMD_INLINE vfloat v_erfc(vfloat x) {
  /* erfc(x) e^(x^2) on [0, 9.3]. */
  static const float above[] = {1, 1.2293924f, 0.72209436f, 0.22465822f, 0.03182698f};
  static const float below[] = {1, 2.3577719f, 2.3825483f, 1.3076029f, 0.39822698f, 0.056411006f};
  vfloat size = v_min(v_splat(9.3f), v_abs(x));
  vfloat ratio = POLYNOMIAL(size, above) / POLYNOMIAL(size, below);
  vfloat reflection = (vfloat)((x < 0) & (vint)v_splat(-2));
  return v_abs(v_fma(v_decay_bounded(size * size), ratio, reflection));
}

/* Gelu is max(x, 0) - |x| q(|x|), where q is the normal distribution's tail. Given are x, a size that is |x| up to the
 * limit at which q underflows, and (log2 q + 1) / size. A result that would be denormal may be x instead. */
SIMD_INLINE vfloat gelu_from_tail(vfloat x, vfloat limit, vfloat size, vfloat slope) {
  static const float power_of_two[] = {1, 0.693147f, 0.24022247f, 0.055507112f, 0.009671296f, 0.0013269427f};
  const vfloat rounder = v_splat(0x1.8p23f + 126); /* As in exp_parts, less the one. */
  vfloat rounded = v_fma(slope, size, rounder), rest = v_fma(slope, size, rounder - rounded);
  vfloat scaled_power = v_abs(v_min(limit, x)) * (vfloat)((vuint)rounded << 23);
  return v_fma(-scaled_power, POLYNOMIAL(rest, power_of_two), v_max(v_zero(), x));
}

SIMD_INLINE vfloat gelu_size(vfloat x, vfloat limit) { return v_min(limit, v_abs(v_min(limit, x))); }

/* As x erfc(-x / sqrt 2) / 2: NaN at minus infinity, and a relative error that grows to 1e-7 x^2 in the tail. */
SIMD_INLINE vfloat v_gelu_erfc(vfloat x) {
  static const float above[] = {-1.1510972f, -0.36766022f, -0.05885507f, -0.00059169496f};
  static const float below[] = {1, 0.5466596f, 0.12996097f, 0.011019187f};
  vfloat limit = v_splat(13), size = gelu_size(x, limit);
  vfloat slope = v_fma(size, v_splat(-0.7208778f), POLYNOMIAL(size, above) / POLYNOMIAL(size, below));
  return gelu_from_tail(x, limit, size, slope);
}

/* As x (1 + erf(x / sqrt 2)) / 2, where the sum cancels: the error is below 3e-7 |x|, and not relative. */
SIMD_INLINE vfloat v_gelu_erf(vfloat x) {
  static const float fit[] = {-1.1511168f, -0.45908278f, -0.052926652f, 0.0077239727f, -0.0006477317f, 1.7751694e-05f};
  vfloat limit = v_splat(12.292f), size = gelu_size(x, limit);
  return gelu_from_tail(x, limit, size, POLYNOMIAL(size, fit));
}

/* As x (1 + tanh u) / 2, which is x sigmoid(2u), with the same bound. */
SIMD_INLINE vfloat v_gelu_tanh(vfloat x) {
  return x * v_sigmoid(x * v_fma(x * x, v_splat(0.071354814f), v_splat(1.5957692f)));
}

SIMD_INLINE vfloat v_hard_sigmoid(vfloat x) { return v_clamp(x + 3, v_zero(), v_splat(6)) * (1.0f / 6); }

SIMD_INLINE vfloat v_softplus(vfloat x) { return v_max(v_zero(), x) + v_log1p_bounded(v_decay(v_abs(x))); }

/* above * x for positive x, otherwise below * (e^x - 1). */
SIMD_INLINE vfloat v_scaled_elu(vfloat x, float above, float below) {
  return v_select(x < 0, below * v_expm1_bounded(v_max(v_splat(-88), x)), above * x);
}
