/* A custom device that prints what reaches it, and lets the CPU do the work. Valid as C and as C++. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/eager/c_api_experimental.h"

static const char DEVICE[] = "/job:localhost/replica:0/task:0/device:LOGGING:0";

static bool is_ok(const TF_Status *status) { return TF_GetCode(status) == TF_OK; }

/* ---- A tensor on the device wraps a handle on the CPU ---- */

static int rank_of(void *inner, TF_Status *status) {
  return TFE_TensorHandleNumDims((TFE_TensorHandle *)inner, status);
}

static int64_t size_of(void *inner, int axis, TF_Status *status) {
  return TFE_TensorHandleDim((TFE_TensorHandle *)inner, axis, status);
}

static void delete_inner(void *inner) { TFE_DeleteTensorHandle((TFE_TensorHandle *)inner); }

/* Takes over the inner handle. */
static TFE_TensorHandle *wrap(TFE_Context *context, TFE_TensorHandle *inner, TF_Status *status) {
  TFE_CustomDeviceTensorHandle methods = {TFE_CUSTOM_DEVICE_VERSION, rank_of, size_of, delete_inner, NULL};
  return TFE_NewCustomDeviceTensorHandle(context, DEVICE, TFE_TensorHandleDataType(inner), inner, methods, status);
}

/* Borrowed. A handle that lies elsewhere stands for itself. */
static TFE_TensorHandle *unwrap(TFE_TensorHandle *handle, TF_Status *status) {
  if (strcmp(TFE_TensorHandleDeviceName(handle, status), DEVICE) != 0) return handle;
  return (TFE_TensorHandle *)TFE_TensorHandleDevicePointer(handle, status);
}

/* ---- The device, whose own data is a count of ops ---- */

static TFE_TensorHandle *copy_in(TFE_Context *context, TFE_TensorHandle *handle, TF_Status *status, void *op_count) {
  (void)op_count;
  printf("copy in: rank %d\n", TFE_TensorHandleNumDims(handle, status));
  TFE_TensorHandle *inner = TFE_TensorHandleCopyToDevice(unwrap(handle, status), context, "CPU:0", status);
  return inner ? wrap(context, inner, status) : NULL;
}

static TFE_TensorHandle *copy_out(TFE_Context *context, TFE_TensorHandle *handle, const char *target, TF_Status *status,
                                  void *op_count) {
  (void)op_count;
  printf("copy out to %s\n", target);
  return TFE_TensorHandleCopyToDevice(unwrap(handle, status), context, target, status);
}

static void execute(const TFE_Op *op, int *output_count, TFE_TensorHandle **outputs, TF_Status *status,
                    void *op_count) {
  TFE_Context *context = TFE_OpGetContext(op, status);
  const char *type = TFE_OpGetName(op, status);
  int input_count = TFE_OpGetFlatInputCount(op, status);
  printf("execute: %s with %d input(s)\n", type, input_count);
  ++*(int *)op_count;

  TFE_Op *inner = TFE_NewOp(context, type, status);
  if (!inner) return;
  TFE_OpAddAttrs(inner, TFE_OpGetAttrs(op));
  for (int i = 0; i < input_count && is_ok(status); i++) {
    TFE_OpAddInput(inner, unwrap(TFE_OpGetFlatInput(op, i, status), status), status);
  }
  if (is_ok(status)) TFE_Execute(inner, outputs, output_count, status);
  TFE_DeleteOp(inner);
  if (!is_ok(status)) return;

  for (int i = 0; i < *output_count; i++) {
    outputs[i] = wrap(context, outputs[i], status);
    if (outputs[i]) continue;
    for (int other = 0; other < *output_count; other++) TFE_DeleteTensorHandle(outputs[other]);
    return;
  }
}

static void delete_device(void *op_count) { printf("deleted after %d ops\n", *(int *)op_count); }

/* ---- Using it ---- */

static void check(const TF_Status *status) {
  if (is_ok(status)) return;
  fprintf(stderr, "%s\n", TF_Message(status));
  exit(1);
}

/* The op names no device, so it goes where its inputs lie. */
static TFE_TensorHandle *apply(TFE_Context *context, const char *type, TFE_TensorHandle *a, TFE_TensorHandle *b,
                               TF_Status *status) {
  TFE_TensorHandle *result = NULL;
  int count = 1;
  TFE_Op *op = TFE_NewOp(context, type, status);
  check(status);
  TFE_OpAddInput(op, a, status);
  if (b && is_ok(status)) TFE_OpAddInput(op, b, status);
  check(status);
  TFE_Execute(op, &result, &count, status);
  check(status);
  TFE_DeleteOp(op);
  return result;
}

int main(void) {
  const float values[] = {1, 2, 3};
  const int64_t length = 3;
  int op_count = 0;
  TF_Status *status = TF_NewStatus();
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_Context *context = TFE_NewContext(options, status);
  check(status);
  TFE_DeleteContextOptions(options);

  TFE_CustomDevice device = {TFE_CUSTOM_DEVICE_VERSION, copy_in, copy_out, execute, delete_device, NULL, NULL};
  TFE_RegisterCustomDevice(context, device, DEVICE, &op_count, status);
  check(status);

  TF_Tensor *tensor = TFE_AllocateHostTensor(context, TF_FLOAT, &length, 1, status);
  check(status);
  memcpy(TF_TensorData(tensor), values, sizeof values);
  TFE_TensorHandle *on_cpu = TFE_NewTensorHandle(tensor, status);
  check(status);
  TFE_TensorHandle *x = TFE_TensorHandleCopyToDevice(on_cpu, context, DEVICE, status);
  check(status);
  TFE_TensorHandle *square = apply(context, "Square", x, NULL, status);
  TFE_TensorHandle *sum = apply(context, "AddV2", square, on_cpu, status);
  printf("the result lies on %s:%d\n", TFE_TensorHandleDeviceType(sum, status), TFE_TensorHandleDeviceID(sum, status));

  TF_Tensor *result = TFE_TensorHandleResolve(sum, status);
  check(status);
  const float *sums = (const float *)TF_TensorData(result);
  printf("%g %g %g\n", sums[0], sums[1], sums[2]);

  TF_DeleteTensor(result);
  TF_DeleteTensor(tensor);
  TFE_DeleteTensorHandle(sum);
  TFE_DeleteTensorHandle(square);
  TFE_DeleteTensorHandle(x);
  TFE_DeleteTensorHandle(on_cpu);
  TFE_DeleteContext(context);
  TF_DeleteStatus(status);
  return 0;
}
