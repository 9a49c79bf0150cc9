/* A while loop. */
#pragma once
#include "client.h"

/* Squares x until it is 50 or more, which 1 never is. */
static inline TF_Output add_loop(TF_Graph *graph, TF_Output x, TF_Status *status) {
  TF_Output y;
  TF_WhileParams loop = TF_NewWhile(graph, &x, 1, status);
  CHECK_OK(status);
  loop.cond_output =
      binary(loop.cond_graph, "Less", "less", loop.cond_inputs[0], constant(loop.cond_graph, filled(50, NULL, 0)));
  loop.body_outputs[0] = binary(loop.body_graph, "Mul", "square", loop.body_inputs[0], loop.body_inputs[0]);
  loop.name = "loop";
  TF_FinishWhile(&loop, status, &y);
  CHECK_OK(status);
  return y;
}
