#include "kernels/copy.h"

#include <stdlib.h>

#include "base/thread_pool.h"
#include "kernels/copy_block.h"

enum {
  BLOCK_BYTES = 16384,
  TRANSPOSED_SIDE = 64, /* Items. */
  BYTES_PER_CYCLE = 16,
  CYCLES_PER_BLOCK = 20,
};

/* A grid of blocks. Axes count from the innermost: a block spans part of the first two, its columns and rows. */
typedef struct {
  const CopyKernels *kernels;
  const char *src;
  char *dst;
  size_t width; /* Of an item: as many bytes as are adjacent on both sides. */
  int rank;
  CopyAxis axes[COPY_MAX_RANK + 1];
  size_t block_cols, block_rows;
} Copy;

/* Keeps the axes in the order of their destination strides. */
static void insert_axis(Copy *copy, CopyAxis axis) {
  int place = copy->rank++;
  for (; place && labs(copy->axes[place - 1].dst_stride) > labs(axis.dst_stride); place--) {
    copy->axes[place] = copy->axes[place - 1];
  }
  copy->axes[place] = axis;
}

/* Merges each axis into the item, or into the axis before it, if it carries on where that ends. */
static void merge_axes(Copy *copy) {
  int kept = 0;
  for (int index = 0; index < copy->rank; index++) {
    CopyAxis axis = copy->axes[index], inner = kept ? copy->axes[kept - 1] : (CopyAxis){copy->width, 1, 1};
    ptrdiff_t size = (ptrdiff_t)inner.size;
    if (axis.src_stride != size * inner.src_stride || axis.dst_stride != size * inner.dst_stride) {
      copy->axes[kept++] = axis;
    } else if (kept) {
      copy->axes[kept - 1].size *= axis.size;
    } else {
      copy->width *= axis.size;
    }
  }
  copy->rank = kept;
  while (copy->rank < 2) copy->axes[copy->rank++] = (CopyAxis){1, 0, 0};
}

/* If the source is denser along another axis than along the columns, makes that axis the rows and returns true. */
static bool find_transposition(Copy *copy) {
  if (copy->width >= MEMORY_ALIGNMENT) return false;
  int densest = 0;
  for (int index = 1; index < copy->rank; index++) {
    ptrdiff_t stride = labs(copy->axes[index].src_stride);
    if (stride && stride < labs(copy->axes[densest].src_stride)) densest = index;
  }
  if (!densest) return false;
  CopyAxis rows = copy->axes[densest];
  for (int index = densest; index > 1; index--) copy->axes[index] = copy->axes[index - 1];
  copy->axes[1] = rows;
  return true;
}

static void choose_block(Copy *copy, bool transposed) {
  size_t cols = copy->axes[0].size, rows = copy->axes[1].size;
  if (cols * rows * copy->width > BLOCK_BYTES) {
    size_t items = BLOCK_BYTES / copy->width;
    size_t least_rows = transposed ? size_min(rows, TRANSPOSED_SIDE) : 1;
    cols = size_min(cols, align_up(divide_up(items, least_rows), transposed ? TRANSPOSED_SIDE / 4 : 1));
    rows = size_min(rows, align_up(divide_up(items, cols), least_rows));
  }
  copy->block_cols = cols;
  copy->block_rows = rows;
}

static size_t step_along(const Copy *copy, int axis) {
  return axis == 0 ? copy->block_cols : axis == 1 ? copy->block_rows : 1;
}

static size_t steps_along(const Copy *copy, int axis) {
  size_t size = copy->axes[axis].size, step = step_along(copy, axis);
  return step == size ? 1 : divide_up(size, step);
}

static void copy_blocks(void *argument, size_t begin, size_t end, int thread __attribute__((unused))) {
  const Copy *copy = argument;
  size_t position[COPY_MAX_RANK + 1], rest = begin;
  ptrdiff_t src_offset = 0, dst_offset = 0;
  for (int axis = 0; axis < copy->rank; axis++) {
    position[axis] = 0;
    if (!rest) continue;
    position[axis] = rest % steps_along(copy, axis) * step_along(copy, axis);
    rest /= steps_along(copy, axis);
    src_offset += (ptrdiff_t)position[axis] * copy->axes[axis].src_stride;
    dst_offset += (ptrdiff_t)position[axis] * copy->axes[axis].dst_stride;
  }
  for (size_t block = begin;;) {
    CopyAxis cols = copy->axes[0], rows = copy->axes[1];
    cols.size = size_min(copy->block_cols, cols.size - position[0]);
    rows.size = size_min(copy->block_rows, rows.size - position[1]);
    if (cols.src_stride == 1 && cols.dst_stride == 1) {
      copy->kernels->block(&(CopyAxis){1, 0, 0}, &rows, cols.size, copy->src + src_offset, copy->dst + dst_offset);
    } else {
      copy->kernels->block(&rows, &cols, copy->width, copy->src + src_offset, copy->dst + dst_offset);
    }
    if (++block == end) return;
    for (int axis = 0;; axis++) {
      size_t step = step_along(copy, axis);
      bool wraps = position[axis] + step >= copy->axes[axis].size;
      ptrdiff_t move = wraps ? -(ptrdiff_t)position[axis] : (ptrdiff_t)step;
      position[axis] += (size_t)move;
      src_offset += move * copy->axes[axis].src_stride;
      dst_offset += move * copy->axes[axis].dst_stride;
      if (!wraps) break;
    }
  }
}

void copy_strided(Compute *compute, size_t element_size, int rank, const int64_t *dims, const void *src,
                  const int64_t *src_strides, void *dst, const int64_t *dst_strides) {
  for (int axis = 0; axis < rank; axis++) {
    if (dims[axis] == 0) return;
  }
  Copy copy;
  copy.kernels = copy_kernels();
  copy.src = src;
  copy.dst = dst;
  copy.width = element_size;
  copy.rank = 0;
  for (int axis = rank - 1; axis >= 0; axis--) {
    if (dims[axis] == 1) continue;
    ptrdiff_t bytes = (ptrdiff_t)element_size;
    insert_axis(&copy, (CopyAxis){(size_t)dims[axis], src_strides[axis] * bytes, dst_strides[axis] * bytes});
  }
  merge_axes(&copy);
  bool transposed = find_transposition(&copy), long_items = copy.width > BLOCK_BYTES;
  if (long_items) {
    /* The bytes of a long item become the columns, so that threads can share it. */
    for (int axis = copy.rank++; axis; axis--) copy.axes[axis] = copy.axes[axis - 1];
    copy.axes[0] = (CopyAxis){copy.width, 1, 1};
    copy.width = 1;
  }
  choose_block(&copy, transposed);
  size_t blocks = 1, items = copy.block_rows * copy.block_cols;
  for (int axis = 0; axis < copy.rank; axis++) blocks *= steps_along(&copy, axis);
  size_t cost = CYCLES_PER_BLOCK + items * copy.width / BYTES_PER_CYCLE + (long_items ? 0 : items / 2);
  parallel_for(compute->threads, blocks, cost, copy_blocks, &copy);
}
