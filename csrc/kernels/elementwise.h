/* Chains of float32 elementwise formulas, evaluated in pieces that stay in the first-level cache.
 * One op, a fused chain of ops and the activation after a GEMM are all programs. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "base/compute.h"

/* Each gives what TensorFlow's op of that name gives, for NaN and infinities too. */
typedef enum {
  FORMULA_NONE,
  /* Of a and b. */
  FORMULA_ADD,
  FORMULA_SUB,
  FORMULA_MUL,
  FORMULA_DIV,
  FORMULA_MAXIMUM,
  FORMULA_MINIMUM,
  FORMULA_SQUARED_DIFFERENCE,
  FORMULA_POW,
  FORMULA_LEAKY_RELU, /* b is the slope. */
  /* Of a alone. */
  FORMULA_FIRST_UNARY,
  FORMULA_ABS = FORMULA_FIRST_UNARY,
  FORMULA_NEG,
  FORMULA_SQUARE,
  FORMULA_SQRT,
  FORMULA_RSQRT,
  FORMULA_RECIPROCAL,
  FORMULA_FLOOR,
  FORMULA_CEIL,
  FORMULA_ROUND,
  FORMULA_EXP,
  FORMULA_LOG,
  FORMULA_TANH,
  FORMULA_SIGMOID,
  FORMULA_ERF,
  FORMULA_ERFC,
  FORMULA_RELU,
  FORMULA_RELU6,
  FORMULA_ELU,
  FORMULA_SELU,
  FORMULA_SOFTPLUS,
  FORMULA_SOFTSIGN,
  FORMULA_SWISH, /* a * sigmoid(a) */
  FORMULA_LOG1P,
  FORMULA_SIN,
  FORMULA_COS,
  FORMULA_GELU_ERF,     /* a * (1 + erf(a / sqrt 2)) / 2 */
  FORMULA_GELU_ERFC,    /* a * erfc(-a / sqrt 2) / 2, which is accurate in the tail too */
  FORMULA_GELU_TANH,    /* a * (1 + tanh(sqrt(2 / pi) * (a + 0.044715 a^3))) / 2 */
  FORMULA_HARD_SIGMOID, /* relu6(a + 3) / 6 */
  FORMULA_HARD_SWISH,   /* a * relu6(a + 3) / 6 */
  FORMULA_COUNT
} Formula;

enum { PROGRAM_MAX_OPERANDS = 8, PROGRAM_MAX_INSTRUCTIONS = 24, PROGRAM_MAX_RANK = 16 };

typedef enum { SOURCE_OPERAND, SOURCE_RESULT, SOURCE_CONSTANT } SourceKind;

typedef struct {
  SourceKind kind;
  int index; /* Of the operand, or of an earlier instruction. */
  float constant;
} Source;

typedef struct {
  Formula formula;
  Source a, b;
} Instruction;

/* The last instruction's result is the output. Only that instruction writes the output, so the output may be the
 * very memory of any operand that is not broadcast. */
typedef struct {
  int count;
  Instruction instructions[PROGRAM_MAX_INSTRUCTIONS];
} Program;

/* Rough cycles per 16 elements. */
size_t program_cost(const Program *program);

/* Applies a program of one operand to a rows x cols block whose rows start `stride` floats apart, on this thread. */
void program_apply_in_place(const Program *program, size_t rows, size_t cols, float *block, size_t stride);

/* A dense array whose dims, aligned with the last ones of the output, each equal the output's or are 1. */
typedef struct {
  const float *data;
  int rank;
  const int64_t *dims;
} Operand;

/* Fills a dense output of at least one element. */
void program_run(Compute *compute, const Program *program, int operand_count, const Operand *operands, int rank,
                 const int64_t *dims, float *output);
