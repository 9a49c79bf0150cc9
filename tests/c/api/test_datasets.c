/* A pipeline while each allocation fails in turn, and an iterator that is in use during a fork. */
#include <sys/wait.h>

#include "eager.h"
#include "failing_allocator.h"

/* The records "a" and 40 times "b", as TensorFlow writes them with ZLIB. */
static const char RECORDS[] =
    "\170\234\143\144\200\0\306\322\173\216\211\25\171\117\64\64\240\2\377\13\304\274\222"
    "\210\4\327\46\331\114\1\0\311\20\27\151";
static char path[] = "/tmp/tfc_records_XXXXXX";

/* After a failure, nothing more is executed. The handles are deleted together. */
typedef struct {
  TFE_Context *context;
  TF_Status *status;
  Handle *handles[64];
  size_t count;
} Work;

static Handle *held(Work *work, Handle *handle) {
  CHECK(work->count < COUNT(work->handles));
  return work->handles[work->count++] = handle;
}

static void delete_work(Work *work) {
  TFE_DeleteContext(work->context);
  while (work->count) TFE_DeleteTensorHandle(work->handles[--work->count]);
}

static Handle *scalar(Work *work, TF_DataType type, int64_t number, const char *text) {
  LOCAL_STATUS;
  TF_Tensor *tensor = TF_AllocateTensor(type, NULL, 0, text ? sizeof(TF_TString) : sizeof number);
  if (text) {
    TF_StringInit(TF_TensorData(tensor));
    TF_StringCopy(TF_TensorData(tensor), text, strlen(text));
  } else {
    memcpy(TF_TensorData(tensor), &number, sizeof number);
  }
  Handle *handle = TFE_NewTensorHandle(tensor, status);
  TF_DeleteTensor(tensor);
  return held(work, handle);
}

static Handle *number(Work *work, int64_t value) { return scalar(work, TF_INT64, value, NULL); }

/* The inputs end with NULL. Only the execution's allocations are counted. Elements have `width` components, of which
 * the first is a float and the second a string. */
static Handle *step(Work *work, const char *name, int width, Handle *const *inputs) {
  static const TF_DataType types[] = {TF_FLOAT, TF_STRING};
  Handle *results[2] = {NULL, NULL};
  TF_Status *status = work->status;
  if (TF_GetCode(status) != TF_OK) return NULL;
  TFE_Op *op = TFE_NewOp(work->context, name, status);
  if (width) {
    TFE_OpSetAttrTypeList(op, "output_types", types, width);
    TFE_OpSetAttrShapeList(op, "output_shapes", (const int64_t *[]){NULL, NULL}, (int[]){-1, -1}, width, status);
  }
  if (!strcmp(name, "MapDataset")) {
    TFE_OpSetAttrFunctionName(op, "f", "f", 1);
    TFE_OpSetAttrTypeList(op, "Targuments", types, 0);
  }
  if (!strcmp(name, "ZipDataset") || !strcmp(name, "AddN")) {
    TFE_OpAddInputList(op, (Handle **)inputs, 2, status);
  } else {
    for (; *inputs; inputs++) TFE_OpAddInput(op, *inputs, status);
  }
  CHECK_OK(status);
  set_counting(allocations_left >= 0);
  TFE_Execute(op, results, &(int){2}, status);
  set_counting(false);
  TFE_DeleteOp(op);
  TFE_DeleteTensorHandle(results[1]);
  return held(work, results[0]);
}

#define STEP(name, width, ...) step(work, name, width, (Handle *[]){__VA_ARGS__, NULL})

static void read_pipeline(Work *work) {
  Handle *zero = number(work, 0), *one = number(work, 1), *two = number(work, 2);
  Handle *numbers = STEP("MapDataset", 1, STEP("RangeDataset", 1, one, two, one));
  numbers = STEP("RepeatDataset", 1, STEP("ShuffleDataset", 1, numbers, two, one, one), number(work, -1));
  Handle *records =
      STEP("TFRecordDataset", 0, scalar(work, TF_STRING, 0, path), scalar(work, TF_STRING, 0, "ZLIB"), zero);
  Handle *iterator = STEP("AnonymousIteratorV3", 2, NULL);
  STEP("MakeIterator", 0, STEP("BatchDataset", 2, STEP("ZipDataset", 2, numbers, records), two), iterator);
  iterator = STEP("IteratorFromStringHandleV2", 2, STEP("IteratorToStringHandle", 0, iterator));
  Handle *batch = STEP("OptionalGetValue", 2, STEP("IteratorGetNextAsOptional", 2, iterator));
  if (batch) check_value(shared(batch), -1);

  iterator = STEP("AnonymousIteratorV3", 1, NULL);
  STEP("MakeIterator", 0, numbers, iterator);
  Handle *optional = STEP("IteratorGetNextAsOptional", 1, iterator);
  Handle *sum = STEP("OptionalGetValue", 1, STEP("AddN", 0, optional, STEP("ZerosLike", 0, optional)));
  if (sum) check_value(shared(sum), -1);
}

static void test_each_allocation_may_fail(void) {
  while (fail_next_allocation("a pipeline")) {
    LOCAL_STATUS;
    Work work = {.context = new_context(false), .status = status};
    add_negation(work.context, 'f');
    read_pipeline(&work);
    withstood(TF_GetCode(status));
    delete_work(&work);
  }
}

static void *read_until_cancelled(void *op) {
  Handle *result;
  CHECK(try_execute(op, &result) == TF_CANCELLED);
  return NULL;
}

static TFE_Op *get_next(Work *work, Handle *iterator, TFE_CancellationManager *manager) {
  TFE_Op *op = new_op(work->context, "IteratorGetNext", shared(iterator), NULL);
  TFE_OpSetAttrTypeList(op, "output_types", (TF_DataType[]){TF_FLOAT}, 1);
  TFE_OpSetAttrShapeList(op, "output_shapes", (const int64_t *[]){NULL}, (int[]){0}, 1, work->status);
  TFE_OpSetCancellationManager(op, manager, work->status);
  return op;
}

enum { TOO_EARLY = 77 }; /* The child's exit code if the parent's reader had yet to take its turn. */

static void use_in_child(Work *work, Handle *iterator, Handle *dataset) {
  Handle *result;
  TFE_Context *context = work->context;
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_ContextOptionsSetConfig(options, "\130\144", 2, work->status); /* A timeout of 100 ms. */
  work->context = TFE_NewContext(options, work->status);
  TF_Code code = try_execute(get_next(work, iterator, NULL), &result);
  if (code == TF_DEADLINE_EXCEEDED) _exit(TOO_EARLY);
  CHECK(code == TF_FAILED_PRECONDITION);
  work->context = context;
  STEP("MakeIterator", 0, dataset, iterator);
  check_value(STEP("IteratorGetNext", 1, iterator), 1);
  _exit(0);
}

static void test_a_fork_does_not_wait_for_an_element(void) {
  LOCAL_STATUS;
  Work *work = &(Work){.context = new_context(false), .status = status};
  TFE_CancellationManager *manager = TFE_NewCancellationManager();
  Handle *most = number(work, INT64_MAX), *dataset = STEP("RangeDataset", 1, number(work, 1), most, number(work, 1));
  Handle *iterator = STEP("AnonymousIteratorV3", 1, NULL);
  STEP("MakeIterator", 0, STEP("SkipDataset", 1, dataset, most), iterator);
  pthread_t reader = spawn(read_until_cancelled, get_next(work, iterator, manager));
  int outcome;
  alarm(60);
  do {
    usleep(20000);
    pid_t child = fork();
    if (child == 0) use_in_child(work, iterator, dataset);
    CHECK(waitpid(child, &outcome, 0) == child && WIFEXITED(outcome));
  } while (WEXITSTATUS(outcome) == TOO_EARLY);
  CHECK(outcome == 0);
  TFE_CancellationManagerStartCancel(manager);
  pthread_join(reader, NULL);
  TFE_DeleteCancellationManager(manager);
  delete_work(work);
}

int main(void) {
  int file = mkstemp(path);
  CHECK(write(file, RECORDS, sizeof RECORDS - 1) == sizeof RECORDS - 1 && close(file) == 0);
  test_each_allocation_may_fail();
  unlink(path);
  test_a_fork_does_not_wait_for_an_element();
}
