/* Each allocation fails in turn while the gradient of a loop is added. A failure leaves the graph as it was. */
#include "client.h"
#include "failing_allocator.h"

static TF_Output constant(TF_Graph *graph, float value, TF_Status *status) {
  TF_OperationDescription *description = TF_NewOperation(graph, "Const", "limit");
  TF_Tensor *tensor = filled(value, NULL, 0);
  TF_SetAttrTensor(description, "value", tensor, status);
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  TF_DeleteTensor(tensor);
  return finish(description);
}

/* Squares x until it is 50 or more. */
static TF_Output add_loop(TF_Graph *graph, TF_Output x, TF_Status *status) {
  TF_Output y;
  TF_WhileParams loop = TF_NewWhile(graph, &x, 1, status);
  CHECK_OK(status);
  loop.cond_output =
      binary(loop.cond_graph, "Less", "less", loop.cond_inputs[0], constant(loop.cond_graph, 50, status));
  loop.body_outputs[0] = binary(loop.body_graph, "Mul", "square", loop.body_inputs[0], loop.body_inputs[0]);
  loop.name = "loop";
  TF_FinishWhile(&loop, status, &y);
  CHECK_OK(status);
  return y;
}

static size_t count_operations(TF_Graph *graph) {
  size_t position = 0, count = 0;
  while (TF_GraphNextOperation(graph, &position)) count++;
  return count;
}

int main(void) {
  TF_Status *status = TF_NewStatus();
  long failures = 0;
  setenv("TFC_NUM_THREADS", "1", 1);
  for (long spared = 0; allocations_left <= 0; spared++) {
    TF_Graph *graph = TF_NewGraph();
    TF_Output x = placeholder(graph, "x"), y = add_loop(graph, x, status), slope;
    size_t count = count_operations(graph);
    allocations_left = spared;
    set_counting(true);
    TF_AddGradients(graph, &y, 1, &x, 1, NULL, status, &slope);
    set_counting(false);
    if (TF_GetCode(status) == TF_OK) {
      TF_Session *session = new_session(graph);
      check_all_equal(run(session, x, filled(3, NULL, 0), slope), 108);
      delete_session(session);
    } else {
      CHECK_CODE(status, TF_RESOURCE_EXHAUSTED);
      CHECK(count_operations(graph) == count && TF_GraphNumFunctions(graph) == 0);
      failures++;
    }
    TF_DeleteGraph(graph);
  }
  CHECK(failures > 0);
  TF_DeleteStatus(status);
}
