/* Each allocation of a load and a run fails in turn. */
#include "digits.h"
#include "failing_allocator.h"

static TF_Tensor *expected;

/* Also deletes the tensor. */
static void check_probabilities(TF_Tensor *probabilities) {
  CHECK(memcmp(TF_TensorData(probabilities), TF_TensorData(expected), TF_TensorByteSize(expected)) == 0);
  TF_DeleteTensor(probabilities);
}

static void test_loading(void) {
  while (fail_next_allocation("a load")) {
    Digits digits = new_digits();
    set_counting(true);
    TF_Code code = load_digits(&digits, example_file(""));
    set_counting(false);
    if (withstood(code)) check_probabilities(run(digits.session, digits.pixels, grey_images(1), digits.probabilities));
    delete_digits(&digits);
  }
}

static void test_a_session_outlives_a_failed_run(void) {
  while (fail_next_allocation("a run")) {
    Digits digits = new_digits();
    TF_Tensor *image = grey_images(1), *result;
    CHECK(load_digits(&digits, example_file("")) == TF_OK);
    set_counting(true);
    TF_SessionRun(digits.session, NULL, &digits.pixels, &image, 1, &digits.probabilities, &result, 1, NULL, 0, NULL,
                  digits.status);
    set_counting(false);
    CHECK(withstood(TF_GetCode(digits.status)) == (result != NULL));
    if (result) check_probabilities(result);
    check_probabilities(run(digits.session, digits.pixels, image, digits.probabilities));
    delete_digits(&digits);
  }
}

int main(void) {
  setenv("TFC_NUM_THREADS", "1", 1);
  CHECK(classify(example_file(""), &expected) == TF_OK);
  test_loading();
  test_a_session_outlives_a_failed_run();
  TF_DeleteTensor(expected);
}
