/* DLPack under its plain names. */
#include <tensorflow/c/eager/dlpack.h>
#include <tfc/dlpack.h>

#include "eager.h"

typedef TFC_DLManagedTensorVersioned Versioned;

static TFE_Context *context;
static TF_Status *status;
static int deletions;
static pthread_t deleted_by;

static void note_deletion(Versioned *managed) {
  deletions += managed != NULL;
  deleted_by = pthread_self();
}

static void note_legacy_deletion(TFC_DLManagedTensor *managed) { deletions += managed != NULL; }

static Versioned floats(void *data, int rank, int64_t *shape, int64_t *strides) {
  TFC_DLTensor tensor = {data, {TFC_DL_CPU, 0}, rank, {TFC_DL_FLOAT, 32, 1}, shape, strides, 0};
  return (Versioned){{1, 0}, NULL, note_deletion, 0, tensor};
}

static Handle *import(Versioned *managed) {
  deletions = 0;
  Handle *handle = TFC_HandleFromDLPackVersioned(managed, status, context);
  CHECK_OK(status);
  return handle;
}

static void *address(Handle *handle) { return TFE_TensorHandleDevicePointer(handle, status); }

static void test_contiguous_data_is_shared_at_any_alignment(void) {
  enum { SIDE = 17 };
  TF_Graph *graph = TF_NewGraph();
  TF_Output x = placeholder(graph, "x"), product = binary(graph, "MatMul", "product", x, x);
  TF_Session *session = new_session(graph);
  _Alignas(64) char memory[SIDE * SIDE * sizeof(float) + 16];
  for (size_t offset = 0; offset < 16; offset++) {
    for (size_t i = 0; i < SIDE * SIDE; i++) memcpy(memory + offset + i * sizeof(float), &(float){2}, sizeof(float));
    Versioned managed = floats(memory, 2, (int64_t[]){SIDE, SIDE}, (int64_t[]){SIDE, 1});
    managed.dl_tensor.byte_offset = offset;
    Handle *handle = import(&managed);
    CHECK(address(handle) == memory + offset);
    check_value(apply(context, "MatMul", shared(handle), shared(handle)), 4 * SIDE);
    check_value(apply(context, "f", shared(handle), NULL), -2);
    check_all_equal(run(session, x, TFE_TensorHandleResolve(handle, status), product), 4 * SIDE);
    CHECK(deletions == 0);
    assign(context, "v", handle);
    CHECK(deletions == 1);
    check_value(read_variable(context, "v"), 2);
  }
  delete_session(session);
  TF_DeleteGraph(graph);
}

static void test_every_layout_of_every_type(void) {
  static const struct {
    TF_DataType dtype;
    uint8_t code, bits;
  } types[] = {{TF_BOOL, TFC_DL_BOOL, 8},    {TF_BFLOAT16, TFC_DL_BFLOAT, 16},   {TF_FLOAT, TFC_DL_FLOAT, 32},
               {TF_UINT64, TFC_DL_UINT, 64}, {TF_COMPLEX64, TFC_DL_COMPLEX, 64}, {TF_COMPLEX128, TFC_DL_COMPLEX, 128}};
  static struct {
    int64_t first, shape[2], strides[2];
    bool is_shared;
  } layouts[] = {{2, {2, 3}, {3, 1}, true},     {0, {1, 4}, {99, 1}, true}, {0, {9, 9}, {1, 9}, false},
                 {1, {2, 3}, {10, 2}, false},   {0, {3, 2}, {0, 1}, false}, {3, {3, 2}, {0, 0}, false},
                 {11, {3, 4}, {-4, -1}, false}, {0, {0, 3}, {7, 7}, true}};
  _Alignas(16) char memory[82 * 16];
  for (size_t i = 0; i < sizeof memory; i++) memory[i] = (char)random_bits();
  for (size_t t = 0; t < COUNT(types); t++) {
    for (size_t l = 0; l < 2 * COUNT(layouts); l++) {
      int64_t size = types[t].bits / 8, *shape = layouts[l / 2].shape, *strides = layouts[l / 2].strides;
      Versioned managed = floats(memory + l % 2, 2, shape, strides);
      managed.dl_tensor.dtype = (TFC_DLDataType){types[t].code, types[t].bits, 1};
      managed.dl_tensor.byte_offset = (uint64_t)(layouts[l / 2].first * size);
      const char *first = memory + l % 2 + managed.dl_tensor.byte_offset;
      Handle *handle = import(&managed);
      CHECK(TFE_TensorHandleDataType(handle) == types[t].dtype && deletions == !layouts[l / 2].is_shared);
      Versioned *exported = TFC_HandleToDLPackVersioned(handle, status);
      TFE_DeleteTensorHandle(handle);
      const TFC_DLTensor *dense = &exported->dl_tensor;
      CHECK((dense->data == first) == layouts[l / 2].is_shared && exported->version.major == 1 && !exported->flags);
      CHECK(dense->ndim == 2 && !memcmp(dense->shape, shape, 2 * sizeof *shape) && dense->strides[1] == 1);
      CHECK(dense->dtype.code == types[t].code && dense->dtype.bits == types[t].bits);
      for (int64_t i = 0; i < shape[0] * shape[1]; i++) {
        const char *source = first + (i / shape[1] * strides[0] + i % shape[1] * strides[1]) * size;
        CHECK(!memcmp((char *)dense->data + i * size, source, (size_t)size), "type %zu, layout %zu", t, l);
      }
      TFC_CallDLManagedTensorVersionedDeleter(exported);
      CHECK(deletions == 1);
    }
  }
}

static void test_a_scalar_needs_no_shape_and_an_empty_tensor_no_data(void) {
  Versioned scalar = floats(&(float){3}, 0, NULL, NULL), empty = floats(NULL, 1, (int64_t[]){0}, NULL);
  scalar.deleter = NULL;
  check_value(apply(context, "Neg", import(&scalar), NULL), -3);
  Handle *result = apply(context, "Neg", import(&empty), NULL);
  CHECK(TFE_TensorHandleNumElements(result, status) == 0 && deletions == 1);
  TFE_DeleteTensorHandle(result);
}

/* Writes to whatever either kind of export allows, and deletes the handle. */
static void check_read_only(Handle *handle) {
  Versioned *versioned = TFC_HandleToDLPackVersioned(handle, status);
  TFC_DLManagedTensor *legacy = TFE_HandleToDLPack(handle, status);
  CHECK(versioned->flags == TFC_DL_READ_ONLY && versioned->dl_tensor.data == address(handle));
  *(float *)legacy->dl_tensor.data = -99;
  TFE_CallDLManagedTensorDeleter(legacy);
  versioned->deleter(versioned);
  TFE_DeleteTensorHandle(handle);
}

static void test_read_only_memory_is_never_written(void) {
  int64_t count = getpagesize() / (int64_t)sizeof(float);
  float *page = guarded_floats((size_t)count);
  for (int64_t i = 0; i < count; i++) page[i] = 2;
  CHECK(mprotect(page, whole_pages(1), PROT_READ) == 0);
  Versioned managed = floats(page, 1, &count, NULL);
  managed.flags = TFC_DL_READ_ONLY;
  check_value(apply(context, "Neg", import(&managed), NULL), -2);
  check_value(apply(context, "f", apply(context, "Identity", import(&managed), NULL), NULL), -2);
  check_read_only(apply(context, "Identity", import(&managed), NULL));
  CHECK(deletions == 1);
  guarded_free(page, (size_t)count);
}

static void test_a_variable_cannot_be_written_through_an_export(void) {
  Handle *value = apply(context, "Neg", matrix(1, 2), NULL);
  assign(context, "v", shared(value));
  check_read_only(value);
  check_read_only(apply(context, "Identity", read_variable(context, "v"), NULL));
  check_value(read_variable(context, "v"), -1);

  value = apply(context, "Neg", matrix(2, 2), NULL);
  Versioned *earlier = TFC_HandleToDLPackVersioned(value, status);
  assign(context, "v", value);
  *(float *)earlier->dl_tensor.data = -99;
  earlier->deleter(earlier);
  check_value(read_variable(context, "v"), -2);
}

static void *delete_handle(void *handle) {
  TFE_DeleteTensorHandle(handle);
  return NULL;
}

static void test_the_deleter_runs_on_the_last_thread(void) {
  Versioned managed = floats(&(float){1}, 0, NULL, NULL);
  pthread_t thread = spawn(delete_handle, apply(context, "Identity", import(&managed), NULL));
  pthread_join(thread, NULL);
  CHECK(deletions == 1 && pthread_equal(deleted_by, thread));
}

static void test_refusals_leave_the_tensor_alone(void) {
  float data[4] = {5, 5, 5, 5};
  int64_t shape[] = {2, 2};
  Versioned bad[10];
  for (size_t i = 0; i < COUNT(bad); i++) bad[i] = floats(data, 2, shape, NULL);
  bad[0].version.major = 2;
  bad[1].dl_tensor.device.device_type = 2;
  bad[2].dl_tensor.dtype.lanes = 4;
  bad[3].dl_tensor.dtype.bits = 24;
  bad[4].dl_tensor.data = NULL;
  bad[5].dl_tensor.ndim = -1;
  bad[6].dl_tensor.shape = NULL;
  bad[7].dl_tensor.shape = (int64_t[]){-1, 2};
  bad[8].dl_tensor.shape = (int64_t[]){INT64_MAX, 2};
  bad[9].dl_tensor.strides = (int64_t[]){INT64_MIN, 1};
  deletions = 0;
  for (size_t i = 0; i < COUNT(bad); i++) {
    CHECK(!TFC_HandleFromDLPackVersioned(&bad[i], status, context), "case %zu", i);
    CHECK_CODE(status, TF_INVALID_ARGUMENT);
  }
  TFC_DLManagedTensor legacy = {floats(data, 2, shape, (int64_t[]){1, 2}).dl_tensor, NULL, note_legacy_deletion};
  CHECK(!TFE_HandleFromDLPack(&legacy, status, context) && deletions == 0);
  legacy.dl_tensor.strides = NULL;
  check_value(TFE_HandleFromDLPack(&legacy, status, context), 5);
  CHECK(deletions == 1);

  TF_Tensor *text = TFE_AllocateHostTensor(context, TF_STRING, NULL, 0, status);
  Handle *lacking[] = {TFE_NewTensorHandle(text, status), variable_named(context, "v")};
  for (size_t i = 0; i < COUNT(lacking); i++) {
    CHECK(!TFE_HandleToDLPack(lacking[i], status) && !TFC_HandleToDLPackVersioned(lacking[i], status));
    CHECK_CODE(status, TF_INVALID_ARGUMENT);
    TFE_DeleteTensorHandle(lacking[i]);
  }
  TF_DeleteTensor(text);
}

int main(void) {
  status = TF_NewStatus();
  context = new_context(false);
  add_negation(context, 'f');
  test_contiguous_data_is_shared_at_any_alignment();
  test_every_layout_of_every_type();
  test_a_scalar_needs_no_shape_and_an_empty_tensor_no_data();
  test_read_only_memory_is_never_written();
  test_a_variable_cannot_be_written_through_an_export();
  test_the_deleter_runs_on_the_last_thread();
  test_refusals_leave_the_tensor_alone();
  TFE_DeleteContext(context);
  TF_DeleteStatus(status);
}
