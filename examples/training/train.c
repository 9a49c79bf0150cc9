/* Trains a small convolutional network to tell strokes apart, and saves it: train FOLDER */
#include <tfc/saving.h>

#include "graph_helpers.h"

enum { SIDE = 8, LENGTH = 5, KINDS = 4, FILTERS = 8, TAPS = 3, BATCH = 32, STEPS = 300, REPORT_EVERY = 50 };
enum { KERNEL, KERNEL_BIAS, WEIGHTS, BIAS, VARIABLES };

static const float LEARNING_RATE = 0.02f;

typedef float Image[SIDE][SIDE];

typedef struct Network {
  TF_Output images, labels, probabilities, loss;
  TF_Output variables[VARIABLES];
  const TF_Operation *initializers[VARIABLES], *updates[VARIABLES];
} Network;

/* From 0 up to 1, and the same on every machine. */
static float random_fraction(void) {
  static uint32_t state = 1;
  state = state * 1664525 + 1013904223;
  return (float)(state >> 8) / (1 << 24);
}

static int random_below(int limit) { return (int)(random_fraction() * (float)limit); }

/* The data */

/* The kinds are - | \ and /, in a square of LENGTH pixels whose corner is given. */
static void draw_stroke(Image image, int kind, int top, int left) {
  for (int i = 0; i < LENGTH; i++) {
    int rows[KINDS] = {LENGTH / 2, i, i, i}, columns[KINDS] = {i, LENGTH / 2, i, LENGTH - 1 - i};
    image[top + rows[kind]][left + columns[kind]] += 1;
  }
}

static void draw_batch(Image *images, int32_t *labels) {
  for (int i = 0; i < BATCH; i++) {
    for (int pixel = 0; pixel < SIDE * SIDE; pixel++) images[i][pixel / SIDE][pixel % SIDE] = random_fraction() - 0.5f;
    int top = random_below(SIDE - LENGTH + 1), left = random_below(SIDE - LENGTH + 1);
    labels[i] = random_below(KINDS);
    draw_stroke(images[i], labels[i], top, left);
  }
}

/* The graph */

/* Returns the value of a new variable, which starts as noise of this spread. */
static TF_Output add_variable(Network *net, int index, const char *name, const int64_t *dims, int rank, float spread) {
  float start[TAPS * TAPS * FILTERS]; /* Room for the largest. */
  for (size_t i = 0; i < sizeof start / sizeof *start; i++) start[i] = (random_fraction() - 0.5f) * spread;
  net->variables[index] = variable(name, dims, rank);
  net->initializers[index] = OP("AssignVariableOp", net->variables[index], constant(TF_FLOAT, start, dims, rank)).oper;
  return value_of(net->variables[index]);
}

/* Gives each filter a mean of 0 and a variance of 1. */
static TF_Output standardize(TF_Output kernel) {
  TF_Output within_filter = integers((int32_t[]){0, 1, 2}, 3);
  TF_Output centered = OP("Sub", kernel, OP("Mean", kernel, within_filter));
  TF_Output variance = OP("Mean", OP("Square", centered), within_filter);
  return OP("Mul", centered, OP("Rsqrt", OP("AddV2", variance, scalar(1e-5f))));
}

static TF_Output convolve(TF_Output images, TF_Output kernel) {
  TF_OperationDescription *description = BEGIN("Conv2D", images, kernel);
  TF_SetAttrIntList(description, "strides", (int64_t[]){1, 1, 1, 1}, 4);
  TF_SetAttrString(description, "padding", "SAME", 4);
  return finish(description);
}

static void add_layers(Network *net) {
  TF_Output kernel = add_variable(net, KERNEL, "kernel", (int64_t[]){TAPS, TAPS, 1, FILTERS}, 4, 1);
  TF_Output kernel_bias = add_variable(net, KERNEL_BIAS, "kernel_bias", (int64_t[]){FILTERS}, 1, 0);
  TF_Output weights = add_variable(net, WEIGHTS, "weights", (int64_t[]){FILTERS, KINDS}, 2, 0.1f);
  TF_Output bias = add_variable(net, BIAS, "bias", (int64_t[]){KINDS}, 1, 0);
  net->images = placeholder("images", TF_FLOAT, (int64_t[]){-1, SIDE, SIDE, 1}, 4);
  net->labels = placeholder("labels", TF_INT32, (int64_t[]){-1}, 1);

  TF_Output maps = OP("Relu", OP("BiasAdd", convolve(net->images, standardize(kernel)), kernel_bias));
  TF_Output features = OP("Max", maps, integers((int32_t[]){1, 2}, 2));
  TF_Output logits = OP("BiasAdd", OP("MatMul", features, weights), bias);
  net->probabilities = OP("Softmax", logits);
  net->loss = OP("Mean", OP("SparseSoftmaxCrossEntropyWithLogits", logits, net->labels), integers((int32_t[]){0}, 1));
}

static void add_updates(Network *net) {
  TF_Output gradients[VARIABLES], rate = scalar(LEARNING_RATE);
  TF_AddGradients(graph, &net->loss, 1, net->variables, VARIABLES, NULL, status, gradients);
  check();
  for (int i = 0; i < VARIABLES; i++) {
    net->updates[i] = OP("AssignSubVariableOp", net->variables[i], OP("Mul", gradients[i], rate)).oper;
  }
}

/* Running it */

/* Returns the loss from before the update. */
static float train_on_batch(TF_Session *session, const Network *net) {
  Image images[BATCH];
  int32_t labels[BATCH];
  draw_batch(images, labels);
  TF_Output inputs[] = {net->images, net->labels};
  TF_Tensor *result, *values[] = {tensor_of(TF_FLOAT, images, (int64_t[]){BATCH, SIDE, SIDE, 1}, 4),
                                  tensor_of(TF_INT32, labels, (int64_t[]){BATCH}, 1)};
  TF_SessionRun(session, NULL, inputs, values, 2, &net->loss, &result, 1, net->updates, VARIABLES, NULL, status);
  check();
  float loss = *(float *)TF_TensorData(result);
  TF_DeleteTensor(result);
  TF_DeleteTensor(values[0]);
  TF_DeleteTensor(values[1]);
  return loss;
}

static void train(TF_Session *session, const Network *net) {
  float total = 0;
  TF_SessionRun(session, NULL, NULL, NULL, 0, NULL, NULL, 0, net->initializers, VARIABLES, NULL, status);
  check();
  for (int step = 1; step <= STEPS; step++) {
    total += train_on_batch(session, net);
    if (step % REPORT_EVERY == 0) {
      printf("step %3d: loss %.4f\n", step, total / REPORT_EVERY);
      total = 0;
    }
  }
}

/* Prints the probabilities for a clean stroke of each kind. */
static void demonstrate(TF_Session *session, const Network *net) {
  Image images[KINDS] = {{{0}}};
  for (int kind = 0; kind < KINDS; kind++) draw_stroke(images[kind], kind, 0, 0);
  TF_Tensor *result, *value = tensor_of(TF_FLOAT, images, (int64_t[]){KINDS, SIDE, SIDE, 1}, 4);
  TF_SessionRun(session, NULL, &net->images, &value, 1, &net->probabilities, &result, 1, NULL, 0, NULL, status);
  check();
  for (int kind = 0; kind < KINDS; kind++) {
    printf("%c", "-|\\/"[kind]);
    for (int i = 0; i < KINDS; i++) printf(" %.6f", ((float *)TF_TensorData(result))[kind * KINDS + i]);
    putchar('\n');
  }
  TF_DeleteTensor(result);
  TF_DeleteTensor(value);
}

static void save(TF_Session *session, const Network *net, const char *folder) {
  TFC_NamedOutput input = {"images", net->images}, output = {"probabilities", net->probabilities};
  TFC_SignatureDefinition signature = {"serving_default", &input, 1, &output, 1};
  TFC_SaveSession(session, folder, &signature, 1, NULL, 0, status);
  check();
}

int main(int count, char **arguments) {
  if (count != 2) {
    fprintf(stderr, "usage: %s FOLDER\n", arguments[0]);
    return 2;
  }
  Network net;
  status = TF_NewStatus();
  graph = TF_NewGraph();
  add_layers(&net);
  add_updates(&net);

  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_Session *session = TF_NewSession(graph, options, status);
  check();
  train(session, &net);
  demonstrate(session, &net);
  save(session, &net, arguments[1]);

  TF_DeleteSession(session, status);
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
}
