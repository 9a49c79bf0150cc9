/* The caller's floating-point mode changes no result, and is as it was after each call. */
#include <fenv.h>
#include <float.h>

#include "digits.h"
#include "eager.h"

static volatile float least_normal = FLT_MIN, one = 1;

static void check_callers_mode(void) {
  CHECK(fegetround() == FE_UPWARD && one + least_normal > 1 && least_normal / 2 > 0);
}

static void test_a_model(const TF_Tensor *expected) {
  TF_Tensor *result;
  Digits digits = new_digits();
  CHECK(load_digits(&digits, example_file("")) == TF_OK);
  check_callers_mode();
  CHECK(try_run(digits.session, digits.pixels, square_matrix(1, 3), digits.probabilities, &result) != TF_OK);
  check_callers_mode();
  result = run(digits.session, digits.pixels, grey_images(1), digits.probabilities);
  check_callers_mode();
  CHECK(memcmp(TF_TensorData(result), TF_TensorData(expected), TF_TensorByteSize(expected)) == 0);
  TF_DeleteTensor(result);
  delete_digits(&digits);
}

static void test_eager_ops(bool is_async, int side) {
  TFE_Context *context = new_context(is_async);
  check_value(apply(context, "AddV2", matrix(1, side), matrix(FLT_MIN, side)), 1);
  check_callers_mode();
  TFE_DeleteContext(context);
}

int main(void) {
  enum { SIDE_FOR_WORKERS = 512 };
  TF_Tensor *expected;
  setenv("TFC_NUM_THREADS", "3", 1);
  CHECK(classify(example_file(""), &expected) == TF_OK && fesetround(FE_UPWARD) == 0);
  test_a_model(expected);
  for (int is_async = 0; is_async < 2; is_async++) {
    test_eager_ops(is_async, 1);
    test_eager_ops(is_async, SIDE_FOR_WORKERS);
  }
  TF_DeleteTensor(expected);
}
