/* Float32 attention, softmax(query x key) x value, for many heads and without ever holding all of a head's scores. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/compute.h"

enum { ATTENTION_MAX_STEPS = 5 };

/* A matrix for each head h, whose element (i, j) is data[offsets[h] + i * row_stride + j * col_stride]. */
typedef struct {
  void *data;
  size_t *offsets;
  size_t row_stride, col_stride;
} HeadMatrices;

/* What becomes of a score that has been multiplied by its step's scale. */
typedef enum {
  SCORE_KEEP,
  /* With the operand's float. */
  SCORE_ADD,
  SCORE_SUBTRACT,
  SCORE_MULTIPLY,
  /* By the operand's bool. The other scores become the filler. */
  SCORE_KEEP_IF,
  SCORE_KEEP_UNLESS,
} ScoreAction;

typedef struct {
  ScoreAction action;
  float scale, filler;
  HeadMatrices operand; /* queries x keys, with a col_stride of 0 or 1. */
} ScoreStep;

/* Every size is at least 1. NaN and infinities have the effect that they have on separate steps. */
typedef struct {
  size_t heads, queries, depth, keys, value_depth;
  HeadMatrices query;  /* queries x depth, with a col_stride of 1. */
  HeadMatrices key;    /* depth x keys, and one of the strides is 1. */
  HeadMatrices value;  /* keys x value_depth, likewise. */
  HeadMatrices output; /* queries x value_depth, with a col_stride of 1. It overlaps no input. */
  int step_count;      /* At least 1. */
  ScoreStep steps[ATTENTION_MAX_STEPS];
  /* Follows the softmax, unless it is SCORE_KEEP. It multiplies, or has a filler of zero. */
  ScoreStep weight_step;
} Attention;

/* Fails only when scratch memory runs out. */
bool attention_f32(Compute *compute, const Attention *attention);
