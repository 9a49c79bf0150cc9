#include "base/monitor.h"
#include "base/sync.h"

static void enter(SharedLock *lock) {
  monitor_enter();
  if (lock->epoch == monitor_epoch()) return;
  lock->epoch = monitor_epoch();
  lock->sharers = lock->claimants = 0;
}

void lock_shared(SharedLock *lock) {
  enter(lock);
  while (lock->claimants > 0) monitor_wait();
  lock->sharers++;
  monitor_leave();
}

void lock_alone(SharedLock *lock) {
  enter(lock);
  lock->claimants++;
  while (lock->sharers > 0) monitor_wait();
  monitor_leave();
  mutex_lock(&lock->turn);
  lock->is_held_alone = true;
}

void lock_release(SharedLock *lock) {
  bool was_alone = lock->is_held_alone;
  if (was_alone) {
    lock->is_held_alone = false;
    mutex_unlock(&lock->turn);
  }
  enter(lock);
  if (lock->claimants > 0) monitor_notify();
  --*(was_alone ? &lock->claimants : &lock->sharers);
  monitor_leave();
}
