#include "kernels/conv_chain.h"

#include <string.h>

#include "base/thread_pool.h"
#include "kernels/conv_forms.h"
#include "kernels/reduce_block.h"
#include "kernels/thread_scratch.h"

enum {
  MOST_STAGES = CHAIN_MOST_CONVOLUTIONS + 1, /* The prologue is the first. */
  LEAST_CHAINED_FLOATS = 16 * 1024,          /* Of one array, for each thread. */
  WANTED_RING_FLOATS = 40 * 1024,            /* All of a thread's rings together. */
  MOST_RING_FLOATS = 160 * 1024,
  LEAST_BAND_PIXELS = 48, /* Fewer do not repay fetching the weights. */
  MOST_REACH = 16,
  MOST_REPEATED_PERCENT = 12, /* Passing lines between cores can cost as much. */
  IMAGES_PER_THREAD = 4,      /* With this many, whole images divide evenly enough. */
};

/* A stage makes up to `band` lines at a time. All but the last write them to a ring of `ring` lines. */
typedef struct {
  size_t line_floats, band, ring, ring_offset;
} Stage;

/* A task is one of the parts of one image. Stage s > 0 is convolution s - 1. */
typedef struct {
  const ConvChain *chain;
  const ChainArrays *arrays;
  Stage stages[MOST_STAGES];
  size_t parts, ring_floats, thread_floats, kernel_bytes;
  float *scratch, *sums; /* The latter has a row for each task. */
} ChainJob;

typedef struct {
  const ChainJob *job;
  size_t image;
  float *rings, *sums;
  Compute compute;
  /* For each stage, the next line to make, and the one at the start of its ring. */
  size_t next[MOST_STAGES], origin[MOST_STAGES];
} ChainTask;

static size_t reach(const WindowAxis *axis) { return (axis->taps - 1) * axis->dilation + 1; }

static const ConvGeometry *last_geometry(const ConvChain *chain) { return &chain->geometries[chain->count - 1]; }

/* Whether every window meets the input, and no line of input lies between two windows. */
static bool slides_closely(const WindowAxis *axis) {
  return reach(axis) <= MOST_REACH && axis->stride <= reach(axis) && axis->padding < reach(axis) &&
         (axis->output - 1) * axis->stride < axis->padding + axis->input;
}

bool conv_can_be_chained(const ConvGeometry *geometry) {
  bool repeats_channels = conv_is_depthwise(geometry) && geometry->out_channels != geometry->in_channels;
  if (geometry->is_transposed) return false;
  return maps_one_to_one(&geometry->depth) && geometry->depth.input == 1 && !repeats_channels &&
         !geometry->uses_bfloat16 && slides_closely(&geometry->height) && slides_closely(&geometry->width) &&
         !winograd_tile_size(geometry);
}

bool is_worth_chaining(size_t floats, int threads) { return floats / (size_t)threads > LEAST_CHAINED_FLOATS; }

static size_t parts_per_image(const ConvChain *chain, size_t threads) {
  const ConvGeometry *last = last_geometry(chain);
  size_t parts = 1;
  while (last->batch < IMAGES_PER_THREAD * threads && last->batch * parts % threads) parts++;
  return size_min(parts, last->height.output);
}

static void size_rings(ChainJob *job, size_t band) {
  const ConvChain *chain = job->chain;
  job->stages[chain->count] =
      (Stage){last_geometry(chain)->width.output * last_geometry(chain)->out_channels, band, 0, 0};
  job->ring_floats = 0;
  for (int stage = chain->count - 1; stage >= !chain->prologue; stage--) {
    const ConvGeometry *reader = &chain->geometries[stage];
    size_t ring = size_min((band - 1) * reader->height.stride + reach(&reader->height), reader->height.input);
    band = size_min(band * reader->height.stride, ring);
    job->stages[stage] = (Stage){reader->width.input * reader->in_channels, band, ring, job->ring_floats};
    job->ring_floats += align_up(ring * job->stages[stage].line_floats, LINE_FLOATS);
  }
}

static ChainJob plan_chain(const ConvChain *chain, int threads) {
  ChainJob job = {.chain = chain, .parts = parts_per_image(chain, (size_t)threads)};
  const ConvGeometry *last = last_geometry(chain);
  size_t lines = divide_up(last->height.output, job.parts);
  size_t band = size_min(divide_up(LEAST_BAND_PIXELS, last->width.output), lines);
  for (; band < lines; band++) {
    size_rings(&job, band + 1);
    if (job.ring_floats + (band + 1) * job.stages[chain->count].line_floats > WANTED_RING_FLOATS) break;
  }
  size_rings(&job, band);
  return job;
}

/* In multiplications, with some for storing each output. */
static double line_work(const ConvGeometry *geometry) {
  size_t depth = filter_taps(geometry) * geometry->in_channels / geometry->groups;
  return (double)(geometry->width.output * geometry->out_channels) * (double)(depth + 8);
}

bool conv_chain_is_efficient(const ConvChain *chain, int threads) {
  ChainJob job = plan_chain(chain, threads);
  size_t batch = last_geometry(chain)->batch;
  double lines = (double)divide_up(last_geometry(chain)->height.output, job.parts), needed = 0, done = 0;
  double shared_edges = (double)(job.parts - 1) / (double)job.parts;
  for (const ConvGeometry *geometry = last_geometry(chain) + 1; geometry-- != chain->geometries;) {
    needed += (double)(batch * geometry->height.output) * line_work(geometry);
    done += (double)align_up(batch * job.parts, (size_t)threads) * lines * line_work(geometry);
    lines = lines * (double)geometry->height.stride +
            shared_edges * (double)(reach(&geometry->height) - geometry->height.stride);
  }
  bool divides_well =
      batch >= IMAGES_PER_THREAD * (size_t)threads || done * 100 <= needed * (100 + MOST_REPEATED_PERCENT);
  return divides_well && job.ring_floats <= MOST_RING_FLOATS;
}

static void run_prologue(ChainTask *task, Span lines, float *output) {
  const ConvChain *chain = task->job->chain;
  const ConvGeometry *first = chain->geometries;
  const int64_t dims[] = {(int64_t)(lines.count * first->width.input), (int64_t)first->in_channels};
  size_t first_pixel = (task->image * first->height.input + lines.begin) * first->width.input;
  Operand operands[PROGRAM_MAX_OPERANDS];
  for (int i = 0; i < chain->operand_count; i++) {
    bool varies = chain->covers[i] == COVER_EVERY_PIXEL;
    size_t row = varies ? first_pixel : chain->covers[i] == COVER_EACH_IMAGE ? task->image : 0;
    operands[i] = (Operand){task->job->arrays->operands[i] + row * first->in_channels, 1 + varies, dims + !varies};
  }
  program_run(&task->compute, chain->prologue, chain->operand_count, operands, 2, dims, output);
}

/* The lines of input under some lines of output. */
static Span lines_read(const WindowAxis *axis, Span lines) {
  size_t begin = lines.begin * axis->stride, end = begin + (lines.count - 1) * axis->stride + reach(axis);
  begin = size_min(size_max(begin, axis->padding) - axis->padding, axis->input);
  return (Span){begin, size_min(size_max(end, axis->padding) - axis->padding, axis->input) - begin};
}

static void make_lines(ChainTask *task, int stage, size_t end);

static void run_convolution(ChainTask *task, int stage, Span lines, const float *residual, float *output) {
  const ChainJob *job = task->job;
  int source = stage - 1;
  ConvGeometry geometry = job->chain->geometries[source];
  Span read = lines_read(&geometry.height, lines);
  const float *input;
  size_t origin = read.begin;
  if (source == 0 && !job->chain->prologue) {
    input = job->arrays->operands[0] +
            (task->image * geometry.height.input + origin) * geometry.width.input * geometry.in_channels;
  } else {
    if (read.begin >= task->next[source]) task->origin[source] = task->next[source] = read.begin;
    make_lines(task, source, read.begin + read.count);
    input = task->rings + job->stages[source].ring_offset;
    origin = task->origin[source];
    geometry.input_ring = job->stages[source].ring;
  }
  geometry.batch = 1;
  geometry.allows_winograd = false;
  geometry.height.input = read.begin + read.count - origin;
  geometry.height.output = lines.count;
  geometry.height.padding += origin - lines.begin * geometry.height.stride;
  Epilogue epilogue = job->chain->epilogues[source];
  epilogue.residual = residual;
  conv_f32(&task->compute, &geometry, input, job->arrays->packed[source], &epilogue, output);
}

static void add_to_sums(ChainTask *task, size_t lines, const float *outputs) {
  const ConvGeometry *last = last_geometry(task->job->chain);
  float *sums = task->compute.scratch;
  reduce_kernels()->reducers[REDUCTION_SUM].columns(lines * last->width.output, last->out_channels, last->out_channels,
                                                    1, outputs, sums);
  for (size_t channel = 0; channel < last->out_channels; channel++) task->sums[channel] += sums[channel];
}

static void make_lines(ChainTask *task, int stage, size_t end) {
  const ChainJob *job = task->job;
  const Stage *shape = &job->stages[stage];
  while (task->next[stage] < end) {
    Span lines = {task->next[stage], size_min(end - task->next[stage], shape->band)};
    if (stage == job->chain->count) {
      size_t offset = (task->image * last_geometry(job->chain)->height.output + lines.begin) * shape->line_floats;
      const float *residual = job->arrays->residual;
      run_convolution(task, stage, lines, residual ? residual + offset : NULL, job->arrays->output + offset);
      if (job->arrays->means) add_to_sums(task, lines.count, job->arrays->output + offset);
    } else {
      size_t place = (lines.begin - task->origin[stage]) % shape->ring;
      float *output = task->rings + shape->ring_offset + place * shape->line_floats;
      lines.count = size_min(lines.count, shape->ring - place);
      stage == 0 ? run_prologue(task, lines, output) : run_convolution(task, stage, lines, NULL, output);
    }
    task->next[stage] += lines.count;
  }
}

static size_t sums_stride(const ConvChain *chain) { return align_up(last_geometry(chain)->out_channels, LINE_FLOATS); }

static void run_tasks(void *argument, size_t begin, size_t end, int thread) {
  const ChainJob *job = argument;
  float *rings = job->scratch + (size_t)thread * job->thread_floats;
  for (size_t index = begin; index < end; index++) {
    Compute compute = {.threads = 1, .scratch = rings + job->ring_floats, .scratch_size = job->kernel_bytes};
    ChainTask task = {.job = job, .image = index / job->parts, .rings = rings, .compute = compute};
    Span lines = row_part(last_geometry(job->chain)->height.output, 1, job->parts, index % job->parts);
    size_t stride = sums_stride(job->chain);
    if (job->arrays->means) task.sums = memset(job->sums + index * stride, 0, stride * sizeof(float));
    task.next[job->chain->count] = lines.begin;
    make_lines(&task, job->chain->count, lines.begin + lines.count);
  }
}

static void take_means(const ChainJob *job) {
  const ConvGeometry *last = last_geometry(job->chain);
  size_t stride = sums_stride(job->chain);
  for (size_t image = 0; image < last->batch; image++) {
    reduce_kernels()->reducers[REDUCTION_SUM].columns(
        job->parts, last->out_channels, stride, (float)(last->height.output * last->width.output),
        job->sums + image * job->parts * stride, job->arrays->means + image * last->out_channels);
  }
}

bool conv_chain_f32(Compute *compute, const ConvChain *chain, const ChainArrays *arrays) {
  ChainJob job = plan_chain(chain, compute->threads);
  job.arrays = arrays;
  /* Enough that no kernel asks for more, so none can fail. */
  job.kernel_bytes = sums_stride(chain) * sizeof(float);
  double work = 0;
  for (int i = 0; i < chain->count; i++) {
    const ConvGeometry *geometry = &chain->geometries[i];
    size_t pixels = job.stages[i + 1].band * geometry->width.output;
    size_t size = conv_scratch_bound(geometry, pixels);
    job.kernel_bytes = size_max(job.kernel_bytes, align_up(size, MEMORY_ALIGNMENT));
    work += (double)geometry->height.output * line_work(geometry);
  }
  size_t tasks = last_geometry(chain)->batch * job.parts,
         own_floats = job.ring_floats + job.kernel_bytes / sizeof(float);
  job.thread_floats = own_floats + (arrays->means ? tasks * sums_stride(chain) : 0);
  job.scratch = thread_scratch(compute, &job.thread_floats);
  if (!job.scratch) return false;
  job.sums = job.scratch + own_floats;
  parallel_for(compute->threads, tasks, (size_t)(work / 16) / job.parts + 1, run_tasks, &job);
  if (arrays->means) take_means(&job);
  return true;
}
