#include "base/cpu.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
static const char *const isa_names[] = {"portable", "avx2", "avx512"};

static Isa best_isa(void) {
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return ISA_PORTABLE;
#if defined(SIMD_EMULATE_AVX512)
  return ISA_AVX512;
#endif
  bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  return avx512 ? ISA_AVX512 : ISA_AVX2;
}
#else
static const char *const isa_names[] = {"portable", "neon"};

static Isa best_isa(void) { return ISA_NEON; }
#endif

const char *isa_name(Isa isa) { return isa_names[isa]; }

static Isa chosen_isa;

static void choose_isa(void) {
  const char *cap = getenv("TFC_ISA");
  Isa best = best_isa();
  chosen_isa = ISA_PORTABLE;
  while (chosen_isa < best && !(cap && strcmp(cap, isa_name(chosen_isa)) == 0)) chosen_isa++;
}

Isa cpu_isa(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, choose_isa);
  return chosen_isa;
}

/* Reads up to two leading integers from folder/name and returns how many there were. */
static int read_numbers(const char *folder, const char *name, long numbers[2]) {
  char path[PATH_MAX];
  if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path) return 0;
  FILE *file = fopen(path, "re");
  if (!file) return 0;
  int count = fscanf(file, "%ld %ld", &numbers[0], &numbers[1]);
  fclose(file);
  return count;
}

/* Version 2 keeps quota and period in one file, version 1 in two. */
static long group_core_limit(const char *folder) {
  long limit[3];
  bool found =
      read_numbers(folder, "cpu.max", limit) == 2 || (read_numbers(folder, "cpu.cfs_quota_us", limit) == 1 &&
                                                      read_numbers(folder, "cpu.cfs_period_us", limit + 1) == 1);
  return found && limit[0] > 0 && limit[1] > 0 ? (limit[0] - 1) / limit[1] + 1 : INT_MAX;
}

int cgroup_core_limit(const char *membership, const char *mount) {
  FILE *file = fopen(membership, "re");
  if (!file) return INT_MAX;
  long least = INT_MAX;
  char line[1024], folder[2048];
  while (fgets(line, sizeof line, file)) {
    char *rest = line;
    strsep(&rest, ":");
    const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
    if (!group || (*controllers && !strstr(controllers, "cpu"))) continue;
    snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, group);
    /* Every ancestor's quota binds too, and a container sees its own group at the root. */
    while (strlen(folder) > strlen(mount)) {
      long limit = group_core_limit(folder);
      if (limit < least) least = limit;
      *strrchr(folder, '/') = 0;
    }
  }
  fclose(file);
  return (int)least;
}

/* Hardware threads of one core share its vector units, so they count once. */
static int physical_cores(void) {
  cpu_set_t allowed, cores;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  CPU_ZERO(&cores);
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    char folder[64];
    long siblings[2];
    snprintf(folder, sizeof folder, "/sys/devices/system/cpu/cpu%d/topology", cpu);
    CPU_SET(read_numbers(folder, "thread_siblings_list", siblings) > 0 ? siblings[0] : cpu, &cores);
  }
  return CPU_COUNT(&cores);
}

int cpu_available_cores(void) {
  int cores = physical_cores(), quota = cgroup_core_limit("/proc/self/cgroup", "/sys/fs/cgroup");
  return quota < cores ? quota : cores;
}

#if defined(__x86_64__)
uint64_t float_mode_enter(void) {
  enum { FLUSH_RESULTS = 0x8000, MASK_EXCEPTIONS = 0x1f80, FLUSH_OPERANDS = 0x40 };
  uint64_t saved = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(FLUSH_RESULTS | MASK_EXCEPTIONS | FLUSH_OPERANDS);
  return saved;
}

void float_mode_restore(uint64_t saved) { __builtin_ia32_ldmxcsr((unsigned)saved); }
#else
uint64_t float_mode_enter(void) {
  enum { FLUSH_TO_ZERO = 1 << 24 };
  uint64_t saved;
  __asm__ volatile("mrs %0, fpcr" : "=r"(saved));
  float_mode_restore(FLUSH_TO_ZERO);
  return saved;
}

void float_mode_restore(uint64_t saved) { __asm__ volatile("msr fpcr, %0" : : "r"(saved)); }
#endif
