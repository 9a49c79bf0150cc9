/* Each allocation of some work on logical CPUs and a parallel device fails in turn. */
#include "failing_allocator.h"
#include "parallel.h"

#define OR_GIVE_UP(call) \
  call;                  \
  if (TF_GetCode(status) != TF_OK) goto end

static void attempt(Handle *one, TF_Status *status) {
  Handle *moved = NULL, *packed = NULL, *parallel = NULL, *sum = NULL, *parts[2] = {NULL};
  TF_DeviceList *devices = NULL;
  TFE_Op *op = NULL;
  TFE_Context *context = OR_GIVE_UP(TFE_NewContext(NULL, status));
  OR_GIVE_UP(TFE_SetLogicalCpuDevices(context, 3, NULL, status));
  OR_GIVE_UP(TFC_RegisterParallelDevice(context, PARALLEL(0), (const char *[]){"CPU:0", "CPU:3"}, 2, status));
  OR_GIVE_UP(devices = TFE_ContextListDevices(context, status));
  CHECK(TF_DeviceListCount(devices) == 4);
  OR_GIVE_UP(TFE_ContextAddFunctionDef(context, SUM_OF_TWO, sizeof SUM_OF_TWO - 1, status));
  OR_GIVE_UP(moved = TFE_TensorHandleCopyToDevice(one, context, "CPU:3", status));
  OR_GIVE_UP(packed = TFE_CreatePackedTensorHandle(context, (Handle *[]){one, moved}, &(int){2}, status));
  OR_GIVE_UP(parallel = TFC_ParallelDevicePack(context, PARALLEL(0), (Handle *[]){packed, one}, 2, status));
  OR_GIVE_UP(TFC_ContextSetDeviceForThread(context, PARALLEL(0), status));
  OR_GIVE_UP(op = TFE_NewOp(context, "s", status));
  OR_GIVE_UP(TFE_OpAddInput(op, parallel, status));
  OR_GIVE_UP(TFE_Execute(op, &sum, &(int){1}, status));
  OR_GIVE_UP(TFC_ParallelDeviceUnpack(context, PARALLEL(0), sum, parts, 2, status));
  set_counting(false);
  for (int i = 0; i < 2; i++) check_value(parts[i], 2);
end:
  set_counting(false);
  TFE_DeleteOp(op);
  TFE_DeleteContext(context);
  TF_DeleteDeviceList(devices);
  TFE_DeleteTensorHandle(moved);
  TFE_DeleteTensorHandle(packed);
  TFE_DeleteTensorHandle(parallel);
  TFE_DeleteTensorHandle(sum);
}

int main(void) {
  LOCAL_STATUS;
  Handle *one = matrix(1, 2);
  attempt(one, status); /* What the process sets up once is not under test. */
  CHECK_OK(status);
  while (fail_next_allocation("a parallel device")) {
    set_counting(true);
    attempt(one, status);
    withstood(TF_GetCode(status));
  }
  TFE_DeleteTensorHandle(one);
}
