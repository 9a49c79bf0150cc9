#include "base/cpu.h"
#include "check.h"
#include "close.h"
#include "kernels/normalize.h"

static double adjusted(Adjustment adjustment, double value) {
  return (isnan(value) ? value : fmax(adjustment.scale * value, adjustment.floor)) + adjustment.offset;
}

static void check_row(const Normalization *job, const float *input, const float *output) {
  double mean = 0, spread = 0, largest = 0, count = (double)job->cols;
  for (size_t col = 0; col < job->cols; col++) {
    mean += input[col] / count;
    if (isfinite(input[col])) largest = fmax(largest, fabs(input[col]));
  }
  for (size_t col = 0; col < job->cols; col++)
    spread += pow(input[col] - (job->divisor.is_centered ? mean : 0), 2) / count;
  double factor = job->gain / adjusted(job->divisor.after_root, sqrt(adjusted(job->divisor.before_root, spread)));
  for (size_t col = 0; col < job->cols; col++) {
    double expected = (input[col] - (job->subtracts_mean ? mean : 0)) * factor * (job->gamma ? job->gamma[col] : 1) +
                      (job->beta ? job->beta[col] : 0);
    CHECK(within(output[col], expected, 1e-6 * (1 + largest * factor)), "%zu of %zu: %.9g, not %.9g", col, job->cols,
          output[col], expected);
  }
}

/* A special value, unless it is zero, goes to a random place. */
static void check_random(size_t rows, size_t cols, float center, float special, int threads) {
  size_t count = rows * cols;
  float *input = guarded_floats(count), *output = guarded_floats(count);
  float *gamma = guarded_floats(cols), *beta = guarded_floats(cols);
  for (size_t i = 0; i < count; i++) input[i] += center;
  if (special != 0) input[random_bits() % count] = special;
  uint32_t choices = random_bits();
  Normalization job = {
      .rows = rows,
      .cols = cols,
      .subtracts_mean = choices & 1,
      .gain = 1.5f,
      .divisor = {choices >> 1 & 1, {2, choices & 4 ? 0.6f : -INFINITY, 0.01f}, {0.5f, choices & 8 ? 0.4f : 0, 0.1f}},
      .gamma = choices & 16 ? gamma : NULL,
      .beta = choices & 32 ? beta : NULL,
  };
  Compute compute = {.threads = threads};
  normalize_f32(&compute, &job, input, output);
  for (size_t at = 0; at < count; at += cols) check_row(&job, input + at, output + at);
  normalize_f32(&compute, &job, input, input);
  CHECK(memcmp(input, output, count * sizeof(float)) == 0, "%zu x %zu in place", rows, cols);
  guarded_free(input, count);
  guarded_free(output, count);
  guarded_free(gamma, cols);
  guarded_free(beta, cols);
}

int main(void) {
  float_mode_enter();
  for (size_t cols = 1; cols < 100; cols++) {
    check_random(random_between(1, 11), cols, 0, 0, 1);
    check_random(5, cols, 1000, 0, 1);
    check_random(5, cols, 0, NAN, 1);
    check_random(5, cols, 0, cols % 2 ? INFINITY : -INFINITY, 1);
  }
  for (int threads = 1; threads <= 4; threads++) check_random(301, 197, 0, 0, threads);
  check_random(5, 200001, 3, 0, 2);
}
