#include "kernels/copy_block.h"

#include "base/memory.h"
#include "simd/bytes.h"

enum {
  SHORT_ROW = 8,    /* Items. */
  SHORT_ITEM = 256, /* Bytes. Beyond this, calling memcpy costs less than it gains. */
};

SIMD_INLINE ptrdiff_t src_offset(CopyAxis axis, size_t index) { return (ptrdiff_t)index * axis.src_stride; }
SIMD_INLINE ptrdiff_t dst_offset(CopyAxis axis, size_t index) { return (ptrdiff_t)index * axis.dst_stride; }

/* Moves each item in pieces of `piece` <= width bytes, the last of which may overlap the one before. */
SIMD_INLINE void copy_items(CopyAxis rows, CopyAxis cols, size_t width, size_t piece, bool many_pieces, const char *src,
                            char *dst) {
  for (size_t row = 0; row < rows.size; row++) {
    const char *src_row = src + src_offset(rows, row);
    char *dst_row = dst + dst_offset(rows, row);
    for (size_t col = 0; col < cols.size; col++) {
      const char *from = src_row + src_offset(cols, col);
      char *to = dst_row + dst_offset(cols, col);
      memcpy(to, from, piece);
      for (size_t done = piece; many_pieces && done + piece < width; done += piece)
        memcpy(to + done, from + done, piece);
      if (piece != width) memcpy(to + width - piece, from + width - piece, piece);
    }
  }
}

/* Repeats one item along each dense row of at least one vector. */
SIMD_INLINE void fill_rows(CopyAxis rows, size_t row_bytes, size_t width, const char *src, char *dst) {
  for (size_t row = 0; row < rows.size; row++) {
    char part[PART_BYTES], *to = dst + dst_offset(rows, row);
    UNROLL for (size_t i = 0; i < PART_BYTES; i += width) memcpy(part + i, src + src_offset(rows, row), width);
    vbytes pattern = bytes_gather(part, 0);
    for (size_t done = 0; done + sizeof pattern < row_bytes; done += sizeof pattern) bytes_store(to + done, pattern);
    bytes_store(to + row_bytes - sizeof pattern, pattern);
  }
}

/* Constant strides let the compiler vectorise this. */
SIMD_INLINE void reverse_row(size_t count, size_t width, const char *restrict src, char *restrict dst) {
  for (size_t col = 0; col < count; col++) memcpy(dst + col * width, src - col * width, width);
}

/* Writes one vector to each of PART_BYTES / width rows. Zipping the first half of the vectors with the second moves
 * one bit of an item's vector number into its lane number, so log2(side) rounds exchange the two. */
SIMD_INLINE void transpose_tile(size_t width, const char *src, ptrdiff_t src_stride, char *dst, ptrdiff_t dst_stride) {
  const int side = PART_BYTES / (int)width, rounds = __builtin_ctz((unsigned)side);
  vbytes vectors[PART_BYTES], zipped[PART_BYTES];
  UNROLL for (int i = 0; i < side; i++) vectors[i] = bytes_gather(src + i * src_stride, side * src_stride);
  UNROLL for (int round = 0; round < rounds; round++) {
    UNROLL for (int i = 0; i < side; i++) zipped[i] = bytes_zip(vectors[i / 2], vectors[(side + i) / 2], width, i % 2);
    UNROLL for (int i = 0; i < side; i++) vectors[i] = zipped[i];
  }
  UNROLL for (int i = 0; i < side; i++) bytes_store(dst + i * dst_stride, vectors[i]);
}

/* The matrix holds at least one tile. Tiles at its edges step back to fit, and write some items again. */
SIMD_INLINE void transpose(CopyAxis rows, CopyAxis cols, size_t width, const char *src, char *dst) {
  const size_t tile_rows = PART_BYTES / width, tile_cols = PARTS * tile_rows;
  for (size_t band = 0; band < rows.size; band += tile_cols) {
    for (size_t next_col = 0; next_col < cols.size; next_col += tile_cols) {
      size_t col = size_min(next_col, cols.size - tile_cols);
      for (size_t next_row = band; next_row < size_min(band + tile_cols, rows.size); next_row += tile_rows) {
        size_t row = size_min(next_row, rows.size - tile_rows);
        transpose_tile(width, src + row * width + src_offset(cols, col), cols.src_stride,
                       dst + dst_offset(rows, row) + col * width, rows.dst_stride);
      }
    }
  }
}

/* Puts the longer loop inside when rows are short. */
SIMD_INLINE void favour_long_loop(CopyAxis *rows, CopyAxis *cols) {
  if (cols->size >= SHORT_ROW || rows->size <= cols->size) return;
  CopyAxis longer = *rows;
  *rows = *cols;
  *cols = longer;
}

/* For a width that is a constant power of two, up to PART_BYTES. */
SIMD_INLINE void copy_elements(CopyAxis rows, CopyAxis cols, size_t width, const char *src, char *dst) {
  const ptrdiff_t step = (ptrdiff_t)width;
  bool writes_vectors = cols.dst_stride == step && cols.size * width >= sizeof(vbytes);
  if (writes_vectors && cols.src_stride == 0) {
    fill_rows(rows, cols.size * width, width, src, dst);
  } else if (writes_vectors && cols.src_stride == -step) {
    for (size_t row = 0; row < rows.size; row++)
      reverse_row(cols.size, width, src + src_offset(rows, row), dst + dst_offset(rows, row));
  } else if (writes_vectors && width < PART_BYTES && rows.src_stride == step && rows.size * width >= PART_BYTES) {
    transpose(rows, cols, width, src, dst);
  } else {
    favour_long_loop(&rows, &cols);
    copy_items(rows, cols, width, width, false, src, dst);
  }
}

static void copy_runs(CopyAxis rows, CopyAxis cols, size_t width, const char *src, char *dst) {
  if (width < 64) favour_long_loop(&rows, &cols);
  if (width > SHORT_ITEM) {
    copy_items(rows, cols, width, width, false, src, dst);
  } else if (width > 32) {
    copy_items(rows, cols, width, 32, true, src, dst);
  } else if (width > 16) {
    copy_items(rows, cols, width, 16, false, src, dst);
  } else if (width > 8) {
    copy_items(rows, cols, width, 8, false, src, dst);
  } else if (width > 4) {
    copy_items(rows, cols, width, 4, false, src, dst);
  } else {
    copy_items(rows, cols, width, 2, false, src, dst);
  }
}

static void copy_block(const CopyAxis *rows, const CopyAxis *cols, size_t width, const char *src, char *dst) {
  if (width == 1) {
    copy_elements(*rows, *cols, 1, src, dst);
  } else if (width == 2) {
    copy_elements(*rows, *cols, 2, src, dst);
  } else if (width == 4) {
    copy_elements(*rows, *cols, 4, src, dst);
  } else if (width == 8) {
    copy_elements(*rows, *cols, 8, src, dst);
  } else if (width == 16) {
    copy_elements(*rows, *cols, 16, src, dst);
  } else {
    copy_runs(*rows, *cols, width, src, dst);
  }
}

const CopyKernels PER_ISA(copy_kernels) = {copy_block};
