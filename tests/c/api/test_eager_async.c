/* Asynchronous executors, held up at known points so that each test sees one order of events. */
#include "eager.h"

static TFE_Context *context;
static Loan gate;

static void test_a_failure_discards_what_was_queued_behind_it(TFE_Executor *executor) {
  Loan loan;
  Handle *refused;
  assign(context, "v", matrix(1, 1));
  stall(context, &gate);
  Handle *before = apply(context, "Neg", matrix(1, 1), NULL);
  Handle *failed = apply(context, "MatMul", matrix(1, 2), matrix(1, 3));
  Handle *after = apply(context, "Neg", lend(context, &loan, false), NULL);
  assign(context, "v", matrix(2, 1));
  resume(&gate);
  CHECK(wait_for(executor) == TF_INVALID_ARGUMENT && loan.returns == 1);
  CHECK(try_execute(new_op(context, "Neg", lend(context, &loan, false), NULL), &refused) == TF_INVALID_ARGUMENT);
  CHECK(!refused && loan.returns == 1);
  TFE_ExecutorClearError(executor);
  check_value(before, -1);
  check_failed(failed, TF_INVALID_ARGUMENT);
  check_failed(after, TF_INVALID_ARGUMENT);
  check_value(read_variable(context, "v"), 1);
}

static void test_memory_goes_back_on_the_thread_that_drops_it_last(void) {
  Loan loan;
  stall(context, &gate);
  Handle *result = apply(context, "Neg", lend(context, &loan, false), NULL);
  CHECK(loan.returns == 0);
  resume(&gate);
  check_value(result, -1);
  CHECK(loan.returns == 1 && !pthread_equal(loan.returned_by, pthread_self()));

  for (int round = 0; round < 200; round++) {
    check_value(apply(context, "Identity", lend(context, &loan, false), NULL), 1);
    CHECK(loan.returns == 1 && pthread_equal(loan.returned_by, pthread_self()));
  }
}

static atomic_bool has_resumed;

static void *resume_later(void *unused) {
  usleep(20000);
  has_resumed = true;
  resume(&gate);
  return unused;
}

static void test_a_full_queue_holds_up_the_caller(void) {
  TFE_DeleteExecutor(use_executor(context, true, 2));
  stall(context, &gate);
  Handle *second = apply(context, "Neg", matrix(1, 1), NULL);
  pthread_t thread = spawn(resume_later, NULL);
  Handle *third = apply(context, "Neg", second, NULL);
  CHECK(has_resumed);
  check_value(third, 1);
  pthread_join(thread, NULL);
}

enum { CONTEXT, EXECUTOR, OP, INPUT, RESULT, THINGS };

static void delete_in_order(int permutation) {
  LOCAL_STATUS;
  Loan loan;
  TFE_Context *own = new_context(false);
  TFE_Executor *executor = use_executor(own, true, 0);
  Handle *input = lend(own, &loan, false), *result;
  add_negation(own, 'f');
  TFE_Op *op = new_op(own, "f", shared(input), NULL);
  TFE_Execute(op, &result, &(int){1}, status);
  CHECK_OK(status);
  int things[] = {CONTEXT, EXECUTOR, OP, INPUT, RESULT};
  for (int left = THINGS; left > 0; permutation /= left--) {
    int thing = things[permutation % left];
    things[permutation % left] = things[left - 1];
    if (thing == CONTEXT) TFE_DeleteContext(own);
    if (thing == EXECUTOR) TFE_DeleteExecutor(executor);
    if (thing == OP) TFE_DeleteOp(op);
    if (thing == INPUT) TFE_DeleteTensorHandle(input);
    if (thing == RESULT) check_value(result, -1);
  }
  CHECK(loan.returns == 1);
}

static void test_queued_ops_outlive_their_executor_and_context(void) {
  TFE_Context *own = new_context(false);
  TFE_DeleteExecutor(use_executor(own, true, 0));
  stall(own, &gate);
  Handle *result = apply(own, "Neg", matrix(1, 1), NULL);
  TFE_DeleteExecutor(use_executor(own, false, 0));
  TFE_DeleteContext(own);
  resume(&gate);
  check_value(result, -1);
}

int main(void) {
  alarm(120);
  context = new_context(false);
  TFE_Executor *executor = use_executor(context, true, 0);
  test_a_failure_discards_what_was_queued_behind_it(executor);
  test_memory_goes_back_on_the_thread_that_drops_it_last();
  test_a_full_queue_holds_up_the_caller();
  test_queued_ops_outlive_their_executor_and_context();
  for (int permutation = 0; permutation < 5 * 4 * 3 * 2; permutation++) delete_in_order(permutation);
  TFE_DeleteExecutor(executor);
  TFE_DeleteContext(context);
}
