#include <pthread.h>

#include "base/cpu.h"
#include "check.h"
#include "close.h"
#include "kernels/cell.h"

enum { FEATURES = 5 };
enum { FIRST_STATE, SEQUENCE, BIAS, MASK, INWARD, GATING, AROUND, INPUT_COUNT };

static int add_array(Cell *cell, CellArray array) {
  cell->arrays[cell->array_count] = array;
  return cell->array_count++;
}

static int emit(Cell *cell, CellInstruction instruction) {
  if (!instruction.result) instruction.result = add_array(cell, (CellArray){.place = CELL_TEMPORARY, .wide = true});
  cell->instructions[cell->instruction_count++] = instruction;
  return instruction.result;
}

static int formula(Cell *cell, Formula name, int a, int b) {
  return emit(cell, (CellInstruction){CELL_FORMULA, .a = a, .b = b, .formula = name});
}

static int product(Cell *cell, int a, int weights, size_t depth) {
  return emit(cell, (CellInstruction){CELL_PRODUCT, .a = a, .weights = weights, .depth = depth});
}

/* gate = tanh(h x gating + bias + h); h = mask ? tanh(gate x around + x x inward) / 2 : h; and every h is output. */
static void build(Cell *cell, size_t steps, size_t rows, size_t units) {
  *cell = (Cell){steps, rows, units, .state_count = 1, .array_count = 1};
  int h = add_array(cell, (CellArray){.place = CELL_STATE, .wide = true});
  int x = add_array(cell, (CellArray){CELL_INPUT, SEQUENCE, 0, rows * FEATURES, FEATURES, .wide = true});
  int bias = add_array(cell, (CellArray){CELL_INPUT, BIAS, .offset = 1, .wide = true});
  int mask = add_array(cell, (CellArray){CELL_MASK, MASK, .step_stride = rows, .row_stride = 1});
  int two = add_array(cell, (CellArray){CELL_NUMBER, .number = 2});
  int next = add_array(cell, (CellArray){CELL_NEXT_STATE, .wide = true});
  int output = add_array(cell, (CellArray){CELL_OUTPUT, 1, 0, rows * units, units, .wide = true});
  int sum = formula(cell, FORMULA_ADD, h, formula(cell, FORMULA_ADD, product(cell, h, GATING, units), bias));
  int recurrent = product(cell, formula(cell, FORMULA_TANH, sum, sum), AROUND, units);
  sum = formula(cell, FORMULA_ADD, recurrent, product(cell, x, INWARD, FEATURES));
  int fresh = formula(cell, FORMULA_DIV, formula(cell, FORMULA_TANH, sum, sum), two);
  int chosen = emit(cell, (CellInstruction){CELL_COPY, .a = fresh, .b = h, .c = mask});
  emit(cell, (CellInstruction){CELL_COPY, .result = next, .a = chosen});
  emit(cell, (CellInstruction){CELL_COPY, .result = output, .a = chosen});
  cell_schedule(cell);
  CHECK(cell->phase_count == 2 && cell->instruction_count == 9, "%d instructions", cell->instruction_count);
}

static double dot(size_t depth, const float *row, const float *column, size_t stride) {
  double sum = 0;
  for (size_t k = 0; k < depth; k++) sum += (double)row[k] * column[k * stride];
  return sum;
}

static void check_row(size_t units, float *const *given, const float *x, bool is_on, const float *h,
                      const float *next) {
  float gate[units];
  for (size_t j = 0; j < units; j++) {
    gate[j] = (float)tanh(dot(units, h, given[GATING] + j, units) + given[BIAS][1 + j] + h[j]);
  }
  for (size_t j = 0; j < units; j++) {
    double sum = dot(units, gate, given[AROUND] + j, units) + dot(FEATURES, x, given[INWARD] + j, units);
    CHECK(within(next[j], is_on ? tanh(sum) / 2 : h[j], 1e-4), "column %zu of %zu", j, units);
  }
}

static int count_and_go_on(void *checks) { return ++*(int *)checks; }
static int stop(void *unused __attribute__((unused))) { return 0; }

typedef struct {
  Cell cell;
  const void *inputs[INPUT_COUNT];
  const float *expected;
} Problem;

/* However the work is divided, and whichever threads turn up, each output is summed in the same order. */
static void *check_with_threads(void *argument) {
  const Problem *problem = argument;
  size_t state = problem->cell.rows * problem->cell.units, all = problem->cell.steps * state;
  float *outputs[] = {malloc(state * sizeof(float)), malloc(all * sizeof(float))};
  float_mode_enter();
  for (int threads = 2, checks = 0; threads <= 4; threads++) {
    Compute compute = compute_make(threads);
    memset(outputs[1], 0, all * sizeof(float));
    CHECK(cell_run(&compute, &problem->cell, problem->inputs, outputs, count_and_go_on, &checks) == CELL_FINISHED);
    CHECK(memcmp(outputs[1], problem->expected, all * sizeof(float)) == 0, "%d threads", threads);
    compute_free(&compute);
  }
  free(outputs[0]);
  free(outputs[1]);
  return NULL;
}

static void check_sequence(size_t steps, size_t rows, size_t units) {
  size_t state = rows * units, depths[] = {[INWARD] = FEATURES, units, units};
  size_t sizes[] = {state, steps * rows * FEATURES, units + 1, 0, FEATURES * units, units * units, units * units};
  float *given[INPUT_COUNT], *packed[INPUT_COUNT], *outputs[] = {guarded_floats(state), guarded_floats(steps * state)};
  uint8_t mask[steps * rows];
  static Problem problem;
  for (size_t i = 0; i < steps * rows; i++) mask[i] = random_bits() % 4 > 0;
  for (int i = 0; i < INPUT_COUNT; i++) problem.inputs[i] = given[i] = guarded_floats(sizes[i]);
  problem.inputs[MASK] = mask;
  for (int i = INWARD; i < INPUT_COUNT; i++) {
    problem.inputs[i] = packed[i] = guarded_floats(cell_packed_floats(depths[i], units));
    cell_pack(depths[i], units, (Matrix){given[i], units, 1}, packed[i]);
  }
  build(&problem.cell, steps, rows, units);
  Compute compute = compute_make(1);
  int checks = 0;
  CHECK(cell_run(&compute, &problem.cell, problem.inputs, outputs, count_and_go_on, &checks) == CELL_FINISHED);
  for (size_t at = 0; at < steps * rows; at++) {
    const float *h = at < rows ? given[FIRST_STATE] + at * units : outputs[1] + (at - rows) * units;
    check_row(units, given, given[SEQUENCE] + at * FEATURES, mask[at], h, outputs[1] + at * units);
  }
  CHECK(memcmp(outputs[0], outputs[1] + (steps - 1) * state, state * sizeof(float)) == 0);

  pthread_t rival; /* Takes workers away, so that some parts have no thread of their own. */
  problem.expected = outputs[1];
  CHECK(pthread_create(&rival, NULL, check_with_threads, &problem) == 0);
  check_with_threads(&problem);
  pthread_join(rival, NULL);

  compute_free(&compute);
  for (int i = 0; i < INPUT_COUNT; i++) guarded_free(given[i], sizes[i]);
  for (int i = INWARD; i < INPUT_COUNT; i++) guarded_free(packed[i], cell_packed_floats(depths[i], units));
  guarded_free(outputs[0], state);
  guarded_free(outputs[1], steps * state);
}

static void test_every_tile_and_division(void) {
  for (size_t units = 1; units <= 83; units += 1 + units / 12) {
    for (size_t rows = 1; rows <= 5; rows++) check_sequence(2 + rows % 2, rows, units);
  }
  check_sequence(60, 1, 128);
  check_sequence(21, 3, 275);
  check_sequence(3, 9, 300);
  check_sequence(4, 150, 33);
}

static void test_a_long_sequence_goes_on_only_if_it_may(void) {
  static Cell cell = {.steps = 1000001, .rows = 1, .units = 1, .state_count = 1, .array_count = 1};
  int count = add_array(&cell, (CellArray){CELL_STATE, .wide = true});
  int sum = formula(&cell, FORMULA_ADD, count, add_array(&cell, (CellArray){CELL_NUMBER, .number = 1}));
  emit(&cell, (CellInstruction){CELL_COPY, add_array(&cell, (CellArray){CELL_NEXT_STATE, .wide = true}), .a = sum});
  cell_schedule(&cell);
  Compute compute = compute_make(1);
  float first = 0, last = 0;
  int checks = 0;
  CHECK(cell_run(&compute, &cell, (const void *[]){&first}, (float *[]){&last}, stop, NULL) == CELL_STOPPED);
  CHECK(cell_run(&compute, &cell, (const void *[]){&first}, (float *[]){&last}, count_and_go_on, &checks) ==
        CELL_FINISHED);
  CHECK(last == 1000001 && checks > 0, "%f after %d checks", last, checks);
  compute_free(&compute);
}

int main(void) {
  float_mode_enter();
  test_every_tile_and_division();
  test_a_long_sequence_goes_on_only_if_it_may();
}
