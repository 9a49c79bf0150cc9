/* Between libtfc.so and its companions, libtfc_jpeg.so and libtfc_png.so. Each codec has a library of its own, so that
 * a system without libjpeg still reads PNG. Both sides come from one build: this interface is not public. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/slice.h"

/* Dense rows of interleaved channels, in the machine's byte order. */
typedef struct {
  int64_t height, width, channels;
  int bits; /* Of a sample: 8 or 16. */
  void *pixels;
} Image;

/* TensorFlow's bound on the pixels of an image, and on the samples of a JPEG that is decoded. */
enum { IMAGE_SIZE_LIMIT = 1 << 29 };

/* Where a codec puts its result, or the reason why there is none. A callback returns false if it lacks memory. */
typedef struct CodecSink {
  void *target;
  bool (*allocate)(void *target, Image *image); /* Sets the pixels of an image that is about to be decoded. */
  bool (*append)(void *target, Slice bytes);    /* Takes the next part of a file. */
  bool out_of_memory;
  char problem[200];
} CodecSink;

typedef struct {
  int channels; /* 1, 3 or 4, or 0 for the file's own. */
  /* PNG: */
  bool keeps_16_bits;
  /* JPEG: */
  int ratio;
  bool fancy_upscaling, accurate_dct, recovers_truncated;
  float acceptable_fraction;
} DecodeOptions;

typedef struct {
  /* PNG: */
  int compression;
  /* JPEG: */
  int quality, x_density, y_density;
  bool progressive, optimize_size, chroma_downsampling, density_per_cm;
  Slice xmp_metadata;
} EncodeOptions;

/* These may run on many threads at once, and never print or abort. */
typedef struct {
  bool (*decode)(Slice file, const DecodeOptions *options, Image *image, CodecSink *sink);
  bool (*encode)(const Image *image, const EncodeOptions *options, CodecSink *sink);
  bool (*measure)(Slice file, Image *image, CodecSink *sink); /* JPEG only. Gives the dimensions as stored. */
} Codec;

/* All that a companion exports. */
__attribute__((visibility("default"))) extern const Codec tfc_codec;
