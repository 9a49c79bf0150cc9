/* The input is a message of a checkpoint's files. Each tensor is read whole and in part, and the files are merged. */
#include <tensorflow/c/c_api_experimental.h>

#include "../checkpoints.h"
#include "../ops.h"

enum { MOST_AXES = 16 };

static void restore(const char *name, TF_DataType type, const char *slice) {
  TFE_Op *op = new_op(the_context(), "RestoreV2", string(slice_of("saved")), strings((Slice[]){slice_of(name)}, 1));
  add_input(op, strings((Slice[]){slice_of(slice)}, 1));
  TFE_OpSetAttrTypeList(op, "dtypes", &type, 1);
  execute_and_consume(op);
}

static void read_tensor(TF_CheckpointReader *reader, const char *name) {
  int64_t dims[MOST_AXES];
  int rank = TF_CheckpointReaderGetVariableNumDims(reader, name);
  CHECK(rank <= MOST_AXES);
  TF_CheckpointReaderGetVariableShape(reader, name, dims, rank, status);
  if (is_ok() && rank == 2) {
    char slice[64];
    snprintf(slice, sizeof slice, "%lld %lld 1,2:-", (long long)dims[0], (long long)dims[1]);
    restore(name, TF_CheckpointReaderGetVariableDataType(reader, name), slice);
  }
  consume(TF_CheckpointReaderGetTensor(reader, name, status));
}

static void try_input(Slice input) {
  write_checkpoint(input, "saved.index", "saved.data-00000-of-00001");
  TF_CheckpointReader *reader = TF_NewCheckpointReader("saved", status);
  if (!is_ok()) return;
  for (int i = 0; i < TF_CheckpointReaderSize(reader); i++) {
    read_tensor(reader, TF_CheckpointReaderGetVariable(reader, i));
  }
  TF_DeleteCheckpointReader(reader);
  Handle *sources = strings((Slice[]){slice_of("saved")}, 1);
  execute_and_consume(new_op(the_context(), "MergeV2Checkpoints", sources, string(slice_of("merged"))));
}
