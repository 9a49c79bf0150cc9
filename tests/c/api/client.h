/* Shorthand for the C API. Each function checks that it succeeded, unless it gives a code. */
#pragma once
#include <stdbool.h>
#include <tensorflow/c/c_api.h>

#include "check.h"

#define CHECK_CODE(status, code) CHECK(TF_GetCode(status) == (code), "%d: %s", TF_GetCode(status), TF_Message(status))
#define CHECK_OK(status) CHECK_CODE(status, TF_OK)

static inline TF_Tensor *filled(float value, const int64_t *dims, int rank) {
  size_t count = 1;
  for (int axis = 0; axis < rank; axis++) count *= (size_t)dims[axis];
  TF_Tensor *tensor = TF_AllocateTensor(TF_FLOAT, dims, rank, count * sizeof(float));
  CHECK(tensor);
  for (size_t i = 0; i < count; i++) ((float *)TF_TensorData(tensor))[i] = value;
  return tensor;
}

static inline TF_Tensor *square_matrix(float value, int64_t side) { return filled(value, (int64_t[]){side, side}, 2); }

/* Also deletes the tensor. */
static inline void check_all_equal(TF_Tensor *tensor, float expected) {
  const float *values = TF_TensorData(tensor);
  CHECK(TF_TensorElementCount(tensor) > 0);
  for (int64_t i = 0; i < TF_TensorElementCount(tensor); i++) {
    CHECK(values[i] == expected, "%g, not %g", values[i], expected);
  }
  TF_DeleteTensor(tensor);
}

static inline TF_Output finish(TF_OperationDescription *description) {
  TF_Status *status = TF_NewStatus();
  TF_Output output = {TF_FinishOperation(description, status), 0};
  CHECK_OK(status);
  TF_DeleteStatus(status);
  return output;
}

static inline TF_Output placeholder(TF_Graph *graph, const char *name) {
  TF_OperationDescription *description = TF_NewOperation(graph, "Placeholder", name);
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  return finish(description);
}

/* Also deletes the value. */
static inline TF_Output constant(TF_Graph *graph, TF_Tensor *value) {
  static int count;
  char name[32];
  snprintf(name, sizeof name, "constant%d", count++);
  TF_Status *status = TF_NewStatus();
  TF_OperationDescription *description = TF_NewOperation(graph, "Const", name);
  TF_SetAttrType(description, "dtype", TF_TensorType(value));
  TF_SetAttrTensor(description, "value", value, status);
  TF_DeleteTensor(value);
  TF_DeleteStatus(status);
  return finish(description);
}

static inline TF_Output binary(TF_Graph *graph, const char *op, const char *name, TF_Output a, TF_Output b) {
  TF_OperationDescription *description = TF_NewOperation(graph, op, name);
  TF_AddInput(description, a);
  TF_AddInput(description, b);
  return finish(description);
}

static inline TF_Session *new_session(TF_Graph *graph) {
  TF_Status *status = TF_NewStatus();
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_Session *session = TF_NewSession(graph, options, status);
  CHECK_OK(status);
  TF_DeleteSessionOptions(options);
  TF_DeleteStatus(status);
  return session;
}

/* Feeds one tensor, which it deletes, and fetches one. */
static inline TF_Code try_run(TF_Session *session, TF_Output input, TF_Tensor *value, TF_Output output,
                              TF_Tensor **result) {
  TF_Status *status = TF_NewStatus();
  TF_SessionRun(session, NULL, &input, &value, 1, &output, result, 1, NULL, 0, NULL, status);
  TF_Code code = TF_GetCode(status);
  CHECK(code == TF_OK ? *result != NULL : *result == NULL && *TF_Message(status));
  TF_DeleteStatus(status);
  TF_DeleteTensor(value);
  return code;
}

static inline TF_Tensor *run(TF_Session *session, TF_Output input, TF_Tensor *value, TF_Output output) {
  TF_Tensor *result;
  CHECK(try_run(session, input, value, output, &result) == TF_OK);
  return result;
}

static inline void delete_session(TF_Session *session) {
  TF_Status *status = TF_NewStatus();
  TF_DeleteSession(session, status);
  CHECK_OK(status);
  TF_DeleteStatus(status);
}
