/* Does work that is worth sharing under a limit on threads, and prints how many threads the process then has.
 *
 * Usage: count_threads LIMIT model FOLDER | LIMIT op | LIMIT dlpack */
#include <dirent.h>
#include <tfc/dlpack.h>
#include <tfc/tfc.h>

#include "../c/check.h"

enum { SIDE = 1024 };

static TF_Status *status;
static int64_t shape[] = {SIDE, SIDE};
static float zeros[SIDE][SIDE];

static void check_status(void) { CHECK(TF_GetCode(status) == TF_OK, "%s", TF_Message(status)); }

static TF_Tensor *matrix(void) { return TF_NewTensor(TF_FLOAT, shape, 2, zeros, sizeof zeros, NULL, NULL); }

static void run_model(int limit, const char *folder) {
  TF_SessionOptions *options = TF_NewSessionOptions();
  TFC_SessionOptionsSetThreads(options, limit, status);
  TFC_Model *model = TFC_LoadModel(folder, options, status);
  check_status();
  TFC_ModelCall(model, matrix(), status);
}

static TFE_Context *new_context(int limit) {
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFC_ContextOptionsSetThreads(options, limit, status);
  return TFE_NewContext(options, status);
}

static void run_op(TFE_Context *context) {
  TFE_TensorHandle *factor = TFE_NewTensorHandle(matrix(), status), *product;
  TFE_Op *op = TFE_NewOp(context, "MatMul", status);
  TFE_OpAddInput(op, factor, status);
  TFE_OpAddInput(op, factor, status);
  TFE_Execute(op, &product, &(int){1}, status);
}

static void import_transposed(TFE_Context *context) {
  TFE_TensorHandle *dense = TFE_NewTensorHandle(matrix(), status);
  TFC_DLManagedTensorVersioned *managed = TFC_HandleToDLPackVersioned(dense, status);
  managed->dl_tensor.strides = (int64_t[]){1, SIDE};
  TFC_HandleFromDLPackVersioned(managed, status, context);
}

int main(int argc, char **argv) {
  CHECK(argc >= 3);
  int limit = atoi(argv[1]), threads = 0;
  status = TF_NewStatus();
  if (strcmp(argv[2], "model") == 0) run_model(limit, argv[3]);
  if (strcmp(argv[2], "op") == 0) run_op(new_context(limit));
  if (strcmp(argv[2], "dlpack") == 0) import_transposed(new_context(limit));
  check_status();

  /* Workers never end, so this counts all that were ever started. */
  DIR *tasks = opendir("/proc/self/task");
  for (struct dirent *task; (task = readdir(tasks));) threads += task->d_name[0] != '.';
  printf("%d\n", threads);
}
