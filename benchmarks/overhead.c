/* Prints the median nanoseconds of a 2 x 2 MatMul, with all that a client makes and deletes for each.
 * Usage: overhead eager|session. Links with either library. */
#include <string.h>

#include "tensorflow/c/eager/c_api.h"
#include "timing.h"

enum { BATCHES = 21, CALLS_PER_BATCH = 2000 };

static const float MATRIX[] = {1, 2, 3, 4}, SQUARE[] = {7, 10, 15, 22};
static TF_Status *status;
static TF_Tensor *input;
static TFE_Context *context;
static TFE_TensorHandle *handle;
static TF_Session *session;
static TF_Output feed, fetch;

static void set_up_eager(void) {
  context = TFE_NewContext(TFE_NewContextOptions(), status);
  check(status);
  handle = TFE_NewTensorHandle(input, status);
}

static TF_Tensor *square_eagerly(void) {
  TFE_TensorHandle *product;
  TFE_Op *op = TFE_NewOp(context, "MatMul", status);
  TFE_OpAddInput(op, handle, status);
  TFE_OpAddInput(op, handle, status);
  TFE_Execute(op, &product, &(int){1}, status);
  check(status);
  TF_Tensor *result = TFE_TensorHandleResolve(product, status);
  TFE_DeleteTensorHandle(product);
  TFE_DeleteOp(op);
  return result;
}

static void set_up_session(void) {
  TF_Graph *graph = TF_NewGraph();
  TF_OperationDescription *node = TF_NewOperation(graph, "Placeholder", "x");
  TF_SetAttrType(node, "dtype", TF_FLOAT);
  feed.oper = TF_FinishOperation(node, status);
  check(status);
  node = TF_NewOperation(graph, "MatMul", "square");
  TF_AddInput(node, feed);
  TF_AddInput(node, feed);
  fetch.oper = TF_FinishOperation(node, status);
  check(status);
  session = TF_NewSession(graph, TF_NewSessionOptions(), status);
}

static TF_Tensor *square_in_session(void) {
  TF_Tensor *result;
  TF_SessionRun(session, NULL, &feed, &input, 1, &fetch, &result, 1, NULL, 0, NULL, status);
  check(status);
  return result;
}

int main(int argc, char **argv) {
  int is_eager = argc == 2 && strcmp(argv[1], "eager") == 0;
  if (!is_eager && (argc != 2 || strcmp(argv[1], "session") != 0)) {
    fputs("usage: overhead eager|session\n", stderr);
    return 2;
  }
  status = TF_NewStatus();
  input = TF_AllocateTensor(TF_FLOAT, (int64_t[]){2, 2}, 2, sizeof MATRIX);
  memcpy(TF_TensorData(input), MATRIX, sizeof MATRIX);
  (is_eager ? set_up_eager : set_up_session)();
  check(status);
  TF_Tensor *(*square)(void) = is_eager ? square_eagerly : square_in_session;
  if (memcmp(TF_TensorData(square()), SQUARE, sizeof SQUARE) != 0) {
    fputs("the product is wrong\n", stderr);
    return 1;
  }
  double times[BATCHES];
  for (int batch = 0; batch < BATCHES; batch++) {
    double start = milliseconds();
    for (int call = 0; call < CALLS_PER_BATCH; call++) TF_DeleteTensor(square());
    times[batch] = (milliseconds() - start) * 1e6 / CALLS_PER_BATCH;
  }
  printf("%f\n", median(times, BATCHES));
  return 0;
}
