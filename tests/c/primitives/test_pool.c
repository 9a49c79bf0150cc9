#include "base/cpu.h"
#include "check.h"
#include "close.h"
#include "kernels/pool.h"
#include "windows.h"

typedef struct {
  double maximum, average;
  size_t winner; /* The place of the first maximum; SIZE_MAX for an empty window. */
} Pooled;

static Pooled reference(const PoolGeometry *geometry, const float *input, size_t element) {
  const WindowAxis *axes[] = {&geometry->width, &geometry->height, &geometry->depth};
  double maximum = -FLT_MAX, sum = 0, count = 0;
  size_t winner = SIZE_MAX;
  for (size_t tap = 0; tap < axes[0]->taps * axes[1]->taps * axes[2]->taps; tap++) {
    size_t pixel = pixel_under(axes, element / geometry->channels, tap);
    if (pixel == SIZE_MAX) continue;
    size_t place = pixel * geometry->channels + element % geometry->channels;
    double term = input[place];
    if (winner == SIZE_MAX || term > input[winner]) winner = place;
    maximum = fmax(maximum, term);
    sum += term;
    count++;
  }
  return (Pooled){maximum, count ? sum / count : 0, winner};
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
  float *gradient = guarded_floats(outputs), *traced = guarded_floats(inputs),
        *sums = calloc(inputs + 1, sizeof(float));
  max_pool_gradient_f32(&(Compute){.threads = threads}, &geometry, input, gradient, traced);
  for (size_t i = 0; i < outputs; i++) {
    Pooled expected = reference(&geometry, input, i);
    if (expected.winner != SIZE_MAX) sums[expected.winner] += gradient[i];
    CHECK(maxima[i] == expected.maximum, "%zu of %zu: %.9g, not %.9g", i, outputs, maxima[i], expected.maximum);
    CHECK(within(averages[i], expected.average, 3e-7), "%zu of %zu: %.9g, not %.9g", i, outputs, averages[i],
          expected.average);
  }
  CHECK(memcmp(traced, sums, inputs * sizeof(float)) == 0);
  free(sums);
  guarded_free(traced, inputs);
  guarded_free(gradient, outputs);
  guarded_free(input, inputs);
  guarded_free(maxima, outputs);
  guarded_free(averages, outputs);
}

static void test_random_geometries(void) {
  for (size_t trial = 0; trial < 700; trial++) {
    PoolGeometry geometry = {.batch = trial % 50 ? 1 + trial % 2 : 0, .channels = trial % 3 ? trial % 19 : trial % 151};
    geometry.depth = trial % 5 ? FLAT : random_short_window(4);
    geometry.height = random_short_window(5);
    geometry.width = random_short_window(16);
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
