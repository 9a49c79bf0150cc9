/* Atomics and locks in a form that Cython can call. */
#pragma once
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

static inline int64_t counter_load(const int64_t *counter) { return __atomic_load_n(counter, __ATOMIC_ACQUIRE); }
static inline void counter_store(int64_t *counter, int64_t value) {
  __atomic_store_n(counter, value, __ATOMIC_RELEASE);
}

/* Returns the new value. */
static inline int64_t counter_add(int64_t *counter, int64_t amount) {
  return __atomic_add_fetch(counter, amount, __ATOMIC_ACQ_REL);
}

/* Stores `value` if the counter is still zero. Returns what it holds afterwards. */
static inline int64_t counter_settle(int64_t *counter, int64_t value) {
  int64_t found = counter_load(counter);
  if (found) return found;
  return __atomic_compare_exchange_n(counter, &found, value, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) ? value : found;
}

/* Subtracts one unless that would leave zero, and says whether it did. */
static inline bool counter_drop_unless_last(int64_t *counter) {
  int64_t found = counter_load(counter);
  while (found > 1 && !__atomic_compare_exchange_n(counter, &found, found - 1, 1, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
  }
  return found > 1;
}

static inline void *pointer_load(void *const *place) { return __atomic_load_n(place, __ATOMIC_ACQUIRE); }

/* Stores `pointer` if the place is still null. Returns what the place holds afterwards. */
static inline void *pointer_publish(void **place, void *pointer) {
  void *found = NULL;
  return __atomic_compare_exchange_n(place, &found, pointer, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) ? pointer : found;
}

/* Zeroed memory is an unlocked mutex (on glibc and musl), and none needs destroying. A fork waits until no other thread
 * holds one, so the child finds each unlocked and its data whole. Take none while in the monitor. */
typedef pthread_mutex_t Mutex;
void mutex_lock(Mutex *mutex);
void mutex_unlock(Mutex *mutex);

/* Likewise ready when zeroed. A fork does not wait for those who share it, and the child forgets them. Nobody begins to
 * share it while another waits to have it alone, so no thread may take it twice. */
typedef struct {
  int sharers;
  int claimants;
  bool is_held_alone;
  int64_t epoch;
  Mutex turn;
} SharedLock;
void lock_shared(SharedLock *lock);
void lock_alone(SharedLock *lock);
void lock_release(SharedLock *lock);

typedef struct {
  int64_t is_done;
  Mutex lock;
} Once;

/* Unlike pthread_once, never leaves the child of a fork with the work half done. */
static inline void run_once(Once *once, void (*function)(void)) {
  if (counter_load(&once->is_done)) return;
  mutex_lock(&once->lock);
  if (!counter_load(&once->is_done)) function();
  counter_store(&once->is_done, true);
  mutex_unlock(&once->lock);
}
