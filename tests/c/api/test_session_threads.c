/* One session, shared by eight threads. */
#include "digits.h"
#include "eager.h"
#include "loop.h"

enum { THREADS = 8, ROUNDS = 20, SIDE = 128 /* Enough to be packed, and to be shared with the workers. */ };

static TF_Graph *graph;
static TF_Session *session;
static TF_Output x, product, weighted, weights, endless;
static const TF_Operation *assignment, *increment;
static atomic_int started;

static void start_threads(pthread_t *threads, void *(*function)(void *), void *argument) {
  started = 0;
  for (int i = 0; i < THREADS; i++) threads[i] = spawn(function, argument);
}

static void join_threads(const pthread_t *threads) {
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void add_variable(void) {
  TF_OperationDescription *description = TF_NewOperation(graph, "VarHandleOp", "variable");
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  TF_SetAttrShape(description, "shape", (int64_t[]){SIDE, SIDE}, 2);
  TF_Output variable = finish(description);
  description = TF_NewOperation(graph, "ReadVariableOp", "weights");
  TF_AddInput(description, variable);
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  weights = finish(description);
  weighted = binary(graph, "MatMul", "weighted", x, weights);
  assignment = binary(graph, "AssignVariableOp", "assignment", variable, x).oper;
  increment = binary(graph, "AssignAddVariableOp", "increment", variable, x).oper;
}

static void update(const TF_Operation *target, float value) {
  LOCAL_STATUS;
  TF_Tensor *tensor = square_matrix(value, SIDE);
  TF_SessionRun(session, NULL, &x, &tensor, 1, NULL, NULL, 0, &target, 1, NULL, status);
  CHECK_OK(status);
  TF_DeleteTensor(tensor);
}

/* What all of the weights are. A run never sees half of an update. */
static float weight_seen_by(TF_Output fetch) {
  TF_Tensor *result = run(session, x, square_matrix(1.0f / SIDE, SIDE), fetch);
  float first = *(float *)TF_TensorData(result);
  check_all_equal(result, first);
  return first;
}

static void *update_extend_and_run(void *unused) {
  int index = started++;
  for (int round = 0; round < ROUNDS; round++) {
    char name[32];
    int side = 1 + round % 5;
    snprintf(name, sizeof name, "sum_%d_%d", index, round);
    check_all_equal(run(session, x, square_matrix(1, side), binary(graph, "AddV2", name, product, x)), (float)side + 1);
    float before = weight_seen_by(round % 4 ? weighted : weights);
    update(increment, 1);
    CHECK(weight_seen_by(weighted) > before);
  }
  return unused;
}

static void test_variables_change_and_the_graph_grows(void) {
  pthread_t threads[THREADS];
  update(assignment, 0);
  start_threads(threads, update_extend_and_run, NULL);
  join_threads(threads);
  CHECK(weight_seen_by(weighted) == THREADS * ROUNDS);
}

static void *run_without_end(void *unused) {
  TF_Tensor *result;
  check_all_equal(run(session, x, filled(3, NULL, 0), endless), 81);
  started++;
  CHECK(try_run(session, x, filled(1, NULL, 0), endless, &result) == TF_CANCELLED);
  return unused;
}

static void test_closing_ends_every_run(void) {
  LOCAL_STATUS;
  pthread_t threads[THREADS];
  endless = add_loop(graph, x, status);
  start_threads(threads, run_without_end, NULL);
  while (started < THREADS) usleep(20000);
  TF_CloseSession(session, status);
  CHECK_OK(status);
  join_threads(threads);
}

static TF_Tensor *expected;

static void *classify_batches(void *model) {
  const Digits *digits = model;
  for (int round = 0, batch = 1 + started++ % 2; round < ROUNDS; round++, batch++) {
    TF_Tensor *result = run(digits->session, digits->pixels, grey_images(batch), digits->probabilities);
    const float *found = TF_TensorData(result), *wanted = TF_TensorData(expected);
    for (int64_t i = 0; i < TF_TensorElementCount(result); i++) {
      CHECK(fabsf(found[i] - wanted[i % TF_TensorElementCount(expected)]) < 1e-5f);
    }
    TF_DeleteTensor(result);
  }
  return NULL;
}

static void test_threads_make_the_first_plans_of_a_model(void) {
  pthread_t threads[THREADS];
  Digits digits = new_digits();
  CHECK(classify(example_file(""), &expected) == TF_OK && load_digits(&digits, example_file("")) == TF_OK);
  start_threads(threads, classify_batches, &digits);
  join_threads(threads);
  delete_digits(&digits);
  TF_DeleteTensor(expected);
}

int main(void) {
  setenv("TFC_NUM_THREADS", "3", 1);
  graph = TF_NewGraph();
  x = placeholder(graph, "x");
  product = binary(graph, "MatMul", "product", x, x);
  add_variable();
  session = new_session(graph);
  test_variables_change_and_the_graph_grows();
  test_closing_ends_every_run();
  delete_session(session);
  TF_DeleteGraph(graph);
  test_threads_make_the_first_plans_of_a_model();
}
