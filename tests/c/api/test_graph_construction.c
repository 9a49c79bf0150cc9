/* Edits, functions, loops, ApiDefs and the older sessions, for the sanitizers to find leaks and stale pointers in. */
#include <string.h>
#include <tensorflow/c/c_api_experimental.h>

#include "client.h"

static TF_Status *status;

static TF_Output unary(TF_Graph *graph, const char *op, const char *name, TF_Output x) {
  TF_OperationDescription *description = TF_NewOperation(graph, op, name);
  TF_AddInput(description, x);
  return finish(description);
}

static TF_Tensor *scalar(float value) { return filled(value, NULL, 0); }

static void test_edits(void) {
  TF_Graph *graph = TF_NewGraph();
  TF_Output x = placeholder(graph, "x"), y = unary(graph, "LeakyRelu", "y", x);
  TF_Session *session = new_session(graph);
  check_all_equal(run(session, x, scalar(3), y), 3);
  TF_UpdateEdge(graph, unary(graph, "Neg", "minus", x), (TF_Input){y.oper, 0}, status);
  CHECK_OK(status);
  TF_Buffer *two = TF_NewBufferFromString("\x25\0\0\0\x40", 5);
  TF_SetAttr(graph, y.oper, "alpha", two, status);
  CHECK_OK(status);
  TF_SetAttr(graph, y.oper, "T", two, status);
  CHECK_CODE(status, TF_INVALID_ARGUMENT);
  TF_SetFullType(graph, y.oper, two);
  TF_DeleteBuffer(two);
  for (char name[] = "a"; *name < 'k'; ++*name) {
    TF_AddOperationControlInput(graph, y.oper, finish(TF_NewOperation(graph, "NoOp", name)).oper);
  }
  TF_SetRequestedDevice(graph, y.oper, "/cpu:0");
  TF_SetHandleShapeAndType(graph, x, "\x08\x01", 2, status);
  TF_DeleteBuffer(TF_GetHandleShapeAndType(graph, x));
  check_all_equal(run(session, x, scalar(3), y), -6);
  TF_RemoveAllControlInputs(graph, y.oper);
  TF_DeleteGraph(graph);
  check_all_equal(run(session, x, scalar(4), y), -8);
  delete_session(session);
}

static void test_functions(void) {
  TF_Graph *body = TF_NewGraph(), *graph = TF_NewGraph();
  TF_Output x = placeholder(body, "x"), y = binary(body, "Mul", "y", x, x);
  CHECK(!TF_GraphToFunction(body, "f", 0, 0, NULL, 1, &x, 1, &y, NULL, NULL, NULL, status));
  TF_Function *function = TF_GraphToFunction(body, "f", 0, -1, NULL, 1, &x, 1, &y, NULL, NULL, NULL, status);
  CHECK_OK(status);
  TF_DeleteGraph(body);
  const char *name = TF_FunctionName(function);
  TF_FunctionSetAttrValueProto(function, "_noinline", "\x28\x01", 2, status);
  CHECK(strcmp(name, "f") == 0);
  TF_GraphCopyFunction(graph, function, function, status);
  CHECK_OK(status);
  TF_DeleteFunction(function);
  CHECK(TF_GraphGetFunctions(graph, &function, 1, status) == 1);
  size_t length;
  free(TF_FunctionDebugString(function, &length));
  free((void *)TF_GraphDebugString(graph, &length));
  TF_DeleteFunction(function);
  x = placeholder(graph, "x");
  y = unary(graph, "f", "call", x);
  TF_GraphRemoveFunction(graph, "f", status);
  TF_Session *session = new_session(graph);
  check_all_equal(run(session, x, scalar(3), y), 9);
  delete_session(session);
  TF_DeleteGraph(graph);
}

/* Doubles x until it is at least the square of its first value. */
static TF_Code add_loop(TF_Graph *graph, TF_Output x, TF_Output limit, TF_Output outputs[2]) {
  TF_Output inputs[] = {x, limit};
  TF_WhileParams loop = TF_NewWhile(graph, inputs, 2, status);
  CHECK_OK(status);
  memset(inputs, 0xff, sizeof inputs); /* The array is the client's again. */
  loop.cond_output = binary(loop.cond_graph, "Less", "test", loop.cond_inputs[0], loop.cond_inputs[1]);
  loop.body_outputs[0] = binary(loop.body_graph, "AddV2", "twice", loop.body_inputs[0], loop.body_inputs[0]);
  loop.body_outputs[1] = loop.body_inputs[1];
  loop.name = "loop";
  TF_FinishWhile(&loop, status, outputs);
  return TF_GetCode(status);
}

static void test_loops(void) {
  TF_Graph *graph = TF_NewGraph();
  TF_Output x = placeholder(graph, "x"), limit = binary(graph, "Mul", "limit", x, x), outputs[2];
  CHECK(add_loop(graph, x, limit, outputs) == TF_OK);
  CHECK(add_loop(graph, x, limit, outputs) == TF_INVALID_ARGUMENT);
  TF_WhileParams abandoned = TF_NewWhile(graph, &x, 1, status);
  TF_AbortWhile(&abandoned);
  TF_NewWhile(graph, (TF_Output[]){x, {NULL, 0}}, 2, status);
  CHECK_CODE(status, TF_INVALID_ARGUMENT);
  TF_Session *session = new_session(graph);
  check_all_equal(run(session, x, scalar(5), outputs[0]), 40);
  delete_session(session);
  TF_DeleteGraph(graph);
}

static void test_registry(void) {
  static const char text[] =
      "op { graph_op_name: 'Neg' in_arg { name: \"\\170\" rename_to: 'v' } attr { name: 'T' default_value { list { "
      "f: [1.5] } } } description: <<END\n`x`\nEND\n description_suffix: 'z' }";
  TF_Buffer *ops = TF_GetAllOpList();
  TF_ApiDefMap *map = TF_NewApiDefMap(ops, status);
  TF_DeleteBuffer(ops);
  for (size_t length = 1; length < sizeof text; length++) {
    char *cut = memcpy(malloc(length), text, length);
    TF_ApiDefMapPut(map, cut, length, status);
    CHECK_CODE(status, length == strlen(text) ? TF_OK : TF_INVALID_ARGUMENT);
    free(cut);
  }
  TF_DeleteBuffer(TF_ApiDefMapGet(map, "Neg", 3, status));
  TF_DeleteApiDefMap(map);
  TF_DeleteBuffer(TF_GetAllRegisteredKernels(status));
  CHECK_OK(status);
}

static void test_deprecated_session(void) {
  TF_Graph *graph = TF_NewGraph();
  unary(graph, "Neg", "y", placeholder(graph, "x"));
  TF_Buffer *graph_def = TF_NewBuffer();
  TF_GraphToGraphDef(graph, graph_def, status);
  TF_DeleteGraph(graph);
  TF_DeprecatedSession *session = TF_NewDeprecatedSession(NULL, status);
  TF_ExtendGraph(session, graph_def->data, graph_def->length, status);
  TF_DeleteBuffer(graph_def);
  const char *feed = "x", *fetches[] = {"y", "absent"};
  TF_Tensor *input = scalar(2), *outputs[2];
  TF_Run(session, NULL, &feed, &input, 1, fetches, outputs, 2, NULL, 0, NULL, status);
  CHECK(TF_GetCode(status) == TF_INVALID_ARGUMENT && !outputs[0] && !outputs[1]);
  TF_Run(session, NULL, &feed, &input, 1, fetches, outputs, 1, NULL, 0, NULL, status);
  CHECK_OK(status);
  check_all_equal(outputs[0], -2);
  TF_DeleteTensor(input);
  TF_Reset(NULL, NULL, 0, status);
  TF_DeleteDeprecatedSession(session, status);
}

int main(void) {
  status = TF_NewStatus();
  test_edits();
  test_functions();
  test_loops();
  test_registry();
  test_deprecated_session();
  TF_DeleteStatus(status);
}
