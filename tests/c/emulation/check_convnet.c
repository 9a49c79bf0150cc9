/* check_convnet MODEL ISA: the library picks this instruction set, and runs write_convnet.py's model as TensorFlow did.
 */
#include <tfc/tfc.h>

#include "api/client.h"
#include "close.h"
#include "kernels/conv_forms.h"

static TF_Graph *graph;
static TF_Status *status;

static void import_model(const char *path) {
  static char bytes[8 << 20];
  FILE *file = fopen(path, "rb");
  CHECK(file, "%s", path);
  TF_Buffer graph_def = {bytes, fread(bytes, 1, sizeof bytes, file), NULL};
  CHECK(feof(file) && fclose(file) == 0);
  TF_GraphImportGraphDef(graph, &graph_def, TF_NewImportGraphDefOptions(), status);
  CHECK_OK(status);
}

static TF_Output named(const char *name) { return (TF_Output){TF_GraphOperationByName(graph, name), 0}; }

static TF_Output numbered(const char *prefix, int index) {
  char name[32];
  snprintf(name, sizeof name, "%s_%d", prefix, index);
  return named(name);
}

static TF_Tensor *value_of(TF_Output output) {
  TF_Tensor *value;
  TF_OperationGetAttrTensor(output.oper, "value", &value, status);
  CHECK_OK(status);
  return value;
}

static ConvGeometry geometry_of(const char *name) {
  TF_Output convolution = named(name);
  int64_t input[4], filter[4], output[4], strides[4];
  TF_GraphGetTensorShape(graph, TF_OperationInput((TF_Input){convolution.oper, 0}), input, 4, status);
  TF_GraphGetTensorShape(graph, TF_OperationInput((TF_Input){convolution.oper, 1}), filter, 4, status);
  TF_GraphGetTensorShape(graph, convolution, output, 4, status);
  TF_OperationGetAttrIntList(convolution.oper, "strides", strides, 4, status);
  CHECK_OK(status);
  WindowAxis axes[3] = {{1, 1, 1, 1, 1, 0}};
  for (int i = 1; i < 3; i++)
    axes[i] = (WindowAxis){input[i], output[i], filter[i - 1], strides[i], 1, filter[i - 1] / 2};
  return (ConvGeometry){input[0], input[3], output[3], 1, axes[0], axes[1], axes[2], .allows_winograd = true};
}

/* The choice depends on sizes, unlike that of the other forms. */
static void test_the_model_reaches_winograd_and_direct_kernels(void) {
  ConvGeometry direct = geometry_of("direct"), winograd = geometry_of("winograd");
  CHECK(winograd_tile_size(&winograd) && !winograd_tile_size(&direct));
}

/* With the tolerance of the op tests. */
static void check_layer(int layer, const TF_Tensor *result, const TF_Tensor *reference) {
  const float *actual = TF_TensorData(result), *expected = TF_TensorData(reference);
  int64_t count = TF_TensorElementCount(reference);
  CHECK(count > 0 && TF_TensorElementCount(result) == count, "layer %d", layer);
  float largest = 0;
  for (int64_t i = 0; i < count; i++) largest = fmaxf(largest, fabsf(expected[i]));
  for (int64_t i = 0; i < count; i++) {
    CHECK(within(actual[i], expected[i], 1e-5 * largest), "layer %d: %g, not %g", layer, actual[i], expected[i]);
  }
}

static void test_each_layer_matches_tensorflow(void) {
  enum { LAYERS = 7 };
  TF_Output images = named("images"), layers[LAYERS];
  TF_Tensor *sample = value_of(named("sample")), *results[LAYERS];
  for (int i = 0; i < LAYERS; i++) layers[i] = numbered("layer", i);
  TF_SessionRun(new_session(graph), NULL, &images, &sample, 1, layers, results, LAYERS, NULL, 0, NULL, status);
  CHECK_OK(status);
  for (int i = 0; i < LAYERS; i++) check_layer(i, results[i], value_of(numbered("expected", i)));
}

int main(int count, char **arguments) {
  CHECK(count == 3 && strcmp(TFC_InstructionSet(), arguments[2]) == 0, "it picked %s", TFC_InstructionSet());
  graph = TF_NewGraph();
  status = TF_NewStatus();
  import_model(arguments[1]);
  test_the_model_reaches_winograd_and_direct_kernels();
  test_each_layer_matches_tensorflow();
}
