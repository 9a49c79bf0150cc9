/* Sliding windows, and where their taps lie. */
#pragma once
#include "check.h"
#include "kernels/conv.h"

static const WindowAxis FLAT = {1, 1, 1, 1, 1, 0};

/* Windows may lie partly or wholly outside the input, on either side. */
static inline WindowAxis random_short_window(size_t longest) {
  WindowAxis axis = {.input = random_between(1, longest), .taps = random_between(1, 3), .stride = random_between(1, 3)};
  axis.dilation = random_bits() % 4 ? 1 : random_between(2, 3);
  axis.padding = random_between(0, axis.taps);
  axis.output = random_between(1, axis.input / axis.stride + 2);
  return axis;
}

/* The pixel of the input under one tap of an output pixel's window; SIZE_MAX for padding. The width's axis is first. */
static inline size_t pixel_under(const WindowAxis *const *axes, size_t pixel, size_t tap) {
  size_t offset = 0, stride = 1;
  for (int i = 0; i < 3; i++) {
    size_t position =
        pixel % axes[i]->output * axes[i]->stride + tap % axes[i]->taps * axes[i]->dilation - axes[i]->padding;
    if (position >= axes[i]->input) return SIZE_MAX;
    offset += position * stride;
    stride *= axes[i]->input;
    pixel /= axes[i]->output;
    tap /= axes[i]->taps;
  }
  return pixel * stride + offset;
}
