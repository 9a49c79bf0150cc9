/* Each allocation fails in turn while a loop with a branch is differentiated twice: in a graph, eagerly, in a trace. */
#include <tensorflow/c/c_api_experimental.h>
#include <tfc/gradients.h>
#include <tfc/tracing.h>

#include "eager.h"
#include "failing_allocator.h"

#define OR_GIVE_UP(call) \
  call;                  \
  if (TF_GetCode(status) != TF_OK) goto end

static TFE_Context *context;
static TF_Graph *library;
static const TF_DataType FLOATS[] = {TF_FLOAT, TF_FLOAT, TF_FLOAT};

static Handle *scalar(float value) {
  LOCAL_STATUS;
  return TFE_NewTensorHandleFromScalar(TF_FLOAT, &value, sizeof value, status);
}

static void delete_all(Handle **handles, size_t count) {
  for (size_t i = 0; i < count; i++) TFE_DeleteTensorHandle(handles[i]);
}

static void define(const char *name, int parameter_count, int (*body)(Handle **parameters, Handle **results)) {
  LOCAL_STATUS;
  Handle *parameters[3], *results[3];
  TFC_Trace *trace = TFC_BeginTrace(context, status);
  for (int i = 0; i < parameter_count; i++) parameters[i] = TFC_TraceAddParameter(trace, TF_FLOAT, NULL, 0, status);
  int result_count = body(parameters, results);
  TF_Function *function = TFC_EndTrace(trace, name, results, result_count, status);
  CHECK_OK(status);
  TFE_ContextAddFunction(context, function, status);
  TF_GraphCopyFunction(library, function, NULL, status);
  CHECK_OK(status);
  TF_DeleteFunction(function);
  TFC_DeleteTrace(trace);
  delete_all(parameters, parameter_count);
  delete_all(results, result_count);
}

static int product(Handle **x, Handle **results) {
  results[0] = apply(context, "Mul", shared(x[0]), shared(x[1]));
  return 1;
}

/* The loop's variables are a counter, x, and a power of x. */
static int goes_on(Handle **variables, Handle **results) {
  results[0] = apply(context, "Less", shared(variables[0]), scalar(2));
  return 1;
}

static int step(Handle **variables, Handle **results) {
  LOCAL_STATUS;
  TFE_Op *choice = new_op(context, "If", shared(variables[0]), NULL);
  TFE_OpAddInputList(choice, variables + 1, 2, status);
  TFE_OpSetAttrTypeList(choice, "Tout", FLOATS, 1);
  TFE_OpSetAttrFunctionName(choice, "then_branch", "product", strlen("product"));
  TFE_OpSetAttrFunctionName(choice, "else_branch", "product", strlen("product"));
  results[0] = apply(context, "AddV2", shared(variables[0]), scalar(1));
  results[1] = shared(variables[1]);
  results[2] = execute(choice);
  return 3;
}

static int cube(Handle **x, Handle **results) {
  LOCAL_STATUS;
  Handle *start[] = {scalar(0), x[0], x[0]}, *end[3];
  TFE_Op *loop = new_op(context, "While", NULL, NULL);
  TFE_OpAddInputList(loop, start, 3, status);
  TFE_OpSetAttrFunctionName(loop, "cond", "goes_on", strlen("goes_on"));
  TFE_OpSetAttrFunctionName(loop, "body", "step", strlen("step"));
  TFE_Execute(loop, end, &(int){3}, status);
  CHECK_OK(status);
  TFE_DeleteOp(loop);
  delete_all((Handle *[]){start[0], end[0], end[1]}, 3);
  results[0] = end[2];
  return 1;
}

static void each_allocation_may_fail(void (*attempt)(TF_Status *), const char *what) {
  LOCAL_STATUS;
  while (fail_next_allocation(what)) {
    attempt(status);
    withstood(TF_GetCode(status));
  }
}

static TF_Buffer *definition_of(TF_Graph *graph) {
  LOCAL_STATUS;
  TF_Buffer *definition = TF_NewBuffer();
  TF_GraphToGraphDef(graph, definition, status);
  return definition;
}

/* A failure must leave the graph as it was, and ready for another try. */
static void in_a_graph(TF_Status *status) {
  TF_Graph *graph = TF_NewGraph();
  TF_Function *functions[4];
  for (int i = 0, count = TF_GraphGetFunctions(library, functions, COUNT(functions), status); i < count; i++) {
    TF_GraphCopyFunction(graph, functions[i], NULL, status);
    TF_DeleteFunction(functions[i]);
  }
  TF_Output x = placeholder(graph, "x"), gradient;
  TF_OperationDescription *call = TF_NewOperation(graph, "cube", "y");
  TF_AddInput(call, x);
  TF_Output y = finish(call);
  TF_Buffer *before = definition_of(graph);
  set_counting(true);
  TF_AddGradients(graph, &y, 1, &x, 1, NULL, status, &gradient);
  set_counting(false);
  if (TF_GetCode(status) != TF_OK) {
    TF_Buffer *after = definition_of(graph);
    TF_Status *second = TF_NewStatus();
    CHECK(after->length == before->length && !memcmp(after->data, before->data, after->length));
    TF_AddGradients(graph, &y, 1, &x, 1, NULL, second, &gradient);
    CHECK_OK(second);
    TF_DeleteStatus(second);
    TF_DeleteBuffer(after);
  }
  TF_Session *session = new_session(graph);
  check_all_equal(run(session, x, filled(5, NULL, 0), gradient), 75);
  delete_session(session);
  TF_DeleteBuffer(before);
  TF_DeleteGraph(graph);
}

/* Forward over reverse. */
static Handle *second_derivative(Handle *x, Handle *one, TF_Status *status) {
  Handle *y = NULL, *slope = NULL, *result = NULL;
  TFC_Tape *tape = NULL;
  TFE_Op *op = NULL;
  TFC_ForwardAccumulator *forward = OR_GIVE_UP(TFC_NewForwardAccumulator(context, status));
  OR_GIVE_UP(TFC_ForwardAccumulatorWatch(forward, x, one, status));
  OR_GIVE_UP(TFC_ForwardAccumulatorStart(forward, status));
  OR_GIVE_UP(tape = TFC_NewTape(context, false, true, status));
  OR_GIVE_UP(TFC_TapeWatch(tape, x, status));
  OR_GIVE_UP(TFC_TapeStart(tape, status));
  OR_GIVE_UP(op = TFE_NewOp(context, "cube", status));
  OR_GIVE_UP(TFE_OpAddInput(op, x, status));
  OR_GIVE_UP(TFE_Execute(op, &y, &(int){1}, status));
  OR_GIVE_UP(TFC_TapeGradient(tape, &y, NULL, 1, &x, &slope, NULL, 1, status));
  result = TFC_ForwardAccumulatorJVP(forward, slope, status);
end:
  TFE_DeleteOp(op);
  TFC_DeleteTape(tape);
  TFC_DeleteForwardAccumulator(forward);
  delete_all((Handle *[]){y, slope}, 2);
  return result;
}

static void eagerly(TF_Status *status) {
  Handle *x = scalar(5), *one = scalar(1);
  set_counting(true);
  Handle *result = second_derivative(x, one, status);
  set_counting(false);
  if (TF_GetCode(status) == TF_OK) check_value(result, 30);
  delete_all((Handle *[]){x, one}, 2);
}

/* A tape's gradient of one op, since all the rest is as in a graph. */
static void in_a_trace(TF_Status *status) {
  Handle *captured = scalar(2), *x = NULL, *y = NULL, *slope = NULL;
  TFE_Op *op = new_op(context, "product", shared(captured), NULL);
  TFC_Tape *tape = NULL;
  set_counting(true);
  TFC_Trace *trace = OR_GIVE_UP(TFC_BeginTrace(context, status));
  OR_GIVE_UP(x = TFC_TraceAddParameter(trace, TF_FLOAT, NULL, -1, status));
  OR_GIVE_UP(tape = TFC_NewTape(context, false, true, status));
  OR_GIVE_UP(TFC_TapeWatch(tape, x, status));
  OR_GIVE_UP(TFC_TapeStart(tape, status));
  OR_GIVE_UP(TFE_OpAddInput(op, x, status));
  OR_GIVE_UP(TFE_Execute(op, &y, &(int){1}, status));
  OR_GIVE_UP(TFC_TapeGradient(tape, &y, NULL, 1, &x, &slope, NULL, 1, status));
  OR_GIVE_UP(TF_DeleteFunction(TFC_EndTrace(trace, "slope", &slope, 1, status)));
  CHECK(TFC_TraceNumCaptures(trace) == 1);
end:
  set_counting(false);
  TFC_DeleteTrace(trace);
  TFC_DeleteTape(tape);
  TFE_DeleteOp(op);
  delete_all((Handle *[]){captured, x, y, slope}, 4);
  CHECK(!TFC_IsTracing(context));
}

int main(void) {
  context = new_context(false);
  library = TF_NewGraph();
  define("product", 2, product);
  define("goes_on", 3, goes_on);
  define("step", 3, step);
  define("cube", 1, cube);
  each_allocation_may_fail(in_a_graph, "a graph's gradient");
  each_allocation_may_fail(eagerly, "a tape and an accumulator");
  each_allocation_may_fail(in_a_trace, "a trace");
  TF_DeleteGraph(library);
  TFE_DeleteContext(context);
}
