/* The float32 gradient of a convolution with respect to its filter, read from the images where they lie. */
#pragma once
#include "kernels/conv.h"

/* Whether it applies, and beats a matrix product of gathered patches. */
bool filter_gradient_suits(const ConvGeometry *geometry);

/* `gradient` has the shape of the convolution's output. Fails only when memory runs out. */
bool filter_gradient_f32(Compute *compute, const ConvGeometry *geometry, const float *images, const float *gradient,
                         float *filter);
