#include "kernels/outer_products.h"

#include "base/memory.h"
#include "kernels/gemm_strip.h"
#include "kernels/isa/sums.h"

/* Spare rows of the last tile repeat its last real one. */
SIMD_INLINE void sum_tile(int vectors, const OuterProducts *products, size_t row) {
  const float *starts[TILE_ROWS], *panel = products->panel;
  vfloat sums[TILE_ROWS][PANEL_VECTORS];
  UNROLL for (int r = 0; r < TILE_ROWS; r++) {
    starts[r] = products->images + products->row_offsets[size_min(row + r, products->rows - 1)];
    UNROLL for (int v = 0; v < vectors; v++) sums[r][v] = v_zero();
  }
  const size_t *offset = products->pixel_offsets;
  for (const size_t *end = offset + products->pixels; offset != end; offset++, panel += vectors * LANES) {
    size_t pixel = *offset;
    vfloat slopes[PANEL_VECTORS];
    UNROLL for (int v = 0; v < vectors; v++) slopes[v] = v_load(panel + v * LANES);
    UNROLL for (int r = 0; r < TILE_ROWS; r++) {
      vfloat value = v_splat(starts[r][pixel]);
      UNROLL for (int v = 0; v < vectors; v++) accumulate_product(&sums[r][v], value, slopes[v]);
    }
  }
  size_t rest = products->cols % LANES;
  UNROLL for (int r = 0; r < TILE_ROWS; r++) {
    if (row + r >= products->rows) break;
    float *output = products->output + (row + r) * products->output_stride;
    UNROLL for (int v = 0; v < vectors; v++, output += LANES) {
      if (v == vectors - 1 && rest) {
        v_store_first(output, products->accumulates ? sums[r][v] + v_load_first(output, rest) : sums[r][v], rest);
      } else {
        v_store(output, products->accumulates ? sums[r][v] + v_load(output) : sums[r][v]);
      }
    }
  }
}

static void sum(const OuterProducts *products) {
  size_t vectors = divide_up(products->cols, LANES);
  for (size_t row = 0; row < products->rows; row += TILE_ROWS) {
    if (vectors == 1) sum_tile(1, products, row);
    if (vectors == 2) sum_tile(2, products, row);
#if PANEL_VECTORS == 4
    if (vectors == 3) sum_tile(3, products, row);
    if (vectors == 4) sum_tile(4, products, row);
#endif
  }
}

const OuterProductKernels PER_ISA(outer_product_kernels) = {sum};
