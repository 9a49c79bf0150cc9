/* The models of tfc.h with NULL arguments, and when memory runs out. */
#include <tfc/tfc.h>

#include "digits.h"
#include "failing_allocator.h"

enum { MANY_OUTPUTS = 100 };

static TF_Status *outcome;

#define CHECK_REFUSED(call, cause) \
  CHECK(((void)(call), TF_GetCode(outcome) == TF_INVALID_ARGUMENT) && strstr(TF_Message(outcome), cause))

static void test_null_objects(void) {
  CHECK_REFUSED(TFC_LoadModel(NULL, NULL, outcome), "directory is NULL");
  CHECK_REFUSED(TFC_ModelFromSession(NULL, NULL, outcome), "session is NULL");
  CHECK_REFUSED(TFC_ModelSignature(NULL, 0, outcome), "model is NULL");
  CHECK_REFUSED(TFC_ModelSignatureByKey(NULL, "serve", outcome), "model is NULL");
  CHECK_REFUSED(TFC_ModelCall(NULL, NULL, outcome), "model is NULL");
  CHECK_REFUSED(TFC_ModelRun(NULL, NULL, NULL, NULL, 0, NULL, NULL, 0, outcome), "model is NULL");
  CHECK_REFUSED(TFC_SignatureInput(NULL, 0, outcome), "signature is NULL");
  CHECK_REFUSED(TFC_SignatureOutput(NULL, 0, outcome), "signature is NULL");
  CHECK_REFUSED(TFC_TensorSpecGraphOutput(NULL, outcome), "spec is NULL");
  CHECK_REFUSED(TFC_SessionOptionsSetThreads(NULL, 1, outcome), "options is NULL");
  CHECK_REFUSED(TFC_ContextOptionsSetThreads(NULL, 1, outcome), "options is NULL");
  CHECK(!TFC_ModelSession(NULL) && !TFC_ModelGraph(NULL) && !TFC_ModelNumSignatures(NULL));
  CHECK(!TFC_SignatureKey(NULL) && !TFC_SignatureNumInputs(NULL) && !TFC_SignatureNumOutputs(NULL));
  CHECK(!TFC_TensorSpecName(NULL) && !TFC_TensorSpecType(NULL) && !TFC_TensorSpecHasDefault(NULL));
  CHECK(!TFC_TensorSpecIsComposite(NULL) && TFC_TensorSpecNumDims(NULL) == -1 && TFC_TensorSpecDim(NULL, 0) == -1);
  TFC_DeleteModel(NULL);
}

static void test_null_arrays_and_negative_counts(TF_Tensor *image) {
  TF_SessionOptions *options = TF_NewSessionOptions();
  CHECK_REFUSED(TFC_SessionOptionsSetThreads(options, -1, outcome), "0 or more, got -1");
  TFC_Model *model = TFC_LoadModel(example_file(""), options, outcome);
  TF_Tensor *result;
  CHECK_REFUSED(TFC_ModelFromSession(TFC_ModelSession(model), NULL, outcome), "MetaGraphDef is NULL");
  CHECK_REFUSED(TFC_ModelCall(model, NULL, outcome), "input 'pixels' is NULL");
  CHECK_REFUSED(TFC_ModelRun(model, NULL, NULL, NULL, 1, NULL, &result, 1, outcome), "inputs");
  CHECK_REFUSED(TFC_ModelRun(model, NULL, NULL, &image, -1, NULL, &result, 1, outcome), "inputs");
  CHECK_REFUSED(TFC_ModelRun(model, NULL, NULL, &image, 1, NULL, NULL, 1, outcome), "outputs");
  CHECK_REFUSED(TFC_ModelRun(model, NULL, NULL, &image, 1, NULL, &result, -1, outcome), "outputs");
  TFC_DeleteModel(model);
  TF_DeleteSessionOptions(options);
}

/* So many outputs outgrow the scratch memory on the stack. */
static void test_each_allocation_fails_in_turn(TF_Tensor *image, const TF_Tensor *expected) {
  const char *names[MANY_OUTPUTS];
  for (int i = 0; i < MANY_OUTPUTS; i++) names[i] = "probabilities";
  while (fail_next_allocation("a model by its signature")) {
    TF_Tensor *results[MANY_OUTPUTS] = {0};
    set_counting(true);
    TFC_Model *model = TFC_LoadModel(example_file(""), NULL, outcome);
    if (model) TFC_ModelRun(model, "serve", NULL, &image, 1, names, results, MANY_OUTPUTS, outcome);
    set_counting(false);
    TFC_DeleteModel(model);
    bool has_results = withstood(TF_GetCode(outcome));
    for (int i = 0; i < MANY_OUTPUTS; i++) {
      CHECK(has_results ? !memcmp(TF_TensorData(results[i]), TF_TensorData(expected), TF_TensorByteSize(expected))
                        : !results[i],
            "allocation %ld: %s", allocations_spared, TF_Message(outcome));
      TF_DeleteTensor(results[i]);
    }
  }
}

int main(void) {
  setenv("TFC_NUM_THREADS", "1", 1);
  TF_Tensor *expected, *image = grey_images(1);
  outcome = TF_NewStatus();
  CHECK(classify(example_file(""), &expected) == TF_OK);
  test_null_objects();
  test_null_arrays_and_negative_counts(image);
  test_each_allocation_fails_in_turn(image, expected);
  TF_DeleteTensor(image);
  TF_DeleteTensor(expected);
  TF_DeleteStatus(outcome);
}
