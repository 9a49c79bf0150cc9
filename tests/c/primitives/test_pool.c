#include "base/cpu.h"
#include "check.h"
#include "close.h"
#include "kernels/pool.h"

static const WindowAxis FLAT = {1, 1, 1, 1, 1, 0};

typedef struct {
  double maximum, average;
} Pooled;

static Pooled reference(const PoolGeometry *geometry, const float *input, size_t element) {
  const WindowAxis *axes[] = {&geometry->width, &geometry->height, &geometry->depth};
  double maximum = -FLT_MAX, sum = 0, count = 0;
  for (size_t tap = 0; tap < axes[0]->taps * axes[1]->taps * axes[2]->taps; tap++) {
    size_t offset = element % geometry->channels, stride = geometry->channels;
    size_t pixel = element / geometry->channels, rest = tap;
    bool inside = true;
    for (int i = 0; i < 3; i++) {
      size_t position =
          pixel % axes[i]->output * axes[i]->stride + rest % axes[i]->taps * axes[i]->dilation - axes[i]->padding;
      inside &= position < axes[i]->input;
      offset += position * stride;
      stride *= axes[i]->input;
      pixel /= axes[i]->output;
      rest /= axes[i]->taps;
    }
    if (!inside) continue;
    double term = input[pixel * stride + offset];
    maximum = fmax(maximum, term);
    sum += term;
    count++;
  }
  return (Pooled){maximum, count ? sum / count : 0};
}

static void check_pooling(PoolGeometry geometry, size_t specials, int threads) {
  size_t planes = geometry.batch * geometry.channels;
  size_t inputs = planes * geometry.depth.input * geometry.height.input * geometry.width.input;
  size_t outputs = planes * geometry.depth.output * geometry.height.output * geometry.width.output;
  float *input = guarded_floats(inputs), *maxima = guarded_floats(outputs), *averages = guarded_floats(outputs);
  for (size_t i = 0; inputs && i < specials; i++) {
    input[random_between(0, inputs - 1)] = (const float[]){NAN, INFINITY, -INFINITY}[i % 3];
  }
  max_pool_f32(&(Compute){.threads = threads}, &geometry, input, maxima);
  average_pool_f32(&(Compute){.threads = threads}, &geometry, input, averages);
  for (size_t i = 0; i < outputs; i++) {
    Pooled expected = reference(&geometry, input, i);
    CHECK(maxima[i] == expected.maximum, "%zu of %zu: %.9g, not %.9g", i, outputs, maxima[i], expected.maximum);
    CHECK(within(averages[i], expected.average, 3e-7), "%zu of %zu: %.9g, not %.9g", i, outputs, averages[i],
          expected.average);
  }
  guarded_free(input, inputs);
  guarded_free(maxima, outputs);
  guarded_free(averages, outputs);
}

/* Windows may lie partly or wholly outside the input, on either side. */
static WindowAxis random_axis(size_t longest) {
  WindowAxis axis = {.input = random_between(1, longest), .taps = random_between(1, 3), .stride = random_between(1, 3)};
  axis.dilation = random_bits() % 4 ? 1 : random_between(2, 3);
  axis.padding = random_between(0, axis.taps);
  axis.output = random_between(1, axis.input / axis.stride + 2);
  return axis;
}

static void test_random_geometries(void) {
  for (size_t trial = 0; trial < 700; trial++) {
    PoolGeometry geometry = {.batch = trial % 50 ? 1 + trial % 2 : 0, .channels = trial % 3 ? trial % 19 : trial % 151};
    geometry.depth = trial % 5 ? FLAT : random_axis(4);
    geometry.height = random_axis(5);
    geometry.width = random_axis(16);
    check_pooling(geometry, trial % 4 ? 0 : 30, 1);
  }
}

static void test_layers_on_several_threads(void) {
  const WindowAxis stem = {45, 23, 3, 2, 1, 1}, global = {7, 1, 7, 1, 1, 0}, sequence = {3001, 1500, 2, 2, 1, 0};
  for (int threads = 1; threads <= 4; threads++) {
    check_pooling((PoolGeometry){2, 67, FLAT, stem, stem}, 3, threads);
    check_pooling((PoolGeometry){3, 1030, FLAT, global, global}, 3, threads);
    check_pooling((PoolGeometry){1, 50, FLAT, FLAT, sequence}, 3, threads);
  }
}

int main(void) {
  float_mode_enter();
  test_random_geometries();
  test_layers_on_several_threads();
}
