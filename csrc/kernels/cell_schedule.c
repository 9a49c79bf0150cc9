#include <string.h>

#include "kernels/cell.h"

typedef struct {
  Cell *cell;
  int readers[CELL_MAX_ARRAYS];
  CellInstruction *writers[CELL_MAX_ARRAYS];
} Flow;

/* An addition of something that is there from the start becomes part of the product that only it reads. */
static bool join_product(Flow *flow, const CellInstruction *sum, int term, int addend) {
  CellInstruction *product = flow->writers[term];
  const CellArray *array = &flow->cell->arrays[addend];
  if (sum->formula != FORMULA_ADD || !product || product->operation != CELL_PRODUCT || product->c ||
      flow->readers[term] != 1 || !(array->place == CELL_STATE || (array->place == CELL_INPUT && array->wide))) {
    return false;
  }
  *(product->b ? &product->c : &product->b) = addend;
  product->result = sum->result;
  flow->writers[sum->result] = product;
  flow->cell->arrays[term].place = CELL_NOWHERE;
  return true;
}

/* A temporary takes the place of its first copy. */
static bool skip_copy(Cell *cell, const CellInstruction *copy) {
  if (copy->c || cell->arrays[copy->a].place != CELL_TEMPORARY) return false;
  cell->arrays[copy->a] = cell->arrays[copy->result];
  cell->arrays[copy->result].place = CELL_NOWHERE;
  return true;
}

static void merge_instructions(Cell *cell) {
  Flow flow = {.cell = cell};
  for (int index = 0; index < cell->instruction_count; index++) {
    const CellInstruction *instruction = &cell->instructions[index];
    flow.readers[instruction->a]++;
    flow.readers[instruction->b]++;
    flow.readers[instruction->c]++;
  }
  int kept = 0;
  for (int index = 0; index < cell->instruction_count; index++) {
    const CellInstruction *next = &cell->instructions[index];
    if (next->operation == CELL_COPY && skip_copy(cell, next)) continue;
    if (next->operation == CELL_FORMULA &&
        (join_product(&flow, next, next->a, next->b) || join_product(&flow, next, next->b, next->a))) {
      continue;
    }
    cell->instructions[kept] = *next;
    flow.writers[next->result] = &cell->instructions[kept++];
  }
  cell->instruction_count = kept;
}

static int largest(int a, int b) { return a > b ? a : b; }

/* A product reads whole rows, so it comes a phase later than what it reads. */
static void find_phases(Cell *cell, int *phases) {
  bool computed[CELL_MAX_ARRAYS] = {0};
  cell->phase_count = 1;
  for (int index = 0; index < cell->instruction_count; index++) {
    const CellInstruction *instruction = &cell->instructions[index];
    int phase = largest(phases[instruction->a], phases[instruction->b]);
    if (instruction->operation == CELL_PRODUCT && computed[instruction->a]) {
      phase++;
      if (cell->arrays[instruction->a].place == CELL_TEMPORARY) cell->arrays[instruction->a].place = CELL_SHARED;
    }
    computed[instruction->result] = true;
    phases[instruction->result] = phase;
    cell->phase_count = largest(cell->phase_count, phase + 1);
  }
}

static void sort_instructions(Cell *cell, const int *phases) {
  CellInstruction unsorted[CELL_MAX_INSTRUCTIONS];
  memcpy(unsorted, cell->instructions, sizeof unsorted);
  for (int phase = 0, placed = 0; phase < cell->phase_count; phase++) {
    cell->phases[phase].begin = placed;
    for (int products = 1; products >= 0; products--) {
      for (const CellInstruction *next = unsorted; next < unsorted + cell->instruction_count; next++) {
        if (phases[next->result] != phase || (next->operation == CELL_PRODUCT) != products) continue;
        cell->instructions[placed++] = *next;
      }
      *(products ? &cell->phases[phase].products_end : &cell->phases[phase].end) = placed;
    }
  }
}

void cell_schedule(Cell *cell) {
  int phases[CELL_MAX_ARRAYS] = {0};
  merge_instructions(cell);
  find_phases(cell, phases);
  sort_instructions(cell, phases);
  cell->temporary_count = cell->shared_count = 0;
  for (CellArray *array = cell->arrays; array < cell->arrays + cell->array_count; array++) {
    if (array->place == CELL_TEMPORARY) array->index = cell->temporary_count++;
    if (array->place == CELL_SHARED) array->index = cell->shared_count++;
  }
}
