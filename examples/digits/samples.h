/* Reading samples.txt, and printing what a model made of it. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

enum { SIDE = 8, FULL_INK = 16, CLASSES = 10, MAX_SAMPLES = 16 };

typedef struct Samples {
  int count;
  int labels[MAX_SAMPLES];
  float pixels[MAX_SAMPLES][SIDE * SIDE];
} Samples;

/* A sample is a label, then its pixels row by row. */
static bool read_sample(FILE *file, int *label, float *pixels) {
  if (fscanf(file, "%d", label) != 1) return false;
  for (int i = 0; i < SIDE * SIDE; i++) {
    if (fscanf(file, "%f ", &pixels[i]) != 1 || !(pixels[i] >= 0 && pixels[i] <= FULL_INK)) return false;
  }
  return true;
}

static bool read_samples(const char *path, Samples *samples) {
  FILE *file = fopen(path, "r");
  if (!file) {
    perror(path);
    return false;
  }
  bool valid = true;
  for (samples->count = 0; valid && !feof(file); samples->count++) {
    int i = samples->count;
    valid = i < MAX_SAMPLES && read_sample(file, &samples->labels[i], samples->pixels[i]);
  }
  fclose(file);
  if (!valid) {
    fprintf(stderr, "%s: expected 1 to %d lines of a label and %d pixels from 0 to %d\n", path, MAX_SAMPLES,
            SIDE * SIDE, FULL_INK);
  }
  return valid;
}

static void draw(const Samples *samples) {
  for (int y = 0; y < SIDE; y++) {
    for (int i = 0; i < samples->count; i++) {
      for (int x = 0; x < SIDE; x++) putchar(" .+##"[(int)samples->pixels[i][y * SIDE + x] * 4 / FULL_INK]);
    }
    putchar('\n');
  }
}

static void report(const Samples *samples, const float *probabilities) {
  int correct = 0;
  for (int i = 0; i < samples->count; i++, probabilities += CLASSES) {
    int best = 0;
    for (int digit = 1; digit < CLASSES; digit++) {
      if (probabilities[digit] > probabilities[best]) best = digit;
    }
    printf("%2d %3.0f%% ", best, 100 * probabilities[best]);
    correct += best == samples->labels[i];
  }
  printf("\n\n%d of %d correct\n", correct, samples->count);
}
