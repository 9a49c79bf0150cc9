/* The body of an FftLineKernel. A file defines the macros REAL and WIDTH, includes this, and exports FFT_KERNEL. */
#pragma once
#include "base/memory.h"
#include "kernels/fft_butterflies.h"
#include "kernels/fft_lines.h"

#define FFT_KERNEL {WIDTH, sizeof(REAL), transform_lines}

#if WIDTH == 1
#define LANE(lanes, index) (lanes)
#else
#define LANE(lanes, index) (lanes)[index]

/* The indices that interleave two vectors, from lane i of each. */
#define ZIP_2(i) (i), (i) + WIDTH
#define ZIP_4(i) ZIP_2(i), ZIP_2((i) + 1)
#define ZIP_8(i) ZIP_4(i), ZIP_4((i) + 2)
#define ZIP_16(i) ZIP_8(i), ZIP_8((i) + 4)
#if WIDTH == 2
#define ZIP ZIP_2
#elif WIDTH == 4
#define ZIP ZIP_4
#elif WIDTH == 8
#define ZIP ZIP_8
#else
#define ZIP ZIP_16
#endif
#endif

SIMD_INLINE void transpose(Lanes *rows __attribute__((unused))) {
#if WIDTH > 1
  UNROLL for (int round = 0; round < __builtin_ctz(WIDTH); round++) {
    Lanes zipped[WIDTH];
    UNROLL for (int i = 0; i < WIDTH / 2; i++) {
      zipped[2 * i] = __builtin_shufflevector(rows[i], rows[i + WIDTH / 2], ZIP(0));
      zipped[2 * i + 1] = __builtin_shufflevector(rows[i], rows[i + WIDTH / 2], ZIP(WIDTH / 2));
    }
    UNROLL for (int i = 0; i < WIDTH; i++) rows[i] = zipped[i];
  }
#endif
}

typedef Lanes Unaligned __attribute__((aligned(sizeof(REAL)), may_alias));

/* Where a line keeps its i-th real number. */
SIMD_INLINE size_t offset_of(size_t i, size_t step) { return step <= 2 ? i : i / 2 * step + i % 2; }

/* Takes `count` real numbers of each line. Lanes without a line repeat the last. */
static void load(const FftLines *lines, size_t count, Point *points) {
  Unaligned *values = (Unaligned *)points;
  const REAL *inputs[WIDTH];
  for (size_t lane = 0; lane < WIDTH; lane++) inputs[lane] = lines->inputs[size_min(lane, lines->count - 1)];
  size_t i = 0;
  for (; lines->input_step <= 2 && i + WIDTH <= count; i += WIDTH) {
    Lanes rows[WIDTH];
    UNROLL for (int lane = 0; lane < WIDTH; lane++) rows[lane] = *(const Unaligned *)(inputs[lane] + i);
    transpose(rows);
    UNROLL for (int row = 0; row < WIDTH; row++) values[i + row] = rows[row];
  }
  for (; i < count; i++) {
    Lanes value = {0};
    UNROLL for (int lane = 0; lane < WIDTH; lane++) LANE(value, lane) = inputs[lane][offset_of(i, lines->input_step)];
    values[i] = value;
  }
}

/* Lanes without a line write the last one's result again. */
static void store(const FftLines *lines, size_t count, const Point *points) {
  const Unaligned *values = (const Unaligned *)points;
  REAL *outputs[WIDTH];
  for (size_t lane = 0; lane < WIDTH; lane++) outputs[lane] = lines->outputs[size_min(lane, lines->count - 1)];
  size_t i = 0;
  for (; lines->output_step <= 2 && i + WIDTH <= count; i += WIDTH) {
    Lanes rows[WIDTH];
    UNROLL for (int row = 0; row < WIDTH; row++) rows[row] = values[i + row];
    transpose(rows);
    UNROLL for (int lane = 0; lane < WIDTH; lane++) * (Unaligned *)(outputs[lane] + i) = rows[lane];
  }
  for (; i < count; i++) {
    const size_t offset = offset_of(i, lines->output_step);
    const Lanes value = values[i];
    UNROLL for (int lane = 0; lane < WIDTH; lane++) outputs[lane][offset] = LANE(value, lane);
  }
}

/* The inverse transform is the forward one between two conjugations. */
static void conjugate_all(Point *points, size_t count, REAL factor) {
  for (size_t k = 0; k < count; k++) points[k] = scaled(conjugate(points[k]), factor);
}

/* Separates the spectra of the even and the odd samples, and joins them by a last butterfly. The same formula takes
 * the conjugate of a real signal's spectrum back to the conjugate spectrum of its pairs. */
static void untangle(const FftPlan *plan, Point *bins) {
  for (size_t k = 1, mirror = plan->points - 1; k <= mirror; k++, mirror--) {
    Point even = scaled(plus(bins[k], conjugate(bins[mirror])), 0.5);
    Point odd = times(over_i(scaled(minus(bins[k], conjugate(bins[mirror])), 0.5)), plan->real_roots[k]);
    bins[k] = plus(even, odd);
    bins[mirror] = conjugate(minus(even, odd));
  }
}

static void from_real(const FftPlan *plan, const FftLines *lines, Point *signal, Point *spectrum) {
  const size_t length = plan->length;
  if (length % 2) {
    load(lines, length, spectrum);
    for (size_t k = 0; k < length; k++) signal[k] = (Point){.re = ((Unaligned *)spectrum)[k]};
    transform_points(plan, signal, spectrum);
    spectrum[0] = (Point){.re = spectrum[0].re};
  } else {
    load(lines, length, signal);
    transform_points(plan, signal, spectrum);
    untangle(plan, spectrum);
    spectrum[length / 2] = (Point){.re = spectrum[0].re - spectrum[0].im};
    spectrum[0] = (Point){.re = spectrum[0].re + spectrum[0].im};
  }
  store(lines, 2 * (length / 2 + 1), spectrum);
}

static void to_real(const FftPlan *plan, const FftLines *lines, Point *spectrum, Point *signal) {
  const size_t length = plan->length, half = length / 2;
  load(lines, 2 * (half + 1), spectrum);
  conjugate_all(spectrum, half + 1, (REAL)(1 / (double)plan->points));
  if (length % 2) {
    spectrum[0] = (Point){.re = spectrum[0].re};
    for (size_t k = 1; k <= half; k++) spectrum[length - k] = conjugate(spectrum[k]);
    transform_points(plan, spectrum, signal);
    for (size_t k = 0; k < length; k++) ((Unaligned *)signal)[k] = signal[k].re;
  } else {
    untangle(plan, spectrum);
    spectrum[0] = scaled((Point){spectrum[half].re + spectrum[0].re, spectrum[half].re - spectrum[0].re}, 0.5);
    transform_points(plan, spectrum, signal);
    conjugate_all(signal, half, 1);
  }
  store(lines, length, signal);
}

static void transform_lines(const FftPlan *plan, FftKind kind, const FftLines *lines, void *aligned_work) {
  Point *given = aligned_work, *result = given + plan->size + 1;
  if (kind == FFT_FROM_REAL) return from_real(plan, lines, given, result);
  if (kind == FFT_TO_REAL) return to_real(plan, lines, given, result);
  load(lines, 2 * plan->length, given);
  if (kind == FFT_INVERSE) conjugate_all(given, plan->length, (REAL)(1 / (double)plan->length));
  transform_points(plan, given, result);
  if (kind == FFT_INVERSE) conjugate_all(result, plan->length, 1);
  store(lines, 2 * plan->length, result);
}
