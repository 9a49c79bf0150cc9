/* For targets that run a graph about which they know nothing. */
#pragma once
#include <tfc/confinement.h>

#include "target.h"

enum { MOST_TENSORS = 24, MOST_FED_ELEMENTS = 1 << 14, MOST_FED_AXES = 16, ANY_SIZE = 3 };

/* Loops end by the timeout, and files stay in the workspace. */
static inline TF_SessionOptions *restrained_options(void) {
  static const char ONE_THREAD_FOR_50_MS[] = "\20\1\130\62";
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_SetConfig(options, ONE_THREAD_FOR_50_MS, sizeof ONE_THREAD_FOR_50_MS - 1, status);
  CHECK_OK(status);
  TFC_SessionOptionsConfineFiles(options, workspace, status);
  CHECK_OK(status);
  return options;
}

/* Small values in a shape that the graph allows there. NULL if there is no such tensor of a modest size. */
static inline TF_Tensor *value_for(TF_Graph *graph, TF_Output place) {
  TF_DataType type = TF_OperationOutputType(place);
  size_t width = type == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(type), count = 1;
  int64_t dims[MOST_FED_AXES] = {-1, -1};
  int rank = TF_GraphGetTensorNumDims(graph, place, status);
  if (!width || rank > MOST_FED_AXES) return NULL;
  if (rank >= 0) TF_GraphGetTensorShape(graph, place, dims, rank, status);
  if (rank < 0) rank = 2;
  for (int axis = 0; axis < rank; axis++) {
    if (dims[axis] < 0) dims[axis] = ANY_SIZE;
    if (__builtin_mul_overflow(count, (size_t)dims[axis], &count) || count > MOST_FED_ELEMENTS) return NULL;
  }
  TF_Tensor *tensor = TF_AllocateTensor(type, dims, rank, count * width);
  for (size_t i = 0; tensor && i < count; i++) {
    char *element = memset((char *)TF_TensorData(tensor) + i * width, 0, width);
    if (type == TF_STRING) {
      TF_StringCopy((TF_TString *)element, "a b", 1 + i % 3);
    } else if (type == TF_FLOAT) {
      *(float *)element = (float)(i % 7) * 0.25f - 0.5f;
    } else {
      *element = i % 2 == 0;
    }
  }
  return tensor;
}
