/* The forward complex transform of WIDTH lines of REAL. Part of fft_transform.h. */
#pragma once
#include "kernels/fft_plan.h"
#include "simd/simd.h"

#if WIDTH == 1
typedef REAL Lanes;
#else
typedef REAL Lanes __attribute__((vector_size(WIDTH * sizeof(REAL))));
#endif

typedef struct {
  Lanes re, im;
} Point;

enum { CACHED_POINTS = 16384 / sizeof(Point) };

SIMD_INLINE Point plus(Point a, Point b) { return (Point){a.re + b.re, a.im + b.im}; }
SIMD_INLINE Point minus(Point a, Point b) { return (Point){a.re - b.re, a.im - b.im}; }
SIMD_INLINE Point scaled(Point a, REAL factor) { return (Point){a.re * factor, a.im * factor}; }
SIMD_INLINE Point conjugate(Point a) { return (Point){a.re, -a.im}; }
SIMD_INLINE Point over_i(Point a) { return (Point){a.im, -a.re}; }

SIMD_INLINE Point times(Point a, FftFactor factor) {
  REAL re = (REAL)factor.re, im = (REAL)factor.im;
  return (Point){a.re * re - a.im * im, a.re * im + a.im * re};
}

/* Inputs j and radix - j share their cosines and sines, and so do the outputs. */
SIMD_INLINE void odd_butterfly(size_t radix, const Point *x, size_t step, const FftFactor *roots, size_t root_step,
                               Point *y) {
  Point sums[FFT_MAX_RADIX / 2 + 1], differences[FFT_MAX_RADIX / 2 + 1];
  y[0] = x[0];
  for (size_t j = 1; j <= radix / 2; j++) {
    sums[j] = plus(x[j * step], x[(radix - j) * step]);
    differences[j] = minus(x[j * step], x[(radix - j) * step]);
    y[0] = plus(y[0], sums[j]);
  }
  for (size_t k = 1; k <= radix / 2; k++) {
    Point even = x[0], odd = {0};
    for (size_t j = 1, turn = k; j <= radix / 2; j++, turn += turn + k < radix ? k : k - radix) {
      even = plus(even, scaled(sums[j], (REAL)roots[turn * root_step].re));
      odd = plus(odd, scaled(differences[j], (REAL)roots[turn * root_step].im));
    }
    y[k] = minus(even, over_i(odd));
    y[radix - k] = plus(even, over_i(odd));
  }
}

/* Splits each transform of `span` points into `radix` shorter ones, in place, by decimation in frequency. */
SIMD_INLINE void split_by(size_t radix, const FftPlan *plan, Point *data, size_t count, size_t span) {
  const size_t step = span / radix, root_step = plan->size / span;
  const FftFactor *roots = plan->roots;
  for (Point *block = data; block < data + count; block += span) {
    for (size_t j = 0; j < step; j++) {
      Point *x = block + j, y[FFT_MAX_RADIX];
      if (radix == 4) {
        Point a = plus(x[0], x[2 * step]), b = minus(x[0], x[2 * step]);
        Point c = plus(x[step], x[3 * step]), d = over_i(minus(x[step], x[3 * step]));
        y[0] = plus(a, c), y[1] = plus(b, d), y[2] = minus(a, c), y[3] = minus(b, d);
      } else if (radix == 2) {
        y[0] = plus(x[0], x[step]), y[1] = minus(x[0], x[step]);
      } else {
        odd_butterfly(radix, x, step, roots, step * root_step, y);
      }
      x[0] = y[0];
#pragma GCC unroll 4
      for (size_t k = 1; k < radix; k++) x[k * step] = j ? times(y[k], roots[j * k * root_step]) : y[k];
    }
  }
}

static void split(size_t radix, const FftPlan *plan, Point *data, size_t count, size_t span) {
  switch (radix) {
    case 2:
      return split_by(2, plan, data, count, span);
    case 3:
      return split_by(3, plan, data, count, span);
    case 4:
      return split_by(4, plan, data, count, span);
    case 5:
      return split_by(5, plan, data, count, span);
    default:
      return split_by(radix, plan, data, count, span);
  }
}

/* Depth first, until a transform fits in the first cache. */
static void run_stages(const FftPlan *plan, int stage, Point *data, size_t count) {
  for (size_t span = count; stage < plan->stage_count; stage++) {
    split(plan->radices[stage], plan, data, count, span);
    span /= plan->radices[stage];
    if (count > CACHED_POINTS) {
      for (size_t start = 0; start < count; start += span) run_stages(plan, stage + 1, data + start, span);
      return;
    }
  }
}

/* Of plan->points. The signal is lost, and both buffers have room for plan->size. */
static void transform_points(const FftPlan *plan, Point *signal, Point *spectrum) {
  const size_t *positions = plan->positions, points = plan->points, size = plan->size;
  if (size == points) {
    run_stages(plan, 0, signal, size);
    for (size_t k = 0; k < size; k++) spectrum[k] = signal[positions[k]];
    return;
  }
  for (size_t k = 0; k < points; k++) spectrum[k] = times(signal[k], plan->chirp[k]);
  memset(spectrum + points, 0, (size - points) * sizeof(Point));
  run_stages(plan, 0, spectrum, size);
  for (size_t k = 0; k < size; k++) signal[k] = conjugate(times(spectrum[positions[k]], plan->filter[k]));
  run_stages(plan, 0, signal, size);
  for (size_t k = 0; k < points; k++) spectrum[k] = times(conjugate(signal[positions[k]]), plan->chirp[k]);
}
