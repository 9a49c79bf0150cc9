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

typedef struct {
  TF_Status *status;
  TF_Graph *graph;
  TF_Buffer *meta_graph;
  TF_SessionOptions *options;
  TF_Session *session;
  TF_Output pixels, probabilities;
} Digits;

/* With all that a load needs beforehand. */
static inline Digits new_digits(void) {
  return (Digits){.status = TF_NewStatus(), TF_NewGraph(), TF_NewBuffer(), TF_NewSessionOptions()};
}

static inline TF_Code load_digits(Digits *digits, const char *folder) {
  digits->session = TF_LoadSessionFromSavedModel(digits->options, NULL, folder, (const char *[]){"serve"}, 1,
                                                 digits->graph, digits->meta_graph, digits->status);
  if (digits->session) {
    digits->pixels.oper = TF_GraphOperationByName(digits->graph, "serving_default_pixels");
    digits->probabilities.oper = TF_GraphOperationByName(digits->graph, "StatefulPartitionedCall_1");
    CHECK(TF_GetCode(digits->status) == TF_OK && digits->meta_graph->length > 0);
  } else {
    CHECK(TF_GetCode(digits->status) != TF_OK && *TF_Message(digits->status));
    CHECK(!digits->meta_graph->data && !TF_GraphNextOperation(digits->graph, &(size_t){0}));
  }
  return TF_GetCode(digits->status);
}

static inline void delete_digits(Digits *digits) {
  delete_session(digits->session);
  TF_DeleteSessionOptions(digits->options);
  TF_DeleteBuffer(digits->meta_graph);
  TF_DeleteGraph(digits->graph);
  TF_DeleteStatus(digits->status);
}

static inline TF_Tensor *grey_images(int64_t count) { return filled(3, (int64_t[]){count, 8, 8, 1}, 4); }

/* Loads the model, runs it on a grey image and deletes it. Gives the code of the first failure, if any. */
static inline TF_Code classify(const char *folder, TF_Tensor **probabilities) {
  Digits digits = new_digits();
  TF_Code code = load_digits(&digits, folder);
  *probabilities = NULL;
  if (code == TF_OK) code = try_run(digits.session, digits.pixels, grey_images(1), digits.probabilities, probabilities);
  delete_digits(&digits);
  return code;
}
