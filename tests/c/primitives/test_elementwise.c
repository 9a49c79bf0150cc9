#include "base/cpu.h"
#include "check.h"
#include "close.h"
#include "kernels/elementwise.h"

static double reference(Formula formula, double a, double b) {
  // clang-format off
  switch (formula) {
    case FORMULA_ADD: return a + b;
    case FORMULA_SUB: return a - b;
    case FORMULA_MUL: return a * b;
    case FORMULA_DIV: return a / b;
    case FORMULA_MAXIMUM: return isnan(a) || a > b ? a : b;
    case FORMULA_MINIMUM: return isnan(a) || a < b ? a : b;
    case FORMULA_SQUARED_DIFFERENCE: return (a - b) * (a - b);
    case FORMULA_POW: return pow(a, b);
    case FORMULA_LEAKY_RELU: return a > 0 ? a : a * b;
    case FORMULA_ABS: return fabs(a);
    case FORMULA_NEG: return -a;
    case FORMULA_SQUARE: return a * a;
    case FORMULA_SQRT: return sqrt(a);
    case FORMULA_RSQRT: return 1 / sqrt(a);
    case FORMULA_RECIPROCAL: return 1 / a;
    case FORMULA_FLOOR: return floor(a);
    case FORMULA_CEIL: return ceil(a);
    case FORMULA_ROUND: return rint(a);
    case FORMULA_EXP: return exp(a);
    case FORMULA_LOG: return log(a);
    case FORMULA_TANH: return tanh(a);
    case FORMULA_SIGMOID: return 1 / (1 + exp(-a));
    case FORMULA_ERF: return erf(a);
    case FORMULA_ERFC: return erfc(a);
    case FORMULA_RELU: return a < 0 ? 0 : a;
    case FORMULA_RELU6: return a < 0 ? 0 : a > 6 ? 6 : a;
    case FORMULA_ELU: return a < 0 ? expm1(a) : a;
    case FORMULA_SELU: return 1.0507009873554805 * (a < 0 ? 1.6732632423543772 * expm1(a) : a);
    case FORMULA_SOFTPLUS: return a > 40 ? a : log1p(exp(a));
    case FORMULA_SOFTSIGN: return a / (1 + fabs(a));
    case FORMULA_SWISH: return a / (1 + exp(-a));
    case FORMULA_LOG1P: return log1p(a);
    case FORMULA_SIN: return sin(a);
    case FORMULA_COS: return cos(a);
    case FORMULA_GELU_ERF:
    case FORMULA_GELU_ERFC: return a * erfc(-a * M_SQRT1_2) / 2;
    case FORMULA_GELU_TANH: return a * (1 + tanh(sqrt(M_2_PI) * (a + 0.044715 * a * a * a))) / 2;
    case FORMULA_HARD_SIGMOID: return reference(FORMULA_RELU6, a + 3, 0) / 6;
    case FORMULA_HARD_SWISH: return a * reference(FORMULA_HARD_SIGMOID, a, 0);
    default: abort();
  }
  // clang-format on
}

static Source operand(int index) { return (Source){SOURCE_OPERAND, index, 0}; }
static Source result(int index) { return (Source){SOURCE_RESULT, index, 0}; }
static Source constant(float value) { return (Source){SOURCE_CONSTANT, 0, value}; }

static double allowed_error(Formula formula, float a, double expected) {
  /* Swish and gelu may underflow with the factor that multiplies a. */
  if (formula == FORMULA_SWISH && a < -87.3f) return 1.01 * fabs(expected);
  if ((formula == FORMULA_GELU_ERF || formula == FORMULA_GELU_ERFC) && fabs(expected) < FLT_MIN) return 2 * FLT_MIN;
  if (formula == FORMULA_GELU_ERFC && a < 0) return fabs(expected) * (a < -12.9f ? 1.01 : 1e-6 + 1e-7 * a * a);
  if (formula == FORMULA_GELU_ERF || formula == FORMULA_GELU_TANH) return a < -13 ? 1e-37 : 3e-7 * fabs(a);
  return fabs(expected) * (formula != FORMULA_ERFC || a < 4 ? 1e-6 : a < 8 ? 3e-6 : 5e-6);
}

static void check_formula(Formula formula, Source a, Source b, const float *values, size_t count) {
  Program program = {1, {{formula, a, b}}};
  float *actual = guarded_floats(count);
  memcpy(actual, values, count * sizeof(float));
  program_apply_in_place(&program, 1, count, actual, count);
  for (size_t i = 0; i < count; i++) {
    float x = a.kind == SOURCE_CONSTANT ? a.constant : values[i],
          y = b.kind == SOURCE_CONSTANT ? b.constant : values[i];
    double expected = reference(formula, x, y);
    CHECK(within(actual[i], expected, allowed_error(formula, x, expected)), "formula %d of %.9g, %.9g: %.9g, not %.9g",
          formula, x, y, actual[i], expected);
  }
  guarded_free(actual, count);
}

static void test_unary_formulas_are_accurate_everywhere(void) {
  enum { SAMPLES = 60000 };
  static float values[SAMPLES];
  for (size_t i = 0; i < SAMPLES; i += 3) {
    do {
      memcpy(&values[i], &(uint32_t){random_bits()}, sizeof(float));
    } while (!isnormal(values[i]));
    values[i + 1] = (float)(int32_t)random_bits() * 0x1p-31f * 10;
    values[i + 2] = (float)(int32_t)random_bits() * 0x1p-31f * 100;
  }
  for (Formula formula = FORMULA_FIRST_UNARY; formula < FORMULA_COUNT; formula++) {
    check_formula(formula, operand(0), operand(0), values, SAMPLES);
  }
}

/* Alone, since a huge value sends its whole vector to the C library. */
static void test_sinusoids_are_accurate_at_their_zeros_and_peaks(void) {
  enum { SAMPLES = 90000 };
  static float values[SAMPLES];
  for (size_t i = 0; i < SAMPLES; i++) values[i] = (float)((double)i * (i % 3 ? M_PI_2 : -M_PI_2));
  check_formula(FORMULA_SIN, operand(0), operand(0), values, SAMPLES);
  check_formula(FORMULA_COS, operand(0), operand(0), values, SAMPLES);
}

static void test_special_values(void) {
  static const float values[] = {NAN,    -NAN,   INFINITY, -INFINITY, 0,       -0.0f,   1,      -1,
                                 2,      3,      0.5f,     -0.5f,     2.5f,    6,       88.72f, 88.73f,
                                 -87.3f, -87.4f, 1e-30f,   -1e-30f,   FLT_MAX, -FLT_MAX};
  for (Formula formula = FORMULA_ADD; formula < FORMULA_COUNT; formula++) {
    for (size_t i = 0; i < COUNT(values); i++) {
      check_formula(formula, operand(0), constant(values[i]), values, COUNT(values));
      check_formula(formula, constant(values[i]), operand(0), values, COUNT(values));
      check_formula(formula, operand(0), operand(0), values, i + 1);
    }
  }
}

static void test_saturation_is_exact(void) {
  static const struct {
    Formula formula;
    float from, limit;
  } cases[] = {{FORMULA_TANH, 10, 1}, {FORMULA_TANH, -10, -1}, {FORMULA_ERF, 4.25f, 1},  {FORMULA_ERF, -4.25f, -1},
               {FORMULA_ERFC, -4, 2}, {FORMULA_ERFC, 9.3f, 0}, {FORMULA_SIGMOID, 18, 1}, {FORMULA_ELU, -18, -1}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    for (float x = cases[i].from; isfinite(x); x *= 1.1f) {
      float y = x;
      program_apply_in_place(&(Program){1, {{cases[i].formula, operand(0), operand(0)}}}, 1, 1, &y, 1);
      CHECK(y == cases[i].limit, "formula %d of %g: %.9g", cases[i].formula, x, y);
    }
  }
}

/* Of formulas that round correctly, so that a whole chain can be compared exactly. */
static Program random_program(int operand_count) {
  static const Formula exact[] = {FORMULA_ADD,     FORMULA_SUB,        FORMULA_SUB, FORMULA_MUL,
                                  FORMULA_MAXIMUM, FORMULA_LEAKY_RELU, FORMULA_NEG, FORMULA_ABS};
  Program program = {.count = (int)random_between(1, random_bits() % 8 ? 4 : PROGRAM_MAX_INSTRUCTIONS)};
  for (int index = 0; index < program.count; index++) {
    Source sources[2];
    for (int i = 0; i < 2; i++) {
      uint32_t choice = random_bits() % 8;
      sources[i] = choice == 0           ? constant((float)random_between(1, 9) / 8)
                   : choice < 5 && index ? result((int)random_between(0, (size_t)index - 1))
                                         : operand((int)random_between(0, (size_t)operand_count - 1));
    }
    program.instructions[index] = (Instruction){exact[random_bits() % COUNT(exact)], sources[0], sources[1]};
  }
  return program;
}

/* Makes every result before it uses any, so that as many as possible are alive at once. */
static Program crowded_program(int operand_count) {
  enum { LEAVES = PROGRAM_MAX_INSTRUCTIONS / 2 };
  Program program = {.count = 2 * LEAVES - 1};
  for (int i = 0; i < LEAVES; i++) {
    program.instructions[i] = (Instruction){FORMULA_MUL, operand(i % operand_count), constant((float)i + 1)};
    program.instructions[LEAVES + i] = (Instruction){FORMULA_SUB, result(i), result(LEAVES - 1 + i)};
  }
  return program;
}

static float interpret(const Program *program, const float *operands) {
  float results[PROGRAM_MAX_INSTRUCTIONS];
  for (int index = 0; index < program->count; index++) {
    const Instruction *instruction = &program->instructions[index];
    float values[2];
    for (int i = 0; i < 2; i++) {
      Source source = i ? instruction->b : instruction->a;
      values[i] = source.kind == SOURCE_CONSTANT ? source.constant
                                                 : (source.kind == SOURCE_RESULT ? results : operands)[source.index];
    }
    results[index] = (float)reference(instruction->formula, values[0], values[1]);
  }
  return results[program->count - 1];
}

static void test_in_place_leaves_the_gaps_between_rows(void) {
  for (int trial = 0; trial < 300; trial++) {
    size_t cols = random_between(1, trial % 20 ? 70 : 5000), rows = random_between(1, 2 + 3000 / cols);
    size_t stride = cols + random_between(0, 2), count = (rows - 1) * stride + cols;
    Program program = trial % 25 ? random_program(1) : crowded_program(1);
    float *block = guarded_floats(count), *before = guarded_floats(count);
    memcpy(before, block, count * sizeof(float));
    program_apply_in_place(&program, rows, cols, block, stride);
    for (size_t i = 0; i < count; i++) {
      CHECK(block[i] == (i % stride < cols ? interpret(&program, &before[i]) : before[i]), "trial %d at %zu", trial, i);
    }
    guarded_free(block, count);
    guarded_free(before, count);
  }
}

/* Each operand is broadcast along a random set of axes. The first, if it is whole, is overwritten. */
static void check_broadcast(int rank, const int64_t *dims, int threads) {
  int operand_count = (int)random_between(1, random_bits() % 4 ? 3 : PROGRAM_MAX_OPERANDS);
  Program program = random_bits() % 16 ? random_program(operand_count) : crowded_program(operand_count);
  Operand operands[PROGRAM_MAX_OPERANDS];
  int64_t shapes[PROGRAM_MAX_OPERANDS][PROGRAM_MAX_RANK];
  size_t sizes[PROGRAM_MAX_OPERANDS], size = 1;
  for (int axis = 0; axis < rank; axis++) size *= (size_t)dims[axis];
  for (int i = 0; i < operand_count; i++) {
    bool whole = random_bits() % 3 == 0;
    int skipped = 0;
    sizes[i] = 1;
    for (int axis = 0; axis < rank; axis++)
      sizes[i] *= (size_t)(shapes[i][axis] = whole || random_bits() % 2 ? dims[axis] : 1);
    while (skipped < rank && shapes[i][skipped] == 1 && random_bits() % 2) skipped++;
    operands[i] = (Operand){guarded_floats(sizes[i]), rank - skipped, shapes[i] + skipped};
  }
  float *expected = guarded_floats(size), *fresh = guarded_floats(size);
  for (size_t element = 0; element < size; element++) {
    float values[PROGRAM_MAX_OPERANDS];
    for (int i = 0; i < operand_count; i++) {
      size_t offset = 0, stride = 1, rest = element;
      for (int axis = rank - 1; axis >= 0; rest /= (size_t)dims[axis], stride *= (size_t)shapes[i][axis--]) {
        if (shapes[i][axis] > 1) offset += rest % (size_t)dims[axis] * stride;
      }
      values[i] = operands[i].data[offset];
    }
    expected[element] = interpret(&program, values);
  }
  float *output = sizes[0] == size ? (float *)operands[0].data : fresh;
  program_run(&(Compute){.threads = threads}, &program, operand_count, operands, rank, dims, output);
  for (size_t i = 0; i < size; i++) CHECK(output[i] == expected[i], "rank %d, element %zu of %zu", rank, i, size);
  for (int i = 0; i < operand_count; i++) guarded_free((float *)operands[i].data, sizes[i]);
  guarded_free(expected, size);
  guarded_free(fresh, size);
}

static void test_programs_broadcast_their_operands(void) {
  for (int trial = 0; trial < 1500; trial++) {
    int64_t dims[PROGRAM_MAX_RANK];
    int rank = trial % 100 ? trial % 5 : PROGRAM_MAX_RANK;
    for (int axis = 0; axis < rank; axis++)
      dims[axis] = (int64_t)random_between(1, rank > 4 ? 2 : axis == rank - 1 ? 35 : 5);
    check_broadcast(rank, dims, 1);
  }
  static const int64_t large[][3] = {{3, 5000, 3}, {2, 1000, 16}, {5, 70, 130}, {2, 3, 9001}, {700, 17, 2}};
  for (int trial = 0; trial < 60; trial++) check_broadcast(3, large[trial % COUNT(large)], 1 + trial % 4);
}

int main(void) {
  float_mode_enter();
  test_unary_formulas_are_accurate_everywhere();
  test_sinusoids_are_accurate_at_their_zeros_and_peaks();
  test_special_values();
  test_saturation_is_exact();
  test_in_place_leaves_the_gaps_between_rows();
  test_programs_broadcast_their_operands();
}
