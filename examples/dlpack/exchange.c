/* Lends memory to Python and borrows memory from it. It needs only DLPack's structs, and links to no library. */
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "tfc/dlpack.h"

typedef struct {
  TFC_DLManagedTensorVersioned managed;
  int64_t length;
  float values[];
} Ramp;

static atomic_int ramps_alive; /* A deleter may run on any thread. */
static TFC_DLManagedTensorVersioned *borrowed;

static void delete_ramp(TFC_DLManagedTensorVersioned *managed) {
  free(managed->manager_ctx);
  ramps_alive--;
}

/* The floats 0, 1, ..., length - 1, or NULL if memory runs out. Whoever takes them calls their deleter. */
TFC_DLManagedTensorVersioned *lend_ramp(uint16_t length) {
  Ramp *ramp = malloc(sizeof(Ramp) + length * sizeof(float));
  if (!ramp) return NULL;
  ramp->length = length;
  for (int i = 0; i < length; i++) ramp->values[i] = (float)i;
  ramp->managed = (TFC_DLManagedTensorVersioned){
      .version = {1, 0},
      .manager_ctx = ramp,
      .deleter = delete_ramp,
      .dl_tensor = {ramp->values, {TFC_DL_CPU, 0}, 1, {TFC_DL_FLOAT, 32, 1}, &ramp->length, NULL, 0},
  };
  ramps_alive++;
  return &ramp->managed;
}

int count_ramps(void) { return ramps_alive; }

/* Takes over one vector of floats. If it returns false, the tensor stays the caller's. */
bool borrow(TFC_DLManagedTensorVersioned *managed) {
  const TFC_DLTensor *tensor = &managed->dl_tensor;
  if (borrowed || managed->version.major != 1 || tensor->device.device_type != TFC_DL_CPU || tensor->ndim != 1 ||
      tensor->dtype.code != TFC_DL_FLOAT || tensor->dtype.bits != 32 || tensor->dtype.lanes != 1) {
    return false;
  }
  borrowed = managed;
  return true;
}

double sum_borrowed(void) {
  if (!borrowed) return 0;
  const TFC_DLTensor *tensor = &borrowed->dl_tensor;
  const float *values = (const float *)((const char *)tensor->data + tensor->byte_offset);
  double sum = 0;
  for (int64_t i = 0; i < tensor->shape[0]; i++) sum += values[i * (tensor->strides ? tensor->strides[0] : 1)];
  return sum;
}

/* Runs when the process exits, after the interpreter has ended. tfc's deleters do not need one. */
__attribute__((destructor)) static void give_back(void) {
  if (!borrowed) return;
  printf("C gives back its tensor, whose sum is %g\n", sum_borrowed());
  if (borrowed->deleter) borrowed->deleter(borrowed);
}
