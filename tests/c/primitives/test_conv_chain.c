/* A chain must give what its convolutions give one by one, which test_conv.c checks. */
#include "kernels/conv_chain.h"
#include "products.h"
#include "windows.h"

static const double TOLERANCE = 2e-6;

/* (a * b) + c */
static const Program gate = {
    2,
    {{.formula = FORMULA_MUL, .a = {.kind = SOURCE_OPERAND}, .b = {.kind = SOURCE_OPERAND, .index = 1}},
     {.formula = FORMULA_ADD, .a = {.kind = SOURCE_RESULT}, .b = {.kind = SOURCE_OPERAND, .index = 2}}},
};

static WindowAxis random_axis(size_t input, bool pointwise) {
  if (pointwise) return (WindowAxis){input, input, 1, 1, 1, 0};
  size_t taps = random_between(1, 5), dilation = random_between(1, 6) / 6 + 1, reach = (taps - 1) * dilation + 1;
  size_t stride = size_min(random_between(1, 7) / 5 + 1, reach), padding = random_between(0, reach - 1);
  size_t most = (input + padding - 1) / stride + 1;
  return (WindowAxis){input, random_between(most - size_min(most - 1, 2), most), taps, stride, dilation, padding};
}

static ConvGeometry random_reader(const ConvGeometry *writer) {
  size_t kind = random_between(0, 4), channels = writer->out_channels;
  bool pointwise = kind < 2, depthwise = kind > 2;
  return (ConvGeometry){writer->batch,
                        channels,
                        depthwise ? channels : random_between(2, 70),
                        depthwise ? channels : 1,
                        FLAT,
                        random_axis(writer->height.output, pointwise),
                        random_axis(writer->width.output, pointwise),
                        .allows_winograd = false};
}

static size_t output_floats(const ConvGeometry *g) {
  return g->batch * g->height.output * g->width.output * g->out_channels;
}

static float *pack_random_filter(Compute *compute, const ConvGeometry *g) {
  size_t weights = g->height.taps * g->width.taps * g->in_channels / g->groups * g->out_channels;
  float *filter = guarded_floats(weights), *bias = guarded_floats(g->out_channels),
        *packed = packing_space(conv_packed_size(g));
  /* Sums stay near one, so that rounding errors do not grow from layer to layer. */
  for (size_t i = 0; i < weights; i++) filter[i] /= sqrtf((float)(weights / g->out_channels));
  conv_pack(compute, g, filter, NULL, bias, packed);
  guarded_free(filter, weights);
  guarded_free(bias, g->out_channels);
  return packed;
}

static void check_close(const float *actual, const float *expected, size_t count, double size) {
  for (size_t i = 0; i < count; i++)
    CHECK(fabs(actual[i] - expected[i]) <= TOLERANCE * size, "element %zu of %zu", i, count);
}

static void check_results(const ConvGeometry *last, const ChainArrays *arrays, const float *expected) {
  size_t pixels = last->height.output * last->width.output, channels = last->out_channels;
  double size = 1;
  for (size_t i = 0; i < output_floats(last); i++) size = fmax(size, fabs(expected[i]));
  check_close(arrays->output, expected, output_floats(last), size);
  for (size_t i = 0; arrays->means && i < last->batch * channels; i++) {
    double sum = 0;
    for (size_t pixel = 0; pixel < pixels; pixel++)
      sum += expected[(i / channels * pixels + pixel) * channels + i % channels];
    check_close(arrays->means + i, &(float){(float)(sum / (double)pixels)}, 1, 10 * size);
  }
}

static void check_random_chain(size_t height, size_t width) {
  ConvGeometry last = {.batch = random_between(1, 3),
                       .out_channels = random_between(2, 40),
                       .height.output = height,
                       .width.output = width};
  size_t channels = last.out_channels, sizes[] = {output_floats(&last), last.batch * channels, channels};
  ConvChain chain = {coin() ? &gate : NULL, 3, (int)random_between(1, 4),
                     .covers = {COVER_EVERY_PIXEL, COVER_EACH_IMAGE, COVER_ALL_IMAGES}};
  ChainArrays arrays = {.operands = {guarded_floats(sizes[0]), guarded_floats(sizes[1]), guarded_floats(sizes[2])}};
  float *expected = memcpy(malloc(sizes[0] * sizeof(float)), arrays.operands[0], sizes[0] * sizeof(float));
  for (size_t i = 0; chain.prologue && i < sizes[0]; i++) {
    expected[i] *= arrays.operands[1][i / (height * width * channels) * channels + i % channels];
    expected[i] += arrays.operands[2][i % channels];
  }
  Compute alone = {.threads = 1}, compute = random_compute();
  for (int i = 0; i < chain.count; i++) {
    chain.geometries[i] = last = random_reader(&last);
    CHECK(conv_can_be_chained(&last));
    arrays.packed[i] = pack_random_filter(&alone, &last);
    chain.epilogues[i] = (Epilogue){.low = -1, .high = 1.5f, .activation = coin() ? &shifted_magnitude : NULL};
    if (coin()) chain.epilogues[i] = epilogue_none();
    Epilogue epilogue = chain.epilogues[i];
    if (i + 1 == chain.count && coin()) epilogue.residual = arrays.residual = guarded_floats(output_floats(&last));
    float *output = malloc(output_floats(&last) * sizeof(float));
    CHECK(conv_f32(&alone, &last, expected, arrays.packed[i], &epilogue, output));
    free(expected);
    expected = output;
  }
  arrays.output = guarded_floats(output_floats(&last));
  arrays.means = coin() ? guarded_floats(last.batch * last.out_channels) : NULL;

  CHECK(conv_chain_f32(&compute, &chain, &arrays));

  check_results(&last, &arrays, expected);
  free(expected);
  compute_free(&alone);
  compute_free(&compute);
  for (int i = 0; i < 3; i++) guarded_free((float *)arrays.operands[i], sizes[i]);
  for (int i = 0; i < chain.count; i++) memory_free((float *)arrays.packed[i]);
  if (arrays.residual) guarded_free((float *)arrays.residual, output_floats(&last));
  if (arrays.means) guarded_free(arrays.means, last.batch * last.out_channels);
  guarded_free(arrays.output, output_floats(&last));
}

int main(void) {
  for (int i = 0; i < 100; i++) check_random_chain(random_between(1, 20), random_between(1, 12));
  /* Lines so long that the rings hold few of them. */
  for (int i = 0; i < 12; i++) check_random_chain(random_between(12, 30), random_between(150, 300));
}
