#include "kernels/gemm.h"
#include "products.h"

static const double TOLERANCE = 2e-6;

static Matrix dense(const float *data, size_t rows, size_t cols, bool transposed) {
  return transposed ? (Matrix){data, 1, rows} : (Matrix){data, cols, 1};
}

__attribute__((no_sanitize("address", "undefined"))) static void multiply_exactly(size_t rows, size_t depth,
                                                                                  size_t cols, Matrix a, Matrix b,
                                                                                  double *sums) {
  for (size_t i = 0; i < rows * cols; i++) {
    const float *left = a.data + i / cols * a.row_stride, *right = b.data + i % cols * b.col_stride;
    double sum = 0;
    for (size_t k = 0; k < depth; k++) sum += (double)left[k * a.col_stride] * right[k * b.row_stride];
    sums[i] = sum;
  }
}

static void check_packed(size_t rows, size_t depth, size_t cols) {
  float *input = guarded_floats(rows * depth), *weights = guarded_floats(depth * cols);
  if (rows > 2 && coin()) input[random_between(0, rows * depth - 1)] = NAN;
  weights[0] = 1e-40f; /* A denormal, which arithmetic might flush. */
  Matrix b = dense(weights, depth, cols, coin());
  Layer layer = random_layer(cols, rows * cols);
  Compute compute = random_compute();
  float *packed = packing_space(gemm_packed_size(depth, cols)), *again = guarded_floats(rows * cols);
  gemm_pack(&compute, depth, cols, b, layer.scale, layer.bias, packed);
  if (gemm_packs_losslessly(depth)) {
    float *unpacked = guarded_floats(depth * cols);
    gemm_unpack(depth, cols, packed, unpacked, b.row_stride, b.col_stride);
    CHECK(memcmp(unpacked, weights, depth * cols * sizeof(float)) == 0);
    guarded_free(unpacked, depth * cols);
  }

  CHECK(gemm_packed_f32(&compute, rows, depth, cols, input, packed, &layer.epilogue, layer.output));
  CHECK(gemm_packed_f32(&compute, rows, depth, cols, input, packed, &layer.epilogue, again));

  double *sums = malloc(rows * cols * sizeof(double));
  multiply_exactly(rows, depth, cols, dense(input, rows, depth, false), b, sums);
  double error = layer_error(&layer, sums);
  CHECK(error < TOLERANCE, "%zu x %zu x %zu on %d threads: %g", rows, depth, cols, compute.threads, error);
  CHECK(memcmp(layer.output, again, rows * cols * sizeof(float)) == 0);
  free(sums);
  memory_free(packed);
  compute_free(&compute);
  layer_free(&layer);
  guarded_free(again, rows * cols);
  guarded_free(input, rows * depth);
  guarded_free(weights, depth * cols);
}

/* One side of a batch: either consecutive dense matrices, or padded ones that are picked at random. */
typedef struct {
  float *data;
  size_t floats, *offsets;
  Matrix matrix;
} Side;

static Side random_side(size_t count, size_t rows, size_t cols, bool transposed) {
  bool picked = coin();
  size_t lines = transposed ? cols : rows, length = transposed ? rows : cols, gap = picked ? random_between(0, 3) : 0;
  Side side = {.floats = count * lines * (length + gap) - gap};
  side.data = guarded_floats(side.floats);
  side.matrix = transposed ? (Matrix){side.data, 1, length + gap} : (Matrix){side.data, length + gap, 1};
  if (picked) side.offsets = malloc(count * sizeof(size_t));
  for (size_t i = 0; picked && i < count; i++) side.offsets[i] = random_between(0, count - 1) * lines * (length + gap);
  return side;
}

static Matrix side_matrix(const Side *side, size_t index, size_t size) {
  Matrix matrix = side->matrix;
  matrix.data += side->offsets ? side->offsets[index] : index * size;
  return matrix;
}

static void side_free(Side *side) {
  guarded_free(side->data, side->floats);
  free(side->offsets);
}

static void check_batch(size_t count, size_t rows, size_t depth, size_t cols) {
  for (int transposes = 0; transposes < 4; transposes++) {
    Side a = random_side(count, rows, depth, transposes & 1), b = random_side(count, depth, cols, transposes & 2);
    Layer layer = {.channels = cols, .outputs = count * rows * cols, .epilogue = epilogue_none()};
    layer.output = guarded_floats(layer.outputs);
    Compute compute = random_compute();

    GemmBatch batch = {count, rows, depth, cols, a.matrix, b.matrix, a.offsets, b.offsets};
    CHECK(gemm_batch_f32(&compute, &batch, layer.output));

    double *sums = malloc(layer.outputs * sizeof(double));
    for (size_t i = 0; i < count; i++) {
      multiply_exactly(rows, depth, cols, side_matrix(&a, i, rows * depth), side_matrix(&b, i, depth * cols),
                       sums + i * rows * cols);
    }
    double error = layer_error(&layer, sums);
    CHECK(error < TOLERANCE, "%zu of %zu x %zu x %zu, transposes %d: %g", count, rows, depth, cols, transposes, error);
    free(sums);
    compute_free(&compute);
    layer_free(&layer);
    side_free(&a);
    side_free(&b);
  }
}

static void test_every_shape_of_tile(void) {
  static const size_t widths[] = {1, 4, 7, 8, 9, 12, 16, 17, 24, 31, 32, 40, 48, 63, 64, 65, 80, 81, 144};
  for (size_t rows = 1; rows <= 14; rows++) {
    for (size_t i = 0; i < COUNT(widths); i++) check_packed(rows, random_between(1, 13), widths[i]);
  }
}

static void test_packed_products_in_many_blocks(void) {
  static const size_t shapes[][3] = {{1, 1300, 1000}, {2, 600, 530}, {49, 1100, 72}, {196, 70, 400}, {2000, 16, 24},
                                     {431, 530, 50},  {700, 3, 96},  {13, 2, 2500},  {900, 300, 1},  {5, 4100, 3}};
  for (size_t i = 0; i < COUNT(shapes); i++) check_packed(shapes[i][0], shapes[i][1], shapes[i][2]);
  for (int i = 0; i < 40; i++) check_packed(random_between(1, 90), random_between(1, 400), random_between(1, 150));
}

static void test_batches_in_any_transposition(void) {
  static const size_t shapes[][4] = {
      {1, 2, 2, 2},    {3000, 2, 2, 2}, {3, 64, 32, 64}, {1, 1, 100, 4200}, {1, 3, 301, 130}, {2, 700, 90, 1},
      {2, 1, 1000, 1}, {1, 70, 1, 90},  {1, 300, 40, 9}, {1, 31, 530, 210}, {1, 5, 20, 2600}, {5, 1, 5, 40},
  };
  for (size_t i = 0; i < COUNT(shapes); i++) check_batch(shapes[i][0], shapes[i][1], shapes[i][2], shapes[i][3]);
  for (int i = 0; i < 100; i++) {
    check_batch(random_between(1, 3), random_between(1, i % 2 ? 5 : 40), random_between(1, 40),
                random_between(1, i % 3 ? 90 : 4));
  }
}

static void test_packed_size_saturates(void) {
  CHECK(gemm_packed_size(SIZE_MAX, 1) == SIZE_MAX && gemm_packed_size(1, SIZE_MAX) == SIZE_MAX);
  CHECK(gemm_packed_size((size_t)1 << 32, (size_t)1 << 32) == SIZE_MAX);
}

int main(void) {
  test_every_shape_of_tile();
  test_packed_products_in_many_blocks();
  test_batches_in_any_transposition();
  test_packed_size_saturates();
}
