/* Prints the float32 GFLOP/s of multiply-adds in registers, on several threads at once. Usage: peak THREADS
 * Compile with -O2 -march=native -ffp-contract=fast -pthread. */
#include <pthread.h>

#include "timing.h"

/* As many independent sums as the registers hold, to hide the latency of each. */
#if defined(__AVX512F__)
enum { LANES = 16, SUMS = 24 };
#elif defined(__AVX__)
enum { LANES = 8, SUMS = 12 };
#elif defined(__aarch64__)
enum { LANES = 4, SUMS = 24 };
#else
enum { LANES = 4, SUMS = 12 };
#endif
enum { STEPS = 10000000, TRIALS = 15, MOST_THREADS = 1024 };

typedef float Lanes __attribute__((vector_size(LANES * sizeof(float))));

static void *multiply_and_add(void *unused) {
  volatile float half = 0.5f; /* So that the compiler knows no value, and cannot merge the sums. */
  Lanes zeros = {0}, factor = zeros + half, sums[SUMS];
  for (int i = 0; i < SUMS; i++) sums[i] = zeros + half;
  for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 24
    for (int i = 0; i < SUMS; i++) sums[i] = sums[i] * factor + factor;
  }
  volatile Lanes kept = zeros;
  for (int i = 0; i < SUMS; i++) kept += sums[i];
  return unused;
}

int main(int argc, char **argv) {
  int count = argc == 2 ? atoi(argv[1]) : 0;
  if (count < 1 || count > MOST_THREADS) {
    fputs("usage: peak THREADS\n", stderr);
    return 2;
  }
  pthread_t threads[MOST_THREADS];
  double best = 0;
  for (int trial = 0; trial < TRIALS; trial++) {
    double start = milliseconds();
    for (int i = 0; i < count; i++) {
      if (pthread_create(&threads[i], NULL, multiply_and_add, NULL) == 0) continue;
      fputs("cannot start a thread\n", stderr);
      return 1;
    }
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
    double speed = 2.0 * LANES * SUMS * STEPS * count / (milliseconds() - start) / 1e6;
    if (speed > best) best = speed;
  }
  printf("%f\n", best);
  return 0;
}
