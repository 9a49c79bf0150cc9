/* The input is a TFRecord file. It is read under each compression, and again with its checksums put right. */
#include "../ops.h"
#include "base/crc32c.h"

static TFE_Op *of_strings(TFE_Op *op) {
  TFE_OpSetAttrTypeList(op, "output_types", (TF_DataType[]){TF_STRING}, 1);
  TFE_OpSetAttrShapeList(op, "output_shapes", (const int64_t *[]){NULL}, (int[]){0}, 1, status);
  return op;
}

static void read_records(const char *compression, int64_t buffer_size) {
  enum { MOST_RECORDS = 100, TRIES_AFTER_FAILURE = 2 };
  TF_Tensor *size = TF_AllocateTensor(TF_INT64, NULL, 0, sizeof buffer_size);
  *(int64_t *)TF_TensorData(size) = buffer_size;
  TFE_Op *op = new_op(the_context(), "TFRecordDataset", string(slice_of("records")), string(slice_of(compression)));
  add_input(op, handle_of(size));
  Handle *iterator = execute(of_strings(new_op(the_context(), "AnonymousIteratorV3", NULL, NULL)));
  apply(the_context(), "MakeIterator", execute(op), shared(iterator));
  for (int i = 0, failures = 0; i < MOST_RECORDS && failures <= TRIES_AFTER_FAILURE; i++) {
    failures += !execute_and_consume(of_strings(new_op(the_context(), "IteratorGetNext", shared(iterator), NULL)));
  }
  TFE_DeleteTensorHandle(iterator);
}

/* Appends the next `size` bytes, and their checksum in place of the four that follow. */
static bool copy_checked(Slice *rest, uint64_t size, WireWriter *copy) {
  if (rest->size < sizeof(uint32_t) || rest->size - sizeof(uint32_t) < size) return false;
  wire_append(copy, slice_make(rest->data, size));
  wire_append_number(copy, WIRE_FIXED32, crc32c_mask(crc32c_extend(0, rest->data, size)));
  *rest = slice_make(rest->data + size + sizeof(uint32_t), rest->size - size - sizeof(uint32_t));
  return true;
}

static void try_input(Slice input) {
  write_file("records", input);
  read_records("", 0);
  read_records("ZLIB", 7);
  read_records("GZIP", 4096);

  WireWriter repaired = wire_writer();
  uint64_t length;
  while (wire_take(&(Slice){input.data, input.size}, WIRE_FIXED64, &length) &&
         copy_checked(&input, sizeof length, &repaired) && copy_checked(&input, length, &repaired)) {
  }
  wire_append(&repaired, input);
  write_file("records", wire_written(&repaired));
  wire_writer_free(&repaired);
  read_records("", 5);
}
