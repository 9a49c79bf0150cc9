/* The body of a recurrent loop as a program over float32 matrices of `rows` x `units`, run for a whole sequence.
 * A value that is several times as wide, such as the gates of an LSTM, is several such matrices. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/compute.h"
#include "kernels/elementwise.h"
#include "kernels/gemm.h"

enum { CELL_MAX_ARRAYS = 128, CELL_MAX_INSTRUCTIONS = 128 };

typedef enum {
  CELL_NOWHERE,
  CELL_NUMBER,
  CELL_INPUT,
  CELL_MASK, /* An input of bools, one for each row. */
  CELL_STATE,
  CELL_NEXT_STATE,
  CELL_OUTPUT,
  CELL_TEMPORARY,
  CELL_SHARED, /* A temporary that a product reads, and so every thread. Only cell_schedule makes these. */
} CellPlace;

/* In an input, a mask or an output, element (i, j) of step t lies
 * offset + t * step_stride + i * row_stride + (wide ? j : 0) elements in. The other places need only an index. */
typedef struct {
  CellPlace place;
  int index; /* Of the input, the output or the state. */
  size_t offset, step_stride, row_stride;
  bool wide;
  float number;
} CellArray;

/* Every operand is wide, but for a mask and for one of a formula's. */
typedef enum {
  CELL_FORMULA, /* formula(a, b), where b is a again if the formula takes only one. */
  CELL_PRODUCT, /* a x weights, plus b and c if there are any. Only an input may have another depth than `units`. */
  CELL_COPY,    /* a, but b in the rows where there is a mask c that is false. */
} CellOperation;

typedef struct {
  CellOperation operation;
  int result, a, b, c; /* Arrays, of which number 0 stands for none. */
  Formula formula;
  int weights; /* An input that cell_pack has written. */
  size_t depth;
} CellInstruction;

/* Instructions that need nothing of each other's columns. The products come first. */
typedef struct {
  int begin, products_end, end;
} CellPhase;

/* Each instruction writes a temporary of its own, or else is the one copy that fills a next state or an output. */
typedef struct {
  size_t steps, rows, units;
  int state_count; /* So many of the first inputs are the states' first values, and of the outputs their last. */
  int array_count, instruction_count;
  CellArray arrays[CELL_MAX_ARRAYS];
  CellInstruction instructions[CELL_MAX_INSTRUCTIONS];
  /* Set by cell_schedule: */
  int temporary_count, shared_count, phase_count;
  CellPhase phases[CELL_MAX_INSTRUCTIONS];
} Cell;

/* The floats that cell_pack writes for weights of depth x units. */
size_t cell_packed_floats(size_t depth, size_t units);
void cell_pack(size_t depth, size_t units, Matrix weights, float *packed);

/* Merges and orders the instructions, of which there is at least one. Comes once, before any run. */
void cell_schedule(Cell *cell);

typedef enum { CELL_FINISHED, CELL_STOPPED, CELL_OUT_OF_MEMORY } CellOutcome;

/* Outputs overlap no input. Every few milliseconds the calling thread asks `may_continue` whether to go on. */
CellOutcome cell_run(Compute *compute, const Cell *cell, const void *const *inputs, float *const *outputs,
                     int (*may_continue)(void *argument), void *argument);
