/* Consecutive 2-D convolutions, computed a few lines at a time, so that what passes between them stays in a core's own
 * cache. Threads take bands of the output, and each computes for itself the lines that two bands share. */
#pragma once
#include "kernels/conv.h"

enum { CHAIN_MOST_CONVOLUTIONS = 6 };

/* How an operand of the prologue covers the first convolution's input. */
typedef enum { COVER_EVERY_PIXEL, COVER_EACH_IMAGE, COVER_ALL_IMAGES } Cover;

/* Each convolution reads what the one before it writes. */
typedef struct {
  const Program *prologue; /* Makes the first input from the operands. If NULL, the only operand is that input. */
  int operand_count, count;
  Cover covers[PROGRAM_MAX_OPERANDS];
  ConvGeometry geometries[CHAIN_MOST_CONVOLUTIONS];
  Epilogue epilogues[CHAIN_MOST_CONVOLUTIONS]; /* Without residuals. */
} ConvChain;

typedef struct {
  const float *operands[PROGRAM_MAX_OPERANDS];
  const float *packed[CHAIN_MOST_CONVOLUTIONS];
  const float *residual; /* Of the last convolution, or NULL. */
  float *output;
  float *means; /* Unless NULL, gets the output's mean for each image and channel. */
} ChainArrays;

/* Whether a chain can have this convolution in it. */
bool conv_can_be_chained(const ConvGeometry *geometry);

/* Whether an array is so large that passing it from one step to the next costs more than chaining them does. */
bool is_worth_chaining(size_t floats, int threads);

/* Whether the chain's lines fit the cache, and its threads repeat little of each other's work. */
bool conv_chain_is_efficient(const ConvChain *chain, int threads);

/* False if scratch memory ran out. */
bool conv_chain_f32(Compute *compute, const ConvChain *chain, const ChainArrays *arrays);
