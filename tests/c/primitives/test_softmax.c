#include "base/cpu.h"
#include "check.h"
#include "close.h"
#include "kernels/softmax.h"

static void check_row(size_t cols, const float *logits, const float *probabilities, const float *logarithms) {
  double maximum = -INFINITY, total = 0;
  for (size_t col = 0; col < cols; col++) maximum = fmax(maximum, logits[col]);
  for (size_t col = 0; col < cols; col++) total += exp(logits[col] - maximum);
  for (size_t col = 0; col < cols; col++) {
    double expected = logits[col] - maximum - log(total);
    /* Subtracting the maximum rounds, by up to 6e-8 of the difference. */
    double error = 1e-6 + (isfinite(expected) ? 1.2e-7 * fabs(expected) : 0);
    CHECK(within(logarithms[col], expected, error), "%zu of %zu: %.9g, not %.9g", col, cols, logarithms[col], expected);
    CHECK(within(probabilities[col], exp(expected), error * exp(expected)), "%zu of %zu: %.9g, not %.9g", col, cols,
          probabilities[col], exp(expected));
  }
}

/* Frees the logits. */
static void check_matrix(size_t rows, size_t cols, float *logits, int threads) {
  size_t count = rows * cols;
  Compute compute = {.threads = threads};
  float *outputs[2] = {guarded_floats(count), guarded_floats(count)}, *in_place = guarded_floats(count);
  for (int logarithm = 0; logarithm < 2; logarithm++) {
    memcpy(in_place, logits, count * sizeof(float));
    (logarithm ? log_softmax_f32 : softmax_f32)(&compute, rows, cols, logits, outputs[logarithm]);
    (logarithm ? log_softmax_f32 : softmax_f32)(&compute, rows, cols, in_place, in_place);
    CHECK(memcmp(in_place, outputs[logarithm], count * sizeof(float)) == 0, "%zu x %zu", rows, cols);
  }
  for (size_t at = 0; at < count; at += cols) check_row(cols, logits + at, outputs[0] + at, outputs[1] + at);
  float *buffers[] = {logits, outputs[0], outputs[1], in_place};
  for (size_t i = 0; i < COUNT(buffers); i++) guarded_free(buffers[i], count);
}

static void check_random(size_t rows, size_t cols, float centre, float spread, int threads) {
  float *logits = guarded_floats(rows * cols);
  for (size_t i = 0; i < rows * cols; i++) logits[i] = centre + spread * logits[i];
  check_matrix(rows, cols, logits, threads);
}

static void test_logits_of_any_size(void) {
  for (size_t cols = 0; cols < 150; cols++) {
    check_random(cols % 4, cols, 0, 3, 1);
    check_random(3, cols, 500, 10, 1);
    check_random(3, cols, -500, 100, 1);
  }
  for (int threads = 1; threads <= 4; threads++) check_random(301, 197, 0, 5, threads);
  check_random(2, 500001, 0, 0.01f, 2);
}

static void test_special_value_in_each_column(void) {
  static const float specials[] = {NAN, INFINITY, -INFINITY, FLT_MAX, -1e9f};
  for (size_t cols = 1; cols < 90; cols += 1 + cols / 8) {
    for (size_t i = 0; i < COUNT(specials); i++) {
      float *logits = guarded_floats((cols + 1) * cols);
      for (size_t col = 0; col < cols; col++) logits[col] = logits[(col + 1) * cols + col] = specials[i];
      check_matrix(cols + 1, cols, logits, 1);
    }
  }
}

int main(void) {
  float_mode_enter();
  test_logits_of_any_size();
  test_special_value_in_each_column();
}
