/* Fibonacci numbers as powers of a matrix, one op at a time. Builds against tfc or libtensorflow. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/eager/c_api_experimental.h"

static const int64_t SHAPE[] = {2, 2};
static TF_Status *status;
static TFE_Context *context;

static void check(void) {
  if (TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "%s\n", TF_Message(status));
  exit(1);
}

static TFE_TensorHandle *new_matrix(const double values[4]) {
  TF_Tensor *tensor = TFE_AllocateHostTensor(context, TF_DOUBLE, SHAPE, 2, status);
  check();
  memcpy(TF_TensorData(tensor), values, TF_TensorByteSize(tensor));
  TFE_TensorHandle *handle = TFE_NewTensorHandle(tensor, status);
  check();
  TF_DeleteTensor(tensor);
  return handle;
}

static TFE_Op *new_op(const char *type, TFE_TensorHandle *const *inputs, int input_count) {
  TFE_Op *op = TFE_NewOp(context, type, status);
  check();
  for (int i = 0; i < input_count; i++) {
    TFE_OpAddInput(op, inputs[i], status);
    check();
  }
  return op;
}

/* Deletes the op, and returns its output if it has one. */
static TFE_TensorHandle *execute(TFE_Op *op) {
  TFE_TensorHandle *output = NULL;
  int output_count = 1;
  TFE_Execute(op, &output, &output_count, status);
  check();
  TFE_DeleteOp(op);
  return output;
}

static TFE_TensorHandle *new_variable(const char *name) {
  TFE_Op *op = new_op("VarHandleOp", NULL, 0);
  TFE_OpSetAttrString(op, "shared_name", name, strlen(name));
  TFE_OpSetAttrType(op, "dtype", TF_DOUBLE);
  TFE_OpSetAttrShape(op, "shape", SHAPE, 2, status);
  check();
  return execute(op);
}

static void assign(TFE_TensorHandle *variable, TFE_TensorHandle *value) {
  execute(new_op("AssignVariableOp", (TFE_TensorHandle *[]){variable, value}, 2));
}

static TFE_TensorHandle *value_of(TFE_TensorHandle *variable) {
  TFE_Op *op = new_op("ReadVariableOp", &variable, 1);
  TFE_OpSetAttrType(op, "dtype", TF_DOUBLE);
  return execute(op);
}

static void multiply(TFE_TensorHandle *variable, TFE_TensorHandle *factor) {
  TFE_TensorHandle *value = value_of(variable);
  TFE_TensorHandle *product = execute(new_op("MatMul", (TFE_TensorHandle *[]){value, factor}, 2));
  assign(variable, product);
  TFE_DeleteTensorHandle(product);
  TFE_DeleteTensorHandle(value);
}

static void print_corner(const char *label, TFE_TensorHandle *variable) {
  TFE_TensorHandle *value = value_of(variable);
  TF_Tensor *tensor = TFE_TensorHandleResolve(value, status);
  check();
  printf("%s = %.0f\n", label, ((const double *)TF_TensorData(tensor))[1]);
  TF_DeleteTensor(tensor);
  TFE_DeleteTensorHandle(value);
}

int main(void) {
  status = TF_NewStatus();
  TFE_ContextOptions *options = TFE_NewContextOptions();
  context = TFE_NewContext(options, status);
  check();
  TFE_DeleteContextOptions(options);

  TFE_TensorHandle *step = new_matrix((double[]){1, 1, 1, 0}), *power = new_variable("power");
  assign(power, step);
  for (int n = 1; n < 10; n++) multiply(power, step);
  print_corner("F(10)", power);

  /* From here on, TFE_Execute only queues each op. */
  TFE_Executor *executor = TFE_NewExecutor(true, true, 0);
  TFE_ContextSetExecutorForThread(context, executor);
  for (int n = 10; n < 50; n++) multiply(power, step);
  TFE_ExecutorWaitForAllPendingNodes(executor, status);
  check();
  print_corner("F(50)", power);

  TFE_DeleteTensorHandle(power);
  TFE_DeleteTensorHandle(step);
  TFE_DeleteContext(context);
  TFE_DeleteExecutor(executor);
  TF_DeleteStatus(status);
  return 0;
}
