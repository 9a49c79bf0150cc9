#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "base/thread_pool.h"
#include "check.h"

enum { COSTLY = 100000 };

/* Returns only if a second thread takes the other item. */
static void meet(void *argument, size_t begin, size_t end, int thread) {
  (void)thread;
  atomic_size_t *arrived = argument;
  *arrived += end - begin;
  while (*arrived < 2) sched_yield();
}

static void test_a_worker_takes_part(void) {
  atomic_size_t arrived = 0;
  alarm(20);
  parallel_for(2, 2, COSTLY, meet, &arrived);
  alarm(0);
}

static void test_a_forked_child_gets_new_workers(void) {
  usleep(100000); /* The sanitizer's own locks, held while a thread starts, are not fork-safe. */
  pid_t child = fork();
  if (child == 0) {
    test_a_worker_takes_part();
    _exit(0);
  }
  int outcome;
  CHECK(waitpid(child, &outcome, 0) == child && outcome == 0);
  test_a_worker_takes_part(); /* By now the parent's worker is asleep. */
}

int main(void) {
  test_a_worker_takes_part();
  test_a_forked_child_gets_new_workers();
}
