/* The input is a message of a DLPack descriptor's fields. It gets exactly the memory that it describes. */
#include <tensorflow/c/eager/dlpack.h>
#include <tfc/dlpack.h>

#include "../ops.h"

enum { VERSION = 1, DEVICE, CODE, BITS, LANES, SIZE, STRIDE, BYTE_OFFSET, FLAGS, RANK_IF_NEGATIVE };
enum { MOST_AXES = 20, MOST_BYTES = 1 << 16 };

static int deletions;
static void count_deletion(TFC_DLManagedTensorVersioned *managed) { deletions += managed != NULL; }
static void count_legacy_deletion(TFC_DLManagedTensor *managed) { deletions += managed != NULL; }

static size_t element_size(const TFC_DLTensor *tensor) { return (size_t)tensor->dtype.bits * tensor->dtype.lanes / 8; }

/* Where element `index`, counted in row-major order, lies after the first. */
static int64_t offset_of(const TFC_DLTensor *tensor, int64_t index) {
  int64_t offset = tensor->strides ? 0 : index;
  for (int axis = tensor->ndim - 1; tensor->strides && axis >= 0; index /= tensor->shape[axis--]) {
    offset += index % tensor->shape[axis] * tensor->strides[axis];
  }
  return offset * (int64_t)element_size(tensor);
}

/* The bytes that the elements reach before the first one, and from it on. Doubles cannot overflow. */
static void measure(const TFC_DLTensor *tensor, double *before, double *after) {
  double dense = 1, width = (double)element_size(tensor);
  *before = 0, *after = width;
  for (int axis = tensor->ndim - 1; axis >= 0; dense *= (double)tensor->shape[axis--]) {
    if (tensor->shape[axis] <= 0) {
      *before = *after = 0;
      return;
    }
    double span = (double)(tensor->shape[axis] - 1) * (tensor->strides ? (double)tensor->strides[axis] : dense) * width;
    *(span < 0 ? before : after) += fabs(span);
  }
}

static void check_import(Handle *handle, const TFC_DLTensor *source, bool is_possible) {
  CHECK(is_ok() == (handle != NULL) && (is_possible || !handle));
  if (handle) {
    const char *data = TFE_TensorHandleDevicePointer(handle, status);
    const char *first = (const char *)source->data + source->byte_offset;
    size_t width = element_size(source);
    for (int64_t i = 0, count = TFE_TensorHandleNumElements(handle, status); i < count && i < MOST_BYTES; i++) {
      CHECK(memcmp(data + (size_t)i * width, first + offset_of(source, i), width) == 0);
    }
    TFC_CallDLManagedTensorVersionedDeleter(TFC_HandleToDLPackVersioned(handle, status));
    TFE_CallDLManagedTensorDeleter(TFE_HandleToDLPack(handle, status));
    execute_and_consume(new_op(the_context(), "Identity", handle, NULL));
  }
  CHECK(deletions == (handle != NULL));
  deletions = 0;
}

static int read_numbers(Slice input, uint32_t field, int64_t *numbers) {
  int count = 0;
  for (WireNumbers found = wire_numbers(input, field, WIRE_VARINT); count < MOST_AXES && wire_next_number(&found);) {
    numbers[count++] = (int64_t)found.value;
  }
  return count;
}

static void try_input(Slice input) {
  int64_t shape[MOST_AXES], strides[MOST_AXES] = {0};
  int rank = read_numbers(input, SIZE, shape), other_rank = (int)wire_get_value(input, RANK_IF_NEGATIVE);
  TFC_DLTensor tensor = {
      .device = {(int32_t)wire_get_value(input, DEVICE), 0},
      .ndim = other_rank < 0 ? other_rank : rank,
      .dtype = {(uint8_t)wire_get_value(input, CODE), (uint8_t)wire_get_value(input, BITS),
                (uint16_t)wire_get_value(input, LANES)},
      .shape = shape,
      .strides = read_numbers(input, STRIDE, strides) ? strides : NULL,
      .byte_offset = (uint8_t)wire_get_value(input, BYTE_OFFSET),
  };
  double before = 0, after = 0;
  if (tensor.ndim >= 0) measure(&tensor, &before, &after);
  bool is_possible = before + after <= MOST_BYTES;
  /* Nothing tells such a descriptor from that of a large tensor. Those beyond it must be refused. */
  if (!is_possible && before + after < 0x1.1p63) return;

  size_t size = tensor.byte_offset + (is_possible ? (size_t)(before + after) : 0);
  char *memory = malloc(size);
  for (size_t i = 0; i < size; i++) memory[i] = (char)(i * 7 + i / 256);
  tensor.data = memory + (is_possible ? (size_t)before : 0);
  TFC_DLManagedTensorVersioned versioned = {
      {(uint32_t)wire_get_value(input, VERSION), 0}, NULL, count_deletion, wire_get_value(input, FLAGS), tensor};
  check_import(TFC_HandleFromDLPackVersioned(&versioned, status, the_context()), &tensor, is_possible);
  TFC_DLManagedTensor legacy = {tensor, NULL, count_legacy_deletion};
  check_import(TFE_HandleFromDLPack(&legacy, status, the_context()), &tensor, is_possible);
  free(memory);
}
