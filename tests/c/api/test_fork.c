/* A context, its executors and a session, inherited through fork. */
#include <sys/wait.h>

#include "eager.h"

enum { BUSY_THREADS = 4, FORKS = 40, SIDE_FOR_WORKERS = 192, SECONDS_UNTIL_HUNG = 60 };

static TFE_Context *context;
static TF_Session *session;
static TF_Output x, product;
static atomic_bool is_over;
static atomic_int started;

static bool is_child(pid_t *child) {
  CHECK((*child = fork()) >= 0);
  alarm(SECONDS_UNTIL_HUNG);
  return *child == 0;
}

static void await_success(pid_t child) {
  int outcome;
  CHECK(waitpid(child, &outcome, 0) == child && outcome == 0, "outcome %d", outcome);
}

static void use_everything(char name, int side) {
  exercise(context, name, side);
  check_all_equal(run(session, x, square_matrix(1, side), product), (float)side);
}

static void test_queued_ops_run_only_in_the_parent(void) {
  Loan gate;
  pid_t child;
  TFE_Executor *executor = use_executor(context, true, 0);
  Handle *done = apply(context, "Neg", matrix(1, 1), NULL);
  stall(context, &gate);
  Handle *queued = apply(context, "Neg", matrix(2, 1), NULL);
  if (is_child(&child)) {
    check_value(done, -1);
    check_failed(queued, TF_ABORTED);
    CHECK(wait_for(executor) == TF_OK);
    use_everything('c', 2);
    _exit(0);
  }
  resume(&gate);
  check_value(done, -1);
  check_value(queued, -2);
  await_success(child);
  TFE_DeleteExecutor(executor);
}

static void test_old_and_new_sessions_get_workers(TF_Graph *graph) {
  pid_t child;
  use_everything('p', SIDE_FOR_WORKERS);
  bool is_in_child = is_child(&child);
  TF_Session *fresh = new_session(graph);
  use_everything('p', SIDE_FOR_WORKERS);
  check_all_equal(run(fresh, x, square_matrix(1, SIDE_FOR_WORKERS), product), SIDE_FOR_WORKERS);
  delete_session(fresh);
  if (is_in_child) _exit(0);
  await_success(child);
}

static void *keep_busy(void *unused) {
  TFE_ContextSetThreadLocalDevicePlacementPolicy(context, TFE_DEVICE_PLACEMENT_WARN);
  char name = (char)('A' + started++);
  for (int round = 0; !is_over; round++) use_everything(name, 1 + round % 8);
  return unused;
}

static void *check_default_policy(void *unused) {
  CHECK(TFE_ContextGetDevicePlacementPolicy(context) == TFE_DEVICE_PLACEMENT_SILENT);
  return unused;
}

static void test_forking(int busy_threads, int forks) {
  pthread_t threads[BUSY_THREADS];
  pid_t child;
  for (int i = 0; i < busy_threads; i++) threads[i] = spawn(keep_busy, NULL);
  for (int round = 0; round < forks; round++) {
    use_everything('p', 2);
    if (is_child(&child)) {
      pthread_join(spawn(check_default_policy, NULL), NULL);
      use_everything('A', 9);
      _exit(0);
    }
    await_success(child);
  }
  is_over = busy_threads > 0;
  for (int i = 0; i < busy_threads; i++) pthread_join(threads[i], NULL);
}

int main(void) {
  setenv("TFC_NUM_THREADS", "3", 1);
  TF_Graph *graph = TF_NewGraph();
  x = placeholder(graph, "x");
  product = binary(graph, "MatMul", "product", x, x);
  session = new_session(graph);
  context = new_context(false);
  test_forking(0, 1);
  test_queued_ops_run_only_in_the_parent();
  test_old_and_new_sessions_get_workers(graph);
#ifndef __SANITIZE_ADDRESS__ /* Its own locks do not survive a fork among busy threads. */
  test_forking(BUSY_THREADS, FORKS);
#endif
  TFE_DeleteContext(context);
  delete_session(session);
  TF_DeleteGraph(graph);
}
