/* Building, exporting, importing and running a graph, and getting each of these wrong. */
#include "client.h"

static TF_Status *status;

static TF_Output named(TF_Graph *graph, const char *name) {
  return (TF_Output){TF_GraphOperationByName(graph, name), 0};
}

/* product = x @ x and sum = product + y. */
static TF_Graph *build_graph(void) {
  TF_Graph *graph = TF_NewGraph();
  TF_Output x = placeholder(graph, "x");
  binary(graph, "AddV2", "sum", binary(graph, "MatMul", "product", x, x), placeholder(graph, "y"));
  return graph;
}

static void test_exported_graph_runs_after_its_sources_are_gone(void) {
  TF_Graph *source = build_graph(), *graph = TF_NewGraph();
  TF_Buffer *graph_def = TF_NewBuffer();
  TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
  TF_GraphToGraphDef(source, graph_def, status);
  TF_DeleteGraph(source);
  TF_ImportGraphDefOptionsSetPrefix(options, "copy");
  TF_GraphImportGraphDef(graph, graph_def, options, status);
  CHECK_OK(status);
  TF_GraphImportGraphDef(graph, graph_def, options, status);
  CHECK_CODE(status, TF_INVALID_ARGUMENT);
  TF_DeleteImportGraphDefOptions(options);
  TF_DeleteBuffer(graph_def);

  TF_Output x = named(graph, "copy/x"), product = named(graph, "copy/product");
  TF_Session *session = new_session(graph);
  TF_DeleteGraph(graph);
  TF_Tensor *result = run(session, x, square_matrix(2, 3), product);
  delete_session(session);
  check_all_equal(result, 12);
}

static void test_string_attribute_and_result_own_their_text(void) {
  static const char TEXT[] = "too long to be stored inside the string's struct";
  TF_Graph *graph = TF_NewGraph();
  TF_Tensor *value = TF_AllocateTensor(TF_STRING, NULL, 0, sizeof(TF_TString));
  TF_StringInit(TF_TensorData(value));
  TF_StringCopy(TF_TensorData(value), TEXT, sizeof TEXT);
  TF_OperationDescription *description = TF_NewOperation(graph, "Const", "text");
  TF_SetAttrType(description, "dtype", TF_STRING);
  TF_SetAttrTensor(description, "value", value, status);
  TF_DeleteTensor(value);
  TF_Output text = finish(description);

  TF_Session *session = new_session(graph);
  TF_SessionRun(session, NULL, NULL, NULL, 0, &text, &value, 1, NULL, 0, NULL, status);
  CHECK_OK(status);
  delete_session(session);
  TF_DeleteGraph(graph);
  CHECK(strcmp(TF_StringGetDataPointer(TF_TensorData(value)), TEXT) == 0);
  TF_DeleteTensor(value);
}

static void test_failures_leak_nothing(void) {
  TF_Graph *graph = build_graph();
  TF_Output x = named(graph, "x"), product = named(graph, "product");
  const char *ops[] = {"Nonesuch", "MatMul", "Identity"}, *names[] = {"a", "b", "x"};
  for (size_t i = 0; i < COUNT(ops); i++) {
    TF_OperationDescription *description = TF_NewOperation(graph, ops[i], names[i]);
    TF_AddInput(description, x);
    TF_AddControlInput(description, x.oper);
    TF_SetAttrString(description, "_note", "note", 4);
    CHECK(!TF_FinishOperation(description, status));
    CHECK_CODE(status, TF_INVALID_ARGUMENT);
  }

  TF_Session *session = new_session(graph);
  TF_Tensor *result;
  CHECK(try_run(session, x, filled(1, (int64_t[]){2, 3}, 2), product, &result) == TF_INVALID_ARGUMENT);
  CHECK(try_run(session, x, square_matrix(1, 2), named(graph, "sum"), &result) == TF_INVALID_ARGUMENT);
  CHECK(try_run(session, x, square_matrix(1, 2), named(graph, "misspelt"), &result) == TF_INVALID_ARGUMENT);
  CHECK(try_run(session, x, NULL, product, &result) == TF_INVALID_ARGUMENT);
  check_all_equal(run(session, x, square_matrix(1, 2), product), 2);
  TF_CloseSession(session, status);
  CHECK(try_run(session, x, square_matrix(1, 2), product, &result) == TF_CANCELLED);
  delete_session(session);
  TF_DeleteGraph(graph);
}

static void test_partial_runs_may_be_finished_or_abandoned(void) {
  TF_Graph *graph = build_graph();
  TF_Session *session = new_session(graph);
  TF_Output inputs[] = {named(graph, "x"), named(graph, "y")};
  TF_Output outputs[] = {named(graph, "product"), named(graph, "sum")};
  for (int steps = 0; steps <= 2; steps++) {
    const char *handle;
    TF_SessionPRunSetup(session, inputs, 2, outputs, 2, NULL, 0, &handle, status);
    CHECK_OK(status);
    for (int step = 0; step < steps; step++) {
      TF_Tensor *value = square_matrix(3, 2), *result;
      TF_SessionPRun(session, handle, &inputs[step], &value, 1, &outputs[step], &result, 1, NULL, 0, status);
      CHECK_OK(status);
      TF_DeleteTensor(value);
      check_all_equal(result, step == 0 ? 18 : 21);
    }
    TF_DeletePRunHandle(handle);
  }
  delete_session(session);
  TF_DeleteGraph(graph);
}

static void test_deleting_null_is_harmless(void) {
  TF_DeleteStatus(NULL);
  TF_DeleteBuffer(NULL);
  TF_DeleteTensor(NULL);
  TF_DeleteGraph(NULL);
  TF_DeleteImportGraphDefOptions(NULL);
  TF_DeleteImportGraphDefResults(NULL);
  TF_DeleteSessionOptions(NULL);
  TF_DeleteDeviceList(NULL);
  TF_DeletePRunHandle(NULL);
  delete_session(NULL);
}

int main(void) {
  status = TF_NewStatus();
  test_exported_graph_runs_after_its_sources_are_gone();
  test_string_attribute_and_result_own_their_text();
  test_failures_leak_nothing();
  test_partial_runs_may_be_finished_or_abandoned();
  test_deleting_null_is_harmless();
  TF_DeleteStatus(status);
}
