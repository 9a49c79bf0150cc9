/* Each allocation of both kinds of save fails in turn. No memory or descriptor is lost, and the model stays whole. */
#include <tfc/saving.h>

#include "digits.h"
#include "failing_allocator.h"

/* Hundreds of saves would spend their time waiting for the disk. */
__attribute__((visibility("default"))) int fsync(int descriptor) { return descriptor < 0 ? -1 : 0; }

static int free_descriptor(void) {
  int descriptor = dup(0);
  close(descriptor);
  return descriptor;
}

static void test_each_allocation_may_fail(const char *folder, int signature_count) {
  TF_Status *status = TF_NewStatus();
  TF_Tensor *expected, *probabilities;
  TFC_Model *model = TFC_LoadModel(example_file(""), NULL, status);
  CHECK_OK(status);
  TF_Graph *graph = TFC_ModelGraph(model);
  TFC_NamedOutput input = {"x", {TF_GraphOperationByName(graph, "serving_default_pixels"), 0}};
  TFC_NamedOutput output = {"y", {TF_GraphOperationByName(graph, "StatefulPartitionedCall_1"), 0}};
  TFC_SignatureDefinition signature = {NULL, &input, 1, &output, 1};
  TFC_SaveModel(model, folder, status);
  CHECK_OK(status);
  CHECK(classify(example_file(""), &expected) == TF_OK);

  int descriptor = free_descriptor();
  while (fail_next_allocation("a model's save")) {
    set_counting(true);
    TFC_SaveSession(TFC_ModelSession(model), folder, &signature, signature_count, NULL, 0, status);
    set_counting(false);
    withstood(TF_GetCode(status));
    CHECK(classify(folder, &probabilities) == TF_OK, "allocation %ld", allocations_spared);
    CHECK(memcmp(TF_TensorData(probabilities), TF_TensorData(expected), TF_TensorByteSize(expected)) == 0);
    TF_DeleteTensor(probabilities);
  }
  CHECK(free_descriptor() == descriptor);
  TF_DeleteTensor(expected);
  TFC_DeleteModel(model);
  TF_DeleteStatus(status);
}

int main(void) {
  setenv("TFC_NUM_THREADS", "1", 1);
  test_each_allocation_may_fail("as_loaded", 0);
  test_each_allocation_may_fail("afresh", 1);
}
