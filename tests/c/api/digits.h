/* The model of examples/digits. */
#pragma once
#include <limits.h>

#include "client.h"

/* Valid until the next call. */
static inline const char *example_file(const char *name) {
  static char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/examples/digits/model/%s", getenv("TFC_TEST_ROOT"), name);
  return path;
}

/* Loads the model, runs it on a grey image and deletes it. Gives the code of the first failure, if any.
 * A hook, unless it is NULL, is told when the load begins and when the run has ended. */
static inline TF_Code classify_with_hook(const char *folder, TF_Tensor **probabilities, void (*hook)(bool is_busy)) {
  TF_Status *status = TF_NewStatus();
  TF_Graph *graph = TF_NewGraph();
  TF_Buffer *meta_graph = TF_NewBuffer();
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_Tensor *image = filled(3, (int64_t[]){1, 8, 8, 1}, 4);
  *probabilities = NULL;

  if (hook) hook(true);
  TF_Session *session =
      TF_LoadSessionFromSavedModel(options, NULL, folder, (const char *[]){"serve"}, 1, graph, meta_graph, status);
  if (session) {
    TF_Output pixels = {TF_GraphOperationByName(graph, "serving_default_pixels"), 0};
    TF_Output output = {TF_GraphOperationByName(graph, "StatefulPartitionedCall_1"), 0};
    CHECK(TF_GetCode(status) == TF_OK && meta_graph->length > 0);
    TF_SessionRun(session, NULL, &pixels, &image, 1, &output, probabilities, 1, NULL, 0, NULL, status);
  } else {
    CHECK(!meta_graph->data && !TF_GraphNextOperation(graph, &(size_t){0}));
  }
  if (hook) hook(false);

  TF_Code code = TF_GetCode(status);
  CHECK(code == TF_OK ? *probabilities != NULL : *probabilities == NULL && *TF_Message(status));
  delete_session(session);
  TF_DeleteTensor(image);
  TF_DeleteSessionOptions(options);
  TF_DeleteBuffer(meta_graph);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
  return code;
}

static inline TF_Code classify(const char *folder, TF_Tensor **probabilities) {
  return classify_with_hook(folder, probabilities, NULL);
}
