/* A fast 128-bit hash, built up piece by piece. Not cryptographic, and never stored. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/slice.h"

typedef struct {
  uint64_t low, high;
} Fingerprint;

static inline Fingerprint fingerprint_start(void) { return (Fingerprint){0x243f6a8885a308d3u, 0x13198a2e03707344u}; }

static inline uint64_t fingerprint_scramble(uint64_t bits) {
  bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15u;
  return bits ^ bits >> 29;
}

/* For a given word this permutes the state, so no input makes the hash forget what came before. */
static inline void fingerprint_add(Fingerprint *print, uint64_t word) {
  print->low = fingerprint_scramble(print->low ^ word) + print->high;
  print->high = fingerprint_scramble(print->high + word) ^ print->low;
}

static inline void fingerprint_combine(Fingerprint *print, Fingerprint other) {
  fingerprint_add(print, other.low);
  fingerprint_add(print, other.high);
}

static inline void fingerprint_add_bytes(Fingerprint *print, Slice bytes) {
  uint64_t word;
  size_t done = 0;
  for (; done + sizeof word <= bytes.size; done += sizeof word) {
    memcpy(&word, bytes.data + done, sizeof word);
    fingerprint_add(print, word);
  }
  for (word = 0; done < bytes.size; done++) word = word << 8 | (unsigned char)bytes.data[done];
  fingerprint_add(print, word);
  fingerprint_add(print, bytes.size);
}

static inline bool fingerprint_equal(Fingerprint a, Fingerprint b) { return a.low == b.low && a.high == b.high; }
