#include "kernels/cell_part.h"

#include <string.h>

static CellCursor strided_cursor(const CellPart *part, const CellArray *array, const void *data, size_t size) {
  size_t first = array->offset + part->rows.begin * array->row_stride + (array->wide ? part->cols.begin : 0);
  return (CellCursor){(uintptr_t)data + first * size, array->step_stride * size, SIZE_MAX, array->row_stride,
                      array->wide};
}

/* One matrix on even steps, and another on odd ones. */
static CellCursor matrix_cursor(const CellPart *part, const CellMemory *memory, size_t even, size_t odd) {
  const float *corner = cell_matrix(memory, even) + part->rows.begin * memory->row_stride + part->cols.begin;
  size_t distance = (uintptr_t)cell_matrix(memory, odd) - (uintptr_t)cell_matrix(memory, even);
  return (CellCursor){(uintptr_t)corner, distance, 1, memory->row_stride, true};
}

static CellCursor locate(const CellPart *part, const CellMemory *memory, const CellArray *array, float *temporaries) {
  size_t index = (size_t)array->index, width = align_up(part->cols.count, LINE_FLOATS);
  size_t first_shared = 2 * (size_t)memory->cell->state_count;
  switch (array->place) {
    case CELL_NUMBER:
      return (CellCursor){.origin = (uintptr_t)&array->number};
    case CELL_INPUT:
      return strided_cursor(part, array, memory->inputs[index], sizeof(float));
    case CELL_MASK:
      return strided_cursor(part, array, memory->inputs[index], sizeof(uint8_t));
    case CELL_OUTPUT:
      return strided_cursor(part, array, memory->outputs[index], sizeof(float));
    case CELL_STATE:
      return matrix_cursor(part, memory, 2 * index, 2 * index + 1);
    case CELL_NEXT_STATE:
      return matrix_cursor(part, memory, 2 * index + 1, 2 * index);
    case CELL_SHARED:
      return matrix_cursor(part, memory, first_shared + index, first_shared + index);
    case CELL_TEMPORARY:
      return (CellCursor){(uintptr_t)(temporaries + index * width), 0, 0, (size_t)memory->cell->temporary_count * width,
                          true};
    default:
      return (CellCursor){0};
  }
}

void cell_part_locate(CellPart *part, const CellMemory *memory, float *temporaries) {
  for (int index = 0; index < memory->cell->array_count; index++) {
    part->cursors[index] = locate(part, memory, &memory->cell->arrays[index], temporaries);
  }
}

static inline uintptr_t address_at(const CellCursor *cursor, size_t step) {
  return cursor->origin + (step & cursor->step_mask) * cursor->step_bytes;
}

static inline float *floats_at(const CellCursor *cursor, size_t step) { return (float *)address_at(cursor, step); }

static inline FormulaInput input_at(const CellCursor *cursor, size_t step) {
  return (FormulaInput){floats_at(cursor, step), cursor->row_stride, cursor->wide};
}

static void multiply(const CellPart *part, const CellMemory *memory, const CellInstruction *product, size_t step) {
  const CellCursor *a = &part->cursors[product->a], *b = &part->cursors[product->b], *c = &part->cursors[product->c];
  const CellCursor *result = &part->cursors[product->result];
  memory->products->multiply(&(CellProduct){
      .rows = part->rows.count,
      .depth = product->depth,
      .cols = part->cols.count,
      .input = (const float *)(address_at(a, step) - part->cols.begin * sizeof(float)),
      .panels = (const float *)memory->inputs[product->weights] + part->cols.begin * product->depth,
      .addends = {floats_at(b, step), floats_at(c, step)},
      .output = floats_at(result, step),
      .input_stride = a->row_stride,
      .addend_strides = {b->row_stride, c->row_stride},
      .output_stride = result->row_stride,
      .backwards = step % 2,
  });
}

static void copy_rows(const CellPart *part, const CellInstruction *copy, size_t step) {
  const CellCursor *mask = &part->cursors[copy->c], *result = &part->cursors[copy->result];
  const uint8_t *truths = (const uint8_t *)address_at(mask, step);
  for (size_t row = 0; row < part->rows.count; row++) {
    const CellCursor *source = &part->cursors[!truths || truths[row * mask->row_stride] ? copy->a : copy->b];
    memcpy(floats_at(result, step) + row * result->row_stride, floats_at(source, step) + row * source->row_stride,
           part->cols.count * sizeof(float));
  }
}

/* Odd steps take the weights in reverse, and so begin with those that are still in the first-level cache. */
void cell_part_run(const CellPart *part, const CellMemory *memory, const CellPhase *phase, size_t step) {
  const CellInstruction *instructions = memory->cell->instructions;
  for (int done = 0; done < phase->products_end - phase->begin; done++) {
    multiply(part, memory, &instructions[step % 2 ? phase->products_end - 1 - done : phase->begin + done], step);
  }
  for (const CellInstruction *next = instructions + phase->products_end; next < instructions + phase->end; next++) {
    if (next->operation == CELL_COPY) {
      copy_rows(part, next, step);
      continue;
    }
    const CellCursor *result = &part->cursors[next->result];
    memory->formulas->apply[next->formula](
        &(FormulaBlock){part->rows.count, part->cols.count, input_at(&part->cursors[next->a], step),
                        input_at(&part->cursors[next->b], step), floats_at(result, step), result->row_stride});
  }
}
