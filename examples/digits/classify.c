/* Classifies handwritten digits with a Keras SavedModel. Nothing here is particular to tfc: it builds against
 * libtensorflow as well.
 *
 * Usage: classify MODEL_FOLDER SAMPLES_FILE */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <tensorflow/c/c_api.h>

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

/* Returns each sample's probability of each class, or NULL with the reason in status. */
static TF_Tensor *predict(TF_Session *session, TF_Graph *graph, const Samples *samples, TF_Status *status) {
  /* `tfc show` lists these names, as does TensorFlow's saved_model_cli. */
  TF_Output input = {TF_GraphOperationByName(graph, "serving_default_pixels"), 0};
  TF_Output output = {TF_GraphOperationByName(graph, "StatefulPartitionedCall_1"), 0};
  if (!input.oper || !output.oper) {
    TF_SetStatus(status, TF_NOT_FOUND, "this is not the digits model");
    return NULL;
  }

  const int64_t shape[] = {samples->count, SIDE, SIDE, 1};
  size_t size = (size_t)samples->count * sizeof samples->pixels[0];
  TF_Tensor *pixels = TF_AllocateTensor(TF_FLOAT, shape, 4, size);
  if (!pixels) {
    TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "out of memory");
    return NULL;
  }
  memcpy(TF_TensorData(pixels), samples->pixels, size);

  TF_Tensor *probabilities = NULL;
  TF_SessionRun(session, NULL, &input, &pixels, 1, &output, &probabilities, 1, NULL, 0, NULL, status);
  TF_DeleteTensor(pixels);
  return probabilities;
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

int main(int argc, char **argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: %s MODEL_FOLDER SAMPLES_FILE\n", argv[0]);
    return 2;
  }
  Samples samples;
  if (!read_samples(argv[2], &samples)) return 1;

  const char *tags[] = {"serve"};
  TF_Status *status = TF_NewStatus();
  TF_Graph *graph = TF_NewGraph();
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_Session *session = TF_LoadSessionFromSavedModel(options, NULL, argv[1], tags, 1, graph, NULL, status);
  TF_Tensor *probabilities = session ? predict(session, graph, &samples, status) : NULL;

  int exit_code = probabilities ? 0 : 1;
  if (probabilities) {
    draw(&samples);
    report(&samples, TF_TensorData(probabilities));
  } else {
    fprintf(stderr, "%s: %s\n", argv[0], TF_Message(status));
  }

  TF_DeleteTensor(probabilities);
  if (session) TF_DeleteSession(session, status);
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
  return exit_code;
}
