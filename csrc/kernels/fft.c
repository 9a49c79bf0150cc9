#include "kernels/fft.h"

#include "base/thread_pool.h"
#include "kernels/fft_lines.h"

enum {
  AXES = 1 + FFT_MAX_RANK, /* Every array is seen as the batch and three more, the first of which may be 1. */
  LAST = AXES - 1,
  SHORT_LINE = 1 << 13,  /* Up to here, lanes without a line waste little memory. */
  CYCLES_PER_POINT = 40, /* For a whole group of lines. */
};

/* Strides count real numbers. */
typedef struct {
  char *data;
  size_t strides[AXES];
} Array;

/* The transforms of all lines along one axis. */
typedef struct {
  FftKind kind;
  int axis;
  Array input, output;
  const size_t *extents;
  size_t line_count;
  const FftLineKernel *kernel;
  FftPlan plan;
  char *work;
  size_t work_size; /* For each thread. */
} Sweep;

static Array dense_array(const void *data, const size_t *dims, size_t reals_per_element) {
  Array array = {.data = (char *)data, .strides[LAST] = reals_per_element};
  for (int axis = LAST; axis > 0; axis--) array.strides[axis - 1] = array.strides[axis] * dims[axis];
  return array;
}

static void add_line(const Sweep *sweep, size_t line, FftLines *lines) {
  size_t from = 0, to = 0;
  for (int axis = LAST; axis >= 0; axis--) {
    if (axis == sweep->axis || sweep->extents[axis] == 1) continue;
    size_t index = line % sweep->extents[axis];
    line /= sweep->extents[axis];
    from += index * sweep->input.strides[axis];
    to += index * sweep->output.strides[axis];
  }
  lines->inputs[lines->count] = sweep->input.data + from * sweep->kernel->real_size;
  lines->outputs[lines->count++] = sweep->output.data + to * sweep->kernel->real_size;
}

static void sweep_groups(void *argument, size_t begin, size_t end, int thread) {
  const Sweep *sweep = argument;
  const size_t width = sweep->kernel->width;
  FftLines lines = {.input_step = sweep->input.strides[sweep->axis], .output_step = sweep->output.strides[sweep->axis]};
  for (size_t line = begin * width; line < end * width; line += width) {
    lines.count = 0;
    while (lines.count < size_min(width, sweep->line_count - line)) add_line(sweep, line + lines.count, &lines);
    sweep->kernel->transform(&sweep->plan, sweep->kind, &lines, sweep->work + thread * sweep->work_size);
  }
}

static const FftLineKernel *choose_kernel(bool is_double, size_t line_count, size_t length) {
  const FftLineKernel *wide = is_double ? fft_lanes_f64() : fft_lanes_f32();
  if (line_count >= (length <= SHORT_LINE ? 2 : wide->width)) return wide;
  return is_double ? &fft_scalar_f64 : &fft_scalar_f32;
}

static bool run_sweep(Compute *compute, bool is_double, size_t length, Sweep sweep) {
  sweep.line_count = 1;
  for (int axis = 0; axis < AXES; axis++) sweep.line_count *= axis == sweep.axis ? 1 : sweep.extents[axis];
  sweep.kernel = choose_kernel(is_double, sweep.line_count, length);
  sweep.plan = fft_plan_outline(length, sweep.kind == FFT_FROM_REAL || sweep.kind == FFT_TO_REAL);
  sweep.work_size = align_up(fft_work_size(sweep.kernel, &sweep.plan), MEMORY_ALIGNMENT);

  size_t groups = divide_up(sweep.line_count, sweep.kernel->width), threads = size_min(compute->threads, groups);
  size_t all_work = saturating_mul(threads, size_max(sweep.work_size, fft_plan_work_size(&sweep.plan)));
  sweep.work = compute_scratch(compute, saturating_add(all_work, fft_plan_tables_size(&sweep.plan)));
  if (!sweep.work) return false;
  fft_plan_fill(&sweep.plan, sweep.work + all_work, sweep.work);
  parallel_for((int)threads, groups, sweep.plan.size * CYCLES_PER_POINT, sweep_groups, &sweep);
  return true;
}

/* The complex transforms along every axis but the last. Only the first of them reads the input. */
static bool sweep_leading_axes(Compute *compute, const Fft *fft, Sweep sweep) {
  sweep.kind = fft->kind == FFT_FORWARD || fft->kind == FFT_FROM_REAL ? FFT_FORWARD : FFT_INVERSE;
  for (sweep.axis = AXES - fft->rank; sweep.axis < LAST; sweep.axis++, sweep.input = sweep.output) {
    if (!run_sweep(compute, fft->is_double, sweep.extents[sweep.axis], sweep)) return false;
  }
  return true;
}

static void spell_dims(const Fft *fft, const size_t *inner, size_t *dims) {
  dims[0] = fft->batch;
  for (int axis = 1, first = AXES - fft->rank; axis < AXES; axis++) dims[axis] = axis < first ? 1 : inner[axis - first];
}

bool fft_run(Compute *compute, const Fft *fft, const void *input, void *output) {
  size_t input_dims[AXES], lengths[AXES], bins[AXES];
  spell_dims(fft, fft->input_dims, input_dims);
  spell_dims(fft, fft->lengths, lengths);
  spell_dims(fft, fft->lengths, bins);
  if (fft->kind == FFT_FROM_REAL || fft->kind == FFT_TO_REAL) bins[LAST] = lengths[LAST] / 2 + 1;

  Sweep last = {.kind = fft->kind, .axis = LAST, .extents = bins};
  last.input = dense_array(input, input_dims, fft->kind == FFT_FROM_REAL ? 1 : 2);
  if (fft->kind != FFT_TO_REAL) {
    last.output = dense_array(output, bins, 2);
    return run_sweep(compute, fft->is_double, lengths[LAST], last) &&
           sweep_leading_axes(compute, fft, (Sweep){.input = last.output, .output = last.output, .extents = bins});
  }
  last.output = dense_array(output, lengths, 1);
  if (fft->rank == 1) return run_sweep(compute, fft->is_double, lengths[LAST], last);

  /* The last axis comes last here, and the spectrum until then does not fit in the output. */
  Sweep leading = {.input = last.input, .output = dense_array(NULL, bins, 2), .extents = bins};
  leading.output.data = memory_alloc(fft->batch * leading.output.strides[0] * (fft->is_double ? 8 : 4));
  last.input = leading.output;
  bool done = leading.output.data && sweep_leading_axes(compute, fft, leading) &&
              run_sweep(compute, fft->is_double, lengths[LAST], last);
  memory_free(leading.output.data);
  return done;
}
