/* Each allocation of a load and a run fails in turn. */
#include "digits.h"
#include "failing_allocator.h"

int main(void) {
  TF_Tensor *expected, *probabilities;
  long failures = 0;
  setenv("TFC_NUM_THREADS", "1", 1);
  CHECK(classify(example_file(""), &expected) == TF_OK);
  for (long spared = 0; allocations_left <= 0; spared++) {
    allocations_left = spared;
    TF_Code code = classify_with_hook(example_file(""), &probabilities, set_counting);
    CHECK(code == TF_OK
              ? memcmp(TF_TensorData(probabilities), TF_TensorData(expected), TF_TensorByteSize(expected)) == 0
              : code == TF_RESOURCE_EXHAUSTED,
          "allocation %ld: code %d", spared, code);
    failures += code != TF_OK;
    TF_DeleteTensor(probabilities);
  }
  CHECK(failures > 0);
  TF_DeleteTensor(expected);
}
