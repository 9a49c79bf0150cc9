/* Float32 convolution with channels last, in up to three dimensions, grouped and depthwise forms included. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/compute.h"
#include "kernels/epilogue.h"

/* One spatial axis. Output o reads inputs o * stride + t * dilation - padding for t < taps; any that lie outside
 * [0, input) count as zero, however many they are. Every field but the padding is at least 1. */
typedef struct {
  size_t input, output, taps, stride, dilation, padding;
} WindowAxis;

/* The floats from the start of one image, plane and line of an output to the start of the next. */
typedef struct {
  size_t image, plane, line;
} LineSpacing;

/* The filter is [depth taps][height taps][width taps][in_channels / groups][out_channels]. A depthwise filter has
 * the same memory layout with groups == in_channels. A 2-D convolution has a depth axis of all ones and no padding. */
typedef struct {
  size_t batch, in_channels, out_channels, groups;
  WindowAxis depth, height, width;
  /* Winograd's algorithm rounds a little worse, and lets a NaN or an infinity in the input reach outputs up to three
   * pixels beyond the windows that hold it. */
  bool allows_winograd;
  /* Unless zero, the input is one plane of which only this many lines are kept: line y lies in place y % input_ring. */
  size_t input_ring;
  /* If so, input i adds to the outputs i * stride + t * dilation - padding, and the filter's last two axes are
   * [out_channels / groups][in_channels]. That is the gradient of a convolution with respect to its input. */
  bool is_transposed;
  /* If so, which requires conv_suits_bfloat16, the input and the scaled filter are rounded to bfloat16. */
  bool uses_bfloat16;
  LineSpacing spacing; /* Zero but in the phases of a transposed convolution, whose padding may also be negative. */
} ConvGeometry;

/* Filters of equal shape pack alike for geometries whose keys are equal. */
typedef struct {
  size_t words[8];
} PackingKey;

PackingKey conv_packing_key(const ConvGeometry *geometry);

/* Bytes that conv_pack writes; SIZE_MAX on overflow. */
size_t conv_packed_size(const ConvGeometry *geometry);

/* As gemm_pack, with a scale and a bias for each output channel. False if memory ran out. */
bool conv_pack(Compute *compute, const ConvGeometry *geometry, const float *filter, const float *scale,
               const float *bias, float *packed);

/* As gemm_packs_losslessly and gemm_unpack. */
bool conv_packs_losslessly(const ConvGeometry *geometry);
void conv_unpack(const ConvGeometry *geometry, const float *packed, float *filter);

/* Whether conv_f32 takes an epilogue with an output stride. */
bool conv_can_stride_output(const ConvGeometry *geometry);

/* How the instruction set in use computes with bfloat16. Slow is slower than float32. */
typedef enum { BFLOAT16_ABSENT, BFLOAT16_SLOW, BFLOAT16_FAST } Bfloat16Support;
Bfloat16Support bfloat16_support(void);

/* Whether a convolution gains enough from bfloat16 to repay the rounding of its input. */
bool conv_suits_bfloat16(const ConvGeometry *geometry);

/* False if scratch memory ran out. `packed` is not in the Compute's scratch. */
bool conv_f32(Compute *compute, const ConvGeometry *geometry, const float *input, const float *packed,
              const Epilogue *epilogue, float *output);
