#include "kernels/conv_forms.h"

enum {
  LAYOUT_DIRECT,
  LAYOUT_DEPTHWISE, /* Winograd's layouts are numbered by their tile sizes, from 2. */
  /* From this many outputs per input channel on, each channel makes a good enough matrix product. */
  LEAST_DIRECT_MULTIPLIER = 16,
};

int conv_layout(const ConvGeometry *geometry) {
  size_t groups = geometry->groups, multiplier = geometry->out_channels / groups;
  if (groups > 1 && groups == geometry->in_channels && multiplier < LEAST_DIRECT_MULTIPLIER) return LAYOUT_DEPTHWISE;
  int tile_size = winograd_tile_size(geometry);
  return tile_size ? tile_size : LAYOUT_DIRECT;
}

static const ConvForm *conv_form(const ConvGeometry *geometry) {
  int layout = conv_layout(geometry);
  return layout == LAYOUT_DIRECT ? &conv_direct : layout == LAYOUT_DEPTHWISE ? &conv_depthwise : &conv_winograd;
}

size_t conv_packed_size(const ConvGeometry *geometry) { return conv_form(geometry)->packed_size(geometry); }

void conv_pack(Compute *compute, const ConvGeometry *geometry, const float *filter, const float *scale,
               const float *bias, float *packed) {
  conv_form(geometry)->pack(compute, geometry, filter, scale, bias, packed);
}

bool conv_f32(Compute *compute, const ConvGeometry *geometry, const float *input, const float *packed,
              const Epilogue *epilogue, float *output) {
  return conv_form(geometry)->run(compute, geometry, input, packed, epilogue, output);
}
