/* Convolution of bfloat16 numbers, with float32 sums. Rounded and paired, the input and the filter are laid out, packed
 * and divided among threads just as those of a direct convolution with half the input channels are. */
#include <string.h>

#include "base/float16.h"
#include "base/thread_pool.h"
#include "kernels/bfloat16_pairs.h"
#include "kernels/conv_taps.h"
#include "kernels/gemm_plan.h"

enum { LEAST_DEPTH = 64, LEAST_COLS = 32, LEAST_PIXELS = 4, PAIRS_PER_ITEM = 512 };

Bfloat16Support bfloat16_support(void) {
#if defined(__x86_64__)
  if (cpu_isa() == ISA_AVX512 && __builtin_cpu_supports("avx512f")) {
    return __builtin_cpu_supports("avx512bf16") ? BFLOAT16_FAST : BFLOAT16_ABSENT;
  }
#endif
  return BFLOAT16_SLOW;
}

static size_t output_pixels(const ConvGeometry *geometry) { return output_lines(geometry) * geometry->width.output; }

/* Winograd's algorithm saves more multiplications than pairs do, and cannot bear their rounding. */
bool conv_suits_bfloat16(const ConvGeometry *geometry) {
  size_t channels = geometry->in_channels / geometry->groups;
  return channels % 2 == 0 && channels * filter_taps(geometry) >= LEAST_DEPTH &&
         output_pixels(geometry) >= LEAST_PIXELS && geometry->out_channels / geometry->groups >= LEAST_COLS &&
         !geometry->is_transposed && !winograd_tile_size(geometry);
}

static size_t pair_depth(const ConvGeometry *geometry) {
  return saturating_mul(filter_taps(geometry), geometry->in_channels / geometry->groups / 2);
}

size_t pairs_packed_size(const ConvGeometry *geometry) {
  return grouped_packed_size(geometry->groups, pair_depth(geometry), geometry->out_channels / geometry->groups);
}

bool pairs_pack(Compute *compute, const ConvGeometry *geometry, const float *filter, const float *scale,
                const float *bias, float *packed) {
  size_t depth = pair_depth(geometry), cols = geometry->out_channels;
  float *pairs = memory_alloc(depth * cols * sizeof(float));
  if (!pairs) return false;
  for (size_t row = 0; row < depth; row++, filter += 2 * cols) {
    for (size_t col = 0; col < cols; col++) {
      float factor = scale ? scale[col] : 1;
      uint16_t pair[] = {bfloat16_from_float(filter[col] * factor), bfloat16_from_float(filter[cols + col] * factor)};
      memcpy(pairs + row * cols + col, pair, sizeof pair);
    }
  }
  grouped_pack(compute, geometry->groups, depth, cols / geometry->groups, (Matrix){pairs, cols, 1}, NULL, bias, packed);
  memory_free(pairs);
  return true;
}

typedef struct {
  size_t count;
  const float *input;
  float *pairs;
} Rounding;

static void round_items(void *argument, size_t begin, size_t end, int thread __attribute__((unused))) {
  const Rounding *job = argument;
  size_t first = begin * PAIRS_PER_ITEM, count = size_min(end * PAIRS_PER_ITEM, job->count) - first;
  rounding_kernels()->round(2 * count, job->input + 2 * first, job->pairs + first);
}

bool conv_pairs(Compute *compute, const ConvGeometry *geometry, const float *input, const float *packed,
                const Epilogue *epilogue, float *output) {
  ConvGeometry paired = *geometry;
  paired.in_channels /= 2;
  /* The pairs lie beyond all the scratch that the convolution will ask for. */
  size_t task_pixels = size_min(output_pixels(geometry), gemm_most_task_rows());
  size_t offset = (size_t)compute->threads * align_up(direct_scratch_bound(&paired, task_pixels), MEMORY_ALIGNMENT);
  Rounding job = {input_pixels(geometry) * paired.in_channels, input, NULL};
  char *scratch = compute_scratch(compute, offset + job.count * sizeof(float));
  if (!scratch) return false;
  job.pairs = (float *)(scratch + offset);
  parallel_for(compute->threads, divide_up(job.count, PAIRS_PER_ITEM), PAIRS_PER_ITEM, round_items, &job);
  return conv_direct(compute, &paired, job.pairs, packed, epilogue, output);
}
