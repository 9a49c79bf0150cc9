/* Tables of pointers to the input under each tap of each output pixel, which spare kernels all thought of padding. */
#pragma once
#include "kernels/conv_forms.h"

/* So many pointers to zeros follow a table, for kernels that round their rows up to whole tiles. */
enum { TAP_TABLE_SLACK = 8 };

/* A table for each thread. Tap t of the i-th of n pixels is entry t * n + i. */
typedef struct {
  const ConvGeometry *geometry;
  const float *input;
  size_t tap_pixels; /* 1, or what joined_pixels gives. */
  const float *zeros;
  char *scratch;
  size_t table_size, thread_size; /* After its table, a thread has room for padded copies of the ends of lines. */
} TapTables;

/* The taps of a row of the filter are joined into one if they are neighbours in memory and have few channels. */
static inline size_t joined_pixels(const ConvGeometry *geometry, size_t most_channels) {
  bool joins = geometry->groups == 1 && geometry->width.dilation == 1 && geometry->in_channels <= most_channels;
  return joins ? geometry->width.taps : 1;
}

/* The pixels that a table should keep to; perhaps none. */
size_t tap_table_pixel_limit(const ConvGeometry *geometry);

/* The scratch that one thread needs for tables of up to so many pixels. */
size_t tap_table_scratch(const ConvGeometry *geometry, size_t tap_pixels, size_t pixels);

/* Given the first three fields, sets the others. False if scratch memory ran out. */
bool tap_tables_reserve(Compute *compute, TapTables *tables, size_t pixels);

static inline const float **tap_table(const TapTables *tables, int thread) {
  return (const float **)(tables->scratch + (size_t)thread * tables->thread_size);
}

void tap_table_fill(const TapTables *tables, int thread, Span pixels);
