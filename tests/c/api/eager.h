/* Shorthand for the eager API. Each function checks that it succeeded, unless it gives a code. */
#pragma once
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <tensorflow/c/eager/c_api_experimental.h>

#include "client.h"

typedef TFE_TensorHandle Handle;

/* Declares a status that lasts until the end of the block. */
#define LOCAL_STATUS __attribute__((cleanup(delete_status))) TF_Status *status = TF_NewStatus()
static inline void delete_status(TF_Status **status) { TF_DeleteStatus(*status); }

static inline TFE_Context *new_context(bool is_async) {
  LOCAL_STATUS;
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_ContextOptionsSetAsync(options, is_async);
  TFE_Context *context = TFE_NewContext(options, status);
  CHECK_OK(status);
  TFE_DeleteContextOptions(options);
  return context;
}

static inline Handle *matrix(float value, int64_t side) {
  LOCAL_STATUS;
  TF_Tensor *tensor = square_matrix(value, side);
  Handle *handle = TFE_NewTensorHandle(tensor, status);
  CHECK_OK(status);
  TF_DeleteTensor(tensor);
  return handle;
}

static inline Handle *shared(Handle *handle) {
  LOCAL_STATUS;
  return TFE_TensorHandleCopySharingTensor(handle, status);
}

/* Takes over the inputs, which may be NULL. */
static inline TFE_Op *new_op(TFE_Context *context, const char *name, Handle *a, Handle *b) {
  LOCAL_STATUS;
  TFE_Op *op = TFE_NewOp(context, name, status);
  if (a) TFE_OpAddInput(op, a, status);
  if (b) TFE_OpAddInput(op, b, status);
  CHECK_OK(status);
  TFE_DeleteTensorHandle(a);
  TFE_DeleteTensorHandle(b);
  return op;
}

/* Also deletes the op. */
static inline TF_Code try_execute(TFE_Op *op, Handle **result) {
  LOCAL_STATUS;
  *result = NULL;
  TFE_Execute(op, result, &(int){1}, status);
  TFE_DeleteOp(op);
  return TF_GetCode(status);
}

static inline Handle *execute(TFE_Op *op) {
  Handle *result;
  CHECK(try_execute(op, &result) == TF_OK);
  return result;
}

static inline Handle *apply(TFE_Context *context, const char *name, Handle *a, Handle *b) {
  return execute(new_op(context, name, a, b));
}

/* These two also delete the handle. */
static inline void check_value(Handle *handle, float expected) {
  LOCAL_STATUS;
  TF_Tensor *tensor = TFE_TensorHandleResolve(handle, status);
  CHECK_OK(status);
  check_all_equal(tensor, expected);
  TFE_DeleteTensorHandle(handle);
}

static inline void check_failed(Handle *handle, TF_Code code) {
  LOCAL_STATUS;
  CHECK(!TFE_TensorHandleResolve(handle, status));
  CHECK_CODE(status, code);
  TFE_DeleteTensorHandle(handle);
}

static inline Handle *variable_named(TFE_Context *context, const char *name) {
  LOCAL_STATUS;
  TFE_Op *op = new_op(context, "VarHandleOp", NULL, NULL);
  TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
  TFE_OpSetAttrShape(op, "shape", NULL, -1, status);
  TFE_OpSetAttrString(op, "shared_name", name, strlen(name));
  return execute(op);
}

static inline void assign(TFE_Context *context, const char *name, Handle *value) {
  apply(context, "AssignVariableOp", variable_named(context, name), value);
}

static inline Handle *read_variable(TFE_Context *context, const char *name) {
  TFE_Op *op = new_op(context, "ReadVariableOp", variable_named(context, name), NULL);
  TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
  return execute(op);
}

/* A FunctionDef with a one-letter name, which negates a float tensor. */
#define NEGATION(name)                                           \
  "\n\21\n\1" name                                               \
  "\22\5\n\1x\30\1\32\5\n\1y\30\1"              /* x -> y */     \
  "\32\24\n\1n\22\3Neg\32\1x*\7\n\1T\22\2\60\1" /* n = Neg(x) */ \
  "\"\12\n\1y\22\5n:y:0"

static inline void add_negation(TFE_Context *context, char name) {
  LOCAL_STATUS;
  char definition[] = NEGATION("?");
  *strchr(definition, '?') = name;
  TFE_ContextAddFunctionDef(context, definition, sizeof definition - 1, status);
  CHECK_OK(status);
}

static inline void remove_function(TFE_Context *context, char name) {
  LOCAL_STATUS;
  TFE_ContextRemoveFunction(context, (char[]){name, 0}, status);
  CHECK_OK(status);
}

/* A scalar 1 that notes when, and on which thread, it comes back. If it blocks, that thread then stays until freed. */
typedef struct {
  float value;
  atomic_int returns;
  pthread_t returned_by;
  bool blocks;
  sem_t reached, freed;
} Loan;

static inline void take_back(void *data, size_t length, void *argument) {
  Loan *loan = argument;
  CHECK(data == &loan->value && length == sizeof(float));
  loan->returned_by = pthread_self();
  loan->returns++;
  if (!loan->blocks) return;
  sem_post(&loan->reached);
  sem_wait(&loan->freed);
}

static inline Handle *lend(TFE_Context *context, Loan *loan, bool blocks) {
  LOCAL_STATUS;
  *loan = (Loan){.value = 1, .blocks = blocks};
  sem_init(&loan->reached, 0, 0);
  sem_init(&loan->freed, 0, 0);
  return TFE_NewTensorHandleFromDeviceMemory(context, "CPU:0", TF_FLOAT, NULL, 0, &loan->value, sizeof(float),
                                             take_back, loan, status);
}

/* Holds up the thread's asynchronous executor in the middle of an op, until it is resumed. */
static inline void stall(TFE_Context *context, Loan *loan) {
  TFE_DeleteTensorHandle(apply(context, "Neg", lend(context, loan, true), NULL));
  sem_wait(&loan->reached);
}

static inline void resume(Loan *loan) { sem_post(&loan->freed); }

static inline TF_Code wait_for(TFE_Executor *executor) {
  LOCAL_STATUS;
  TFE_ExecutorWaitForAllPendingNodes(executor, status);
  return TF_GetCode(status);
}

static inline TFE_Executor *use_executor(TFE_Context *context, bool is_async, int limit) {
  TFE_Executor *executor = TFE_NewExecutor(is_async, true, limit);
  TFE_ContextSetExecutorForThread(context, executor);
  return executor;
}

static inline pthread_t spawn(void *(*function)(void *), void *argument) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, function, argument) == 0);
  return thread;
}

/* Ops, a variable and functions, with all that they take freed again. */
static inline void exercise(TFE_Context *context, char name, int side) {
  char text[] = {name, 0};
  add_negation(context, name);
  assign(context, text, apply(context, "MatMul", matrix(1, side), matrix(name, side)));
  check_value(apply(context, text, read_variable(context, text), NULL), (float)(-name * side));
  remove_function(context, name);
}
