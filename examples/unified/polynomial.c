/* The same C function computes x * x + x at once, or is traced into a function that does. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "tensorflow/c/eager/c_api_unified_experimental.h"

typedef struct {
  TF_ExecutionContext *context;
  bool is_tracing;
} Mode;

static TF_Status *status;

static void check(void) {
  if (TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "%s\n", TF_Message(status));
  exit(1);
}

static TF_AbstractTensor *apply(Mode mode, const char *type, TF_AbstractTensor *const *inputs, int input_count) {
  TF_AbstractOp *op = TF_NewAbstractOp(mode.context);
  TF_OutputList *outputs = TF_NewOutputList();
  TF_AbstractOpSetOpType(op, type, status);
  check();
  if (mode.is_tracing) TF_AbstractOpSetOpName(op, type, status);
  check();
  TF_OutputListSetNumOutputs(outputs, 1, status);
  check();
  TF_ExecuteOperation(op, input_count, inputs, outputs, status);
  check();
  TF_AbstractTensor *result = TF_OutputListGet(outputs, 0);
  TF_DeleteOutputList(outputs);
  TF_DeleteAbstractOp(op);
  return result;
}

static TF_AbstractTensor *polynomial(Mode mode, TF_AbstractTensor *x) {
  TF_AbstractTensor *square = apply(mode, "Mul", (TF_AbstractTensor *[]){x, x}, 2);
  TF_AbstractTensor *sum = apply(mode, "AddV2", (TF_AbstractTensor *[]){square, x}, 2);
  TF_DeleteAbstractTensor(square);
  return sum;
}

static TF_AbstractFunction *trace_polynomial(void) {
  Mode tracing = {TF_CreateFunction("polynomial", status), true};
  check();
  TF_AbstractTensor *x = TF_AddFunctionParameter(tracing.context, TF_FLOAT, (TF_Shape){-1, NULL}, status);
  check();
  TF_AbstractTensor *y = polynomial(tracing, x);
  TF_OutputList *results = TF_NewOutputList();
  TF_OutputListPushBack(results, y, status);
  check();
  TF_AbstractFunction *function = TF_FinalizeFunction(tracing.context, results, status);
  check();
  TF_DeleteOutputList(results);
  TF_DeleteAbstractTensor(y);
  TF_DeleteAbstractTensor(x);
  return function;
}

static TF_AbstractTensor *new_scalar(float value) {
  TF_Tensor *tensor = TF_AllocateTensor(TF_FLOAT, NULL, 0, sizeof value);
  *(float *)TF_TensorData(tensor) = value;
  TFE_TensorHandle *handle = TFE_NewTensorHandle(tensor, status);
  check();
  TF_DeleteTensor(tensor);
  return TF_CreateAbstractTensorFromEagerTensor(handle, status);
}

static void print_and_delete(const char *label, TF_AbstractTensor *scalar) {
  TF_Tensor *tensor = TFE_TensorHandleResolve(TF_AbstractTensorGetEagerTensor(scalar, status), status);
  check();
  printf("%s: %g\n", label, *(const float *)TF_TensorData(tensor));
  TF_DeleteTensor(tensor);
  TF_DeleteAbstractTensor(scalar);
}

int main(void) {
  status = TF_NewStatus();
  TFE_ContextOptions *options = TFE_NewContextOptions();
  Mode eager = {TF_NewEagerExecutionContext(options, status), false};
  check();
  TF_AbstractTensor *x = new_scalar(3);
  print_and_delete("op by op", polynomial(eager, x));

  TF_AbstractFunction *function = trace_polynomial();
  TF_ExecutionContextRegisterFunction(eager.context, function, status);
  check();
  print_and_delete("as a function", apply(eager, "polynomial", &x, 1));

  TF_DeleteAbstractFunction(function);
  TF_DeleteAbstractTensor(x);
  TF_DeleteExecutionContext(eager.context);
  TFE_DeleteContextOptions(options);
  TF_DeleteStatus(status);
  return 0;
}
