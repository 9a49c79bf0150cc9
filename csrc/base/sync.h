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

/* Zeroed memory is an unlocked mutex (on glibc and musl), and none needs destroying. */
typedef pthread_mutex_t Mutex;
static inline void mutex_lock(Mutex *mutex) { pthread_mutex_lock(mutex); }
static inline void mutex_unlock(Mutex *mutex) { pthread_mutex_unlock(mutex); }

/* These are likewise ready when zeroed. */
typedef pthread_rwlock_t SharedLock;
static inline void lock_shared(SharedLock *lock) { pthread_rwlock_rdlock(lock); }
static inline void lock_alone(SharedLock *lock) { pthread_rwlock_wrlock(lock); }
static inline void lock_release(SharedLock *lock) { pthread_rwlock_unlock(lock); }

typedef pthread_once_t Once;
static inline void run_once(Once *once, void (*function)(void)) { pthread_once(once, function); }
