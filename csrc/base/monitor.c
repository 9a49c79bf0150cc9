#include "base/monitor.h"

#include <pthread.h>
#include <time.h>

enum { NS_PER_SECOND = 1000000000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t news;
static int64_t epoch;

void monitor_leave(void) { pthread_mutex_unlock(&lock); }

static void make_condition(void) {
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(&news, &attributes);
}

void monitor_begin_epoch(void) {
  make_condition();
  epoch++;
}

void monitor_enter(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_condition);
  pthread_mutex_lock(&lock);
}

void monitor_notify(void) { pthread_cond_broadcast(&news); }

void monitor_wait(void) { pthread_cond_wait(&news, &lock); }

bool monitor_wait_until(int64_t deadline_ns) {
  struct timespec deadline = {deadline_ns / NS_PER_SECOND, deadline_ns % NS_PER_SECOND};
  return pthread_cond_timedwait(&news, &lock, &deadline) == 0;
}

int64_t monitor_epoch(void) { return epoch; }

int64_t monotonic_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}
