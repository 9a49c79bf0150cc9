/* Each allocation of a load and a run fails in turn. The library's allocator rests on the three functions below. */
#include <errno.h>

#include "digits.h"

void *__interceptor_realloc(void *block, size_t size);
void *__interceptor_calloc(size_t count, size_t size);
int __interceptor_posix_memalign(void **block, size_t alignment, size_t size);

static bool is_counting;
static long allocations_left;

/* The sanitizer allocates before it is ready to check anything. */
#define REPLACEMENT __attribute__((visibility("default"), no_sanitize("address", "undefined")))

REPLACEMENT bool fails_now(void) { return is_counting && allocations_left-- == 0; }

REPLACEMENT void *realloc(void *block, size_t size) { return fails_now() ? NULL : __interceptor_realloc(block, size); }

REPLACEMENT void *calloc(size_t count, size_t size) { return fails_now() ? NULL : __interceptor_calloc(count, size); }

REPLACEMENT int posix_memalign(void **block, size_t alignment, size_t size) {
  return fails_now() ? ENOMEM : __interceptor_posix_memalign(block, alignment, size);
}

static void set_counting(bool on) { is_counting = on; }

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
