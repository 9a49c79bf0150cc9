#include "kernels/fft_plan.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/fft_lines.h"

/* False if a prime factor is too large. */
static bool choose_radices(FftPlan *plan) {
  size_t rest = plan->size;
  plan->stage_count = 0;
  for (; rest % 4 == 0; rest /= 4) plan->radices[plan->stage_count++] = 4;
  for (unsigned char radix = 2; radix <= FFT_MAX_RADIX && rest > 1; radix++) {
    for (; rest % radix == 0; rest /= radix) plan->radices[plan->stage_count++] = radix;
  }
  return rest == 1;
}

/* The least power of two, times 1, 3 or 5, that is large enough. */
static size_t quick_size(size_t least) {
  size_t best = SIZE_MAX;
  for (size_t odd = 1; odd <= 5; odd += 2) {
    size_t size = odd;
    while (size < least) size *= 2;
    best = size_min(best, size);
  }
  return best;
}

FftPlan fft_plan_outline(size_t length, bool is_real) {
  FftPlan plan = {.length = length, .points = is_real && length % 2 == 0 ? length / 2 : length};
  plan.size = plan.points;
  if (!choose_radices(&plan)) {
    plan.size = quick_size(2 * plan.points - 1);
    choose_radices(&plan);
  }
  return plan;
}

size_t fft_plan_tables_size(const FftPlan *plan) {
  size_t factors = plan->size + (plan->points != plan->length ? plan->points : 0) +
                   (plan->size != plan->points ? plan->points + plan->size : 0);
  return factors * sizeof(FftFactor) + plan->size * sizeof(size_t);
}

size_t fft_plan_work_size(const FftPlan *plan) {
  return plan->size == plan->points ? 0 : fft_work_size(&fft_scalar_f64, plan);
}

/* exp(-2 pi i k / n). Whole quarter turns are exact, which leaves a small angle. */
static FftFactor root_of_unity(size_t k, size_t n) {
  size_t quarters = (4 * k + n / 2) / n;
  double angle = M_PI_2 * (double)(ptrdiff_t)(4 * k - quarters * n) / (double)n;
  FftFactor root = {cos(angle), -sin(angle)};
  for (; quarters; quarters--) root = (FftFactor){root.im, -root.re};
  return root;
}

/* Each is one product of two roots, so about 2 sqrt(count) sines suffice and no error accumulates. */
static const FftFactor *fill_roots(FftFactor *roots, size_t count, size_t n) {
  size_t block = (size_t)sqrt((double)count);
  for (size_t k = 0; k < block; k++) roots[k] = root_of_unity(k, n);
  for (size_t start = block; start < count; start += block) {
    FftFactor base = root_of_unity(start, n);
    for (size_t k = 0; k < size_min(block, count - start); k++) {
      FftFactor fine = roots[k];
      roots[start + k] = (FftFactor){base.re * fine.re - base.im * fine.im, base.re * fine.im + base.im * fine.re};
    }
  }
  return roots;
}

/* A bin's position is its number with the digits reversed. */
static const size_t *fill_positions(size_t *positions, const FftPlan *plan) {
  size_t known = 1, span = plan->size;
  positions[0] = 0;
  for (int stage = 0; stage < plan->stage_count; known *= plan->radices[stage++]) {
    span /= plan->radices[stage];
    for (size_t k = known; k < known * plan->radices[stage]; k++) positions[k] = positions[k - known] + span;
  }
  return positions;
}

static void fill_chirp(FftPlan *plan, FftFactor *chirp, FftFactor *filter, void *work) {
  const size_t period = 2 * plan->points;
  memset(filter, 0, plan->size * sizeof *filter);
  for (size_t k = 0, square = 0; k < plan->points; square = (square + 2 * k + 1) % period, k++) {
    chirp[k] = root_of_unity(square, period);
    filter[k] = (FftFactor){chirp[k].re / (double)plan->size, -chirp[k].im / (double)plan->size};
    filter[k ? plan->size - k : 0] = filter[k];
  }
  FftPlan padded = *plan;
  padded.length = padded.points = plan->size;
  FftLines line = {.count = 1, .input_step = 2, .output_step = 2, .inputs = {filter}, .outputs = {filter}};
  fft_scalar_f64.transform(&padded, FFT_FORWARD, &line, work);
  plan->chirp = chirp;
  plan->filter = filter;
}

void fft_plan_fill(FftPlan *plan, void *tables, void *work) {
  plan->positions = fill_positions(tables, plan);
  FftFactor *next = (FftFactor *)((size_t *)tables + plan->size);
  plan->roots = fill_roots(next, plan->size, plan->size);
  next += plan->size;
  if (plan->points != plan->length) {
    plan->real_roots = fill_roots(next, plan->points, plan->length);
    next += plan->points;
  }
  if (plan->size != plan->points) fill_chirp(plan, next, next + plan->points, work);
}
