/* The input is a GraphDef. It is imported, exported, run, differentiated, and run again. */
#include <tensorflow/c/c_api_experimental.h>
#include <tfc/gradients.h>

#include "../sessions.h"

typedef struct {
  TF_Output places[MOST_TENSORS];
  int count;
} Outputs;

typedef struct {
  Outputs feeds, fetches;
  TF_Tensor *values[MOST_TENSORS];
  const TF_Operation *targets[MOST_TENSORS];
  int target_count;
} Request;

static void include(Outputs *outputs, TF_Output place) {
  if (outputs->count < MOST_TENSORS) outputs->places[outputs->count++] = place;
}

/* Feeds the placeholders, and asks for the nodes that no other needs. */
static Request whole_graph(TF_Graph *graph) {
  Request request = {0};
  size_t position = 0;
  for (TF_Operation *node; (node = TF_GraphNextOperation(graph, &position));) {
    TF_Output first = {node, 0};
    if (strcmp(TF_OperationOpType(node), "Placeholder") == 0) {
      TF_Tensor *value = request.feeds.count < MOST_TENSORS ? value_for(graph, first) : NULL;
      if (value) request.values[request.feeds.count] = value, include(&request.feeds, first);
    } else if (TF_OperationNumControlOutputs(node) > 0 || strcmp(TF_OperationName(node), "init") == 0) {
      continue;
    } else if (TF_OperationNumOutputs(node) == 0) {
      if (request.target_count < MOST_TENSORS) request.targets[request.target_count++] = node;
    } else if (TF_OperationOutputNumConsumers(first) == 0) {
      include(&request.fetches, first);
    }
  }
  return request;
}

static void run_request(TF_Session *session, const Request *request) {
  TF_Tensor *results[MOST_TENSORS];
  TF_SessionRun(session, NULL, request->feeds.places, request->values, request->feeds.count, request->fetches.places,
                results, request->fetches.count, request->targets, request->target_count, NULL, status);
  bool has_results = is_ok();
  for (int i = 0; i < request->fetches.count; i++) {
    CHECK(has_results == (results[i] != NULL));
    consume(results[i]);
  }
}

static Outputs floats_among(const Outputs *outputs) {
  Outputs floats = {0};
  for (int i = 0; i < outputs->count; i++) {
    if (TF_OperationOutputType(outputs->places[i]) == TF_FLOAT) include(&floats, outputs->places[i]);
  }
  return floats;
}

static bool ask_for_gradients(TF_Graph *graph, Request *request) {
  Outputs ys = floats_among(&request->fetches), xs = floats_among(&request->feeds), gradients;
  if (!ys.count || !xs.count) return false;
  TFC_AddGradients(graph, NULL, ys.places, NULL, ys.count, xs.places, gradients.places, NULL, xs.count, status);
  if (!is_ok()) return false;
  request->fetches.count = 0;
  for (int i = 0; i < xs.count; i++) {
    if (gradients.places[i].oper) include(&request->fetches, gradients.places[i]);
  }
  return true;
}

static void exercise_graph(TF_Graph *graph) {
  TF_Buffer *exported = TF_NewBuffer();
  TF_GraphToGraphDef(graph, exported, status);
  TF_DeleteBuffer(exported);
  free((char *)TF_GraphDebugString(graph, &(size_t){0}));

  TF_SessionOptions *options = restrained_options();
  TF_Session *session = TF_NewSession(graph, options, status);
  TF_DeleteSessionOptions(options);
  if (!is_ok()) return;
  Request request = whole_graph(graph),
          start = {.targets = {TF_GraphOperationByName(graph, "init")}, .target_count = 1};
  if (start.targets[0]) run_request(session, &start);
  run_request(session, &request);
  if (is_ok()) run_request(session, &request); /* Now with a plan, and with the state that the first run left. */
  if (ask_for_gradients(graph, &request)) run_request(session, &request);
  for (int i = 0; i < request.feeds.count; i++) TF_DeleteTensor(request.values[i]);
  delete_session(session);
}

static void try_input(Slice input) {
  TF_Graph *graph = TF_NewGraph();
  TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
  TF_GraphImportGraphDef(graph, &(TF_Buffer){input.data, input.size, NULL}, options, status);
  if (is_ok()) {
    exercise_graph(graph);
  } else {
    CHECK(!TF_GraphNextOperation(graph, &(size_t){0}), "a refused import left nodes");
  }
  TF_DeleteImportGraphDefOptions(options);
  TF_DeleteGraph(graph);
}
