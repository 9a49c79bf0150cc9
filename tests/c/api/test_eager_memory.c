/* Each allocation of some eager work fails in turn, and a long loop keeps no memory. */
#include <tensorflow/c/c_api_experimental.h>
#include <tfc/dlpack.h>

#include "eager.h"
#include "failing_allocator.h"

size_t __sanitizer_get_current_allocated_bytes(void);

#define OR_GIVE_UP(call) \
  call;                  \
  if (TF_GetCode(status) != TF_OK) goto end

static void infer_shapes(TFE_Op *op, TF_Status *status) {
  TF_ShapeAndType item = {1, (int64_t[]){3}, TF_FLOAT};
  TF_ShapeAndTypeList *shapes = NULL;
  TFE_InferShapes(op, &(TF_ShapeAndTypeList){1, &item}, NULL, NULL, NULL, &shapes, NULL, status);
  CHECK(TF_GetCode(status) == TF_OK ? shapes->items[0].num_dims == 1 : !shapes);
  TF_DeleteShapeAndTypeList(shapes);
}

static void attempt(const TFE_ContextOptions *options, TF_Status *status) {
  static const char definition[] = NEGATION("f");
  Loan loan = {.value = 1};
  Handle *lent = NULL, *sum = NULL, *negated = NULL, *imported = NULL;
  TFE_Op *op = NULL;
  void *exported = NULL;
  TF_Tensor *result = NULL;
  TF_Buffer metadata = {0};
  TFE_Context *context = OR_GIVE_UP(TFE_NewContext(options, status));
  TFE_ContextEnableRunMetadata(context);
  OR_GIVE_UP(TFE_ContextAddFunctionDef(context, definition, sizeof definition - 1, status));
  OR_GIVE_UP(op = TFE_NewOp(context, "Neg", status));
  OR_GIVE_UP(infer_shapes(op, status));
  OR_GIVE_UP(TFE_OpReset(op, "AddN", "/cpu:0", status));
  TFE_OpSetAttrString(op, "_note", "text", 4);
  lent = TFE_NewTensorHandleFromDeviceMemory(context, "", TF_FLOAT, NULL, 0, &loan.value, 4, take_back, &loan, status);
  CHECK(loan.returns == !lent);
  if (!lent) goto end;
  OR_GIVE_UP(TFE_OpAddInputList(op, (Handle *[]){lent, lent}, 2, status));
  OR_GIVE_UP(TFE_Execute(op, &sum, &(int){1}, status));
  OR_GIVE_UP(TFE_OpReset(op, "f", NULL, status));
  OR_GIVE_UP(TFE_OpAddInput(op, sum, status));
  OR_GIVE_UP(TFE_Execute(op, &negated, &(int){1}, status));
  OR_GIVE_UP(exported = TFC_HandleToDLPackVersioned(negated, status));
  OR_GIVE_UP(imported = TFC_HandleFromDLPackVersioned(exported, status, context));
  OR_GIVE_UP(result = TFE_TensorHandleResolve(imported, status));
  check_all_equal(result, -2);
  OR_GIVE_UP(TFE_ContextExportRunMetadata(context, &metadata, status));
  metadata.data_deallocator((void *)metadata.data, metadata.length);
end:
  set_counting(false);
  if (!imported) TFC_CallDLManagedTensorVersionedDeleter(exported);
  TFE_DeleteOp(op);
  TFE_DeleteContext(context);
  Handle *handles[] = {lent, sum, negated, imported};
  for (size_t i = 0; i < COUNT(handles); i++) TFE_DeleteTensorHandle(handles[i]);
  CHECK(!lent || loan.returns == 1);
}

static void test_each_allocation_may_fail(bool is_async) {
  LOCAL_STATUS;
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_ContextOptionsSetAsync(options, is_async);
  while (fail_next_allocation(is_async ? "asynchronous ops" : "eager ops")) {
    set_counting(true);
    attempt(options, status);
    withstood(TF_GetCode(status));
  }
  TFE_DeleteContextOptions(options);
}

static size_t bytes_in_use_after(TFE_Context *context, TFE_Op *op, int rounds) {
  LOCAL_STATUS;
  for (int round = 0; round < rounds; round++) {
    exercise(context, 'f', 2);
    TFE_DeleteTensorHandle(variable_named(context, "cd2c89b7-88b7-44c8-ad83-06c2a9158347"));
    TFE_OpSetDevice(op, round % 2 ? "/cpu:0" : "/task:0", status);
    TFE_Execute(op, NULL, &(int){0}, status);
    CHECK_OK(status);
  }
  TFE_ContextAsyncWait(context, status);
  return __sanitizer_get_current_allocated_bytes();
}

static void test_memory_stays_flat(bool is_async) {
  enum { ROUNDS = 1500 };
  TFE_Context *context = new_context(is_async);
  TFE_Op *op = new_op(context, "NoOp", NULL, NULL);
  size_t warm = bytes_in_use_after(context, op, 10), later = bytes_in_use_after(context, op, ROUNDS);
  CHECK(later < warm + ROUNDS, "%zu bytes, then %zu", warm, later);
  TFE_DeleteOp(op);
  TFE_DeleteContext(context);
}

int main(void) {
  for (int is_async = 0; is_async < 2; is_async++) {
    test_each_allocation_may_fail(is_async);
    test_memory_stays_flat(is_async);
  }
}
