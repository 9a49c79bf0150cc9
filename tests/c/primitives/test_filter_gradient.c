#include "base/cpu.h"
#include "close.h"
#include "kernels/filter_gradient.h"
#include "windows.h"

static void check_filter(ConvGeometry geometry, int threads) {
  const WindowAxis *axes[] = {&geometry.width, &geometry.height, &geometry.depth};
  size_t channels = geometry.in_channels, cols = geometry.out_channels;
  size_t inputs = geometry.batch * channels, pixels = geometry.batch, taps = 1;
  for (int i = 0; i < 3; i++) inputs *= axes[i]->input, pixels *= axes[i]->output, taps *= axes[i]->taps;
  size_t size = taps * channels * cols;
  float *images = guarded_floats(inputs), *gradient = guarded_floats(pixels * cols), *filter = guarded_floats(size);
  Compute compute = compute_make(threads);
  CHECK(filter_gradient_f32(&compute, &geometry, images, gradient, filter));
  size_t *under = calloc(pixels, sizeof(size_t));
  for (size_t i = 0; i < size; i++) {
    double sum = 0, magnitude = 0;
    for (size_t pixel = 0; pixel < pixels; pixel++) {
      if (i % (channels * cols) == 0) under[pixel] = pixel_under(axes, pixel, i / cols / channels);
      if (under[pixel] == SIZE_MAX) continue;
      double term = (double)images[under[pixel] * channels + i / cols % channels] * gradient[pixel * cols + i % cols];
      sum += term, magnitude += fabs(term);
    }
    CHECK(within(filter[i], sum, 4 * FLT_EPSILON * magnitude), "%zu of %zu: %.9g, not %.9g", i, size, filter[i], sum);
  }
  free(under);
  compute_free(&compute);
  guarded_free(images, inputs);
  guarded_free(gradient, pixels * cols);
  guarded_free(filter, size);
}

static void test_random_geometries(void) {
  for (size_t trial = 0; trial < 200; trial++) {
    ConvGeometry geometry = {1 + trial % 2, 1 + trial % 7, 1 + trial % (trial % 3 ? 19 : 83), .groups = 1};
    geometry.depth = trial % 5 ? FLAT : random_short_window(4);
    geometry.height = random_short_window(5);
    geometry.width = random_short_window(16);
    check_filter(geometry, 1);
  }
}

static void test_several_bands_shares_and_blocks(void) {
  const WindowAxis same = {19, 19, 3, 1, 1, 1}, valid = {40, 38, 3, 1, 1, 0};
  check_filter((ConvGeometry){1, 67, 3, 1, FLAT, same, .width = same}, 3);
  check_filter((ConvGeometry){4, 1, 70, 1, FLAT, valid, .width = valid}, 3);
}

static void test_a_vast_dilation_is_not_padded_for(void) {
  const WindowAxis near = {9, 9, 3, 1, 1, 1}, far = {9, 9, 3, 1, 1 << 30, 1 << 30};
  CHECK(filter_gradient_suits(&(ConvGeometry){1, 2, 2, 1, FLAT, near, .width = near}));
  CHECK(!filter_gradient_suits(&(ConvGeometry){1, 2, 2, 1, FLAT, far, .width = far}));
}

int main(void) {
  float_mode_enter();
  test_random_geometries();
  test_several_bands_shares_and_blocks();
  test_a_vast_dilation_is_not_padded_for();
}
