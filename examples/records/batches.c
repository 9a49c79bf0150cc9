/* Prints the records of a TFRecord file in shuffled batches. Builds against tfc or libtensorflow. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/tf_tstring.h"

enum { SHUFFLE_BUFFER = 100, BATCH_SIZE = 2 };

static TF_Status *status;
static TFE_Context *context;

static void check(void) {
  if (TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "%s\n", TF_Message(status));
  exit(1);
}

/* Deletes the tensor. */
static TFE_TensorHandle *handle_of(TF_Tensor *tensor) {
  TFE_TensorHandle *handle = TFE_NewTensorHandle(tensor, status);
  check();
  TF_DeleteTensor(tensor);
  return handle;
}

static TFE_TensorHandle *number(int64_t value) {
  TF_Tensor *tensor = TF_AllocateTensor(TF_INT64, NULL, 0, sizeof value);
  memcpy(TF_TensorData(tensor), &value, sizeof value);
  return handle_of(tensor);
}

static TFE_TensorHandle *text(const char *value) {
  TF_Tensor *tensor = TF_AllocateTensor(TF_STRING, NULL, 0, sizeof(TF_TString));
  TF_StringInit(TF_TensorData(tensor));
  TF_StringCopy(TF_TensorData(tensor), value, strlen(value));
  return handle_of(tensor);
}

/* Deletes the inputs, which end with NULL. */
static TFE_Op *new_op(const char *type, TFE_TensorHandle *const *inputs) {
  TFE_Op *op = TFE_NewOp(context, type, status);
  check();
  for (; *inputs; inputs++) {
    TFE_OpAddInput(op, *inputs, status);
    check();
    TFE_DeleteTensorHandle(*inputs);
  }
  return op;
}

/* Declares that each element is one string, for rank 0, or a vector of them. */
static TFE_Op *of_strings(int rank, TFE_Op *op) {
  const int64_t any_length = -1, *shape = &any_length;
  const TF_DataType type = TF_STRING;
  TFE_OpSetAttrTypeList(op, "output_types", &type, 1);
  TFE_OpSetAttrShapeList(op, "output_shapes", &shape, &rank, 1, status);
  check();
  return op;
}

/* Deletes the op. Returns its output, or NULL if it has none or the sequence has ended. */
static TFE_TensorHandle *execute(TFE_Op *op) {
  TFE_TensorHandle *output = NULL;
  int output_count = 1;
  TFE_Execute(op, &output, &output_count, status);
  if (TF_GetCode(status) != TF_OUT_OF_RANGE) check();
  TFE_DeleteOp(op);
  return output;
}

static TFE_TensorHandle *copy_of(TFE_TensorHandle *handle) {
  TFE_TensorHandle *copy = TFE_TensorHandleCopySharingTensor(handle, status);
  check();
  return copy;
}

static void print_batch(TFE_TensorHandle *batch) {
  TF_Tensor *tensor = TFE_TensorHandleResolve(batch, status);
  check();
  const TF_TString *records = TF_TensorData(tensor);
  for (int64_t i = 0, count = TF_Dim(tensor, 0); i < count; i++) {
    fwrite(TF_StringGetDataPointer(&records[i]), 1, TF_StringGetSize(&records[i]), stdout);
    putchar(i + 1 < count ? ' ' : '\n');
  }
  TF_DeleteTensor(tensor);
}

#define INPUTS(...) ((TFE_TensorHandle *[]){__VA_ARGS__, NULL})

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s FILE\n", argv[0]);
    return 2;
  }
  status = TF_NewStatus();
  TFE_ContextOptions *options = TFE_NewContextOptions();
  context = TFE_NewContext(options, status);
  check();
  TFE_DeleteContextOptions(options);

  TFE_TensorHandle *dataset = execute(new_op("TFRecordDataset", INPUTS(text(argv[1]), text(""), number(0))));
  TFE_Op *shuffle = new_op("ShuffleDataset", INPUTS(dataset, number(SHUFFLE_BUFFER), number(1), number(2)));
  dataset = execute(of_strings(0, shuffle));
  dataset = execute(of_strings(1, new_op("BatchDataset", INPUTS(dataset, number(BATCH_SIZE)))));

  TFE_TensorHandle *batch, *iterator = execute(of_strings(1, new_op("AnonymousIteratorV3", INPUTS(NULL))));
  execute(new_op("MakeIterator", INPUTS(dataset, copy_of(iterator))));
  while ((batch = execute(of_strings(1, new_op("IteratorGetNext", INPUTS(copy_of(iterator))))))) {
    print_batch(batch);
    TFE_DeleteTensorHandle(batch);
  }

  TFE_DeleteTensorHandle(iterator);
  TFE_DeleteContext(context);
  TF_DeleteStatus(status);
  return 0;
}
