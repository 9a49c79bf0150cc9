/* JPEG through libjpeg-turbo, which reports errors by a longjmp to the entry point. */
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

/* jpeglib.h needs stdio.h before it. */
#include <jerror.h>
#include <jpeglib.h>

#include "codecs/codec.h"

enum { MOST_REPLAYS = 1 << 16, OUTPUT_CHUNK = 4096 };

/* A progressive file is held whole, however much its output is scaled down. */
static const long MOST_WORKING_MEMORY = 1L << 32;

typedef struct {
  struct jpeg_error_mgr manager;
  jmp_buf escape;
  CodecSink *sink;
} Errors;

typedef struct {
  struct jpeg_decompress_struct jpeg;
  struct jpeg_source_mgr source;
  Errors errors;
  bool recovers_truncated;
  int replays;
} Reader;

typedef struct {
  struct jpeg_compress_struct jpeg;
  struct jpeg_destination_mgr destination;
  Errors errors;
  JOCTET chunk[OUTPUT_CHUNK];
} Writer;

_Static_assert(sizeof((CodecSink *)0)->problem >= JMSG_LENGTH_MAX, "libjpeg's messages must fit");

static _Noreturn void fail(Errors *errors, const char *problem) {
  snprintf(errors->sink->problem, sizeof errors->sink->problem, "%s", problem);
  longjmp(errors->escape, 1);
}

static _Noreturn void fail_cut_short(Reader *reader) { fail(&reader->errors, "the file is cut short"); }

static void on_error(j_common_ptr jpeg) {
  Errors *errors = (Errors *)jpeg->err;
  errors->manager.format_message(jpeg, errors->sink->problem);
  errors->sink->out_of_memory = errors->manager.msg_code == JERR_OUT_OF_MEMORY;
  longjmp(errors->escape, 1);
}

static void print_nothing(j_common_ptr jpeg) { (void)jpeg; }

static struct jpeg_error_mgr *catch_errors(Errors *errors, CodecSink *sink) {
  jpeg_std_error(&errors->manager);
  errors->manager.error_exit = on_error;
  errors->manager.output_message = print_nothing;
  errors->sink = sink;
  return &errors->manager;
}

static void leave_source(j_decompress_ptr jpeg) { (void)jpeg; }

/* The source holds the whole file, so the decoder asks for more only if that is cut short. Bytes still in the source
 * belong to the unit that was cut. Recovery serves them again, which gives TensorFlow's pixels, and then ends the
 * image. */
static boolean on_end_of_file(j_decompress_ptr jpeg) {
  static const JOCTET END_MARKER[] = {0xFF, JPEG_EOI};
  Reader *reader = (Reader *)jpeg;
  struct jpeg_source_mgr *source = &reader->source;
  if (source->bytes_in_buffer > 0 && reader->replays++ < MOST_REPLAYS) return reader->recovers_truncated;
  if (!reader->recovers_truncated || reader->replays > 2 * MOST_REPLAYS) fail_cut_short(reader);
  reader->replays++;
  source->next_input_byte = END_MARKER;
  source->bytes_in_buffer = sizeof END_MARKER;
  return TRUE;
}

static void skip_bytes(j_decompress_ptr jpeg, long count) {
  if (count <= 0) return;
  if ((size_t)count > jpeg->src->bytes_in_buffer) {
    jpeg->src->bytes_in_buffer = 0;
    on_end_of_file(jpeg);
    return;
  }
  jpeg->src->next_input_byte += count;
  jpeg->src->bytes_in_buffer -= count;
}

static void read_header(Reader *reader, Slice file) {
  jpeg_create_decompress(&reader->jpeg);
  reader->source = (struct jpeg_source_mgr){.next_input_byte = (const JOCTET *)file.data,
                                            .bytes_in_buffer = file.size,
                                            .init_source = leave_source,
                                            .fill_input_buffer = on_end_of_file,
                                            .skip_input_data = skip_bytes,
                                            .resync_to_restart = jpeg_resync_to_restart,
                                            .term_source = leave_source};
  reader->jpeg.src = &reader->source;
  reader->jpeg.mem->max_memory_to_use = MOST_WORKING_MEMORY;
  if (jpeg_read_header(&reader->jpeg, TRUE) == JPEG_SUSPENDED) fail_cut_short(reader);
}

/* Adobe's programs store the amounts of ink inverted. */
static void inks_to_rgb(const JSAMPLE *inks, size_t width, bool is_inverted, JSAMPLE *rgb) {
  int flip = is_inverted ? 0 : 255;
  for (size_t x = 0; x < width; x++)
    for (size_t i = 0; i < 3; i++) rgb[3 * x + i] = (inks[4 * x + i] ^ flip) * (inks[4 * x + 3] ^ flip) / 255;
}

/* Returns how many rows the file held. The rest become black. */
static int64_t read_rows(j_decompress_ptr jpeg, const Image *image) {
  size_t row_size = image->width * image->channels;
  JSAMPARRAY inks = NULL;
  if (jpeg->out_color_space == JCS_CMYK)
    inks = jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, 4 * image->width, 1);
  JSAMPROW row = image->pixels;
  int64_t count = 0;
  for (; count < image->height && jpeg_read_scanlines(jpeg, inks ? inks : &row, 1); count++, row += row_size)
    if (inks) inks_to_rgb(inks[0], image->width, jpeg->saw_Adobe_marker, row);
  memset(row, 0, (image->height - count) * row_size);
  return count;
}

static void read_image(Reader *reader, const DecodeOptions *options, Image *image) {
  j_decompress_ptr jpeg = &reader->jpeg;
  CodecSink *sink = reader->errors.sink;
  bool is_gray = options->channels == 1 || (options->channels == 0 && jpeg->num_components == 1);
  bool has_inks = jpeg->jpeg_color_space == JCS_CMYK || jpeg->jpeg_color_space == JCS_YCCK;
  jpeg->out_color_space = is_gray ? JCS_GRAYSCALE : has_inks ? JCS_CMYK : JCS_RGB;
  jpeg->do_fancy_upsampling = options->fancy_upscaling;
  jpeg->dct_method = options->accurate_dct ? JDCT_ISLOW : JDCT_IFAST;
  jpeg->scale_num = 1;
  jpeg->scale_denom = options->ratio;
  jpeg_calc_output_dimensions(jpeg);
  *image = (Image){.height = jpeg->output_height, .width = jpeg->output_width, .channels = is_gray ? 1 : 3, .bits = 8};
  if (image->height * image->width * jpeg->num_components >= IMAGE_SIZE_LIMIT)
    fail(&reader->errors, "the image is too large: it must have fewer than 2^29 samples");
  if (!jpeg_start_decompress(jpeg)) fail_cut_short(reader);
  if (!sink->allocate(sink->target, image)) ERREXIT1(jpeg, JERR_OUT_OF_MEMORY, 0);
  int64_t rows = read_rows(jpeg, image);
  if (rows == image->height)
    jpeg_finish_decompress(jpeg);
  else if (!((float)rows / image->height >= options->acceptable_fraction))
    fail_cut_short(reader);
}

/* Without options, it stops after the header. The reader is the caller's, so that longjmp leaves it intact. */
static bool try_reading(Reader *reader, Slice file, const DecodeOptions *options, Image *image) {
  if (setjmp(reader->errors.escape)) return false;
  read_header(reader, file);
  j_decompress_ptr jpeg = &reader->jpeg;
  *image = (Image){.height = jpeg->image_height, .width = jpeg->image_width, .channels = jpeg->num_components};
  if (options) read_image(reader, options, image);
  return true;
}

static bool decode(Slice file, const DecodeOptions *options, Image *image, CodecSink *sink) {
  Reader reader = {.recovers_truncated = options && options->recovers_truncated};
  reader.jpeg.err = catch_errors(&reader.errors, sink);
  bool succeeded = try_reading(&reader, file, options, image);
  jpeg_destroy_decompress(&reader.jpeg);
  return succeeded;
}

static bool measure(Slice file, Image *image, CodecSink *sink) { return decode(file, NULL, image, sink); }

static void start_chunk(j_compress_ptr jpeg) {
  jpeg->dest->next_output_byte = ((Writer *)jpeg)->chunk;
  jpeg->dest->free_in_buffer = OUTPUT_CHUNK;
}

static void pass_on_chunk(j_compress_ptr jpeg, size_t size) {
  Writer *writer = (Writer *)jpeg;
  CodecSink *sink = writer->errors.sink;
  if (!sink->append(sink->target, slice_make(writer->chunk, size))) ERREXIT1(jpeg, JERR_OUT_OF_MEMORY, 0);
  start_chunk(jpeg);
}

static boolean on_full_chunk(j_compress_ptr jpeg) {
  pass_on_chunk(jpeg, OUTPUT_CHUNK);
  return TRUE;
}

static void on_last_chunk(j_compress_ptr jpeg) { pass_on_chunk(jpeg, OUTPUT_CHUNK - jpeg->dest->free_in_buffer); }

static void write_xmp(Writer *writer, Slice metadata) {
  static const char IDENTIFIER[] = "http://ns.adobe.com/xap/1.0/";
  size_t size = sizeof IDENTIFIER + metadata.size;
  if (size > UINT16_MAX - 2) fail(&writer->errors, "xmp_metadata is too long");
  jpeg_write_m_header(&writer->jpeg, JPEG_APP0 + 1, size);
  for (size_t i = 0; i < sizeof IDENTIFIER; i++) jpeg_write_m_byte(&writer->jpeg, IDENTIFIER[i]);
  for (size_t i = 0; i < metadata.size; i++) jpeg_write_m_byte(&writer->jpeg, metadata.data[i]);
}

static void configure(j_compress_ptr jpeg, const Image *image, const EncodeOptions *options) {
  jpeg->image_height = image->height;
  jpeg->image_width = image->width;
  jpeg->input_components = image->channels;
  jpeg->in_color_space = image->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(jpeg);
  jpeg_set_quality(jpeg, options->quality, TRUE);
  jpeg->optimize_coding = options->optimize_size;
  jpeg->density_unit = options->density_per_cm ? 2 : 1;
  jpeg->X_density = options->x_density;
  jpeg->Y_density = options->y_density;
  if (options->progressive) jpeg_simple_progression(jpeg);
  if (!options->chroma_downsampling) jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = 1;
}

static bool try_writing(Writer *writer, const Image *image, const EncodeOptions *options) {
  if (setjmp(writer->errors.escape)) return false;
  j_compress_ptr jpeg = &writer->jpeg;
  if (image->height * image->width >= IMAGE_SIZE_LIMIT)
    fail(&writer->errors, "the image is too large: it must have fewer than 2^29 pixels");
  jpeg_create_compress(jpeg);
  jpeg->dest = &writer->destination;
  configure(jpeg, image, options);
  jpeg_start_compress(jpeg, TRUE);
  if (options->xmp_metadata.size) write_xmp(writer, options->xmp_metadata);
  for (int64_t y = 0; y < image->height; y++)
    jpeg_write_scanlines(jpeg, &(JSAMPROW){(JSAMPROW)image->pixels + y * image->width * image->channels}, 1);
  jpeg_finish_compress(jpeg);
  return true;
}

static bool encode(const Image *image, const EncodeOptions *options, CodecSink *sink) {
  Writer writer = {.destination = {.init_destination = start_chunk,
                                   .empty_output_buffer = on_full_chunk,
                                   .term_destination = on_last_chunk}};
  writer.jpeg.err = catch_errors(&writer.errors, sink);
  bool succeeded = try_writing(&writer, image, options);
  jpeg_destroy_compress(&writer.jpeg);
  return succeeded;
}

const Codec tfc_codec = {.decode = decode, .encode = encode, .measure = measure};
