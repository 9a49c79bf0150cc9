/* Prints the median milliseconds of a run of a SavedModel, then the first values of its output.
 * Usage: latency MODEL INPUT_NODE OUTPUT_NODE DIM... for a model of one float32 input. Links with either library. */
#include "timing.h"

enum { FIRST_DIM_ARGUMENT = 4, MOST_DIMS = 8, WARM_UP_RUNS = 5, TIMED_RUNS = 41, SHOWN_VALUES = 16 };

static TF_Tensor *new_input(int rank, char **sizes) {
  int64_t dims[MOST_DIMS];
  size_t count = 1;
  for (int axis = 0; axis < rank; axis++) count *= (size_t)(dims[axis] = atol(sizes[axis]));
  TF_Tensor *tensor = TF_AllocateTensor(TF_FLOAT, dims, rank, count * sizeof(float));
  float *values = TF_TensorData(tensor);
  for (size_t i = 0; i < count; i++) values[i] = (float)(i * 37 % 101) / 101;
  return tensor;
}

int main(int argc, char **argv) {
  if (argc < FIRST_DIM_ARGUMENT || argc > FIRST_DIM_ARGUMENT + MOST_DIMS) {
    fputs("usage: latency MODEL INPUT_NODE OUTPUT_NODE DIM...\n", stderr);
    return 2;
  }
  TF_Status *status = TF_NewStatus();
  TF_Graph *graph = TF_NewGraph();
  const char *tag = "serve";
  TF_Session *session =
      TF_LoadSessionFromSavedModel(TF_NewSessionOptions(), NULL, argv[1], &tag, 1, graph, NULL, status);
  check(status);
  TF_Output feed = {TF_GraphOperationByName(graph, argv[2]), 0}, fetch = {TF_GraphOperationByName(graph, argv[3]), 0};
  TF_Tensor *input = new_input(argc - FIRST_DIM_ARGUMENT, argv + FIRST_DIM_ARGUMENT), *output = NULL;
  double times[TIMED_RUNS];
  for (int run = -WARM_UP_RUNS; run < TIMED_RUNS; run++) {
    double start = milliseconds();
    TF_DeleteTensor(output);
    TF_SessionRun(session, NULL, &feed, &input, 1, &fetch, &output, 1, NULL, 0, NULL, status);
    check(status);
    if (run >= 0) times[run] = milliseconds() - start;
  }
  printf("%f", median(times, TIMED_RUNS));
  const float *values = TF_TensorData(output);
  for (int64_t i = 0; i < SHOWN_VALUES && i < TF_TensorElementCount(output); i++) printf(" %.9g", values[i]);
  putchar('\n');
  return 0;
}
