#include "base/float16.h"
#include "kernels/conv_forms.h"
#include "products.h"
#include "windows.h"

static const double TOLERANCE = 2e-6, WINOGRAD_TOLERANCE = 1e-5;

/* As TensorFlow's SAME padding. */
static WindowAxis same(size_t input, size_t taps, size_t stride) {
  size_t output = divide_up(input, stride), reach = (output - 1) * stride + taps;
  return (WindowAxis){input, output, taps, stride, 1, reach > input ? (reach - input) / 2 : 0};
}

/* Often with windows that lie wholly in the padding, on either side, or that never reach the end of the input. */
static WindowAxis padded_at_random(size_t input, size_t taps, size_t stride, size_t dilation) {
  size_t padding = random_between(0, (taps - 1) * dilation + 2);
  return (WindowAxis){input, random_between(1, (input + padding) / stride + 3), taps, stride, dilation, padding};
}

static WindowAxis random_axis(size_t most_input, size_t most_taps) {
  size_t input = random_between(1, most_input), taps = random_between(1, most_taps), stride = random_between(1, 3);
  return padded_at_random(input, taps, stride, coin() ? 1 : random_between(2, 4));
}

static ConvGeometry planar(size_t in_channels, size_t out_channels, size_t groups, WindowAxis height,
                           WindowAxis width) {
  return (ConvGeometry){1, in_channels, out_channels, groups, FLAT, height, width, .allows_winograd = false};
}

/* Negative in the padding. */
static long position(const ConvGeometry *g, const WindowAxis *axis, size_t output, size_t tap) {
  long stride = (long)axis->stride, shift = (long)(tap * axis->dilation) - (long)axis->padding;
  if (g->is_transposed && ((long)output - shift) % stride) return -1;
  long index = g->is_transposed ? ((long)output - shift) / stride : (long)output * stride + shift;
  return index < (long)axis->input ? index : -1;
}

__attribute__((no_sanitize("address", "undefined"))) static void add_tap(const ConvGeometry *g, const float *pixel,
                                                                         const float *weights, double *sums) {
  size_t group_inputs = g->in_channels / g->groups, group_outputs = g->out_channels / g->groups;
  for (size_t out = 0; out < g->out_channels; out++) {
    const float *group = pixel + out / group_outputs * group_inputs;
    double sum = 0;
    size_t first = g->is_transposed ? out % group_outputs * g->in_channels + out / group_outputs * group_inputs : out;
    size_t step = g->is_transposed ? 1 : g->out_channels;
    for (size_t in = 0; in < group_inputs; in++) sum += (double)group[in] * weights[first + in * step];
    sums[out] += sum;
  }
}

static double *convolve_exactly(const ConvGeometry *g, const float *input, const float *filter, size_t pixels) {
  const WindowAxis *d = &g->depth, *h = &g->height, *w = &g->width;
  double *sums = calloc(pixels * g->out_channels, sizeof(double));
  for (size_t pixel = 0; pixel < pixels; pixel++) {
    size_t line = pixel / w->output, plane = line / h->output, image = plane / d->output;
    for (size_t tap = 0; tap < d->taps * h->taps * w->taps; tap++) {
      long z = position(g, d, plane % d->output, tap / w->taps / h->taps);
      long y = position(g, h, line % h->output, tap / w->taps % h->taps),
           x = position(g, w, pixel % w->output, tap % w->taps);
      if (z < 0 || y < 0 || x < 0) continue;
      add_tap(g, input + (((image * d->input + z) * h->input + y) * w->input + x) * g->in_channels,
              filter + tap * g->in_channels / g->groups * g->out_channels, sums + pixel * g->out_channels);
    }
  }
  return sums;
}

static void print_geometry(const ConvGeometry *g) {
  fprintf(stderr, "batch %zu, channels %zu to %zu in %zu groups\n", g->batch, g->in_channels, g->out_channels,
          g->groups);
  const WindowAxis axes[] = {g->depth, g->height, g->width};
  for (const WindowAxis *a = axes; a < axes + COUNT(axes); a++) {
    fprintf(stderr, "%zu to %zu, taps %zu, stride %zu, dilation %zu, padding %zu\n", a->input, a->output, a->taps,
            a->stride, a->dilation, a->padding);
  }
}

/* With pixels further apart, the output must be the same, and what lies between them must stay. */
static void check_strided(Compute *compute, const ConvGeometry *g, const float *input, const float *packed,
                          const Layer *layer) {
  size_t channels = g->out_channels, stride = channels + 3, pixels = layer->outputs / channels;
  float *output = guarded_floats(pixels * stride), *residual = guarded_floats(pixels * stride);
  for (size_t pixel = 0; layer->residual && pixel < pixels; pixel++) {
    memcpy(residual + pixel * stride + 3, layer->residual + pixel * channels, channels * sizeof(float));
  }
  memcpy(output, residual, pixels * stride * sizeof(float));
  Epilogue epilogue = layer->epilogue;
  epilogue.output_stride = stride;
  if (layer->residual) epilogue.residual = residual + 3;
  CHECK(conv_f32(compute, g, input, packed, &epilogue, output + 3));
  for (size_t i = 0; i < pixels * stride; i++) {
    float expected = i % stride < 3 ? residual[i] : layer->output[i / stride * channels + i % stride - 3];
    CHECK(output[i] == expected || (isnan(output[i]) && isnan(expected)), "element %zu", i);
  }
  guarded_free(output, pixels * stride);
  guarded_free(residual, pixels * stride);
}

/* The filter is packed for `packed_for`, which must have the same shape of filter. */
static void check_with_packing(ConvGeometry g, ConvGeometry packed_for) {
  size_t inputs = g.batch * g.depth.input * g.height.input * g.width.input * g.in_channels;
  size_t pixels = g.batch * g.depth.output * g.height.output * g.width.output, outputs = pixels * g.out_channels;
  size_t weights = g.depth.taps * g.height.taps * g.width.taps * g.in_channels / g.groups * g.out_channels;
  float *input = guarded_floats(inputs), *filter = guarded_floats(weights), *again = guarded_floats(outputs);
  if (!g.allows_winograd && pixels > 20 && coin()) input[random_between(0, inputs - 1)] = NAN;
  Layer layer = random_layer(g.out_channels, outputs);
  if (g.uses_bfloat16) {
    /* Rounded already, and scaled by powers of two, so that the exact sums are still the reference. */
    for (size_t i = 0; i < inputs; i++) input[i] = bfloat16_to_float(bfloat16_from_float(input[i]));
    for (size_t i = 0; i < weights; i++) filter[i] = bfloat16_to_float(bfloat16_from_float(filter[i]));
    for (size_t i = 0; layer.scale && i < g.out_channels; i++) layer.scale[i] = coin() ? -1 : 0.5f;
  }
  Compute compute = random_compute();
  float *packed = packing_space(conv_packed_size(&packed_for));
  CHECK(conv_pack(&compute, &packed_for, filter, layer.scale, layer.bias, packed));
  if (conv_packs_losslessly(&g)) {
    float *unpacked = guarded_floats(weights);
    conv_unpack(&g, packed, unpacked);
    CHECK(memcmp(unpacked, filter, weights * sizeof(float)) == 0);
    guarded_free(unpacked, weights);
  }

  CHECK(conv_f32(&compute, &g, input, packed, &layer.epilogue, layer.output));
  CHECK(conv_f32(&compute, &g, input, packed, &layer.epilogue, again));

  double *sums = convolve_exactly(&g, input, filter, pixels), error = layer_error(&layer, sums);
  bool accurate = error < (g.allows_winograd ? WINOGRAD_TOLERANCE : TOLERANCE);
  if (!accurate) print_geometry(&g);
  CHECK(accurate, "tiles of %d on %d threads: %g", winograd_tile_size(&g), compute.threads, error);
  CHECK(memcmp(layer.output, again, outputs * sizeof(float)) == 0);
  if (conv_can_stride_output(&g)) check_strided(&compute, &g, input, packed, &layer);
  free(sums);
  memory_free(packed);
  compute_free(&compute);
  layer_free(&layer);
  guarded_free(again, outputs);
  guarded_free(input, inputs);
  guarded_free(filter, weights);
}

static void check(ConvGeometry geometry) { check_with_packing(geometry, geometry); }

static void test_usual_layers(void) {
  check(planar(3, 32, 1, same(45, 3, 2), same(64, 3, 2)));
  check(planar(3, 64, 1, same(30, 7, 2), same(33, 7, 2)));
  check(planar(1, 8, 1, same(28, 5, 1), same(28, 5, 1)));
  check(planar(40, 72, 1, same(14, 1, 1), same(14, 1, 1)));
  check(planar(130, 200, 1, same(14, 1, 2), same(13, 1, 2)));
  check(planar(64, 80, 1, same(11, 3, 1), same(12, 3, 1)));
  check(planar(300, 40, 1, same(7, 3, 2), same(7, 3, 1)));
  check(planar(64, 192, 2, same(9, 3, 1), same(9, 3, 1)));
  check(planar(3, 60, 3, same(9, 3, 1), same(9, 3, 1)));
  check(planar(2, 5, 1, FLAT, same(900, 200, 3)));
}

static void test_any_window_with_any_groups(void) {
  for (int i = 0; i < 300; i++) {
    size_t groups = coin() ? 1 : random_between(2, 4);
    size_t in_channels = groups * random_between(1, i % 4 ? 5 : 30), out_channels = groups * random_between(1, 20);
    ConvGeometry geometry = planar(in_channels, out_channels, groups, random_axis(5, 3), random_axis(12, 5));
    geometry.batch = random_between(1, 2);
    if (i % 5 == 0) geometry.depth = random_axis(3, 2);
    check(geometry);
  }
}

static void test_depthwise_lines_of_every_length(void) {
  for (size_t taps = 3; taps <= 7; taps += 2) {
    for (size_t stride = 1; stride <= 2; stride++) {
      for (size_t width = 1; width <= 19 * stride; width++) {
        size_t channels = random_between(16, 40);
        check(planar(channels, channels, channels, same(3, taps, stride), same(width, taps, stride)));
        check(planar(channels, channels, channels, random_axis(3, 2), padded_at_random(width, taps, stride, 1)));
      }
    }
  }
  check(planar(144, 144, 144, same(9, 3, 1), same(70, 3, 1)));
  check(planar(300, 300, 300, same(6, 5, 2), padded_at_random(70, 5, 2, 1)));
}

static void test_depthwise_with_any_window_and_multiplier(void) {
  for (int i = 0; i < 300; i++) {
    size_t channels = random_between(2, i % 2 ? 8 : 36), multiplier = i % 3 ? 1 : random_between(2, 4);
    ConvGeometry geometry = planar(channels, channels * multiplier, channels, random_axis(4, 3), random_axis(30, 8));
    geometry.batch = random_between(1, 2);
    if (i % 7 == 0) geometry.depth = random_axis(3, 2);
    check(geometry);
  }
  check(planar(20, 40, 20, FLAT, same(2000, 9, 1)));
}

static void check_narrow(ConvGeometry geometry) {
  CHECK(conv_is_narrow(&geometry) && !conv_is_depthwise(&geometry));
  check(geometry);
}

static void test_few_outputs(void) {
  check_narrow(planar(1, 1, 1, FLAT, same(3000, 256, 2)));
  check_narrow(planar(8, 1, 1, same(20, 5, 1), same(37, 5, 1)));
  check_narrow(planar(100, 3, 1, same(30, 1, 1), same(41, 1, 1)));
  for (size_t outputs = 1; outputs < 16; outputs++) check(planar(8, outputs, 1, same(5, 3, 1), same(50, 39, 1)));
  for (int i = 0; i < 200; i++) {
    size_t groups = random_between(1, 3), inputs = random_between(8, 80), outputs = random_between(1, i % 2 ? 3 : 9);
    ConvGeometry geometry = planar(groups * inputs, groups * outputs, groups, random_axis(4, 3), random_axis(20, 7));
    geometry.batch = random_between(1, 2);
    if (i % 5 == 0) geometry.depth = random_axis(3, 2);
    check(geometry);
  }
}

static void test_small_groups_of_any_number(void) {
  check_narrow(planar(64, 64, 32, same(14, 3, 1), same(14, 3, 1)));
  for (size_t size = 2; size <= 8; size *= 2) {
    for (size_t groups = 2; groups <= 33; groups++) {
      check(planar(groups * size, groups * size, groups, random_axis(5, 3), random_axis(12, 3)));
    }
  }
}

static WindowAxis reversed(WindowAxis axis) {
  return (WindowAxis){axis.output, axis.input, axis.taps, axis.stride, axis.dilation, axis.padding};
}

static ConvGeometry transposed(ConvGeometry g) {
  return (ConvGeometry){g.batch,           g.out_channels,    g.in_channels,
                        g.groups,          reversed(g.depth), reversed(g.height),
                        reversed(g.width), g.allows_winograd, .is_transposed = true};
}

static void test_transposed_layers(void) {
  for (size_t taps = 1; taps <= 5; taps++) {
    check(transposed(planar(70, 40, 1, same(9, taps, 2), same(54, taps, 2))));
    check(transposed(planar(3, 32, 1, same(8, taps, 2), same(61, taps, 2))));
    check(transposed(planar(130, 150, 1, same(8, taps, 2), same(8, taps, 2))));
  }
  check(transposed(planar(1, 33, 1, FLAT, same(1000, 64, 16))));
  for (int i = 0; i < 400; i++) {
    size_t groups = coin() ? 1 : random_between(2, i % 4 == 1 ? 20 : 3);
    size_t inputs = i % 4 == 1 ? 1 : random_between(1, 20), outputs = i % 8 == 1 ? 1 : random_between(1, 20);
    ConvGeometry geometry = planar(groups * inputs, groups * outputs, groups, random_axis(6, 3), random_axis(60, 6));
    geometry.batch = random_between(1, 2);
    if (i % 5 == 0) geometry.depth = random_axis(3, 2);
    check(transposed(geometry));
  }
}

static ConvGeometry winograd_3x3(size_t in_channels, size_t out_channels, size_t height, size_t width) {
  ConvGeometry geometry = planar(in_channels, out_channels, 1, same(height, 3, 1), same(width, 3, 1));
  geometry.allows_winograd = true;
  return geometry;
}

static void test_winograd_with_both_sizes_of_tile(void) {
  ConvGeometry large = winograd_3x3(16, 20, 61, 70), direct = large;
  direct.allows_winograd = false;
  CHECK(winograd_tile_size(&large) == 4 && winograd_tile_size(&direct) == 0);
  check(large);
  check(transposed(large));
  check(winograd_3x3(280, 17, 14, 14));
  check(winograd_3x3(32, 150, 21, 19));
  unsigned sizes = 0;
  for (int i = 0; i < 40; i++) {
    ConvGeometry geometry = winograd_3x3(random_between(16, 40), random_between(16, i % 4 ? 40 : 100), 1, 1);
    geometry.height = padded_at_random(random_between(2, 16), 3, 1, 1);
    geometry.width = padded_at_random(random_between(2, 24), 3, 1, 1);
    geometry.batch = random_between(1, 2);
    if (i % 8 == 0) geometry.depth = random_axis(2, 1);
    sizes |= (unsigned)winograd_tile_size(&geometry);
    check(geometry);
  }
  CHECK(sizes == (2 | 4), "sizes %x", sizes);
}

static void test_equal_filters_pack_alike(void) {
  const ConvGeometry pairs[][2] = {
      {planar(3, 20, 1, same(9, 3, 1), same(9, 3, 1)), planar(3, 20, 1, same(4, 3, 2), padded_at_random(7, 3, 1, 2))},
      {planar(20, 20, 20, same(9, 3, 1), same(9, 3, 1)), planar(20, 20, 20, same(2, 3, 3), same(2, 3, 3))},
      {winograd_3x3(32, 32, 24, 24), planar(32, 32, 1, same(4, 3, 2), same(4, 3, 2))},
  };
  for (size_t i = 0; i < COUNT(pairs); i++) check_with_packing(pairs[i][0], pairs[i][1]);
}

static void test_equal_keys_pack_alike(void) {
  size_t shared = 0;
  for (int i = 0; i < 400; i++) {
    size_t channels = random_between(1, 20), outputs = random_between(1, 5), taps = random_between(1, 6);
    ConvGeometry pair[2];
    PackingKey keys[2];
    for (int j = 0; j < 2; j++) {
      WindowAxis width = padded_at_random(random_between(1, 30), taps, random_between(1, 2), random_between(1, 2));
      pair[j] = planar(channels, outputs, 1, same(random_between(1, 4), 2, 1), width);
      if (i % 2) pair[j] = transposed(pair[j]);
      keys[j] = conv_packing_key(&pair[j]);
    }
    if (memcmp(&keys[0], &keys[1], sizeof(PackingKey)) != 0) continue;
    check_with_packing(pair[0], pair[1]);
    shared++;
  }
  CHECK(shared > 100);
}

static void test_bfloat16(void) {
  for (int i = 0; i < 40 && bfloat16_support() != BFLOAT16_ABSENT; i++) {
    size_t groups = i % 4 ? 1 : 2, taps = i % 3 + 1, least_pairs = divide_up(32, taps * taps);
    ConvGeometry geometry =
        planar(groups * 2 * random_between(least_pairs, i % 5 ? 40 : 300), groups * random_between(32, 90), groups,
               same(random_between(3, 6), taps, i % 2 + 1), same(random_between(3, i % 8 ? 9 : 90), taps, 1));
    CHECK(conv_suits_bfloat16(&geometry));
    geometry.uses_bfloat16 = true;
    check(geometry);
  }
}

static void test_packed_size_saturates(void) {
  size_t huge = (size_t)1 << 33;
  const ConvGeometry geometries[] = {planar(huge, huge, 1, FLAT, FLAT), winograd_3x3(huge, huge, 50, 50),
                                     planar(2, 2, 2, same(1, huge, 1), same(1, huge, 1))};
  for (size_t i = 0; i < COUNT(geometries); i++) CHECK(conv_packed_size(&geometries[i]) == SIZE_MAX, "%zu", i);
}

int main(void) {
  test_usual_layers();
  test_any_window_with_any_groups();
  test_depthwise_lines_of_every_length();
  test_depthwise_with_any_window_and_multiplier();
  test_few_outputs();
  test_small_groups_of_any_number();
  test_transposed_layers();
  test_equal_keys_pack_alike();
  test_winograd_with_both_sizes_of_tile();
  test_equal_filters_pack_alike();
  test_bfloat16();
  test_packed_size_saturates();
}
