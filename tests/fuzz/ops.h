/* For targets that give their input to eager ops. */
#pragma once
#include "target.h"

static inline TFE_Context *the_context(void) {
  static TFE_Context *context;
  return context ? context : (context = new_context(false));
}

/* Deletes the tensor. */
static inline Handle *handle_of(TF_Tensor *tensor) {
  Handle *handle = TFE_NewTensorHandle(tensor, status);
  CHECK_OK(status);
  TF_DeleteTensor(tensor);
  return handle;
}

/* A vector, or for a count of -1 a scalar. Each string is a view, so that reading past its end is seen. */
static inline Handle *strings(const Slice *texts, int64_t count) {
  TF_Tensor *tensor = TF_AllocateTensor(TF_STRING, &count, count >= 0, (size_t)llabs(count) * sizeof(TF_TString));
  for (int64_t i = 0; i < llabs(count); i++) {
    TF_TString *string = (TF_TString *)TF_TensorData(tensor) + i;
    TF_StringInit(string);
    TF_StringAssignView(string, texts[i].data, texts[i].size);
  }
  return handle_of(tensor);
}

static inline Handle *string(Slice text) { return strings(&text, -1); }

/* Takes over the handle. */
static inline void add_input(TFE_Op *op, Handle *input) {
  TFE_OpAddInput(op, input, status);
  CHECK_OK(status);
  TFE_DeleteTensorHandle(input);
}

/* Also deletes the op. Says whether it succeeded. */
static inline bool execute_and_consume(TFE_Op *op) {
  Handle *results[32];
  int count = COUNT(results);
  TFE_Execute(op, results, &count, status);
  TFE_DeleteOp(op);
  if (!is_ok()) return false;
  for (int i = 0; i < count; i++) {
    consume(TFE_TensorHandleResolve(results[i], status));
    TFE_DeleteTensorHandle(results[i]);
  }
  return true;
}
