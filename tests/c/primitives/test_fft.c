/* Round trips through buffers of exactly the right size, for the sanitizers. tests/ops checks the values. */
#include <math.h>
#include <stdlib.h>

#include "check.h"
#include "kernels/fft.h"

static void check_round_trip(Fft fft) {
  const bool is_real = fft.kind == FFT_FROM_REAL;
  const size_t last = fft.lengths[fft.rank - 1], bins = is_real ? last / 2 + 1 : last;
  size_t lines = fft.batch, real_size = fft.is_double ? sizeof(double) : sizeof(float);
  for (int axis = 0; axis < fft.rank; axis++) fft.input_dims[axis] = fft.lengths[axis];
  for (int axis = 0; axis < fft.rank - 1; axis++) lines *= fft.lengths[axis];
  const size_t count = lines * last * (is_real ? 1 : 2);
  void *signal = malloc(count * real_size), *spectrum = malloc(lines * bins * 2 * real_size);
  for (size_t i = 0; i < count; i++) {
    if (fft.is_double) ((double *)signal)[i] = i % 7;
    if (!fft.is_double) ((float *)signal)[i] = i % 7;
  }

  Compute compute = compute_make(3);
  CHECK(fft_run(&compute, &fft, signal, spectrum));
  free(signal);
  signal = calloc(count, real_size);
  fft.kind = is_real ? FFT_TO_REAL : FFT_INVERSE;
  fft.input_dims[fft.rank - 1] = bins;
  CHECK(fft_run(&compute, &fft, spectrum, signal));
  for (size_t i = 0; i < count; i++) {
    double value = fft.is_double ? ((double *)signal)[i] : ((float *)signal)[i];
    CHECK(fabs(value - i % 7) < (fft.is_double ? 1e-13 : 2e-5));
  }
  compute_free(&compute);
  free(signal);
  free(spectrum);
}

int main(void) {
  for (int variant = 0; variant < 4; variant++) {
    FftKind kind = variant & 1 ? FFT_FROM_REAL : FFT_FORWARD;
    bool is_double = variant & 2;
    for (size_t length = 1; length <= 80; length++) {
      check_round_trip((Fft){kind, is_double, 1, .batch = 1, .lengths = {length}});
      check_round_trip((Fft){kind, is_double, 1, .batch = 17, .lengths = {length}});
    }
    check_round_trip((Fft){kind, is_double, 1, .batch = 100, .lengths = {1200}});
    check_round_trip((Fft){kind, is_double, 2, .batch = 3, .lengths = {37, 1}});
    check_round_trip((Fft){kind, is_double, 3, .batch = 2, .lengths = {5, 41, 18}});
  }
}
