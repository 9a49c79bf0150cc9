#include "kernels/elementwise.h"

#include <string.h>

#include "base/thread_pool.h"
#include "kernels/formulas.h"

enum {
  WORKSPACE_FLOATS = 8192,
  PIECE_FLOATS = 1024,      /* So that a chain's inputs, intermediates and output share the first-level cache. */
  LONE_PIECE_FLOATS = 4096, /* When nothing is read twice. */
  LINE_FLOATS = MEMORY_ALIGNMENT / sizeof(float),
  NARROW_COLS = 48, /* A shorter row that repeats is tiled, so that its readers see one long row. */
  TILED_ROWS = 16,  /* Fewer rows do not repay tiling. */
};

static size_t formula_cost(const Instruction *instruction) {
  switch (instruction->formula) {
    case FORMULA_POW:
      return instruction->b.kind == SOURCE_CONSTANT && (instruction->b.constant == 2 || instruction->b.constant == 3)
                 ? 3
                 : 300;
    case FORMULA_DIV:
    case FORMULA_SQRT:
    case FORMULA_RECIPROCAL:
    case FORMULA_SOFTSIGN:
      return 8;
    case FORMULA_RSQRT:
    case FORMULA_EXP:
    case FORMULA_SIGMOID:
    case FORMULA_SWISH:
    case FORMULA_ERF:
    case FORMULA_ELU:
    case FORMULA_SELU:
    case FORMULA_GELU_ERF:
    case FORMULA_GELU_TANH:
      return 14;
    case FORMULA_LOG:
    case FORMULA_TANH:
    case FORMULA_ERFC:
    case FORMULA_GELU_ERFC:
    case FORMULA_SOFTPLUS:
    case FORMULA_LOG1P:
    case FORMULA_SIN:
    case FORMULA_COS:
      return 22;
    default:
      return 3;
  }
}

size_t program_cost(const Program *program) {
  size_t cost = 0;
  for (int index = 0; index < program->count; index++) cost += formula_cost(&program->instructions[index]);
  return cost;
}

static const Source *second_source(const Instruction *instruction) {
  return instruction->formula < FORMULA_FIRST_UNARY ? &instruction->b : &instruction->a;
}

/* A program with a place in the workspace for each result. */
typedef struct {
  const Program *program;
  const FormulaKernels *kernels;
  uint8_t slots[PROGRAM_MAX_INSTRUCTIONS];
  size_t slot_count, slot_floats;
} Schedule;

/* Goes backwards, so a result takes its slot at its last reader and gives it up where it is made. No instruction
 * writes a slot that it reads, because its inputs may be narrower than its result. */
static void schedule_program(Schedule *schedule, const Program *program) {
  schedule->program = program;
  schedule->kernels = formula_kernels();
  uint32_t placed = 0, busy = 0, ever_busy = 0;
  for (int index = program->count - 1; index >= 0; index--) {
    const Instruction *instruction = &program->instructions[index];
    const Source itself = {.kind = SOURCE_RESULT, .index = index};
    const Source *touched[] = {&itself, &instruction->a, second_source(instruction)};
    for (int i = 0; i < 3; i++) {
      if (touched[i]->kind != SOURCE_RESULT || placed >> touched[i]->index & 1) continue;
      int slot = __builtin_ctz(~busy);
      schedule->slots[touched[i]->index] = (uint8_t)slot;
      placed |= 1u << touched[i]->index;
      busy |= 1u << slot;
    }
    ever_busy |= busy;
    busy &= ~(1u << schedule->slots[index]);
  }
  schedule->slot_count = (size_t)__builtin_ctz(~ever_busy);
}

/* The largest size, up to `wanted`, at which the slots fit in the workspace. */
static size_t fitting_slot_floats(size_t slot_count, size_t wanted) {
  while (wanted * slot_count > WORKSPACE_FLOATS) wanted /= 2;
  return wanted;
}

typedef struct {
  size_t rows, cols;
} Extent;

/* Cuts a matrix into pieces of at most `floats` elements: whole rows, or else even parts of one row. */
static Extent piece_extent(Extent whole, size_t floats) {
  if (whole.rows * whole.cols <= floats) return whole;
  if (whole.cols > floats) {
    return (Extent){1, align_up(divide_up(whole.cols, divide_up(whole.cols, floats)), LINE_FLOATS)};
  }
  size_t rows = floats / whole.cols;
  return (Extent){rows > LINE_FLOATS ? rows / LINE_FLOATS * LINE_FLOATS : rows, whole.cols};
}

static FormulaInput resolve(const Source *source, const FormulaInput *operands, const FormulaInput *results) {
  if (source->kind == SOURCE_CONSTANT) return (FormulaInput){&source->constant, 0, false};
  return (source->kind == SOURCE_OPERAND ? operands : results)[source->index];
}

/* Turns a block into one long row if its layout allows, and makes sure that one of its inputs is wide. */
static void straighten(FormulaBlock *block) {
  FormulaInput *a = &block->a, *b = &block->b;
  size_t cols = block->cols;
  bool a_flat = a->row_stride == (a->wide ? cols : 0) || (cols == 1 && a->row_stride <= 1);
  bool b_flat = b->row_stride == (b->wide ? cols : 0) || (cols == 1 && b->row_stride <= 1);
  if (block->rows > 1 && a_flat && b_flat && block->output_stride == cols) {
    a->wide = a->row_stride != 0;
    b->wide = b->row_stride != 0;
    block->cols *= block->rows;
    block->rows = 1;
  }
  a->wide |= !b->wide;
}

static void broadcast(FormulaInput input, Extent extent, float *output, size_t output_stride) {
  for (size_t row = 0; row < extent.rows; row++) {
    for (size_t col = 0; col < extent.cols; col++) {
      output[row * output_stride + col] = input.data[row * input.row_stride + col * input.wide];
    }
  }
}

/* Each result is only as large as its inputs make it, so a formula of per-row values is evaluated once a row. */
static void evaluate_piece(const Schedule *schedule, const FormulaInput *operands, Extent piece, float *workspace,
                           float *output, size_t output_stride) {
  FormulaInput results[PROGRAM_MAX_INSTRUCTIONS];
  int last = schedule->program->count - 1;
  for (int index = 0; index <= last; index++) {
    const Instruction *instruction = &schedule->program->instructions[index];
    FormulaInput a = resolve(&instruction->a, operands, results);
    FormulaInput b = resolve(second_source(instruction), operands, results);
    bool tall = a.row_stride || b.row_stride, wide = a.wide || b.wide;
    size_t rows = tall ? piece.rows : 1, cols = wide ? piece.cols : 1;
    bool fills_output = index == last && rows == piece.rows && cols == piece.cols;
    float *target = fills_output ? output : workspace + schedule->slots[index] * schedule->slot_floats;
    FormulaBlock block = {rows, cols, a, b, target, fills_output ? output_stride : cols};
    straighten(&block);
    schedule->kernels->apply[instruction->formula](&block);
    results[index] = (FormulaInput){target, tall ? cols : 0, wide};
    if (index == last && !fills_output) broadcast(results[index], piece, output, output_stride);
  }
}

void program_apply_in_place(const Program *program, size_t rows, size_t cols, float *block, size_t stride) {
  if (rows == 0 || cols == 0) return;
  _Alignas(MEMORY_ALIGNMENT) float workspace[WORKSPACE_FLOATS];
  Schedule schedule;
  schedule_program(&schedule, program);
  schedule.slot_floats =
      fitting_slot_floats(schedule.slot_count, program->count > 1 ? PIECE_FLOATS : LONE_PIECE_FLOATS);
  Extent most = piece_extent((Extent){rows, cols}, schedule.slot_floats);
  for (size_t row = 0; row < rows; row += most.rows) {
    for (size_t col = 0; col < cols; col += most.cols) {
      float *corner = block + row * stride + col;
      Extent piece = {size_min(most.rows, rows - row), size_min(most.cols, cols - col)};
      evaluate_piece(&schedule, &(FormulaInput){corner, stride, true}, piece, workspace, corner, stride);
    }
  }
}

/* Neighbouring output axes along which the same operands vary. */
typedef struct {
  size_t size;
  unsigned varying; /* A bit for each operand. */
  size_t strides[PROGRAM_MAX_OPERANDS];
} Axis;

/* Axes count from the innermost: the columns and the rows of a matrix, then those that choose the matrix. */
typedef struct {
  Schedule schedule;
  int operand_count, rank;
  const Operand *operands;
  float *output;
  Axis axes[PROGRAM_MAX_RANK];
  unsigned tiled; /* A bit for each operand that has a tile, in the slots after the schedule's. */
  Extent most;
  size_t row_pieces, col_pieces;
} Run;

/* Leaves at least two axes, and returns the number of matrices. */
static size_t collapse_axes(Run *run, int rank, const int64_t *dims) {
  size_t strides[PROGRAM_MAX_OPERANDS], matrices = 1;
  for (int operand = 0; operand < PROGRAM_MAX_OPERANDS; operand++) strides[operand] = 1;
  run->axes[0] = run->axes[1] = (Axis){.size = 1};
  run->rank = 0;
  for (int depth = 1; depth <= rank; depth++) {
    Axis axis = {.size = (size_t)dims[rank - depth]};
    if (axis.size == 1) continue;
    for (int index = 0; index < run->operand_count; index++) {
      const Operand *operand = &run->operands[index];
      if (depth > operand->rank || operand->dims[operand->rank - depth] == 1) continue;
      axis.varying |= 1u << index;
      axis.strides[index] = strides[index];
      strides[index] *= axis.size;
    }
    if (run->rank && run->axes[run->rank - 1].varying == axis.varying) {
      run->axes[run->rank - 1].size *= axis.size;
    } else {
      run->axes[run->rank++] = axis;
    }
    if (run->rank > 2) matrices *= axis.size;
  }
  return matrices;
}

/* Fills `floats` floats with copies of a row. */
static void tile_row(const float *row, size_t cols, float *tile, size_t floats) {
  memcpy(tile, row, cols * sizeof(float));
  for (size_t done = cols; done < floats; done *= 2) {
    memcpy(tile + done, tile, size_min(done, floats - done) * sizeof(float));
  }
}

/* The operands of one matrix, at its first element. */
static void locate_matrix(const Run *run, size_t matrix, float *workspace, FormulaInput *inputs) {
  const Axis *cols = &run->axes[0], *rows = &run->axes[1];
  for (int index = 0; index < run->operand_count; index++) {
    inputs[index] = (FormulaInput){run->operands[index].data, rows->strides[index], cols->strides[index] != 0};
  }
  for (const Axis *axis = &run->axes[2]; matrix; matrix /= axis->size, axis++) {
    for (int index = 0; index < run->operand_count; index++) {
      inputs[index].data += matrix % axis->size * axis->strides[index];
    }
  }
  size_t slot = run->schedule.slot_count;
  for (unsigned left = run->tiled; left; left &= left - 1) {
    FormulaInput *input = &inputs[__builtin_ctz(left)];
    float *tile = workspace + slot++ * run->schedule.slot_floats;
    tile_row(input->data, cols->size, tile, run->most.rows * cols->size);
    *input = (FormulaInput){tile, cols->size, true};
  }
}

static void run_pieces(void *argument, size_t begin, size_t end, int thread __attribute__((unused))) {
  const Run *run = argument;
  _Alignas(MEMORY_ALIGNMENT) float workspace[WORKSPACE_FLOATS];
  size_t rows = run->axes[1].size, cols = run->axes[0].size, matrix = 0, row = 0, col = 0;
  if (begin) {
    col = begin % run->col_pieces * run->most.cols;
    row = begin / run->col_pieces % run->row_pieces * run->most.rows;
    matrix = begin / run->col_pieces / run->row_pieces;
  }
  for (size_t left = end - begin; left; matrix++, row = 0) {
    FormulaInput origins[PROGRAM_MAX_OPERANDS], inputs[PROGRAM_MAX_OPERANDS];
    locate_matrix(run, matrix, workspace, origins);
    for (; left && row < rows; row += run->most.rows, col = 0) {
      for (; left && col < cols; col += run->most.cols, left--) {
        for (int index = 0; index < run->operand_count; index++) {
          inputs[index] = origins[index];
          if (!(run->tiled >> index & 1))
            inputs[index].data += row * origins[index].row_stride + col * origins[index].wide;
        }
        Extent piece = {size_min(run->most.rows, rows - row), size_min(run->most.cols, cols - col)};
        evaluate_piece(&run->schedule, inputs, piece, workspace, run->output + (matrix * rows + row) * cols + col,
                       cols);
      }
    }
  }
}

void program_run(Compute *compute, const Program *program, int operand_count, const Operand *operands, int rank,
                 const int64_t *dims, float *output) {
  Run run;
  run.operand_count = operand_count;
  run.operands = operands;
  run.output = output;
  size_t matrices = collapse_axes(&run, rank, dims);
  Extent whole = {run.axes[1].size, run.axes[0].size};
  run.tiled = whole.cols < NARROW_COLS && whole.rows >= TILED_ROWS ? run.axes[0].varying & ~run.axes[1].varying : 0;
  schedule_program(&run.schedule, program);
  size_t slot_count = run.schedule.slot_count + (run.tiled ? (size_t)__builtin_popcount(run.tiled) : 0);
  run.schedule.slot_floats = fitting_slot_floats(slot_count, slot_count > 1 ? PIECE_FLOATS : LONE_PIECE_FLOATS);
  run.most = piece_extent(whole, run.schedule.slot_floats);
  run.row_pieces = divide_up(whole.rows, run.most.rows);
  run.col_pieces = divide_up(whole.cols, run.most.cols);
  /* Beside the arithmetic: moving each array through the caches, and setting up each instruction. */
  size_t line_cost = program_cost(program) + (size_t)operand_count + 1;
  size_t piece_cost = divide_up(run.most.rows * run.most.cols, LINE_FLOATS) * line_cost + 30 * (size_t)program->count;
  parallel_for(compute->threads, matrices * run.row_pieces * run.col_pieces, piece_cost, run_pieces, &run);
}
