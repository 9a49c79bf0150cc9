#include "kernels/isa/sums.h"

#define multiply_add v_fma
#define multiply_into accumulate_product
#include "kernels/isa/gemm_tiles.h"

const StripKernels PER_ISA(strip_kernels) = {LANES, PANEL_VECTORS * LANES, multiply};
