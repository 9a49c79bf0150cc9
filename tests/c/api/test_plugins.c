/* Each allocation fails in turn while a plug-in's op is defined, given a kernel and run. */
#include <stdio.h>
#include <tensorflow/c/kernels_experimental.h>
#include <tensorflow/c/ops.h>

#include "eager.h"
#include "failing_allocator.h"

#define OR_GIVE_UP(call) \
  call;                  \
  if (TF_GetCode(status) != TF_OK) goto end

/* Kernels use this one, since making a status of their own could fail. */
static TF_Status *kernel_status;
static int live_instances;

static void *create(TF_OpKernelConstruction *construction) {
  TF_Status *status = kernel_status;
  TF_Tensor *addend = NULL;
  live_instances++;
  OR_GIVE_UP(TF_DeleteBuffer(TF_OpKernelConstruction_GetNodeDef(construction, status)));
  OR_GIVE_UP(TF_OpKernelConstruction_GetAttrTensor(construction, "addend", &addend, status));
end:
  TF_OpKernelConstruction_Failure(construction, status);
  return addend;
}

static void destroy(void *addend) {
  live_instances--;
  TF_DeleteTensor(addend);
}

static float *number_in(const TF_Tensor *tensor) { return TF_TensorData(tensor); }

/* Assigns x to the variable, adds the addend to it in place, and gives the result. */
static void compute(void *addend, TF_OpKernelContext *context) {
  TF_Status *status = kernel_status;
  TF_Tensor *x = NULL, *y = NULL, *kept = NULL;
  TF_VariableInputLockHolder *holder = NULL;
  OR_GIVE_UP(TF_GetInput(context, 1, &x, status));
  OR_GIVE_UP(TF_AssignVariable(context, 0, 1, false, NULL, status));
  OR_GIVE_UP(TF_MaybeLockVariableInputMutexesInOrder(context, true, false, (int[]){0}, 1, NULL, &holder, status));
  OR_GIVE_UP(TF_GetInputTensorFromVariable(context, 0, true, false, false, NULL, &kept, status));
  OR_GIVE_UP(y = TF_ForwardInputOrAllocateOutput(context, (int[]){1}, 1, 0, NULL, 0, NULL, status));
  *number_in(y) = *number_in(kept) += *number_in(addend);
  CHECK(*number_in(x) == 1);
end:
  TF_OpKernelContext_Failure(context, status);
  TF_DeleteTensor(x);
  TF_DeleteTensor(y);
  TF_DeleteTensor(kept);
  TF_ReleaseVariableInputLockHolder(holder);
}

static void define(const char *name, TF_Status *status) {
  TF_OpDefinitionBuilder *op = TF_NewOpDefinitionBuilder(name);
  TF_OpDefinitionBuilderAddInput(op, "variable: resource");
  TF_OpDefinitionBuilderAddInput(op, "x: T");
  TF_OpDefinitionBuilderAddOutput(op, "y: T");
  TF_OpDefinitionBuilderAddAttr(op, "T: {float, quantizedtype}");
  TF_OpDefinitionBuilderAddAttr(op, "mode: {'a', 'b'} = 'a'");
  TF_OpDefinitionBuilderAddAttr(op, "addend: tensor = { dtype: DT_FLOAT tensor_shape {} float_val: 2 }");
  TF_OpDefinitionBuilderDeprecated(op, 1 << 30, "not for a long time");
  TF_RegisterOpDefinition(op, status);
  if (TF_GetCode(status) != TF_OK) return;
  TF_KernelBuilder *kernel = TF_NewKernelBuilder(name, "CPU", create, compute, destroy);
  TF_KernelBuilder_TypeConstraint(kernel, "T", TF_FLOAT, status);
  TF_RegisterKernelBuilder(name, kernel, status);
}

static void attempt(const char *name, const TFE_ContextOptions *options, TF_Tensor *one, TF_Status *status) {
  Handle *variable = NULL, *x = NULL, *y = NULL;
  TFE_Context *context = NULL;
  TFE_Op *op = NULL;
  TF_Tensor *result = NULL;
  OR_GIVE_UP(define(name, status));
  OR_GIVE_UP(context = TFE_NewContext(options, status));
  OR_GIVE_UP(op = TFE_NewOp(context, "VarHandleOp", status));
  TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
  OR_GIVE_UP(TFE_OpSetAttrShape(op, "shape", NULL, 0, status));
  OR_GIVE_UP(TFE_Execute(op, &variable, &(int){1}, status));
  OR_GIVE_UP(x = TFE_NewTensorHandle(one, status));
  OR_GIVE_UP(TFE_OpReset(op, name, NULL, status));
  OR_GIVE_UP(TFE_OpAddInput(op, variable, status));
  OR_GIVE_UP(TFE_OpAddInput(op, x, status));
  OR_GIVE_UP(TFE_Execute(op, &y, &(int){1}, status));
  OR_GIVE_UP(result = TFE_TensorHandleResolve(y, status));
  CHECK(*number_in(result) == 3);
end:
  set_counting(false);
  TF_DeleteTensor(result);
  TFE_DeleteOp(op);
  Handle *handles[] = {variable, x, y};
  for (size_t i = 0; i < COUNT(handles); i++) TFE_DeleteTensorHandle(handles[i]);
  TFE_DeleteContext(context);
  CHECK(live_instances == 0);
}

int main(void) {
  LOCAL_STATUS;
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TF_Tensor *one = TF_AllocateTensor(TF_FLOAT, NULL, 0, sizeof(float));
  *number_in(one) = 1;
  kernel_status = TF_NewStatus();
  long failures = 0;
  while (fail_next_allocation("a custom op")) {
    char name[32];
    snprintf(name, sizeof name, "Attempt%ld", allocations_spared);
    set_counting(true);
    attempt(name, options, one, status);
    /* A builder that could not be made is NULL, and is refused as such. */
    if (!strstr(TF_Message(status), "builder is NULL")) withstood(TF_GetCode(status));
    failures += TF_GetCode(status) != TF_OK;
  }
  CHECK(TF_GetCode(status) == TF_OK && failures > 20);
  TF_DeleteStatus(kernel_status);
  TF_DeleteTensor(one);
  TFE_DeleteContextOptions(options);
}
