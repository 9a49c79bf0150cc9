/* How to transform lines of one length, and the tables for it. A plan serves either precision and direction. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum { FFT_MAX_RADIX = 31 };

typedef struct {
  double re, im;
} FftFactor;

typedef struct {
  size_t length;
  size_t points; /* Of the complex transform: half of an even real length, whose samples go in pairs. */
  size_t size;   /* Of the butterflies: `points`, unless that has a prime factor beyond FFT_MAX_RADIX. */
  int stage_count;
  unsigned char radices[64]; /* Their product is `size`. */

  const FftFactor *roots;      /* exp(-2 pi i k / size) */
  const size_t *positions;     /* Where the butterflies leave bin k. */
  const FftFactor *real_roots; /* exp(-2 pi i k / length) for k < points, if samples go in pairs. */

  /* If size != points, the transform is Bluestein's convolution with a chirp. */
  const FftFactor *chirp;  /* exp(-pi i k^2 / points) */
  const FftFactor *filter; /* The spectrum of the conjugate chirp, over `size`. */
} FftPlan;

/* All but the tables. */
FftPlan fft_plan_outline(size_t length, bool is_real);

/* The plan then points into `tables`; `work` is free again on return. The sizes are in bytes. */
void fft_plan_fill(FftPlan *plan, void *tables, void *work);
size_t fft_plan_tables_size(const FftPlan *plan);
size_t fft_plan_work_size(const FftPlan *plan);
