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

size_t conv_packed_size(const ConvGeometry *geometry) {
  if (conv_is_depthwise(geometry)) return depthwise_packed_size(geometry);
  return grouped_packed_size(geometry->groups, group_depth(geometry), group_cols(geometry));
}

void conv_pack(Compute *compute, const ConvGeometry *geometry, const float *filter, const float *scale,
               const float *bias, float *packed) {
  if (conv_is_depthwise(geometry)) {
    depthwise_pack(geometry, filter, scale, bias, packed);
  } else {
    grouped_pack(compute, geometry->groups, group_depth(geometry), group_cols(geometry),
                 (Matrix){filter, geometry->out_channels, 1}, scale, bias, packed);
  }
}

bool conv_packs_losslessly(const ConvGeometry *geometry) {
  return !conv_is_depthwise(geometry) && gemm_packs_losslessly(group_depth(geometry));
}

void conv_unpack(const ConvGeometry *geometry, const float *packed, float *filter) {
  grouped_unpack(geometry->groups, group_depth(geometry), group_cols(geometry), packed, filter, geometry->out_channels,
                 1);
}

bool conv_can_stride_output(const ConvGeometry *geometry) { return !conv_is_depthwise(geometry); }

bool conv_f32(Compute *compute, const ConvGeometry *geometry, const float *input, const float *packed,
              const Epilogue *epilogue, float *output) {
  ConvForm *form = conv_is_depthwise(geometry)    ? conv_depthwise
                   : winograd_tile_size(geometry) ? conv_winograd
                                                  : conv_direct;
  return form(compute, geometry, input, packed, epilogue, output);
}
