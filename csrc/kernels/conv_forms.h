/* The ways to compute a convolution, among which conv.c chooses. */
#pragma once
#include "kernels/conv.h"
#include "kernels/gemm_block.h"

typedef bool ConvForm(Compute *compute, const ConvGeometry *geometry, const float *input, const float *packed,
                      const Epilogue *epilogue, float *output);

/* Any convolution, as a matrix product. The filter is packed by grouped_pack. */
ConvForm conv_direct;

/* Requires that winograd_tile_size is not zero. The filter is packed as for conv_direct. */
ConvForm conv_winograd;

/* Requires groups == in_channels, and has a packing of its own. */
ConvForm conv_depthwise;
size_t depthwise_packed_size(const ConvGeometry *geometry);
void depthwise_pack(const ConvGeometry *geometry, const float *filter, const float *scale, const float *bias,
                    float *packed);

/* For groups of few outputs, with a packing of its own. */
ConvForm conv_narrow;
size_t narrow_packed_size(const ConvGeometry *geometry);
void narrow_pack(const ConvGeometry *geometry, const float *filter, const float *scale, const float *bias,
                 float *packed);

/* The only form for a geometry that is_transposed. */
ConvForm conv_transposed;
size_t transposed_packed_size(const ConvGeometry *geometry);
bool transposed_pack(Compute *compute, const ConvGeometry *geometry, const float *filter, const float *scale,
                     const float *bias, float *packed);

/* Whether these forms beat conv_direct. The first has precedence. */
bool conv_is_depthwise(const ConvGeometry *geometry);
bool conv_is_narrow(const ConvGeometry *geometry);

/* The most scratch that one thread needs for up to so many pixels of a convolution that can be chained. */
size_t conv_scratch_bound(const ConvGeometry *geometry, size_t pixels);
size_t narrow_scratch_bound(const ConvGeometry *geometry, size_t pixels);
size_t direct_scratch_bound(const ConvGeometry *geometry, size_t pixels);
size_t depthwise_scratch_bound(const ConvGeometry *geometry);

/* Requires uses_bfloat16, and has a packing of its own. */
ConvForm conv_pairs;
size_t pairs_packed_size(const ConvGeometry *geometry);
bool pairs_pack(Compute *compute, const ConvGeometry *geometry, const float *filter, const float *scale,
                const float *bias, float *packed);

/* The side of the tiles of output for which Winograd's algorithm is fastest; zero if it does not apply or pay. */
int winograd_tile_size(const ConvGeometry *geometry);

static inline size_t filter_taps(const ConvGeometry *geometry) {
  return saturating_mul(saturating_mul(geometry->depth.taps, geometry->height.taps), geometry->width.taps);
}

static inline bool maps_one_to_one(const WindowAxis *axis) {
  return axis->taps == 1 && axis->padding == 0 && axis->input == axis->output &&
         (axis->stride == 1 || axis->input == 1);
}

static inline size_t input_pixels(const ConvGeometry *geometry) {
  return geometry->batch * geometry->depth.input * geometry->height.input * geometry->width.input;
}

/* The rows of pixels in all the planes of all the images. */
static inline size_t output_lines(const ConvGeometry *geometry) {
  return geometry->batch * geometry->depth.output * geometry->height.output;
}

typedef struct {
  size_t image, z, y;
} Line;

static inline Line output_line(const ConvGeometry *geometry, size_t index) {
  size_t plane = index / geometry->height.output;
  return (Line){plane / geometry->depth.output, plane % geometry->depth.output, index % geometry->height.output};
}

/* Only conv_direct and conv_narrow take such a geometry. */
static inline bool spaces_lines(const ConvGeometry *geometry) { return geometry->spacing.image != 0; }

/* The float at which a pixel of output begins, and how many of the `count` from there on are evenly spaced. */
static inline Span output_run(const ConvGeometry *geometry, const Epilogue *epilogue, size_t pixel, size_t count) {
  size_t stride = epilogue_stride(epilogue, geometry->out_channels), width = geometry->width.output;
  if (!spaces_lines(geometry)) return (Span){pixel * stride, count};
  const LineSpacing *spacing = &geometry->spacing;
  Line line = output_line(geometry, pixel / width);
  size_t start = line.image * spacing->image + line.z * spacing->plane + line.y * spacing->line;
  return (Span){start + pixel % width * stride, size_min(width - pixel % width, count)};
}

/* Padding on either side gives a position of axis->input or more, since that before the input wraps around. */
static inline size_t tap_position(const WindowAxis *axis, size_t output, size_t tap) {
  return output * axis->stride + tap * axis->dilation - axis->padding;
}

/* The first pixel of the row of input under one row of the filter; SIZE_MAX if that is padding. */
static inline size_t input_line_start(const ConvGeometry *geometry, Line line, size_t z_tap, size_t y_tap) {
  size_t z = tap_position(&geometry->depth, line.z, z_tap), y = tap_position(&geometry->height, line.y, y_tap);
  if (z >= geometry->depth.input || y >= geometry->height.input) return SIZE_MAX;
  if (geometry->input_ring) y %= geometry->input_ring;
  return ((line.image * geometry->depth.input + z) * geometry->height.input + y) * geometry->width.input;
}

/* The i < count for which first + i * step lies in [0, limit), where `first` may have wrapped around below zero. */
static inline Span steps_inside(size_t first, size_t step, size_t count, size_t limit) {
  size_t begin = (ptrdiff_t)first < 0 ? size_min(divide_up(-first, step), count) : 0, start = first + begin * step;
  return (Span){begin, start < limit ? size_min(divide_up(limit - start, step), count - begin) : 0};
}
