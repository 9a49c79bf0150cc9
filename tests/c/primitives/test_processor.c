/* What must be the same on every processor, though hardware and compilers differ by default. */
#include <fenv.h>
#include <float.h>
#include <limits.h>
#include <stdbool.h>

#include "base/cpu.h"
#include "check.h"

static volatile float least_normal = FLT_MIN, denormal = FLT_MIN / 2, near_one = 1 + 0x1p-12f, result;

static bool is_zero(void) {
  float value = result;
  return memcmp(&value, &(float){0}, sizeof value) == 0;
}

static void check_float_mode(bool is_for_kernels) {
  result = least_normal / 2;
  CHECK(is_zero() == is_for_kernels);
  result = denormal * 4;
  CHECK(is_zero() == is_for_kernels);
  result = near_one + least_normal;
  CHECK((result == near_one) == is_for_kernels);
}

static void test_the_callers_float_mode_is_replaced_and_restored(void) {
  CHECK(fesetround(FE_UPWARD) == 0);
  uint64_t saved = float_mode_enter();
  check_float_mode(true);
  float_mode_restore(saved);
  check_float_mode(false);
  CHECK(fesetround(FE_TONEAREST) == 0);
}

static void test_a_scalar_product_is_rounded_before_a_sum(void) { CHECK(near_one * near_one - 1 == 0x1p-11f); }

int main(void) {
  CHECK(CHAR_MIN < 0);
  test_the_callers_float_mode_is_replaced_and_restored();
  test_a_scalar_product_is_rounded_before_a_sum();
}
