#include "kernels/cell_product.h"

#include "kernels/isa/sums.h"

enum {
  MOST_VECTORS = PANEL_VECTORS + 1,
  STEPS_PER_PASS = 4,
  SUMS_IN_FLIGHT = 8,
};

typedef vfloat Sums[STEPS_PER_PASS][CELL_TILE_ROWS][MOST_VECTORS];

/* Successive steps of the depth go to different sets of sums where one set would leave the processor waiting. */
SIMD_INLINE int sum_sets(int rows, int vectors) {
  return rows * vectors >= SUMS_IN_FLIGHT ? 1 : 2 * rows * vectors >= SUMS_IN_FLIGHT - 2 ? 2 : STEPS_PER_PASS;
}

SIMD_INLINE void add_step(int rows, int vectors, const float *input, size_t stride, const float *panel,
                          vfloat (*sums)[MOST_VECTORS]) {
  vfloat weights[MOST_VECTORS];
  UNROLL for (int v = 0; v < vectors; v++) weights[v] = v_load(panel + v * LANES);
  UNROLL for (int r = 0; r < rows; r++) {
    vfloat factor = v_splat(input[r * stride]);
    UNROLL for (int v = 0; v < vectors; v++) {
      if (rows == 1) {
        sums[0][v] = v_fma(factor, weights[v], sums[0][v]); /* The load can become part of the instruction. */
      } else {
        accumulate_product(&sums[r][v], factor, weights[v]);
      }
    }
  }
}

/* The last vector has only `last` lanes in the addends and the output. */
SIMD_INLINE void finish_row(int vectors, const CellProduct *product, size_t row, size_t col, size_t last,
                            vfloat *sums) {
  UNROLL for (int index = 0; index < 2; index++) {
    if (!product->addends[index]) continue;
    const float *addend = product->addends[index] + row * product->addend_strides[index] + col;
    UNROLL for (int v = 0; v < vectors; v++, addend += LANES) {
      sums[v] += v + 1 < vectors || last == LANES ? v_load(addend) : v_load_first(addend, last);
    }
  }
  float *output = product->output + row * product->output_stride + col;
  UNROLL for (int v = 0; v < vectors; v++, output += LANES) {
    if (v + 1 < vectors || last == LANES) {
      v_store(output, sums[v]);
    } else {
      v_store_first(output, sums[v], last);
    }
  }
}

/* A sequence's row comes from far away, and has the time of a whole tile to arrive. */
SIMD_INLINE void prefetch_addend(int rows, int vectors, const float *addend, size_t stride) {
  UNROLL for (int r = 0; r < rows; r++, addend += stride) {
    UNROLL for (int col = 0; col < vectors * LANES; col += LINE_FLOATS) __builtin_prefetch(addend + col);
  }
}

SIMD_INLINE void multiply_tile(int rows, int vectors, const CellProduct *product, size_t row, size_t col, size_t last) {
  const int sets = sum_sets(rows, vectors), width = vectors * LANES;
  const size_t stride = product->input_stride, depth = product->depth;
  const float *input = product->input + row * stride, *end = input + depth, *panel = product->panels + col * depth;
  for (int index = 0; index < 2; index++) {
    size_t apart = product->addend_strides[index];
    if (product->addends[index]) prefetch_addend(rows, vectors, product->addends[index] + row * apart + col, apart);
  }
  Sums sums;
  UNROLL for (int i = 0; i < sets * rows * vectors; i++) sums[i % sets][i / sets % rows][i / sets / rows] = v_zero();
  for (; input != end - depth % STEPS_PER_PASS; input += STEPS_PER_PASS, panel += STEPS_PER_PASS * width) {
    UNROLL for (int k = 0; k < STEPS_PER_PASS; k++) {
      add_step(rows, vectors, input + k, stride, panel + k * width, sums[k % sets]);
    }
  }
  for (; input != end; input++, panel += width) add_step(rows, vectors, input, stride, panel, sums[0]);
  UNROLL for (int r = 0; r < rows; r++) {
    UNROLL for (int set = 1; set < sets; set++) {
      UNROLL for (int v = 0; v < vectors; v++) sums[0][r][v] += sums[set][r][v];
    }
    finish_row(vectors, product, row + (size_t)r, col, last, sums[0][r]);
  }
}

#define EACH_HEIGHT(X, vectors) X(1, vectors) X(2, vectors) X(3, vectors) X(4, vectors)
#if PANEL_VECTORS == 2
#define EACH_SHAPE(X) EACH_HEIGHT(X, 1) EACH_HEIGHT(X, 2) EACH_HEIGHT(X, 3)
#else
#define EACH_SHAPE(X) EACH_HEIGHT(X, 1) EACH_HEIGHT(X, 2) EACH_HEIGHT(X, 3) EACH_HEIGHT(X, 4) EACH_HEIGHT(X, 5)
#endif

typedef void Tile(const CellProduct *product, size_t row, size_t col, size_t last);

#define DEFINE_SHAPE(rows, vectors)                                                                      \
  static void tile_##rows##x##vectors(const CellProduct *product, size_t row, size_t col, size_t last) { \
    multiply_tile(rows, vectors, product, row, col, last);                                               \
  }
EACH_SHAPE(DEFINE_SHAPE)

#define LIST_SHAPE(rows, vectors) [vectors - 1][rows - 1] = tile_##rows##x##vectors,
static Tile *const tiles[MOST_VECTORS][CELL_TILE_ROWS] = {EACH_SHAPE(LIST_SHAPE)};

static void multiply(const CellProduct *product) {
  static const StripKernels layout = {.lanes = LANES, .panel_cols = PANEL_VECTORS * LANES};
  for (size_t done = 0, panels = panel_count(&layout, product->cols); done < panels; done++) {
    size_t panel = product->backwards ? panels - 1 - done : done;
    Span cols = panel_span(&layout, product->cols, panel, panel + 1);
    size_t whole = (cols.count - 1) / LANES;
    for (size_t row = 0; row < product->rows; row += CELL_TILE_ROWS) {
      tiles[whole][size_min(product->rows - row, CELL_TILE_ROWS) - 1](product, row, cols.begin,
                                                                      cols.count - whole * LANES);
    }
  }
}

const CellProductKernels PER_ISA(cell_product_kernels) = {multiply};
