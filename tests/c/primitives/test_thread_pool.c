#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "base/cpu.h"
#include "base/thread_pool.h"
#include "check.h"

enum { ITEMS = 1000, COSTLY = 100000 };

typedef struct {
  int threads;
  atomic_int visits[ITEMS], busy[MAX_THREADS];
} Tally;

static void visit(void *argument, size_t begin, size_t end, int thread) {
  Tally *tally = argument;
  CHECK(thread < tally->threads && tally->busy[thread]++ == 0);
  for (size_t item = begin; item < end; item++) tally->visits[item]++;
  tally->busy[thread]--;
}

static void *test_every_item_is_visited_once(void *unused) {
  for (size_t count = 0; count <= ITEMS; count += 1 + count / 16) {
    Tally tally = {.threads = 1 + (int)count % 5};
    parallel_for(tally.threads, count, count % 2 ? COSTLY : 50, visit, &tally);
    for (size_t item = 0; item < ITEMS; item++) CHECK(tally.visits[item] == (item < count), "%zu of %zu", item, count);
  }
  return unused;
}

static void test_callers_share_the_workers(void) {
  pthread_t callers[4];
  for (size_t i = 0; i < COUNT(callers); i++) pthread_create(&callers[i], NULL, test_every_item_is_visited_once, NULL);
  for (size_t i = 0; i < COUNT(callers); i++) pthread_join(callers[i], NULL);
}

static void write_file(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0, "%s", path);
}

static void test_cgroup_quotas_limit_the_cores(void) {
  const char *folders[] = {"v2", "v2/outer", "v2/outer/inner", "v1", "v1/cpu,cpuacct"};
  for (size_t i = 0; i < COUNT(folders); i++) CHECK(mkdir(folders[i], 0700) == 0);
  write_file("membership", "0::/outer/inner\n");
  write_file("v2/outer/inner/cpu.max", "max 100000\n");
  CHECK(cgroup_core_limit("membership", "v2") == INT_MAX);
  write_file("v2/outer/cpu.max", "250000 100000\n");
  CHECK(cgroup_core_limit("membership", "v2") == 3);
  write_file("v2/cpu.max", "50000 100000\n");
  CHECK(cgroup_core_limit("membership", "v2") == 1);

  write_file("membership", "5:memory:/pod\n4:cpu,cpuacct:/pod\n");
  write_file("v1/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  write_file("v1/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  CHECK(cgroup_core_limit("membership", "v1") == INT_MAX);
  write_file("v1/cpu,cpuacct/cpu.cfs_quota_us", "400000\n");
  CHECK(cgroup_core_limit("membership", "v1") == 4);
}

static void test_affinity_limits_the_cores(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  CHECK(sched_setaffinity(0, sizeof one, &one) == 0 && cpu_available_cores() == 1);
}

int main(void) {
  test_every_item_is_visited_once(NULL);
  test_callers_share_the_workers();
  test_cgroup_quotas_limit_the_cores();
  test_affinity_limits_the_cores();
}
