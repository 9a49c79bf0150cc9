/* Transposed convolution as ordinary ones.
 *
 * Pixels of the output that lie a whole number of strides apart form a phase, and are all reached by the same taps. So
 * a phase is the input convolved, at stride 1, with those taps in reverse order. The packed filter holds the filter of
 * each phase in turn, and then that of the background: the pixels that no tap reaches. */
#include "kernels/conv_forms.h"
#include "kernels/copy.h"

enum {
  AXES = 3,
  LEAST_IN_PLACE_PIXELS = 12, /* Shorter lines use the weights too few times, so they are made together and copied. */
};

typedef struct {
  WindowAxis window; /* Has no outputs if the first pixel lies beyond the end. */
  size_t last_tap, first_pixel;
} AxisPhase;

typedef struct {
  ConvGeometry geometry;
  AxisPhase axes[AXES];
} Phase;

static const WindowAxis *axis_at(const ConvGeometry *geometry, int index) {
  return index == 0 ? &geometry->depth : index == 1 ? &geometry->height : &geometry->width;
}

/* Taps this far apart reach the same phase. */
static size_t tap_period(const WindowAxis *axis) {
  size_t divisor = axis->stride;
  for (size_t rest = axis->dilation, next; rest; divisor = rest, rest = next) next = divisor % rest;
  return axis->stride / divisor;
}

static size_t axis_phase_count(const WindowAxis *axis) { return size_min(tap_period(axis), axis->taps); }

static size_t phase_count(const ConvGeometry *whole) {
  return axis_phase_count(&whole->depth) * axis_phase_count(&whole->height) * axis_phase_count(&whole->width);
}

static AxisPhase axis_phase(const WindowAxis *axis, size_t first_tap) {
  size_t stride = axis->stride, period = tap_period(axis), taps = divide_up(axis->taps - first_tap, period);
  size_t last_tap = first_tap + (taps - 1) * period;
  size_t first_pixel = (first_tap * axis->dilation + stride - axis->padding % stride) % stride;
  size_t pixels = divide_up(axis->output - size_min(first_pixel, axis->output), stride);
  ptrdiff_t padding = (ptrdiff_t)(last_tap * axis->dilation - first_pixel - axis->padding) / (ptrdiff_t)stride;
  return (AxisPhase){
      {axis->input, pixels, taps, 1, axis->dilation * period / stride, (size_t)padding}, last_tap, first_pixel};
}

static Phase phase_at(const ConvGeometry *whole, size_t index) {
  Phase phase = {.geometry = *whole};
  for (int i = AXES - 1; i >= 0; i--) {
    size_t count = axis_phase_count(axis_at(whole, i));
    phase.axes[i] = axis_phase(axis_at(whole, i), index % count);
    phase.geometry.allows_winograd &= axis_at(whole, i)->stride == 1 && (ptrdiff_t)phase.axes[i].window.padding >= 0;
    index /= count;
  }
  phase.geometry.depth = phase.axes[0].window;
  phase.geometry.height = phase.axes[1].window;
  phase.geometry.width = phase.axes[2].window;
  phase.geometry.is_transposed = false;
  return phase;
}

/* A convolution for all the output whose one tap never meets the input. */
static ConvGeometry background_of(const ConvGeometry *whole) {
  WindowAxis flat = {1, 1, 1, 1, 1, 0}, beyond = {1, output_lines(whole) * whole->width.output, 1, 1, 1, (size_t)-1};
  return (ConvGeometry){1, 1, whole->out_channels, 1, .depth = flat, .height = flat, .width = beyond};
}

static bool shows_background(const ConvGeometry *whole) {
  for (int i = 0; i < AXES; i++) {
    const WindowAxis *axis = axis_at(whole, i);
    size_t reached = 0;
    for (size_t tap = 0; tap < axis_phase_count(axis); tap++) reached += axis_phase(axis, tap).window.output;
    if (reached < axis->output) return true;
  }
  return false;
}

static size_t aligned_packed_floats(const ConvGeometry *geometry) {
  return align_up(conv_packed_size(geometry) / sizeof(float), MEMORY_ALIGNMENT / sizeof(float));
}

size_t transposed_packed_size(const ConvGeometry *geometry) {
  ConvGeometry background = background_of(geometry);
  size_t floats = aligned_packed_floats(&background);
  for (size_t index = 0, count = phase_count(geometry); index < count; index++) {
    Phase phase = phase_at(geometry, index);
    floats = saturating_add(floats, aligned_packed_floats(&phase.geometry));
  }
  return saturating_mul(floats, sizeof(float));
}

/* From [taps][outputs][groups][inputs] to [the phase's taps, reversed][inputs][groups][outputs]. */
static void gather_filter(Compute *compute, const ConvGeometry *whole, const Phase *phase, const float *filter,
                          float *gathered) {
  int64_t groups = (int64_t)whole->groups;
  int64_t inputs = (int64_t)whole->in_channels / groups, outputs = (int64_t)whole->out_channels / groups;
  int64_t dims[] = {0, 0, 0, inputs, groups, outputs};
  int64_t sources[] = {0, 0, 0, 1, inputs, groups * inputs}, targets[] = {0, 0, 0, groups * outputs, outputs, 1};
  int64_t source = inputs * groups * outputs, target = source;
  for (int i = AXES - 1; i >= 0; i--) {
    dims[i] = (int64_t)phase->axes[i].window.taps;
    sources[i] = dims[i] > 1 ? -(int64_t)tap_period(axis_at(whole, i)) * source : 0;
    targets[i] = target;
    filter += phase->axes[i].last_tap * (size_t)source;
    source *= (int64_t)axis_at(whole, i)->taps;
    target *= dims[i];
  }
  copy_strided(compute, sizeof(float), AXES + 3, dims, filter, sources, gathered, targets);
}

bool transposed_pack(Compute *compute, const ConvGeometry *geometry, const float *filter, const float *scale,
                     const float *bias, float *packed) {
  Phase longest = phase_at(geometry, 0);
  size_t tap_size = geometry->in_channels / geometry->groups * geometry->out_channels * sizeof(float);
  float *gathered = memory_alloc_aligned(filter_taps(&longest.geometry) * tap_size);
  if (!gathered) return false;
  for (size_t index = 0, count = phase_count(geometry); index < count; index++) {
    Phase phase = phase_at(geometry, index);
    gather_filter(compute, geometry, &phase, filter, gathered);
    conv_pack(compute, &phase.geometry, gathered, scale, bias, packed);
    packed += aligned_packed_floats(&phase.geometry);
  }
  ConvGeometry background = background_of(geometry);
  for (size_t i = 0; i < geometry->out_channels; i++) gathered[i] = 0;
  conv_pack(compute, &background, gathered, scale, bias, packed);
  memory_free(gathered);
  return true;
}

/* Makes the phase densely, and copies it to where its geometry and the epilogue space it. */
static bool convolve_apart(Compute *compute, ConvGeometry geometry, const float *input, const float *packed,
                           Epilogue epilogue, float *output) {
  const size_t sizes[] = {geometry.batch, geometry.depth.output, geometry.height.output, geometry.width.output,
                          geometry.out_channels};
  const size_t spacings[] = {geometry.spacing.image, geometry.spacing.plane, geometry.spacing.line,
                             epilogue.output_stride, 1};
  int64_t dims[AXES + 2], dense[AXES + 2], spaced[AXES + 2];
  size_t floats = 1;
  for (int i = AXES + 1; i >= 0; floats *= sizes[i--]) {
    dims[i] = (int64_t)sizes[i];
    dense[i] = (int64_t)floats;
    spaced[i] = (int64_t)spacings[i];
  }
  float *pixels = memory_alloc_aligned((epilogue.residual ? 2 : 1) * floats * sizeof(float));
  if (!pixels) return false;
  if (epilogue.residual) {
    copy_strided(compute, sizeof(float), AXES + 2, dims, epilogue.residual, spaced, pixels + floats, dense);
    epilogue.residual = pixels + floats;
  }
  geometry.spacing = (LineSpacing){0};
  epilogue.output_stride = 0;
  bool succeeded = conv_f32(compute, &geometry, input, packed, &epilogue, pixels);
  if (succeeded) copy_strided(compute, sizeof(float), AXES + 2, dims, pixels, dense, output, spaced);
  memory_free(pixels);
  return succeeded;
}

static bool convolve_phase(Compute *compute, const ConvGeometry *whole, Phase *phase, const float *input,
                           const float *packed, const Epilogue *whole_epilogue, float *output) {
  ConvGeometry *geometry = &phase->geometry;
  size_t pixels = output_lines(geometry) * geometry->width.output;
  if (pixels == 0) return true;
  bool strides = conv_can_stride_output(geometry);
  if (pixels == output_lines(whole) * whole->width.output && (strides || !whole_epilogue->output_stride)) {
    return conv_f32(compute, geometry, input, packed, whole_epilogue, output);
  }
  size_t steps[AXES], floats = epilogue_stride(whole_epilogue, whole->out_channels), offset = 0;
  for (int i = AXES - 1; i >= 0; floats *= axis_at(whole, i--)->output) {
    steps[i] = floats * size_min(axis_at(whole, i)->stride, axis_at(whole, i)->output);
    offset += floats * phase->axes[i].first_pixel;
  }
  geometry->spacing = (LineSpacing){floats, steps[0], steps[1]};
  Epilogue epilogue = epilogue_from(*whole_epilogue, offset);
  epilogue.output_stride = steps[2];
  if (strides && geometry->width.output >= LEAST_IN_PLACE_PIXELS) {
    return conv_f32(compute, geometry, input, packed, &epilogue, output + offset);
  }
  return convolve_apart(compute, *geometry, input, packed, epilogue, output + offset);
}

bool conv_transposed(Compute *compute, const ConvGeometry *geometry, const float *input, const float *packed,
                     const Epilogue *epilogue, float *output) {
  if (shows_background(geometry)) {
    ConvGeometry background = background_of(geometry);
    size_t offset = transposed_packed_size(geometry) / sizeof(float) - aligned_packed_floats(&background);
    if (!conv_f32(compute, &background, input, packed + offset, epilogue, output)) return false;
  }
  for (size_t index = 0, count = phase_count(geometry); index < count; index++) {
    Phase phase = phase_at(geometry, index);
    if (!convolve_phase(compute, geometry, &phase, input, packed, epilogue, output)) return false;
    packed += aligned_packed_floats(&phase.geometry);
  }
  return true;
}
