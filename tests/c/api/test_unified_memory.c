/* Each allocation of tracing a function and calling it fails in turn, and nothing leaks. */
#include <tensorflow/c/eager/c_api_unified_experimental.h>

#include "eager.h"
#include "failing_allocator.h"

#define OR_GIVE_UP(call) \
  call;                  \
  if (TF_GetCode(status) != TF_OK) goto end

#define ALLOCATE(call)                               \
  if (!(call)) {                                     \
    TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, ""); \
    goto end;                                        \
  }

static void attempt(TF_AbstractTensor *input, TF_Status *status) {
  TF_ExecutionContext *trace = NULL, *eager = NULL;
  TF_AbstractTensor *parameter = NULL, *negated = NULL, *result = NULL;
  TF_AbstractOp *traced = NULL, *call = NULL;
  TF_AbstractFunction *function = NULL;
  TF_OutputList *outputs = NULL;
  ALLOCATE(outputs = TF_NewOutputList());
  OR_GIVE_UP(trace = TF_CreateFunction("f", status));
  OR_GIVE_UP(parameter = TF_AddFunctionParameter(trace, TF_FLOAT, (TF_Shape){2, (int64_t[]){-1, 2}}, status));
  ALLOCATE(traced = TF_NewAbstractOp(trace));
  OR_GIVE_UP(TF_AbstractOpSetOpType(traced, "Neg", status));
  OR_GIVE_UP(TF_AbstractOpSetOpName(traced, "negation", status));
  OR_GIVE_UP(TF_AbstractOpSetAttrType(traced, "T", TF_FLOAT, status));
  OR_GIVE_UP(TF_ExecuteOperation(traced, 1, &parameter, outputs, status));
  negated = TF_OutputListGet(outputs, 0);
  OR_GIVE_UP(function = TF_FinalizeFunction(trace, outputs, status));
  OR_GIVE_UP(eager = TF_NewEagerExecutionContext(NULL, status));
  OR_GIVE_UP(TF_ExecutionContextRegisterFunction(eager, function, status));
  ALLOCATE(call = TF_NewAbstractOp(eager));
  OR_GIVE_UP(TF_AbstractOpSetOpType(call, "f", status));
  OR_GIVE_UP(TF_OutputListSetNumOutputs(outputs, 1, status));
  OR_GIVE_UP(TF_ExecuteOperation(call, 1, &input, outputs, status));
  result = TF_OutputListGet(outputs, 0);
end:
  set_counting(false);
  TF_DeleteExecutionContext(trace);
  TF_DeleteExecutionContext(eager);
  if (result) check_value(shared(TF_AbstractTensorGetEagerTensor(result, status)), -3);
  TF_AbstractTensor *tensors[] = {parameter, negated, result};
  for (size_t i = 0; i < COUNT(tensors); i++) TF_DeleteAbstractTensor(tensors[i]);
  TF_DeleteAbstractOp(traced);
  TF_DeleteAbstractOp(call);
  TF_DeleteAbstractFunction(function);
  TF_DeleteOutputList(outputs);
}

int main(void) {
  LOCAL_STATUS;
  TF_AbstractTensor *input = TF_CreateAbstractTensorFromEagerTensor(matrix(3, 2), status);
  while (fail_next_allocation("the unified API")) {
    set_counting(true);
    attempt(input, status);
    withstood(TF_GetCode(status));
  }
  CHECK_OK(status);
  TF_DeleteAbstractTensor(input);
}
