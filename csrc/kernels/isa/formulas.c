#include "kernels/formulas.h"

#include "simd/math.h"

typedef vfloat LaneFunction(vfloat a, vfloat b);

enum { GROUP = 4 };

/* An input that is not wide is the same vector all along its row. */
SIMD_INLINE void map_rows(const FormulaBlock *shared, LaneFunction *function, bool a_wide, bool b_wide) {
  const FormulaBlock block = *shared;
  const float *a = block.a.data, *b = block.b.data;
  float *output = block.output;
  for (size_t rows = block.rows;; a += block.a.row_stride, b += block.b.row_stride, output += block.output_stride) {
    vfloat a_same = a_wide ? v_zero() : v_splat(*a), b_same = b_wide ? v_zero() : v_splat(*b);
#define AT(col) function(a_wide ? v_load(a + (col)) : a_same, b_wide ? v_load(b + (col)) : b_same)
    size_t col = 0;
    for (; col + GROUP * LANES <= block.cols; col += GROUP * LANES) {
      vfloat results[GROUP];
      UNROLL for (int i = 0; i < GROUP; i++) results[i] = AT(col + i * LANES);
      UNROLL for (int i = 0; i < GROUP; i++) v_store(output + col + i * LANES, results[i]);
    }
    for (; col + LANES <= block.cols; col += LANES) v_store(output + col, AT(col));
#undef AT
    size_t rest = block.cols - col;
    if (rest) {
      vfloat a_rest = a_wide ? v_load_first(a + col, rest) : a_same;
      vfloat b_rest = b_wide ? v_load_first(b + col, rest) : b_same;
      v_store_first(output + col, function(a_rest, b_rest), rest);
    }
    if (--rows == 0) return;
  }
}

#define BINARY(name, expression)                                             \
  SIMD_INLINE vfloat name##_lanes(vfloat a, vfloat b) { return expression; } \
  static void apply_##name(const FormulaBlock *block) {                      \
    if (!block->a.wide) {                                                    \
      map_rows(block, name##_lanes, false, true);                            \
    } else if (!block->b.wide) {                                             \
      map_rows(block, name##_lanes, true, false);                            \
    } else {                                                                 \
      map_rows(block, name##_lanes, true, true);                             \
    }                                                                        \
  }

/* The loads of b are dead code. */
#define UNARY(name, expression)                                                                      \
  SIMD_INLINE vfloat name##_lanes(vfloat a, vfloat b __attribute__((unused))) { return expression; } \
  static void apply_##name(const FormulaBlock *block) { map_rows(block, name##_lanes, true, false); }

BINARY(add, a + b)
BINARY(sub, a - b)
BINARY(mul, (a * b))
BINARY(div, a / b)
BINARY(maximum, v_maximum(a, b))
BINARY(minimum, v_minimum(a, b))
BINARY(squared_difference, (a - b) * (a - b))
BINARY(leaky_relu, v_select(a > 0, a, (a * b)))
UNARY(abs, v_abs(a))
UNARY(neg, -a)
UNARY(square, (a * a))
UNARY(cube, (a * a * a))
UNARY(sqrt, v_sqrt(a))
UNARY(half_power, v_select(a == -INFINITY, -a, v_sqrt(a) + 0.0f)) /* As powf: positive at -0 and minus infinity. */
UNARY(rsqrt, 1 / v_sqrt(a))
UNARY(reciprocal, 1 / a)
UNARY(floor, v_floor(a))
UNARY(ceil, -v_floor(-a))
UNARY(round, v_round(a))
UNARY(exp, v_exp(a))
UNARY(log, v_log(a))
UNARY(tanh, v_tanh(a))
UNARY(sigmoid, v_sigmoid(a))
UNARY(erf, v_erf(a))
UNARY(erfc, v_erfc(a))
UNARY(relu, v_max(v_zero(), a))
UNARY(relu6, v_clamp(a, v_zero(), v_splat(6)))
UNARY(elu, v_scaled_elu(a, 1, 1))
UNARY(selu, v_scaled_elu(a, 1.05070099f, 1.75809934f))
UNARY(softplus, v_softplus(a))
UNARY(softsign, a / (1 + v_abs(a)))
UNARY(swish, v_swish(a))
UNARY(log1p, v_log1p(a))
UNARY(sin, v_sinusoid(a, false))
UNARY(cos, v_sinusoid(a, true))
UNARY(gelu_erf, v_gelu_erf(a))
UNARY(gelu_erfc, v_gelu_erfc(a))
UNARY(gelu_tanh, v_gelu_tanh(a))
UNARY(hard_sigmoid, v_hard_sigmoid(a))
UNARY(hard_swish, (a * v_hard_sigmoid(a)))

static void apply_pow(const FormulaBlock *block) {
  FormulaInput a = block->a, b = block->b;
  if (!b.wide && b.row_stride == 0 && (*b.data == 2 || *b.data == 3 || *b.data == 0.5f)) {
    (*b.data == 2 ? apply_square : *b.data == 3 ? apply_cube : apply_half_power)(block);
    return;
  }
  for (size_t row = 0; row < block->rows; row++) {
    for (size_t col = 0; col < block->cols; col++) {
      block->output[row * block->output_stride + col] =
          powf(a.data[row * a.row_stride + col * a.wide], b.data[row * b.row_stride + col * b.wide]);
    }
  }
}

const FormulaKernels PER_ISA(formula_kernels) = {{
    [FORMULA_ADD] = apply_add,
    [FORMULA_SUB] = apply_sub,
    [FORMULA_MUL] = apply_mul,
    [FORMULA_DIV] = apply_div,
    [FORMULA_MAXIMUM] = apply_maximum,
    [FORMULA_MINIMUM] = apply_minimum,
    [FORMULA_SQUARED_DIFFERENCE] = apply_squared_difference,
    [FORMULA_POW] = apply_pow,
    [FORMULA_LEAKY_RELU] = apply_leaky_relu,
    [FORMULA_ABS] = apply_abs,
    [FORMULA_NEG] = apply_neg,
    [FORMULA_SQUARE] = apply_square,
    [FORMULA_SQRT] = apply_sqrt,
    [FORMULA_RSQRT] = apply_rsqrt,
    [FORMULA_RECIPROCAL] = apply_reciprocal,
    [FORMULA_FLOOR] = apply_floor,
    [FORMULA_CEIL] = apply_ceil,
    [FORMULA_ROUND] = apply_round,
    [FORMULA_EXP] = apply_exp,
    [FORMULA_LOG] = apply_log,
    [FORMULA_TANH] = apply_tanh,
    [FORMULA_SIGMOID] = apply_sigmoid,
    [FORMULA_ERF] = apply_erf,
    [FORMULA_ERFC] = apply_erfc,
    [FORMULA_RELU] = apply_relu,
    [FORMULA_RELU6] = apply_relu6,
    [FORMULA_ELU] = apply_elu,
    [FORMULA_SELU] = apply_selu,
    [FORMULA_SOFTPLUS] = apply_softplus,
    [FORMULA_SOFTSIGN] = apply_softsign,
    [FORMULA_SWISH] = apply_swish,
    [FORMULA_LOG1P] = apply_log1p,
    [FORMULA_SIN] = apply_sin,
    [FORMULA_COS] = apply_cos,
    [FORMULA_GELU_ERF] = apply_gelu_erf,
    [FORMULA_GELU_ERFC] = apply_gelu_erfc,
    [FORMULA_GELU_TANH] = apply_gelu_tanh,
    [FORMULA_HARD_SIGMOID] = apply_hard_sigmoid,
    [FORMULA_HARD_SWISH] = apply_hard_swish,
}};
