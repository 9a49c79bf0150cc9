/* The process's worker threads. They start when first needed, are shared by all callers, and start anew after fork. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum { MAX_THREADS = 128 };

/* TFC_NUM_THREADS, or else the cores that the process may use. Fixed at the first call. */
int default_thread_count(void);

/* Starts a detached thread outside the pool. Like the workers it takes no signals, which are for the host's threads. */
bool thread_start(void *(*function)(void *), void *argument, const char *name);

/* The pause after a failed look at what another thread is to do, counted from 1. It yields now and then, in case that
 * thread needs this core. */
void spin_relax(unsigned spins);

/* Handles items [begin, end). `thread` is below the call's thread count, and no two concurrent ranges share one. */
typedef void RangeFunction(void *argument, size_t begin, size_t end, int thread);

/* Covers [0, count) on up to `threads` threads, the caller's among them, and returns when all is done.
 * `item_cost` is the rough number of cycles per item: it sizes the ranges and keeps small jobs on the calling thread.
 * Thread t starts at the t-th share of the items, so consecutive jobs over the same data find it in their own cache.
 * Cannot fail: without free workers the caller does everything. */
void parallel_for(int threads, size_t count, size_t item_cost, RangeFunction *function, void *argument);
