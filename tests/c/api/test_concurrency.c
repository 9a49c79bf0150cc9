/* One session, shared by threads and inherited through fork. */
#include <pthread.h>
#include <sys/wait.h>

#include "client.h"

enum { THREADS = 6, ROUNDS = 20, SIDE_FOR_WORKERS = 192, SECONDS_UNTIL_HUNG = 120 };

static TF_Graph *graph;
static TF_Session *session;
static TF_Output x, product;

static void check_product(TF_Session *runner, int side) {
  check_all_equal(run(runner, x, square_matrix(1, side), product), (float)side);
}

static void *run_and_extend(void *index) {
  for (int round = 0; round < ROUNDS; round++) {
    char name[32];
    int side = 1 + round % 5;
    snprintf(name, sizeof name, "sum_%d_%d", *(int *)index, round);
    check_all_equal(run(session, x, square_matrix(1, side), binary(graph, "AddV2", name, product, x)), (float)side + 1);
    check_product(session, round % 10 == 0 ? SIDE_FOR_WORKERS : side);
  }
  return NULL;
}

static void test_threads_share_a_session(void) {
  pthread_t threads[THREADS];
  int indexes[THREADS];
  for (int i = 0; i < THREADS; i++) {
    indexes[i] = i;
    CHECK(pthread_create(&threads[i], NULL, run_and_extend, &indexes[i]) == 0);
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void test_child_and_parent_go_on_after_fork(void) {
  check_product(session, SIDE_FOR_WORKERS);
  pid_t child = fork();
  CHECK(child >= 0);
  alarm(SECONDS_UNTIL_HUNG);
  TF_Session *fresh = new_session(graph);
  check_product(session, SIDE_FOR_WORKERS);
  check_product(fresh, SIDE_FOR_WORKERS);
  delete_session(fresh);
  if (child == 0) _exit(0);
  int outcome;
  CHECK(waitpid(child, &outcome, 0) == child && outcome == 0);
}

int main(void) {
  setenv("TFC_NUM_THREADS", "3", 1);
  graph = TF_NewGraph();
  x = placeholder(graph, "x");
  product = binary(graph, "MatMul", "product", x, x);
  session = new_session(graph);
  test_threads_share_a_session();
  test_child_and_parent_go_on_after_fork();
  delete_session(session);
  TF_DeleteGraph(graph);
}
