/* Prints the speed of the GEMM and convolution kernels on layers of well-known models.
 *
 *   objects=$(python -c "from tools.library import *; print(*build_primitives(RELEASE))")
 *   cc -O2 -Icsrc benchmarks/kernels.c $objects -lm -lpthread -o build/kernels
 *   build/kernels THREADS [PART_OF_NAME]
 *
 * Times are medians. GFLOP/s counts the operations of a direct convolution, so Winograd can exceed the processor's
 * peak. Runs take turns with several copies of the weights, which in a model never stay in the nearer caches either. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/cpu.h"
#include "base/thread_pool.h"
#include "kernels/conv_forms.h"
#include "kernels/gemm.h"

enum { MOST_RUNS = 2000, LEAST_RUNS = 9, MOST_COPIES = 64, COPIES_SIZE = 96 << 20 };
static const double SECONDS_PER_LAYER = 0.15;

typedef enum { LINEAR, RELU, SWISH, RESIDUAL } Ending;

/* With SAME padding. A dense layer is a 1x1 convolution of an image one pixel high. */
typedef struct {
  const char *name;
  size_t height, width, in_channels, out_channels, taps, stride, groups;
  Ending ending;
} Layer;

static const Layer layers[] = {
    {"resnet/stem", 224, 224, 3, 64, 7, 2, 1, RELU},
    {"resnet/3x3", 56, 56, 64, 64, 3, 1, 1, RELU},
    {"resnet/3x3", 28, 28, 128, 128, 3, 1, 1, RELU},
    {"resnet/3x3", 14, 14, 256, 256, 3, 1, 1, RELU},
    {"resnet/3x3", 7, 7, 512, 512, 3, 1, 1, RELU},
    {"resnet/3x3", 28, 28, 256, 256, 3, 2, 1, RELU},
    {"resnet/reduce", 56, 56, 256, 64, 1, 1, 1, RELU},
    {"resnet/reduce", 28, 28, 512, 128, 1, 1, 1, RELU},
    {"resnet/reduce", 14, 14, 1024, 256, 1, 1, 1, RELU},
    {"resnet/reduce", 7, 7, 2048, 512, 1, 1, 1, RELU},
    {"resnet/expand", 56, 56, 64, 256, 1, 1, 1, RESIDUAL},
    {"resnet/expand", 28, 28, 128, 512, 1, 1, 1, RESIDUAL},
    {"resnet/expand", 14, 14, 256, 1024, 1, 1, 1, RESIDUAL},
    {"resnet/expand", 7, 7, 512, 2048, 1, 1, 1, RESIDUAL},
    {"resnet/shortcut", 28, 28, 512, 1024, 1, 2, 1, LINEAR},
    {"resnet/classifier", 1, 1, 2048, 1000, 1, 1, 1, LINEAR},
    {"mobilenet/stem", 224, 224, 3, 32, 3, 2, 1, RELU},
    {"mobilenet/expand", 112, 112, 16, 96, 1, 1, 1, RELU},
    {"mobilenet/expand", 56, 56, 24, 144, 1, 1, 1, RELU},
    {"mobilenet/expand", 14, 14, 96, 576, 1, 1, 1, RELU},
    {"mobilenet/expand", 7, 7, 160, 960, 1, 1, 1, RELU},
    {"mobilenet/depthwise", 112, 112, 32, 32, 3, 1, 32, RELU},
    {"mobilenet/depthwise", 112, 112, 96, 96, 3, 2, 96, RELU},
    {"mobilenet/depthwise", 56, 56, 144, 144, 3, 1, 144, RELU},
    {"mobilenet/depthwise", 14, 14, 576, 576, 3, 1, 576, RELU},
    {"mobilenet/depthwise", 7, 7, 960, 960, 3, 1, 960, RELU},
    {"mobilenet/project", 112, 112, 32, 16, 1, 1, 1, LINEAR},
    {"mobilenet/project", 56, 56, 144, 24, 1, 1, 1, RESIDUAL},
    {"mobilenet/project", 14, 14, 384, 64, 1, 1, 1, RESIDUAL},
    {"mobilenet/project", 7, 7, 960, 160, 1, 1, 1, RESIDUAL},
    {"efficientnet/expand", 112, 112, 16, 96, 1, 1, 1, SWISH},
    {"efficientnet/expand", 28, 28, 40, 240, 1, 1, 1, SWISH},
    {"efficientnet/expand", 7, 7, 192, 1152, 1, 1, 1, SWISH},
    {"efficientnet/depthwise", 56, 56, 144, 144, 5, 2, 144, SWISH},
    {"efficientnet/depthwise", 28, 28, 240, 240, 5, 1, 240, SWISH},
    {"efficientnet/depthwise", 14, 14, 672, 672, 5, 1, 672, SWISH},
    {"efficientnet/depthwise", 7, 7, 1152, 1152, 5, 1, 1152, SWISH},
    {"efficientnet/squeeze", 1, 1, 1152, 48, 1, 1, 1, SWISH},
    {"efficientnet/project", 28, 28, 240, 40, 1, 1, 1, RESIDUAL},
    {"resnext/grouped", 56, 56, 128, 128, 3, 1, 32, RELU},
    {"resnext/grouped", 28, 28, 256, 256, 3, 1, 32, RELU},
    {"resnext/grouped", 14, 14, 512, 512, 3, 1, 32, RELU},
    {"unet/classes", 224, 224, 16, 3, 1, 1, 1, LINEAR},
    {"pitch/contours", 172, 264, 8, 1, 5, 1, 1, LINEAR},
    {"bert/projection", 1, 128, 384, 384, 1, 1, 1, LINEAR},
    {"bert/expand", 1, 128, 384, 1536, 1, 1, 1, LINEAR},
    {"bert/reduce", 1, 128, 1536, 384, 1, 1, 1, RESIDUAL},
};

/* Those that need more than a Layer says. A transposed one's height and width are those of its output. */
typedef struct {
  Layer layer;
  size_t height_taps;
  bool is_transposed;
} SpecialLayer;

static const SpecialLayer special_layers[] = {
    {{"pitch/decimate", 1, 43844, 1, 1, 256, 2, 1, LINEAR}, 1, false},
    {{"pitch/harmonics", 172, 264, 8, 8, 39, 1, 1, RELU}, 3, false},
    {{"pitch/notes", 172, 88, 32, 1, 3, 1, 1, LINEAR}, 7, false},
    {{"unet/up", 28, 28, 96, 64, 2, 2, 1, LINEAR}, 2, true},
    {{"unet/up", 112, 112, 48, 32, 3, 2, 1, LINEAR}, 3, true},
    {{"generator/up", 8, 8, 512, 256, 4, 2, 1, RELU}, 4, true},
    {{"generator/image", 64, 64, 64, 3, 4, 2, 1, LINEAR}, 4, true},
};

typedef struct {
  const char *name;
  size_t count, rows, depth, cols;
  bool transposed_b;
} Product;

static const Product products[] = {
    {"bert/attention-scores", 12, 128, 32, 128, true},
    {"bert/attention-values", 12, 128, 128, 32, false},
    {"matmul/tiny", 1000, 2, 2, 2, false},
    {"matmul/gemv", 1, 1, 1024, 1024, false},
    {"matmul/gemv-transposed", 1, 1, 1024, 1024, true},
    {"matmul/large", 1, 1024, 1024, 1024, false},
};

static const Program swish = {1, {{.formula = FORMULA_SWISH, .a = {.kind = SOURCE_OPERAND}}}};

static void require_memory(bool obtained) {
  if (obtained) return;
  fputs("out of memory\n", stderr);
  exit(1);
}

static float *random_floats(size_t count) {
  float *floats = memory_alloc_aligned(count * sizeof(float));
  require_memory(floats);
  for (size_t i = 0; i < count; i++) floats[i] = (float)drand48() - 0.5f;
  return floats;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

typedef struct {
  size_t runs;
  double marks[MOST_RUNS + 1];
} Stopwatch;

/* Call before each run. False once there have been enough. */
static bool another_run(Stopwatch *watch) {
  watch->marks[watch->runs] = now();
  bool long_enough = watch->runs >= LEAST_RUNS && watch->marks[watch->runs] - watch->marks[0] > SECONDS_PER_LAYER;
  if (long_enough || watch->runs == MOST_RUNS) return false;
  watch->runs++;
  return true;
}

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void report(const char *name, const char *shape, Stopwatch *watch, size_t multiplies) {
  for (size_t run = 0; run < watch->runs; run++) watch->marks[run] = watch->marks[run + 1] - watch->marks[run];
  qsort(watch->marks, watch->runs, sizeof(double), compare_times);
  double seconds = watch->marks[watch->runs / 2];
  printf("%-24s %-28s %9.1f %8.1f", name, shape, 1e6 * seconds, 2e-9 * (double)multiplies / seconds);
}

static WindowAxis same_padding(size_t input, size_t taps, size_t stride) {
  size_t output = divide_up(input, stride);
  return (WindowAxis){input, output, taps, stride, 1, (size_max((output - 1) * stride + taps, input) - input) / 2};
}

static void swap_ends(WindowAxis *axis) {
  size_t input = axis->input;
  axis->input = axis->output;
  axis->output = input;
}

static void measure_layer(Compute *compute, const Layer *layer, size_t height_taps, bool is_transposed) {
  ConvGeometry geometry = {1, layer->in_channels, layer->out_channels, layer->groups, .allows_winograd = true};
  geometry.depth = same_padding(1, 1, 1);
  geometry.height = same_padding(layer->height, height_taps, layer->stride);
  geometry.width = same_padding(layer->width, layer->taps, layer->stride);
  size_t windows = geometry.height.output * geometry.width.output;
  if (is_transposed) {
    geometry.is_transposed = true;
    swap_ends(&geometry.height);
    swap_ends(&geometry.width);
  }
  size_t outputs = geometry.height.output * geometry.width.output * layer->out_channels;
  size_t weights = height_taps * layer->taps * layer->in_channels / layer->groups * layer->out_channels;
  float *input = random_floats(input_pixels(&geometry) * layer->in_channels), *filter = random_floats(weights);
  float *bias = random_floats(layer->out_channels), *residual = random_floats(outputs),
        *output = random_floats(outputs);
  Epilogue epilogue = epilogue_none();
  if (layer->ending == RELU) epilogue.low = 0;
  if (layer->ending == SWISH) epilogue.activation = &swish;
  if (layer->ending == RESIDUAL) epilogue.residual = residual;

  size_t size = align_up(conv_packed_size(&geometry), MEMORY_ALIGNMENT), stride = size / sizeof(float);
  size_t copies = size_min(divide_up(COPIES_SIZE, size), MOST_COPIES);
  float *packed = memory_alloc_aligned(copies * size);
  require_memory(packed);
  double start = now();
  for (size_t copy = 0; copy < copies; copy++)
    require_memory(conv_pack(compute, &geometry, filter, NULL, bias, packed + copy * stride));
  double packing = (now() - start) / (double)copies;

  Stopwatch watch = {0};
  while (another_run(&watch)) {
    require_memory(conv_f32(compute, &geometry, input, packed + watch.runs % copies * stride, &epilogue, output));
  }
  char shape[64];
  snprintf(shape, sizeof shape, "%zux%zux%zu to %zu, %zux%zu/%zu", layer->height, layer->width, layer->in_channels,
           layer->out_channels, height_taps, layer->taps, layer->stride);
  report(layer->name, shape, &watch, windows * weights);
  printf(" %9.1f %8d\n", 1e6 * packing, winograd_tile_size(&geometry));
  float *buffers[] = {input, filter, bias, residual, output, packed};
  for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++) memory_free(buffers[i]);
}

static void measure_product(Compute *compute, const Product *product) {
  size_t count = product->count, rows = product->rows, depth = product->depth, cols = product->cols;
  float *a = random_floats(count * rows * depth), *b = random_floats(count * depth * cols);
  float *output = random_floats(count * rows * cols);
  Matrix right = product->transposed_b ? (Matrix){b, 1, depth} : (Matrix){b, cols, 1};
  GemmBatch batch = {count, rows, depth, cols, {a, depth, 1}, right, NULL, NULL};
  Stopwatch watch = {0};
  while (another_run(&watch)) require_memory(gemm_batch_f32(compute, &batch, output));
  char shape[64];
  snprintf(shape, sizeof shape, "%zu of %zux%zux%zu", count, rows, depth, cols);
  report(product->name, shape, &watch, count * rows * depth * cols);
  putchar('\n');
  memory_free(a);
  memory_free(b);
  memory_free(output);
}

int main(int argc, char **argv) {
  Compute compute = {.threads = argc > 1 ? atoi(argv[1]) : 0};
  if (argc > 3 || compute.threads < 1 || compute.threads > MAX_THREADS) {
    fprintf(stderr, "usage: %s THREADS [PART_OF_NAME], with 1 to %d threads\n", argv[0], MAX_THREADS);
    return 2;
  }
  const char *wanted = argc > 2 ? argv[2] : "";
  float_mode_enter();
  printf("%-24s %-28s %9s %8s %9s %8s\n", isa_name(cpu_isa()), "shape", "us", "GFLOP/s", "pack us", "Winograd");
  for (size_t i = 0; i < sizeof layers / sizeof *layers; i++) {
    if (strstr(layers[i].name, wanted)) measure_layer(&compute, &layers[i], layers[i].taps, false);
  }
  for (size_t i = 0; i < sizeof special_layers / sizeof *special_layers; i++) {
    const SpecialLayer *special = &special_layers[i];
    if (!strstr(special->layer.name, wanted)) continue;
    measure_layer(&compute, &special->layer, special->height_taps, special->is_transposed);
  }
  for (size_t i = 0; i < sizeof products / sizeof *products; i++) {
    if (strstr(products[i].name, wanted)) measure_product(&compute, &products[i]);
  }
  compute_free(&compute);
}
