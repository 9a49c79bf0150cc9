/* One lock and condition for the whole process, for threads that wait for each other's news. Both work after a fork. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

void monitor_enter(void);
void monitor_leave(void);

/* The rest need the lock. Waits may end for no reason. */
void monitor_notify(void);
void monitor_wait(void);

/* For a deadline from monotonic_ns. False once it has passed. */
bool monitor_wait_until(int64_t deadline_ns);

/* Higher in the child of a fork, where the threads that were to bring news are gone. */
int64_t monitor_epoch(void);
void monitor_begin_epoch(void);

/* Needs no lock. */
int64_t monotonic_ns(void);
