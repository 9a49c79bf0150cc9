/* What the tests of matrix products and of convolutions share: random epilogues, and their reference. */
#pragma once
#include <stdbool.h>

#include "check.h"
#include "kernels/epilogue.h"

/* |x| - 0.25, which shows if it is applied twice. */
static const Program shifted_magnitude = {
    2,
    {{.formula = FORMULA_ABS, .a = {.kind = SOURCE_OPERAND}},
     {.formula = FORMULA_SUB, .a = {.kind = SOURCE_RESULT}, .b = {.kind = SOURCE_CONSTANT, .constant = 0.25f}}},
};

/* All that surrounds the sums of a layer. Each optional part is there half of the time. */
typedef struct {
  size_t channels, outputs;
  float *scale, *bias, *residual, *output;
  Epilogue epilogue;
} Layer;

static inline bool coin(void) { return random_bits() >> 31; }

static inline Layer random_layer(size_t channels, size_t outputs) {
  Layer layer = {.channels = channels, .outputs = outputs, .epilogue = epilogue_none()};
  layer.output = guarded_floats(outputs);
  if (coin()) layer.scale = guarded_floats(channels);
  if (coin()) layer.bias = guarded_floats(channels);
  if (coin()) layer.epilogue.residual = layer.residual = guarded_floats(outputs);
  if (coin()) layer.epilogue.low = -1.5f;
  if (coin()) layer.epilogue.high = 2;
  if (coin()) layer.epilogue.activation = &shifted_magnitude;
  return layer;
}

static inline void layer_free(Layer *layer) {
  guarded_free(layer->output, layer->outputs);
  if (layer->scale) guarded_free(layer->scale, layer->channels);
  if (layer->bias) guarded_free(layer->bias, layer->channels);
  if (layer->residual) guarded_free(layer->residual, layer->outputs);
}

static inline double expected_output(const Layer *layer, size_t index, double sum) {
  if (layer->scale) sum *= layer->scale[index % layer->channels];
  if (layer->bias) sum += layer->bias[index % layer->channels];
  if (layer->residual) sum += layer->residual[index];
  if (sum < layer->epilogue.low) sum = layer->epilogue.low;
  if (sum > layer->epilogue.high) sum = layer->epilogue.high;
  return layer->epilogue.activation ? fabs(sum) - 0.25 : sum;
}

/* The largest error of the outputs, as a share of the largest exact sum, or of 1. Infinite if a NaN is misplaced. */
static inline double layer_error(const Layer *layer, const double *sums) {
  double largest = 1, worst = 0;
  for (size_t i = 0; i < layer->outputs; i++) {
    double expected = expected_output(layer, i, sums[i]);
    if (!isnan(expected) != !isnan(layer->output[i])) return INFINITY;
    largest = fmax(largest, fabs(sums[i]));
    worst = fmax(worst, fabs(layer->output[i] - expected));
  }
  return worst / largest;
}

/* Gives the next kernel exactly the scratch that it asks for, so that the sanitizer sees any excess. */
static inline Compute random_compute(void) { return (Compute){.threads = (int)random_between(1, coin() ? 3 : 12)}; }

/* Full of NaN, in case packing skips some of it. */
static inline float *packing_space(size_t size) {
  float *packed = memory_alloc_aligned(size);
  CHECK(packed);
  return memset(packed, 0xff, size);
}
