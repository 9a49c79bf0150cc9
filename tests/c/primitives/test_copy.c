#include "check.h"
#include "kernels/copy.h"

/* A strided view of `span` elements that end at a guard page. */
typedef struct {
  int64_t strides[COPY_MAX_RANK], origin, span;
  float *floats;
  size_t float_count;
  char *bytes;
} Layout;

typedef enum { PERMUTED = 1, GAPS = 2, REVERSED = 4, REPEATED = 8 } Twist;

static Layout random_layout(size_t element_size, int rank, const int64_t *dims, unsigned twists) {
  int order[COPY_MAX_RANK];
  for (int i = 0; i < rank; i++) {
    int other = twists & PERMUTED ? (int)random_between(0, (size_t)i) : i;
    order[i] = i;
    order[i] = order[other];
    order[other] = i;
  }
  Layout layout = {.span = 1};
  for (int i = rank - 1; i >= 0; i--) {
    int axis = order[i];
    int64_t stride = layout.span + (twists & GAPS && random_bits() % 3 == 0);
    if (twists & REPEATED && random_bits() % 2) stride = 0;
    layout.span += (dims[axis] - 1) * stride;
    bool reversed = twists & REVERSED && random_bits() % 2;
    if (reversed) layout.origin += (dims[axis] - 1) * stride;
    layout.strides[axis] = reversed ? -stride : stride;
  }
  size_t size = (size_t)layout.span * element_size;
  layout.float_count = divide_up(size, sizeof(float));
  layout.floats = guarded_floats(layout.float_count);
  layout.bytes = (char *)(layout.floats + layout.float_count) - size;
  return layout;
}

static void check_copy(size_t element_size, int rank, const int64_t *dims, unsigned src_twists, unsigned dst_twists,
                       int threads) {
  Layout src = random_layout(element_size, rank, dims, src_twists),
         dst = random_layout(element_size, rank, dims, dst_twists);
  int64_t count = 1, bytes = (int64_t)element_size;
  for (int axis = 0; axis < rank; axis++) count *= dims[axis];
  char *expected = malloc((size_t)(dst.span * bytes));
  memcpy(expected, dst.bytes, (size_t)(dst.span * bytes));
  for (int64_t element = 0; element < count; element++) {
    int64_t from = src.origin, to = dst.origin, rest = element;
    for (int axis = 0; axis < rank; rest /= dims[axis++]) {
      from += rest % dims[axis] * src.strides[axis];
      to += rest % dims[axis] * dst.strides[axis];
    }
    memcpy(expected + to * bytes, src.bytes + from * bytes, element_size);
  }
  copy_strided(&(Compute){.threads = threads}, element_size, rank, dims, src.bytes + src.origin * bytes, src.strides,
               dst.bytes + dst.origin * bytes, dst.strides);
  CHECK(memcmp(expected, dst.bytes, (size_t)(dst.span * bytes)) == 0, "%ld of %zu bytes, rank %d, twists %u and %u",
        count, element_size, rank, src_twists, dst_twists);
  free(expected);
  guarded_free(src.floats, src.float_count);
  guarded_free(dst.floats, dst.float_count);
}

static size_t random_element_size(void) { return (size_t)1 << random_bits() % 5; }

static void test_small_layouts(void) {
  static const size_t longest[] = {1, 300, 70, 12, 6, 4};
  for (int trial = 0; trial < 6000; trial++) {
    int64_t dims[COUNT(longest)];
    int rank = trial % 2 ? 2 : (int)random_between(0, COUNT(longest) - 1);
    for (int axis = 0; axis < rank; axis++) dims[axis] = (int64_t)random_between(1, longest[rank]);
    check_copy(random_element_size(), rank, dims, random_bits() % 16, trial % 3 ? 0 : random_bits() % 8, 1);
  }
}

static void test_large_layouts_on_several_threads(void) {
  static const int64_t shapes[][3] = {{1, 1, 100003}, {3, 2, 17001}, {2, 259, 197},
                                      {170, 190, 3},  {3, 170, 190}, {41, 43, 47}};
  static const unsigned twists[] = {0,    PERMUTED, PERMUTED, PERMUTED,
                                    GAPS, REVERSED, REPEATED, PERMUTED | GAPS | REVERSED | REPEATED};
  for (size_t shape = 0; shape < COUNT(shapes); shape++) {
    for (size_t i = 0; i < 2 * COUNT(twists); i++) {
      check_copy(random_element_size(), 3, shapes[shape], twists[i / 2], i % 2 ? GAPS : 0, (int)random_between(1, 4));
    }
  }
}

static void test_highest_rank(void) {
  for (int trial = 0; trial < 20; trial++) {
    int64_t dims[COPY_MAX_RANK];
    for (int axis = 0; axis < COPY_MAX_RANK; axis++) dims[axis] = axis % 3 == trial % 3 ? 2 : 1;
    check_copy(random_element_size(), COPY_MAX_RANK, dims, PERMUTED | REVERSED, PERMUTED, 2);
  }
}

static void test_empty_copy_touches_nothing(void) {
  int32_t src = 1, dst = 2;
  const int64_t dims[] = {INT64_MAX, 0, 3}, strides[] = {INT64_MAX, 3, 1};
  copy_strided(&(Compute){.threads = 2}, sizeof src, 3, dims, &src, strides, &dst, strides);
  CHECK(dst == 2);
}

int main(void) {
  test_small_layouts();
  test_large_layouts_on_several_threads();
  test_highest_rank();
  test_empty_copy_touches_nothing();
}
