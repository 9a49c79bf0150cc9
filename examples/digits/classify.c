/* Classifies handwritten digits with a Keras SavedModel.
 *
 * Usage: classify MODEL_FOLDER SAMPLES_FILE */
#include <stdio.h>
#include <tfc/tfc.h>

#include "samples.h"

/* Returns each sample's probability of each class, or NULL with the reason in status. */
static TF_Tensor *predict(TFC_Model *model, Samples *samples, TF_Status *status) {
  const int64_t shape[] = {samples->count, SIDE, SIDE, 1};
  size_t size = (size_t)samples->count * sizeof samples->pixels[0];
  TF_Tensor *pixels = TF_NewTensor(TF_FLOAT, shape, 4, samples->pixels, size, NULL, NULL);

  /* `tfc show` lists these names. */
  const char *inputs[] = {"pixels"}, *outputs[] = {"probabilities"};
  TF_Tensor *probabilities;
  TFC_ModelRun(model, "serving_default", inputs, &pixels, 1, outputs, &probabilities, 1, status);
  TF_DeleteTensor(pixels);
  return probabilities;
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: %s MODEL_FOLDER SAMPLES_FILE\n", argv[0]);
    return 2;
  }
  Samples samples;
  if (!read_samples(argv[2], &samples)) return 1;

  TF_Status *status = TF_NewStatus();
  TFC_Model *model = TFC_LoadModel(argv[1], NULL, status);
  TF_Tensor *probabilities = model ? predict(model, &samples, status) : NULL;

  int exit_code = probabilities ? 0 : 1;
  if (probabilities) {
    draw(&samples);
    report(&samples, TF_TensorData(probabilities));
  } else {
    fprintf(stderr, "%s: %s\n", argv[0], TF_Message(status));
  }

  TF_DeleteTensor(probabilities);
  TFC_DeleteModel(model);
  TF_DeleteStatus(status);
  return exit_code;
}
