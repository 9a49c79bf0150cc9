/* Turns a Neg into an Abs in every other graph that it is given. */
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/experimental/grappler/grappler.h"

static void free_graph(void *data, size_t length) { free(data); }

static void optimize(void *state, const TF_Buffer *graph, const TF_GrapplerItem *item, TF_Buffer *result,
                     TF_Status *status) {
  static int calls;
  *result = (TF_Buffer){memcpy(malloc(graph->length), graph->data, graph->length), graph->length, free_graph};
  char *op = memmem(result->data, result->length, "\022\003Neg", 5);
  if (op && calls++ % 2) memcpy(op + 2, "Abs", 3);
}

void TF_InitGraph(TP_OptimizerRegistrationParams *params, TF_Status *status) {
  params->struct_size = TP_OPTIMIZER_REGISTRATION_PARAMS_STRUCT_SIZE;
  params->device_type = "CPU";
  params->optimizer_configs->struct_size = TP_OPTIMIZER_CONFIGS_STRUCT_SIZE;
  params->optimizer->struct_size = TP_OPTIMIZER_STRUCT_SIZE;
  params->optimizer->optimize_func = optimize;
}
