/* Prints the milliseconds of building, exporting, importing, running and editing a graph, on a 1 MB stack.
 * Usage: graph_scaling chain|fan|split|controls NODES. Ten times the nodes should take about ten times as long. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tensorflow/c/c_api.h"

enum { STACK_BYTES = 1 << 20 };

static TF_Status *status;
static int size;

static void check(void) {
  if (TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "%s\n", TF_Message(status));
  exit(1);
}

/* Prints the time since the last call. */
static void lap(const char *step) {
  static double last;
  struct timespec now;
  check();
  clock_gettime(CLOCK_MONOTONIC, &now);
  double milliseconds = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
  if (step) printf("%-8s %10.2f\n", step, milliseconds - last);
  last = milliseconds;
}

static TF_OperationDescription *start(TF_Graph *graph, const char *op, int number) {
  char name[64];
  snprintf(name, sizeof name, "%s_%d", op, number);
  return TF_NewOperation(graph, op, name);
}

static TF_Output finish(TF_OperationDescription *description) {
  TF_Output output = {TF_FinishOperation(description, status), 0};
  check();
  return output;
}

/* Each has a slope of its own, so that none can be merged with another. */
static TF_Output step(TF_Graph *graph, TF_Output input, int number) {
  TF_OperationDescription *description = start(graph, "LeakyRelu", number);
  TF_AddInput(description, input);
  TF_SetAttrFloat(description, "alpha", 1 / (float)(number + 2));
  return finish(description);
}

static TF_Output join(TF_Graph *graph, const char *op, int number, const TF_Output *parts) {
  TF_OperationDescription *description = start(graph, op, number);
  TF_AddInputList(description, parts, size);
  return finish(description);
}

/* Each of these fills `parts` with `size` outputs, and returns the tensor to fetch. */
typedef TF_Output Form(TF_Graph *graph, TF_Output x, TF_Output *parts);

static TF_Output chain(TF_Graph *graph, TF_Output x, TF_Output *parts) {
  for (int i = 0; i < size; i++) x = parts[i] = step(graph, x, i);
  return x;
}

static TF_Output fan(TF_Graph *graph, TF_Output x, TF_Output *parts) {
  for (int i = 0; i < size; i++) parts[i] = step(graph, x, i);
  return join(graph, "AddN", 0, parts);
}

static TF_Output split(TF_Graph *graph, TF_Output x, TF_Output *parts) {
  for (int i = 0; i < size; i++) parts[i] = x;
  TF_OperationDescription *description = start(graph, "Unpack", 0);
  TF_AddInput(description, join(graph, "Pack", 0, parts));
  TF_SetAttrInt(description, "num", size);
  TF_Operation *unpack = finish(description).oper;
  for (int i = 0; i < size; i++) parts[i] = step(graph, (TF_Output){unpack, i}, i);
  return join(graph, "Pack", 1, parts);
}

static TF_Output controls(TF_Graph *graph, TF_Output x, TF_Output *parts) {
  TF_OperationDescription *description = start(graph, "Identity", 0);
  TF_AddInput(description, x);
  for (int i = 0; i < size; i++) TF_AddControlInput(description, (parts[i] = step(graph, x, i)).oper);
  return finish(description);
}

static TF_Output same_in(TF_Graph *graph, TF_Output output) {
  return (TF_Output){TF_GraphOperationByName(graph, TF_OperationName(output.oper)), output.index};
}

static void run_twice(TF_Graph *graph, TF_Output x, TF_Output y) {
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_Session *session = TF_NewSession(graph, options, status);
  TF_Tensor *input = TF_AllocateTensor(TF_FLOAT, NULL, 0, sizeof(float)), *output;
  *(float *)TF_TensorData(input) = 1;
  for (int run = 0; run < 2; run++) {
    TF_SessionRun(session, NULL, &x, &input, 1, &y, &output, 1, NULL, 0, NULL, status);
    lap(run ? "rerun" : "run");
    TF_DeleteTensor(output);
  }
  TF_DeleteTensor(input);
  TF_DeleteSession(session, status);
  TF_DeleteSessionOptions(options);
}

static void *measure(void *form) {
  TF_Graph *built = TF_NewGraph(), *imported = TF_NewGraph();
  TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
  TF_Buffer *graph_def = TF_NewBuffer();
  TF_Output *parts = calloc((size_t)size, sizeof *parts);
  if (!parts) exit(1);
  lap(NULL);
  TF_OperationDescription *description = start(built, "Placeholder", 0);
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  TF_Output x = finish(description), y = (*(Form *const *)form)(built, x, parts);
  lap("build");
  TF_GraphToGraphDef(built, graph_def, status);
  lap("export");
  TF_GraphImportGraphDef(imported, graph_def, options, status);
  lap("import");
  run_twice(imported, same_in(imported, x), same_in(imported, y));
  TF_DeleteFunction(TF_GraphToFunction(built, "f", 0, -1, NULL, 1, &x, 1, &y, NULL, NULL, NULL, status));
  lap("function");
  TF_Operation *last = finish(start(built, "NoOp", 0)).oper;
  for (int i = 0; i < size; i++) {
    TF_UpdateEdge(built, x, (TF_Input){parts[i].oper, 0}, status);
    TF_AddOperationControlInput(built, last, parts[i].oper);
  }
  lap("edit");
  free(parts);
  TF_DeleteBuffer(graph_def);
  TF_DeleteImportGraphDefOptions(options);
  TF_DeleteGraph(built);
  TF_DeleteGraph(imported);
  return NULL;
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    Form *form;
  } forms[] = {{"chain", chain}, {"fan", fan}, {"split", split}, {"controls", controls}};
  size = argc == 3 ? atoi(argv[2]) : 0;
  status = TF_NewStatus();
  for (size_t i = 0; size > 0 && i < sizeof forms / sizeof forms[0]; i++) {
    if (strcmp(argv[1], forms[i].name) != 0) continue;
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    return pthread_create(&thread, &attributes, measure, (void *)&forms[i].form) || pthread_join(thread, NULL);
  }
  fputs("usage: graph_scaling chain|fan|split|controls NODES\n", stderr);
  return 2;
}
