/* What the processor offers, and how much of it this process may use. */
#pragma once
#include <stdint.h>

/* From worst to best. */
#if defined(__x86_64__)
typedef enum { ISA_PORTABLE, ISA_AVX2, ISA_AVX512 } Isa;
#elif defined(__aarch64__)
typedef enum { ISA_PORTABLE, ISA_NEON } Isa;
#else
#error "tfc supports x86-64 and AArch64"
#endif

/* The best set that the processor has and TFC_ISA allows. Fixed at the first call. */
Isa cpu_isa(void);
const char *isa_name(Isa isa);

/* The least of the physical cores in the calling thread's affinity mask and the cgroup's quota; at least 1. */
int cpu_available_cores(void);

/* The quota in whole cores, rounded up, that binds the process described by `membership` (/proc/self/cgroup's
 * format) in the hierarchy mounted at `mount`. INT_MAX if there is none. */
int cgroup_core_limit(const char *membership, const char *mount);

/* Kernels run as TensorFlow's do: rounding to nearest, denormals flushed, no traps. Enter returns the caller's mode. */
uint64_t float_mode_enter(void);
void float_mode_restore(uint64_t saved);
