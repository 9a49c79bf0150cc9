/* Some rows and columns of a cell's matrices, which one thread computes at a time. */
#pragma once
#include <stdint.h>

#include "kernels/cell.h"
#include "kernels/cell_product.h"
#include "kernels/formulas.h"

/* At step t, the part's first element lies at the address origin + (t & step_mask) * step_bytes. */
typedef struct {
  uintptr_t origin;
  size_t step_bytes, step_mask, row_stride;
  bool wide;
} CellCursor;

/* What the parts of one run share. */
typedef struct {
  const Cell *cell;
  const void *const *inputs;
  float *const *outputs;
  float *matrices;   /* Two for each state, which take turns, and then the shared ones. */
  size_t row_stride; /* Of those. */
  const FormulaKernels *formulas;
  const CellProductKernels *products;
} CellMemory;

typedef struct {
  Span rows, cols; /* The columns are whole panels. */
  CellCursor cursors[CELL_MAX_ARRAYS];
} CellPart;

static inline float *cell_matrix(const CellMemory *memory, size_t index) {
  return memory->matrices + index * memory->cell->rows * memory->row_stride;
}

/* Given the rows and the columns. Each row of `temporaries` has room for all of the cell's, in whole cache lines. */
void cell_part_locate(CellPart *part, const CellMemory *memory, float *temporaries);

void cell_part_run(const CellPart *part, const CellMemory *memory, const CellPhase *phase, size_t step);
