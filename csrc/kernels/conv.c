#include "kernels/conv_forms.h"
#include "kernels/gemm_plan.h"

/* From this many outputs per input channel on, each channel makes a good enough matrix product. */
enum { LEAST_DIRECT_MULTIPLIER = 16 };

static size_t group_cols(const ConvGeometry *geometry) { return geometry->out_channels / geometry->groups; }

static size_t group_depth(const ConvGeometry *geometry) {
  return saturating_mul(filter_taps(geometry), geometry->in_channels / geometry->groups);
}

bool conv_is_depthwise(const ConvGeometry *geometry) {
  return geometry->groups > 1 && geometry->groups == geometry->in_channels &&
         group_cols(geometry) < LEAST_DIRECT_MULTIPLIER;
}

typedef enum { LAYOUT_TRANSPOSED, LAYOUT_PAIRS, LAYOUT_DEPTHWISE, LAYOUT_NARROW, LAYOUT_PANELS } FilterLayout;

static FilterLayout filter_layout(const ConvGeometry *geometry) {
  if (geometry->is_transposed) return LAYOUT_TRANSPOSED;
  if (geometry->uses_bfloat16) return LAYOUT_PAIRS;
  return conv_is_depthwise(geometry) ? LAYOUT_DEPTHWISE : conv_is_narrow(geometry) ? LAYOUT_NARROW : LAYOUT_PANELS;
}

PackingKey conv_packing_key(const ConvGeometry *geometry) {
  const WindowAxis *d = &geometry->depth, *h = &geometry->height, *w = &geometry->width;
  FilterLayout layout = filter_layout(geometry);
  if (layout != LAYOUT_TRANSPOSED) {
    return (PackingKey){{layout, geometry->groups, layout == LAYOUT_NARROW && w->dilation > 1}};
  }
  return (PackingKey){
      {layout, geometry->groups, d->stride, d->dilation, h->stride, h->dilation, w->stride, w->dilation}};
}

size_t conv_packed_size(const ConvGeometry *geometry) {
  switch (filter_layout(geometry)) {
    case LAYOUT_TRANSPOSED:
      return transposed_packed_size(geometry);
    case LAYOUT_PAIRS:
      return pairs_packed_size(geometry);
    case LAYOUT_DEPTHWISE:
      return depthwise_packed_size(geometry);
    case LAYOUT_NARROW:
      return narrow_packed_size(geometry);
    default:
      return grouped_packed_size(geometry->groups, group_depth(geometry), group_cols(geometry));
  }
}

bool conv_pack(Compute *compute, const ConvGeometry *geometry, const float *filter, const float *scale,
               const float *bias, float *packed) {
  switch (filter_layout(geometry)) {
    case LAYOUT_TRANSPOSED:
      return transposed_pack(compute, geometry, filter, scale, bias, packed);
    case LAYOUT_PAIRS:
      return pairs_pack(compute, geometry, filter, scale, bias, packed);
    case LAYOUT_DEPTHWISE:
      depthwise_pack(geometry, filter, scale, bias, packed);
      return true;
    case LAYOUT_NARROW:
      narrow_pack(geometry, filter, scale, bias, packed);
      return true;
    default:
      grouped_pack(compute, geometry->groups, group_depth(geometry), group_cols(geometry),
                   (Matrix){filter, geometry->out_channels, 1}, scale, bias, packed);
      return true;
  }
}

bool conv_packs_losslessly(const ConvGeometry *geometry) {
  return filter_layout(geometry) == LAYOUT_PANELS && gemm_packs_losslessly(group_depth(geometry));
}

void conv_unpack(const ConvGeometry *geometry, const float *packed, float *filter) {
  grouped_unpack(geometry->groups, group_depth(geometry), group_cols(geometry), packed, filter, geometry->out_channels,
                 1);
}

bool conv_can_stride_output(const ConvGeometry *geometry) { return filter_layout(geometry) != LAYOUT_DEPTHWISE; }

size_t conv_scratch_bound(const ConvGeometry *geometry, size_t pixels) {
  FilterLayout layout = filter_layout(geometry);
  if (layout == LAYOUT_DEPTHWISE) return depthwise_scratch_bound(geometry);
  return layout == LAYOUT_NARROW ? narrow_scratch_bound(geometry, pixels) : direct_scratch_bound(geometry, pixels);
}

bool conv_f32(Compute *compute, const ConvGeometry *geometry, const float *input, const float *packed,
              const Epilogue *epilogue, float *output) {
  static ConvForm *const forms[] = {[LAYOUT_TRANSPOSED] = conv_transposed,
                                    [LAYOUT_PAIRS] = conv_pairs,
                                    [LAYOUT_DEPTHWISE] = conv_depthwise,
                                    [LAYOUT_NARROW] = conv_narrow,
                                    [LAYOUT_PANELS] = conv_direct};
  FilterLayout layout = filter_layout(geometry);
  ConvForm *form = layout == LAYOUT_PANELS && winograd_tile_size(geometry) ? conv_winograd : forms[layout];
  return form(compute, geometry, input, packed, epilogue, output);
}
