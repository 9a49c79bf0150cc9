/* Choosing microkernels at run time. A file in kernels/isa/ defines `const Table PER_ISA(name) = {...};`, and the
 * header that describes Table says DECLARE_DISPATCH(Table, name), which makes `name()` return the table to use. */
#pragma once
#include "base/cpu.h"

#if defined(__x86_64__)
#define DECLARE_DISPATCH(Table, name)                                                              \
  extern const Table name##_portable, name##_avx2, name##_avx512;                                  \
  static inline const Table *name(void) {                                                          \
    Isa isa = cpu_isa();                                                                           \
    return isa == ISA_AVX512 ? &name##_avx512 : isa == ISA_AVX2 ? &name##_avx2 : &name##_portable; \
  }
#else
#define DECLARE_DISPATCH(Table, name)              \
  extern const Table name##_portable, name##_neon; \
  static inline const Table *name(void) { return cpu_isa() == ISA_NEON ? &name##_neon : &name##_portable; }
#endif
