/* classify.c with nothing that is particular to tfc: it builds against libtensorflow as well.
 *
 * Usage: classify_portable MODEL_FOLDER SAMPLES_FILE */
#include <stdio.h>
#include <string.h>
#include <tensorflow/c/c_api.h>

#include "samples.h"

/* Returns each sample's probability of each class, or NULL with the reason in status. */
static TF_Tensor *predict(TF_Session *session, TF_Graph *graph, const Samples *samples, TF_Status *status) {
  /* `tfc show` lists these names, as does TensorFlow's saved_model_cli. */
  TF_Output input = {TF_GraphOperationByName(graph, "serving_default_pixels"), 0};
  TF_Output output = {TF_GraphOperationByName(graph, "StatefulPartitionedCall_1"), 0};
  if (!input.oper || !output.oper) {
    TF_SetStatus(status, TF_NOT_FOUND, "this is not the digits model");
    return NULL;
  }

  const int64_t shape[] = {samples->count, SIDE, SIDE, 1};
  size_t size = (size_t)samples->count * sizeof samples->pixels[0];
  TF_Tensor *pixels = TF_AllocateTensor(TF_FLOAT, shape, 4, size);
  if (!pixels) {
    TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "out of memory");
    return NULL;
  }
  memcpy(TF_TensorData(pixels), samples->pixels, size);

  TF_Tensor *probabilities = NULL;
  TF_SessionRun(session, NULL, &input, &pixels, 1, &output, &probabilities, 1, NULL, 0, NULL, status);
  TF_DeleteTensor(pixels);
  return probabilities;
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: %s MODEL_FOLDER SAMPLES_FILE\n", argv[0]);
    return 2;
  }
  Samples samples;
  if (!read_samples(argv[2], &samples)) return 1;

  const char *tags[] = {"serve"};
  TF_Status *status = TF_NewStatus();
  TF_Graph *graph = TF_NewGraph();
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_Session *session = TF_LoadSessionFromSavedModel(options, NULL, argv[1], tags, 1, graph, NULL, status);
  TF_Tensor *probabilities = session ? predict(session, graph, &samples, status) : NULL;

  int exit_code = probabilities ? 0 : 1;
  if (probabilities) {
    draw(&samples);
    report(&samples, TF_TensorData(probabilities));
  } else {
    fprintf(stderr, "%s: %s\n", argv[0], TF_Message(status));
  }

  TF_DeleteTensor(probabilities);
  if (session) TF_DeleteSession(session, status);
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
  return exit_code;
}
