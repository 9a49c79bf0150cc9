#include "kernels/conv_taps.h"

#include <string.h>

enum {
  MOST_GATHERED_PIXELS = 32 * 1024, /* Bounds a table when the filter is very long. */
  PATCH_TAPS = 4,                   /* The windows that cross one end of a line span less than two taps. */
};

size_t tap_table_pixel_limit(const ConvGeometry *geometry) { return MOST_GATHERED_PIXELS / filter_taps(geometry); }

static size_t tap_size(const TapTables *tables) {
  return tables->tap_pixels * tables->geometry->in_channels * sizeof(float);
}

static void measure(TapTables *tables, size_t pixels) {
  size_t taps = filter_taps(tables->geometry) / tables->tap_pixels;
  size_t lines = size_min(pixels / tables->geometry->width.output + 2, pixels);
  size_t patches = tables->tap_pixels > 1 ? lines * taps * PATCH_TAPS * tap_size(tables) : 0;
  tables->table_size = (pixels * taps + TAP_TABLE_SLACK) * sizeof(float *);
  tables->thread_size = align_up(tables->table_size + patches, MEMORY_ALIGNMENT);
}

size_t tap_table_scratch(const ConvGeometry *geometry, size_t tap_pixels, size_t pixels) {
  TapTables tables = {.geometry = geometry, .tap_pixels = tap_pixels};
  measure(&tables, pixels);
  return tables.thread_size + tap_size(&tables);
}

bool tap_tables_reserve(Compute *compute, TapTables *tables, size_t pixels) {
  measure(tables, pixels);
  size_t threads_size = saturating_mul((size_t)compute->threads, tables->thread_size);
  tables->scratch = compute_scratch(compute, saturating_add(threads_size, tap_size(tables)));
  if (!tables->scratch) return false;
  tables->zeros = memset(tables->scratch + threads_size, 0, tap_size(tables));
  return true;
}

/* Taps that are partly padding share a padded copy, which this makes at *patches and advances that. */
static void point_at_border(const TapTables *tables, const float *line, size_t position, size_t count,
                            const float **pointers, float **patches) {
  for (size_t i = 0; i < count; i++) pointers[i] = tables->zeros;
  if (tables->tap_pixels == 1 || count == 0) return;
  const WindowAxis *width = &tables->geometry->width;
  size_t channels = tables->geometry->in_channels, pixel_size = channels * sizeof(float), last = tables->tap_pixels - 1;
  Span crossing = steps_inside(position + last, width->stride, count, width->input + last);
  if (crossing.count == 0) return;
  size_t first = position + crossing.begin * width->stride, length = (crossing.count - 1) * width->stride + last + 1;
  Span inside = steps_inside(first, 1, length, width->input);
  float *patch = memset(*patches, 0, length * pixel_size);
  memcpy(patch + inside.begin * channels, line + (first + inside.begin) * channels, inside.count * pixel_size);
  for (size_t i = 0; i < crossing.count; i++) pointers[crossing.begin + i] = patch + i * width->stride * channels;
  *patches += length * channels;
}

/* Points at one tap of `count` neighbouring outputs, the first of which reads from `position` in the line. */
static void point_along_line(const TapTables *tables, size_t line_start, size_t position, size_t count,
                             const float **pointers, float **patches) {
  if (line_start == SIZE_MAX) {
    for (size_t i = 0; i < count; i++) pointers[i] = tables->zeros;
    return;
  }
  size_t channels = tables->geometry->in_channels, stride = tables->geometry->width.stride;
  size_t width = tables->geometry->width.input, whole_taps = width + 1 - size_min(tables->tap_pixels, width + 1);
  const float *line = tables->input + line_start * channels;
  size_t begin = 0, end = count;
  while (begin < end && (ptrdiff_t)(position + begin * stride) < 0) begin++;
  while (begin < end && position + (end - 1) * stride >= whole_taps) end--;
  point_at_border(tables, line, position, begin, pointers, patches);
  for (size_t i = begin; i < end; i++) pointers[i] = line + (position + i * stride) * channels;
  point_at_border(tables, line, position + end * stride, count - end, pointers + end, patches);
}

void tap_table_fill(const TapTables *tables, int thread, Span pixels) {
  const ConvGeometry *geometry = tables->geometry;
  const float **table = tap_table(tables, thread);
  float *patches = (float *)((char *)table + tables->table_size);
  size_t index = pixels.begin / geometry->width.output, x = pixels.begin % geometry->width.output;
  for (size_t done = 0, count; done < pixels.count; done += count, index++, x = 0) {
    count = size_min(geometry->width.output - x, pixels.count - done);
    Line line = output_line(geometry, index);
    const float **pointers = table + done;
    for (size_t z_tap = 0; z_tap < geometry->depth.taps; z_tap++) {
      for (size_t y_tap = 0; y_tap < geometry->height.taps; y_tap++) {
        size_t start = input_line_start(geometry, line, z_tap, y_tap);
        for (size_t x_tap = 0; x_tap < geometry->width.taps; x_tap += tables->tap_pixels, pointers += pixels.count) {
          point_along_line(tables, start, tap_position(&geometry->width, x, x_tap), count, pointers, &patches);
        }
      }
    }
  }
  const float **slack = table + filter_taps(geometry) / tables->tap_pixels * pixels.count;
  for (size_t i = 0; i < TAP_TABLE_SLACK; i++) slack[i] = tables->zeros;
}
