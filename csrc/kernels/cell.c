#include "kernels/cell.h"

#include <stdatomic.h>
#include <string.h>

#include "base/thread_pool.h"
#include "kernels/cell_part.h"

enum {
  LEAST_CYCLES_PER_HANDOFF = 1200, /* Of one part's work in a phase. Less does not repay splitting the columns. */
  LEAST_ROWS_PER_PART = CELL_TILE_ROWS,
  MOST_ROWS_PER_PART = 32,           /* So that its temporaries stay in the second-level cache, */
  CACHED_WEIGHT_FLOATS = 128 * 1024, /* and this many weights beside them. */
  SPINS_BEFORE_COVERING = 32,        /* How long a part's own thread has to claim it. */
  CYCLES_BETWEEN_CHECKS = 10000000,
};

size_t cell_packed_floats(size_t depth, size_t units) {
  return saturating_mul(depth, padded_cols(strip_kernels(), units));
}

void cell_pack(size_t depth, size_t units, Matrix weights, float *packed) {
  pack_panels(depth, units, (Span){0, depth}, weights, packed);
}

/* A tick is one phase of one step. The counts of ticks have a pair of cache lines each, since other threads watch
 * `finished` all the time, and `claimed` only when they grow impatient. */
typedef struct {
  _Alignas(MEMORY_ALIGNMENT) atomic_size_t claimed;
  char apart[2 * CACHE_LINE];
  _Alignas(MEMORY_ALIGNMENT) atomic_size_t finished;
  char further[CACHE_LINE];
  _Alignas(MEMORY_ALIGNMENT) CellPart part;
} Task;

typedef struct {
  CellMemory memory;
  Task *tasks;
  size_t row_parts, column_parts; /* One of the two is 1. */
  size_t step_cost;
  Span steps; /* Those to run now. */
} Job;

static void divide_work(Job *job, size_t threads) {
  const Cell *cell = job->memory.cell;
  size_t lines = divide_up(cell->units, LINE_FLOATS), depth = 0;
  for (int index = 0; index < cell->instruction_count; index++) depth += cell->instructions[index].depth;
  /* A line of weights takes about a cycle to arrive, and half of one for each row. */
  job->step_cost =
      lines * depth * (cell->rows + 2) / 2 + (size_t)cell->instruction_count * (20 + 4 * cell->rows * lines);
  size_t by_columns = size_min(size_min(threads, panel_count(strip_kernels(), cell->units)),
                               job->step_cost / (size_t)cell->phase_count / LEAST_CYCLES_PER_HANDOFF);
  size_t by_rows = size_min(align_up(divide_up(cell->rows, MOST_ROWS_PER_PART), threads),
                            size_max(cell->rows / LEAST_ROWS_PER_PART, 1));
  bool splits_columns = by_columns > by_rows || (by_columns == by_rows && depth * cell->units > CACHED_WEIGHT_FLOATS);
  job->row_parts = splits_columns ? 1 : by_rows;
  job->column_parts = splits_columns ? by_columns : 1;
}

static bool lay_out(Job *job, Compute *compute) {
  const Cell *cell = job->memory.cell;
  size_t parts = job->row_parts * job->column_parts, matrices = (size_t)(2 * cell->state_count + cell->shared_count);
  size_t stride = job->memory.row_stride = align_up(cell->units, LINE_FLOATS);
  size_t row_floats = matrices * stride + (size_t)cell->temporary_count * (stride + job->column_parts * LINE_FLOATS);
  job->tasks = compute_scratch(compute, parts * sizeof(Task) + cell->rows * row_floats * sizeof(float));
  if (!job->tasks) return false;
  job->memory.matrices = (float *)(job->tasks + parts);
  float *temporaries = cell_matrix(&job->memory, matrices);
  for (size_t index = 0; index < parts; index++) {
    CellPart *part = &job->tasks[index].part;
    atomic_init(&job->tasks[index].claimed, 0);
    atomic_init(&job->tasks[index].finished, 0);
    part->rows = row_part(cell->rows, CELL_TILE_ROWS, job->row_parts, index % job->row_parts);
    part->cols = column_part(strip_kernels(), cell->units, job->column_parts, index % job->column_parts);
    cell_part_locate(part, &job->memory, temporaries);
    temporaries += part->rows.count * (size_t)cell->temporary_count * align_up(part->cols.count, LINE_FLOATS);
  }
  return true;
}

/* Rows need nothing of each other, so each part goes through the steps on its own. */
static void run_rows(void *argument, size_t begin, size_t end, int thread __attribute__((unused))) {
  const Job *job = argument;
  const Cell *cell = job->memory.cell;
  for (size_t index = begin; index < end; index++) {
    for (size_t step = job->steps.begin; step < job->steps.begin + job->steps.count; step++) {
      for (int phase = 0; phase < cell->phase_count; phase++) {
        cell_part_run(&job->tasks[index].part, &job->memory, &cell->phases[phase], step);
      }
    }
  }
}

typedef struct {
  size_t number, step;
  const CellPhase *phase;
} Tick;

static bool run_if_unclaimed(const Job *job, Task *task, const Tick *tick) {
  size_t expected = tick->number;
  if (atomic_load_explicit(&task->claimed, memory_order_relaxed) != expected ||
      !atomic_compare_exchange_strong(&task->claimed, &expected, tick->number + 1)) {
    return false;
  }
  cell_part_run(&task->part, &job->memory, tick->phase, tick->step);
  atomic_store_explicit(&task->finished, tick->number + 1, memory_order_release);
  return true;
}

/* Returns once every part has finished the tick, and says whether this thread had to cover for another. It waits only
 * for a part that some thread is computing. */
static bool complete_tick(const Job *job, size_t home, const Tick *tick, bool was_covering) {
  bool covered = false;
  run_if_unclaimed(job, &job->tasks[home], tick);
  for (Task *task = job->tasks; task < job->tasks + job->column_parts; task++) {
    for (unsigned spins = 1; atomic_load_explicit(&task->finished, memory_order_acquire) <= tick->number; spins++) {
      if ((was_covering || covered || spins % SPINS_BEFORE_COVERING == 0) && run_if_unclaimed(job, task, tick)) {
        covered = true;
      } else {
        spin_relax(spins);
      }
    }
  }
  return covered;
}

/* Each thread keeps to the columns whose weights are in its cache. One that comes late passes quickly over the ticks
 * that the others have done for it. */
static void run_columns(void *argument, size_t home, size_t end __attribute__((unused)),
                        int thread __attribute__((unused))) {
  const Job *job = argument;
  const Cell *cell = job->memory.cell;
  Tick tick = {.number = job->steps.begin * (size_t)cell->phase_count};
  bool is_covering = false;
  for (tick.step = job->steps.begin; tick.step < job->steps.begin + job->steps.count; tick.step++) {
    for (tick.phase = cell->phases; tick.phase < cell->phases + cell->phase_count; tick.phase++, tick.number++) {
      is_covering = complete_tick(job, home, &tick, is_covering);
    }
  }
}

static void copy_state(const Cell *cell, float *target, size_t target_stride, const float *source, size_t stride) {
  for (size_t row = 0; row < cell->rows; row++) {
    memcpy(target + row * target_stride, source + row * stride, cell->units * sizeof(float));
  }
}

CellOutcome cell_run(Compute *compute, const Cell *cell, const void *const *inputs, float *const *outputs,
                     int (*may_continue)(void *argument), void *argument) {
  Job job = {.memory = {cell, inputs, outputs, .formulas = formula_kernels(), .products = cell_product_kernels()}};
  divide_work(&job, (size_t)compute->threads);
  if (!lay_out(&job, compute)) return CELL_OUT_OF_MEMORY;
  size_t parts = job.row_parts * job.column_parts, states = (size_t)cell->state_count, stride = job.memory.row_stride;
  for (size_t state = 0; state < states; state++) {
    copy_state(cell, cell_matrix(&job.memory, 2 * state), stride, inputs[state], cell->units);
  }
  for (; job.steps.begin < cell->steps; job.steps.begin += job.steps.count) {
    if (job.steps.begin && !may_continue(argument)) return CELL_STOPPED;
    job.steps.count = size_min(divide_up(CYCLES_BETWEEN_CHECKS, job.step_cost), cell->steps - job.steps.begin);
    parallel_for(compute->threads, parts, divide_up(job.steps.count * job.step_cost, parts),
                 job.column_parts > 1 ? run_columns : run_rows, &job);
  }
  for (size_t state = 0; state < states; state++) {
    copy_state(cell, outputs[state], cell->units, cell_matrix(&job.memory, 2 * state + cell->steps % 2), stride);
  }
  return CELL_FINISHED;
}
