/* PNG through libpng, which reports errors by a longjmp to the entry point. */
#include <png.h>
#include <stdio.h>
#include <string.h>

#include "codecs/codec.h"

enum { LARGEST_MEMORY_LEVEL = 9, IS_LITTLE_ENDIAN = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ };

static void on_error(png_structp png, const char *problem) {
  CodecSink *sink = png_get_error_ptr(png);
  snprintf(sink->problem, sizeof sink->problem, "%s", problem);
  png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *problem) { (void)png, (void)problem; }

static _Noreturn void fail_out_of_memory(png_structp png) {
  ((CodecSink *)png_get_error_ptr(png))->out_of_memory = true;
  png_longjmp(png, 1);
}

static void read_bytes(png_structp png, png_bytep bytes, size_t size) {
  Slice *rest = png_get_io_ptr(png);
  if (size > rest->size) png_error(png, "the file is cut short");
  memcpy(bytes, rest->data, size);
  *rest = slice_make(rest->data + size, rest->size - size);
}

static void write_bytes(png_structp png, png_bytep bytes, size_t size) {
  CodecSink *sink = png_get_io_ptr(png);
  if (!sink->append(sink->target, slice_make(bytes, size))) fail_out_of_memory(png);
}

static void flush_nothing(png_structp png) { (void)png; }

static size_t row_size(const Image *image) { return image->width * image->channels * image->bits / 8; }

/* Transparency counts as a channel of the file's own only with a palette. */
static int own_channels(png_structp png, png_infop info) {
  if (png_get_color_type(png, info) != PNG_COLOR_TYPE_PALETTE) return png_get_channels(png, info);
  return png_get_valid(png, info, PNG_INFO_tRNS) ? 4 : 3;
}

/* As in TensorFlow, an added alpha is the largest value of the file's bit depth, even where that is below 8. */
static void request_conversions(png_structp png, png_infop info, const Image *image) {
  int type = png_get_color_type(png, info), depth = png_get_bit_depth(png, info);
  bool wants_alpha = image->channels % 2 == 0, wants_color = image->channels >= 3;
  if (!wants_alpha)
    png_set_strip_alpha(png);
  else if (png_get_valid(png, info, PNG_INFO_tRNS))
    png_set_tRNS_to_alpha(png);
  else if (!(type & PNG_COLOR_MASK_ALPHA))
    png_set_add_alpha(png, (1 << depth) - 1, PNG_FILLER_AFTER);

  png_set_packing(png);
  if (depth > image->bits) png_set_strip_16(png);
  if (image->bits == 16 && IS_LITTLE_ENDIAN) png_set_swap(png);

  if (type == PNG_COLOR_TYPE_PALETTE) png_set_palette_to_rgb(png);
  if (type & PNG_COLOR_MASK_COLOR) {
    if (!wants_color) png_set_rgb_to_gray(png, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
  } else {
    if (depth < 8) png_set_expand_gray_1_2_4_to_8(png);
    if (wants_color) png_set_gray_to_rgb(png);
  }
}

/* TensorFlow refuses a wrong checksum on the closing chunk, and recent versions of libpng only warn of it. */
static void read_end(png_structp png, png_infop info) {
  png_read_end(png, info);
  const char *end = (const char *)((Slice *)png_get_io_ptr(png))->data;
  if (memcmp(end - 8, "IEND", 4) == 0 && memcmp(end - 4, "\xae\x42\x60\x82", 4) != 0) png_error(png, "IEND: CRC error");
}

static bool try_reading(png_structp png, png_infop info, const DecodeOptions *options, Image *image, CodecSink *sink) {
  if (setjmp(png_jmpbuf(png))) return false;
  png_read_info(png, info);
  *image = (Image){.height = png_get_image_height(png, info),
                   .width = png_get_image_width(png, info),
                   .channels = options->channels ? options->channels : own_channels(png, info),
                   .bits = options->keeps_16_bits && png_get_bit_depth(png, info) == 16 ? 16 : 8};
  if (image->height * image->width >= IMAGE_SIZE_LIMIT)
    png_error(png, "the image is too large: it must have fewer than 2^29 pixels");
  request_conversions(png, info, image);
  int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  if (png_get_rowbytes(png, info) != row_size(image)) png_error(png, "its pixels cannot be given these channels");
  if (!sink->allocate(sink->target, image)) fail_out_of_memory(png);
  for (int pass = 0; pass < passes; pass++)
    for (int64_t y = 0; y < image->height; y++) png_read_row(png, (png_bytep)image->pixels + y * row_size(image), NULL);
  read_end(png, info);
  return true;
}

static bool decode(Slice file, const DecodeOptions *options, Image *image, CodecSink *sink) {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, sink, on_error, on_warning);
  png_infop info = png_create_info_struct(png);
  png_set_read_fn(png, &file, read_bytes);
  sink->out_of_memory = !info;
  bool succeeded = info && try_reading(png, info, options, image, sink);
  png_destroy_read_struct(&png, &info, NULL);
  return succeeded;
}

static bool try_writing(png_structp png, png_infop info, const Image *image, const EncodeOptions *options) {
  static const int TYPES[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
  if (setjmp(png_jmpbuf(png))) return false;
  png_set_compression_level(png, options->compression);
  png_set_compression_mem_level(png, LARGEST_MEMORY_LEVEL);
  png_set_IHDR(png, info, image->width, image->height, image->bits, TYPES[image->channels - 1], PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, info);
  if (image->bits == 16 && IS_LITTLE_ENDIAN) png_set_swap(png);
  for (int64_t y = 0; y < image->height; y++) png_write_row(png, (png_bytep)image->pixels + y * row_size(image));
  png_write_end(png, NULL);
  return true;
}

static bool encode(const Image *image, const EncodeOptions *options, CodecSink *sink) {
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, sink, on_error, on_warning);
  png_infop info = png_create_info_struct(png);
  png_set_write_fn(png, sink, write_bytes, flush_nothing);
  sink->out_of_memory = !info;
  bool succeeded = info && try_writing(png, info, image, options);
  png_destroy_write_struct(&png, &info);
  return succeeded;
}

const Codec tfc_codec = {.decode = decode, .encode = encode};
