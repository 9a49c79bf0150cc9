#include "base/thread_pool.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cpu.h"
#include "base/memory.h"

enum {
  CYCLES_PER_THREAD = 12000, /* Less work than this does not repay handing it to another core. */
  CYCLES_PER_RANGE = 4000,
  RANGES_PER_THREAD = 8,
  SPINS_PER_YIELD = 256,
  SPINS_BEFORE_SLEEP = 16384, /* Some hundred microseconds: longer than the gaps within one run of a model. */
};

typedef struct {
  _Alignas(MEMORY_ALIGNMENT) atomic_size_t next;
  size_t end;
} Share;

typedef struct {
  RangeFunction *function;
  void *argument;
  size_t range_size;
  int threads;
  Share shares[MAX_THREADS];
} Job;

/* A caller takes a worker from IDLE through CLAIMED to OFFERED and, when its job is done, back to IDLE, either
 * from OFFERED (the worker came too late) or from FINISHED. The worker goes from OFFERED through WORKING to FINISHED.
 */
typedef enum { IDLE, CLAIMED, OFFERED, WORKING, FINISHED } WorkerState;

typedef struct {
  _Alignas(MEMORY_ALIGNMENT) atomic_int state;
  atomic_int asleep; /* A futex. */
  Job *job;
  int thread;
} Worker;

static Worker workers[MAX_THREADS - 1];
static atomic_int worker_count;
static atomic_flag starting_worker = ATOMIC_FLAG_INIT;
static int default_threads;

static void forget_workers(void) {
  memset(workers, 0, sizeof workers);
  worker_count = 0;
  atomic_flag_clear(&starting_worker);
}

static void set_up(void) {
  const char *setting = getenv("TFC_NUM_THREADS");
  long threads = setting ? strtol(setting, NULL, 10) : 0;
  default_threads = (int)size_min((size_t)(threads > 0 ? threads : cpu_available_cores()), MAX_THREADS);
  pthread_atfork(NULL, NULL, forget_workers);
}

int default_thread_count(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, set_up);
  return default_threads;
}

static bool change_state(Worker *worker, WorkerState from, WorkerState to) {
  int expected = from;
  return atomic_load_explicit(&worker->state, memory_order_relaxed) == expected &&
         atomic_compare_exchange_strong(&worker->state, &expected, to);
}

void spin_relax(unsigned spins) {
  if (spins % SPINS_PER_YIELD == 0) sched_yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  __asm__ volatile("isb");
#endif
}

/* Finishes the thread's own share, then helps with the others'. */
static void work_on(Job *job, int thread) {
  for (int offset = 0; offset < job->threads; offset++) {
    Share *share = &job->shares[(thread + offset) % job->threads];
    while (atomic_load_explicit(&share->next, memory_order_relaxed) < share->end) {
      size_t begin = atomic_fetch_add_explicit(&share->next, job->range_size, memory_order_relaxed);
      if (begin < share->end)
        job->function(job->argument, begin, size_min(begin + job->range_size, share->end), thread);
    }
  }
}

static void accept_offer(Worker *worker) {
  for (unsigned spins = 1; !change_state(worker, OFFERED, WORKING); spins++) {
    spin_relax(spins);
    if (spins < SPINS_BEFORE_SLEEP) continue;
    worker->asleep = 1;
    if (worker->state != OFFERED) syscall(SYS_futex, &worker->asleep, FUTEX_WAIT_PRIVATE, 1, NULL, NULL, 0);
    worker->asleep = 0;
    spins = 0;
  }
}

static void *worker_main(void *argument) {
  Worker *worker = argument;
  float_mode_enter();
  for (;;) {
    accept_offer(worker);
    work_on(worker->job, worker->thread);
    atomic_store_explicit(&worker->state, FINISHED, memory_order_release);
  }
  return NULL;
}

bool thread_start(void *(*function)(void *), void *argument, const char *name) {
  sigset_t all, saved;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &saved);
  pthread_t thread;
  bool started = pthread_create(&thread, NULL, function, argument) == 0;
  if (started) {
    pthread_setname_np(thread, name);
    pthread_detach(thread);
  }
  pthread_sigmask(SIG_SETMASK, &saved, NULL);
  return started;
}

static void start_worker(int limit) {
  if (worker_count >= limit || atomic_flag_test_and_set(&starting_worker)) return;
  if (worker_count < limit && thread_start(worker_main, &workers[worker_count], "tfc-worker")) worker_count++;
  atomic_flag_clear(&starting_worker);
}

/* Offers the job to idle workers, and returns how many were found. */
static int recruit(Job *job, Worker **crew) {
  int limit = (int)size_max((size_t)job->threads, (size_t)default_thread_count()) - 1, found = 0;
  for (int index = 0; found < job->threads - 1; index++) {
    if (index == worker_count) start_worker(limit);
    if (index >= worker_count) break;
    Worker *worker = &workers[index];
    if (!change_state(worker, IDLE, CLAIMED)) continue;
    crew[found++] = worker;
    worker->job = job;
    worker->thread = found;
    worker->state = OFFERED;
    if (worker->asleep && atomic_exchange(&worker->asleep, 0)) {
      syscall(SYS_futex, &worker->asleep, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    }
  }
  return found;
}

static void dismiss(Worker *worker) {
  if (change_state(worker, OFFERED, IDLE)) return;
  for (unsigned spins = 1; !change_state(worker, FINISHED, IDLE); spins++) spin_relax(spins);
}

void parallel_for(int threads, size_t count, size_t item_cost, RangeFunction *function, void *argument) {
  size_t affordable = saturating_mul(count, item_cost) / CYCLES_PER_THREAD;
  size_t shares = size_min(size_min((size_t)threads, MAX_THREADS), size_min(count, affordable));
  if (shares <= 1) {
    if (count) function(argument, 0, count, 0);
    return;
  }
  Job job;
  job.function = function;
  job.argument = argument;
  job.threads = (int)shares;
  job.range_size = size_max(count / (shares * RANGES_PER_THREAD), size_max(CYCLES_PER_RANGE / item_cost, 1));
  for (size_t index = 0, begin = 0; index < shares; index++) {
    atomic_init(&job.shares[index].next, begin);
    job.shares[index].end = begin += count / shares + (index < count % shares);
  }
  Worker *crew[MAX_THREADS];
  int recruited = recruit(&job, crew);
  work_on(&job, 0);
  while (recruited) dismiss(crew[--recruited]);
}
