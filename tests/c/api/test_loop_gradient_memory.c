/* Each allocation fails in turn while the gradient of a loop is added. A failure leaves the graph as it was. */
#include "failing_allocator.h"
#include "loop.h"

static size_t count_operations(TF_Graph *graph) {
  size_t position = 0, count = 0;
  while (TF_GraphNextOperation(graph, &position)) count++;
  return count;
}

int main(void) {
  TF_Status *status = TF_NewStatus();
  setenv("TFC_NUM_THREADS", "1", 1);
  while (fail_next_allocation("a loop's gradient")) {
    TF_Graph *graph = TF_NewGraph();
    TF_Output x = placeholder(graph, "x"), y = add_loop(graph, x, status), slope;
    size_t count = count_operations(graph);
    set_counting(true);
    TF_AddGradients(graph, &y, 1, &x, 1, NULL, status, &slope);
    set_counting(false);
    if (withstood(TF_GetCode(status))) {
      TF_Session *session = new_session(graph);
      check_all_equal(run(session, x, filled(3, NULL, 0), slope), 108);
      delete_session(session);
    } else {
      CHECK(count_operations(graph) == count && TF_GraphNumFunctions(graph) == 0);
    }
    TF_DeleteGraph(graph);
  }
  TF_DeleteStatus(status);
}
