/* Two ops in a plug-in. This source builds against tfc's headers and against TensorFlow's. */
#include <stdlib.h>

/* TensorFlow's ops.h leaves these to C++. */
typedef struct TF_DimensionHandle TF_DimensionHandle;
typedef struct TF_OpDefinitionBuilder TF_OpDefinitionBuilder;
typedef struct TF_ShapeHandle TF_ShapeHandle;
typedef struct TF_ShapeInferenceContext TF_ShapeInferenceContext;

#include <tensorflow/c/kernels_experimental.h>
#include <tensorflow/c/ops.h>

/* ---- ZeroBelow: y is x, with 0 wherever x is below the attribute `level`. ---- */

static void zero_below_shape(TF_ShapeInferenceContext *context, TF_Status *status) {
  TF_ShapeHandle *shape = TF_NewShapeHandle();
  TF_ShapeInferenceContextGetInput(context, 0, shape, status);
  if (TF_GetCode(status) == TF_OK) TF_ShapeInferenceContextSetOutput(context, 0, shape, status);
  TF_DeleteShapeHandle(shape);
}

static void *zero_below_create(TF_OpKernelConstruction *construction) {
  TF_Status *status = TF_NewStatus();
  float *level = malloc(sizeof *level);
  if (level) {
    TF_OpKernelConstruction_GetAttrFloat(construction, "level", level, status);
  } else {
    TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "out of memory");
  }
  if (TF_GetCode(status) != TF_OK) TF_OpKernelConstruction_Failure(construction, status);
  TF_DeleteStatus(status);
  return level;
}

static TF_Tensor *allocate_output_like(TF_OpKernelContext *context, const TF_Tensor *like, TF_Status *status) {
  int rank = TF_NumDims(like);
  int64_t dims[rank + 1];
  for (int axis = 0; axis < rank; axis++) dims[axis] = TF_Dim(like, axis);
  return TF_AllocateOutput(context, 0, TF_TensorType(like), dims, rank, TF_TensorByteSize(like), status);
}

static void zero_below_compute(void *instance, TF_OpKernelContext *context) {
  const float level = *(float *)instance;
  TF_Status *status = TF_NewStatus();
  TF_Tensor *x = NULL, *y = NULL;
  TF_GetInput(context, 0, &x, status);
  if (TF_GetCode(status) == TF_OK) y = allocate_output_like(context, x, status);
  if (TF_GetCode(status) == TF_OK) {
    const float *source = TF_TensorData(x);
    float *target = TF_TensorData(y);
    for (int64_t i = 0, count = TF_TensorElementCount(x); i < count; i++) target[i] = source[i] < level ? 0 : source[i];
  } else {
    TF_OpKernelContext_Failure(context, status);
  }
  TF_DeleteTensor(x);
  TF_DeleteTensor(y);
  TF_DeleteStatus(status);
}

/* ---- KeepMaximum: raises each element of a variable to that of `value`, in place. ---- */

static void copy_floats(TF_OpKernelContext *context, TF_Tensor *source, TF_Tensor *target) {
  (void)context;
  const float *from = TF_TensorData(source);
  float *to = TF_TensorData(target);
  for (int64_t i = 0, count = TF_TensorElementCount(source); i < count; i++) to[i] = from[i];
  TF_DeleteTensor(source);
  TF_DeleteTensor(target);
}

static void raise_floats(TF_OpKernelContext *context, TF_Tensor *variable, TF_Tensor *value, int operation) {
  (void)context, (void)operation;
  const float *offered = TF_TensorData(value);
  float *kept = TF_TensorData(variable);
  for (int64_t i = 0, count = TF_TensorElementCount(value); i < count; i++) {
    if (offered[i] > kept[i]) kept[i] = offered[i];
  }
  TF_DeleteTensor(variable);
  TF_DeleteTensor(value);
}

static void keep_maximum_compute(void *instance, TF_OpKernelContext *context) {
  (void)instance;
  TF_Status *status = TF_NewStatus();
  TF_AssignUpdateVariable(context, 0, 1, 0, false, copy_floats, raise_floats, status);
  if (TF_GetCode(status) != TF_OK) TF_OpKernelContext_Failure(context, status);
  TF_DeleteStatus(status);
}

/* Runs when the library is loaded. TF_LoadLibrary reports a registration that fails. */
__attribute__((constructor)) static void register_ops(void) {
  TF_Status *status = TF_NewStatus();

  TF_OpDefinitionBuilder *op = TF_NewOpDefinitionBuilder("ZeroBelow");
  TF_OpDefinitionBuilderAddInput(op, "x: T");
  TF_OpDefinitionBuilderAddOutput(op, "y: T");
  TF_OpDefinitionBuilderAddAttr(op, "T: {float, double}");
  TF_OpDefinitionBuilderAddAttr(op, "level: float = 0.5");
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, zero_below_shape);
  TF_RegisterOpDefinition(op, status);

  TF_KernelBuilder *kernel = TF_NewKernelBuilder("ZeroBelow", "CPU", zero_below_create, zero_below_compute, free);
  TF_KernelBuilder_TypeConstraint(kernel, "T", TF_FLOAT, status);
  TF_RegisterKernelBuilder("ZeroBelowFloat", kernel, status);

  op = TF_NewOpDefinitionBuilder("KeepMaximum");
  TF_OpDefinitionBuilderAddInput(op, "variable: resource");
  TF_OpDefinitionBuilderAddInput(op, "value: float");
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, TF_ShapeInferenceContextSetUnknownShape);
  TF_RegisterOpDefinition(op, status);

  kernel = TF_NewKernelBuilder("KeepMaximum", "CPU", NULL, keep_maximum_compute, NULL);
  TF_RegisterKernelBuilder("KeepMaximum", kernel, status);

  TF_DeleteStatus(status);
}
