/* The input is taken as the ConfigProto of a session and of a context, and as the RunOptions of a run. */
#include "../target.h"

static void try_session(Slice input) {
  TF_Graph *graph = TF_NewGraph();
  TF_Output x = placeholder(graph, "x"), product = binary(graph, "MatMul", "product", x, x);
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_SetConfig(options, input.data, input.size, status);
  TF_Session *session = TF_NewSession(graph, options, status);
  if (is_ok()) {
    TF_Buffer *metadata = TF_NewBuffer(), run_options = {input.data, input.size, NULL};
    TF_Tensor *value = square_matrix(1, 2), *result;
    TF_SessionRun(session, &run_options, &x, &value, 1, &product, &result, 1, NULL, 0, metadata, status);
    if (is_ok()) check_all_equal(result, 2), successes++;
    TF_DeleteDeviceList(TF_SessionListDevices(session, status));
    TF_DeleteTensor(value);
    TF_DeleteBuffer(metadata);
    delete_session(session);
  }
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
}

static void try_context(Slice input) {
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_ContextOptionsSetConfig(options, input.data, input.size, status);
  TFE_Context *context = TFE_NewContext(options, status);
  TFE_DeleteContextOptions(options);
  if (!is_ok()) return;
  Handle *result;
  TF_DeleteDeviceList(TFE_ContextListDevices(context, status));
  if (try_execute(new_op(context, "MatMul", matrix(1, 2), matrix(1, 2)), &result) == TF_OK) check_value(result, 2);
  TFE_DeleteContext(context);
}

static void try_input(Slice input) {
  try_session(input);
  try_context(input);
}
