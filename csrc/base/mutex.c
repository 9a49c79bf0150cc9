#include <stdatomic.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/monitor.h"
#include "base/sync.h"

enum { TALLIES = 31, MICROSECONDS_BETWEEN_LOOKS = 50 };

/* The threads that hold a mutex or wait for one, counted in several places so that few share a cache line. */
static struct {
  _Alignas(MEMORY_ALIGNMENT) atomic_int threads;
} tallies[TALLIES];

static _Thread_local int mutexes_held;
static atomic_bool is_forking;
static pthread_mutex_t fork_turn = PTHREAD_MUTEX_INITIALIZER;

static atomic_int *own_tally(void) { return &tallies[(uintptr_t)&mutexes_held % TALLIES].threads; }

void mutex_lock(Mutex *mutex) {
  if (mutexes_held++ == 0) {
    atomic_int *tally = own_tally();
    for (++*tally; is_forking; ++*tally) {
      --*tally;
      pthread_mutex_lock(&fork_turn);
      pthread_mutex_unlock(&fork_turn);
    }
  }
  pthread_mutex_lock(mutex);
}

void mutex_unlock(Mutex *mutex) {
  pthread_mutex_unlock(mutex);
  if (--mutexes_held == 0) --*own_tally();
}

static void before_fork(void) {
  pthread_mutex_lock(&fork_turn);
  is_forking = true;
  for (int i = 0; i < TALLIES; i++) {
    while (tallies[i].threads > 0) usleep(MICROSECONDS_BETWEEN_LOOKS);
  }
  monitor_enter();
}

static void after_fork(void) {
  monitor_leave();
  is_forking = false;
  pthread_mutex_unlock(&fork_turn);
}

static void after_fork_in_child(void) {
  for (int i = 0; i < TALLIES; i++) tallies[i].threads = 0; /* A thread may have been on its way back out. */
  monitor_begin_epoch();
  after_fork();
}

__attribute__((constructor)) static void watch_for_forks(void) {
  pthread_atfork(before_fork, after_fork, after_fork_in_child);
}
