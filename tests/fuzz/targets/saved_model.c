/* The input is a message of a SavedModel's files. The model is loaded, run by each signature, and saved. */
#include <tfc/saving.h>

#include "../checkpoints.h"
#include "../sessions.h"

enum { MODEL_PROTO = 1, MODEL_CHECKPOINT = 2, MODEL_VOCABULARY = 3 };

static void run_signature(TFC_Model *model, const TFC_Signature *signature) {
  TF_Tensor *inputs[MOST_TENSORS], *outputs[MOST_TENSORS];
  int input_count = TFC_SignatureNumInputs(signature), output_count = TFC_SignatureNumOutputs(signature);
  if (input_count > MOST_TENSORS || output_count > MOST_TENSORS) return;
  for (int i = 0; i < input_count; i++) {
    TF_Output place = TFC_TensorSpecGraphOutput(TFC_SignatureInput(signature, i, status), status);
    inputs[i] = is_ok() ? value_for(TFC_ModelGraph(model), place) : NULL;
  }
  TFC_ModelRun(model, TFC_SignatureKey(signature), NULL, inputs, input_count, NULL, outputs, output_count, status);
  for (int i = 0; i < input_count; i++) TF_DeleteTensor(inputs[i]);
  for (int i = 0; i < output_count; i++) consume(outputs[i]);
}

static void try_input(Slice input) {
  CHECK(mkdir("model", 0700) == 0 && mkdir("model/variables", 0700) == 0 && mkdir("model/assets", 0700) == 0);
  write_file("model/saved_model.pb", wire_get_bytes(input, MODEL_PROTO));
  write_file("model/assets/vocabulary.txt", wire_get_bytes(input, MODEL_VOCABULARY));
  write_checkpoint(wire_get_bytes(input, MODEL_CHECKPOINT), "model/variables/variables.index",
                   "model/variables/variables.data-00000-of-00001");
  TF_SessionOptions *options = restrained_options();
  TFC_Model *model = TFC_LoadModel("model", options, status);
  TF_DeleteSessionOptions(options);
  CHECK(is_ok() == (model != NULL));
  if (!model) return;
  for (int i = 0; i < TFC_ModelNumSignatures(model); i++) run_signature(model, TFC_ModelSignature(model, i, status));
  TFC_SaveModel(model, "copy", status);
  TFC_DeleteModel(model);
}
