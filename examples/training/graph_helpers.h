/* Shorthand for building one graph. Any failure ends the program. */
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/c_api.h>

static TF_Graph *graph;
static TF_Status *status;

static void check(void) {
  if (TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "%s\n", TF_Message(status));
  exit(1);
}

/* Elements must have four bytes. */
static TF_Tensor *tensor_of(TF_DataType dtype, const void *elements, const int64_t *dims, int rank) {
  size_t bytes = 4;
  for (int axis = 0; axis < rank; axis++) bytes *= (size_t)dims[axis];
  TF_Tensor *tensor = TF_AllocateTensor(dtype, dims, rank, bytes);
  if (!tensor) {
    fputs("out of memory\n", stderr);
    exit(1);
  }
  memcpy(TF_TensorData(tensor), elements, bytes);
  return tensor;
}

static TF_OperationDescription *begin_with(const char *type, const TF_Output *inputs, size_t count) {
  static int serial_number;
  char name[64];
  snprintf(name, sizeof name, "%s_%d", type, serial_number++);
  TF_OperationDescription *description = TF_NewOperation(graph, type, name);
  for (size_t i = 0; i < count; i++) TF_AddInput(description, inputs[i]);
  return description;
}

static TF_Output finish(TF_OperationDescription *description) {
  TF_Output output = {TF_FinishOperation(description, status), 0};
  check();
  return output;
}

/* BEGIN leaves room to set attributes before `finish`. OP is for an operation that needs none. */
#define BEGIN(type, ...) \
  begin_with(type, (TF_Output[]){__VA_ARGS__}, sizeof((TF_Output[]){__VA_ARGS__}) / sizeof(TF_Output))
#define OP(type, ...) finish(BEGIN(type, __VA_ARGS__))

static TF_Output constant(TF_DataType dtype, const void *elements, const int64_t *dims, int rank) {
  TF_OperationDescription *description = begin_with("Const", NULL, 0);
  TF_Tensor *value = tensor_of(dtype, elements, dims, rank);
  TF_SetAttrType(description, "dtype", dtype);
  TF_SetAttrTensor(description, "value", value, status);
  check();
  TF_DeleteTensor(value);
  return finish(description);
}

static TF_Output scalar(float value) { return constant(TF_FLOAT, &value, NULL, 0); }

static TF_Output integers(const int32_t *values, int64_t count) { return constant(TF_INT32, values, &count, 1); }

static TF_Output placeholder(const char *name, TF_DataType dtype, const int64_t *dims, int rank) {
  TF_OperationDescription *description = TF_NewOperation(graph, "Placeholder", name);
  TF_SetAttrType(description, "dtype", dtype);
  TF_SetAttrShape(description, "shape", dims, rank);
  return finish(description);
}

/* Gives the handle of a variable of floats. */
static TF_Output variable(const char *name, const int64_t *dims, int rank) {
  TF_OperationDescription *description = TF_NewOperation(graph, "VarHandleOp", name);
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  TF_SetAttrShape(description, "shape", dims, rank);
  TF_SetAttrString(description, "shared_name", name, strlen(name));
  return finish(description);
}

static TF_Output value_of(TF_Output handle) {
  TF_OperationDescription *description = BEGIN("ReadVariableOp", handle);
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  return finish(description);
}
