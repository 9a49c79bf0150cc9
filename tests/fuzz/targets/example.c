/* The input is an Example. It is parsed, beside an empty one, for features of each type in each layout. */
#include "../ops.h"

enum { TYPES = 3 };
static const TF_DataType types[TYPES] = {TF_STRING, TF_FLOAT, TF_INT64};

static Handle *keys(const char *letters) {
  Slice names[TYPES];
  for (int i = 0; i < TYPES; i++) names[i] = slice_make(letters + i, 1);
  return strings(names, TYPES);
}

/* A dense feature has rows of two values: one row, or any number. */
static void parse(Slice input, bool has_any_length) {
  const int64_t shape[] = {has_any_length ? -1 : 1, 2};
  Handle *defaults[TYPES];
  for (int i = 0; i < TYPES; i++) {
    size_t size = 2 * (types[i] == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(types[i]));
    size = has_any_length ? size / 2 : size;
    TF_Tensor *zeros = TF_AllocateTensor(types[i], shape, has_any_length ? 0 : 2, size);
    memset(TF_TensorData(zeros), 0, size);
    defaults[i] = handle_of(zeros);
  }
  TFE_Op *op = new_op(the_context(), "ParseExampleV2", strings((Slice[]){input, {"", 0}, input}, 3), strings(NULL, 0));
  add_input(op, keys("abc"));
  add_input(op, keys("def"));
  add_input(op, keys("ghi"));
  TFE_OpAddInputList(op, defaults, TYPES, status);
  for (int i = 0; i < TYPES; i++) TFE_DeleteTensorHandle(defaults[i]);
  TFE_OpSetAttrInt(op, "num_sparse", TYPES);
  TFE_OpSetAttrTypeList(op, "sparse_types", types, TYPES);
  TFE_OpSetAttrTypeList(op, "ragged_value_types", types, TYPES);
  TFE_OpSetAttrTypeList(op, "ragged_split_types", (TF_DataType[]){TF_INT32, TF_INT64, TF_INT64}, TYPES);
  TFE_OpSetAttrShapeList(op, "dense_shapes", (const int64_t *[]){shape, shape, shape}, (int[]){2, 2, 2}, TYPES, status);
  execute_and_consume(op);
}

static void try_input(Slice input) {
  parse(input, false);
  parse(input, true);
}
