#include "base/cpu.h"
#include "check.h"
#include "close.h"
#include "kernels/reduce.h"

static void check_reduction(Reduction reduction, size_t outer, size_t count, size_t inner, const float *input,
                            int threads) {
  size_t size = outer * inner;
  float divisor = reduction == REDUCTION_SUM && random_bits() % 2 ? (float)count : 1;
  float *output = guarded_floats(size), *again = guarded_floats(size);
  reduce_f32(&(Compute){.threads = threads}, reduction, outer, count, inner, divisor, input, output);
  reduce_f32(&(Compute){.threads = threads}, reduction, outer, count, inner, divisor, input, again);
  CHECK(memcmp(output, again, size * sizeof(float)) == 0);
  for (size_t i = 0; i < size; i++) {
    double expected = reduction == REDUCTION_SUM ? 0 : reduction == REDUCTION_MAX ? -INFINITY : INFINITY, error = 0;
    const float *terms = input + i / inner * count * inner + i % inner;
    for (size_t row = 0; row < count; row++) {
      double term = terms[row * inner];
      if (reduction == REDUCTION_SUM) {
        expected += term;
        error += 1e-6 * fabs(term);
      } else if (isnan(term) || (reduction == REDUCTION_MAX ? term > expected : term < expected)) {
        expected = term;
      }
    }
    CHECK(within(output[i], expected / divisor, error / divisor),
          "reduction %d of [%zu][%zu][%zu] at %zu: %.9g, not %.9g", reduction, outer, count, inner, i, output[i],
          expected / divisor);
  }
  guarded_free(output, size);
  guarded_free(again, size);
}

/* Terms of one sign show a zero that strays into a maximum or minimum, and make a sum's errors add up. */
static void check_shape(size_t outer, size_t count, size_t inner, size_t specials, int threads) {
  size_t size = outer * count * inner;
  float *input = guarded_floats(size), centre = random_bits() % 2 ? 2 : -2;
  for (size_t i = 0; i < size; i++) input[i] += centre;
  for (size_t i = 0; size && i < specials; i++) {
    input[random_between(0, size - 1)] = (const float[]){NAN, INFINITY, -INFINITY}[random_bits() % 3];
  }
  for (Reduction reduction = 0; reduction < REDUCTION_COUNT; reduction++)
    check_reduction(reduction, outer, count, inner, input, threads);
  guarded_free(input, size);
}

static void test_sizes_around_the_vector_width(void) {
  for (size_t size = 0; size < 290; size++) {
    check_shape(5, size, 1, size % 3, 1);
    check_shape(size % 4, size % 7, size, size % 3, 1);
    check_shape(2, random_between(0, 2 + 8000 / (size + 1)), size, size % 5, 1);
    check_shape(2, random_between(1000, 1400), 1 + size % 3, size % 2, 1);
  }
}

static void test_large_shapes_on_several_threads(void) {
  static const size_t shapes[][3] = {{1, 12544, 32}, {1, 49, 1152}, {3, 50001, 3}, {1, 300007, 1},
                                     {700, 300, 1},  {1, 301, 700}, {1, 3, 70001}, {9, 200, 130}};
  for (size_t i = 0; i < COUNT(shapes); i++) {
    for (int threads = 1; threads <= 4; threads++)
      check_shape(shapes[i][0], shapes[i][1], shapes[i][2], threads == 3, threads);
  }
}

static void test_millions_of_equal_terms_do_not_drift(void) {
  enum { TERMS = 6000000 };
  float *input = guarded_floats(TERMS);
  for (size_t i = 0; i < TERMS; i++) input[i] = 0.1f;
  static const size_t widths[] = {1, 3, 100};
  for (size_t i = 0; i < COUNT(widths); i++)
    check_reduction(REDUCTION_SUM, 1, TERMS / widths[i], widths[i], input, 1 + (int)i);
  guarded_free(input, TERMS);
}

static void test_mean_of_ones_is_exactly_one(void) {
  float ones[200], mean;
  for (size_t count = 1; count <= COUNT(ones); count++) {
    ones[count - 1] = 1;
    reduce_f32(&(Compute){.threads = 1}, REDUCTION_SUM, 1, count, 1, (float)count, ones, &mean);
    CHECK(mean == 1, "%zu", count);
  }
}

int main(void) {
  float_mode_enter();
  test_sizes_around_the_vector_width();
  test_large_shapes_on_several_threads();
  test_millions_of_equal_terms_do_not_drift();
  test_mean_of_ones_is_exactly_one();
}
