/* Atomics and locks in a form that Cython can call. */
#pragma once
#include <pthread.h>
#include <stdint.h>

static inline int64_t counter_load(const int64_t *counter) { return __atomic_load_n(counter, __ATOMIC_ACQUIRE); }
static inline void counter_store(int64_t *counter, int64_t value) {
  __atomic_store_n(counter, value, __ATOMIC_RELEASE);
}

/* Returns the new value. */
static inline int64_t counter_add(int64_t *counter, int64_t amount) {
  return __atomic_add_fetch(counter, amount, __ATOMIC_ACQ_REL);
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

/* Likewise ready when zeroed. */
typedef pthread_once_t Once;
static inline void run_once(Once *once, void (*function)(void)) { pthread_once(once, function); }
