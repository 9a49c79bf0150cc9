#include "base/crc32c.h"

#include <pthread.h>
#include <string.h>

#include "base/cpu.h"

static uint32_t byte_table[256];

static void fill_byte_table(void) {
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t remainder = byte;
    for (int bit = 0; bit < 8; bit++) remainder = remainder >> 1 ^ (remainder & 1 ? 0x82f63b78u : 0);
    byte_table[byte] = remainder;
  }
}

static uint32_t extend_by_bytes(uint32_t remainder, const uint8_t *bytes, size_t size) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, fill_byte_table);
  for (size_t i = 0; i < size; i++) remainder = remainder >> 8 ^ byte_table[(remainder ^ bytes[i]) & 0xff];
  return remainder;
}

#if defined(__x86_64__)
__attribute__((target("sse4.2"))) static uint32_t extend_by_words(uint64_t remainder, const uint8_t *bytes,
                                                                  size_t size) {
  for (uint64_t word; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
    memcpy(&word, bytes, sizeof word);
    remainder = __builtin_ia32_crc32di(remainder, word);
  }
  return extend_by_bytes((uint32_t)remainder, bytes, size);
}
#endif

uint32_t crc32c_extend(uint32_t crc, const void *data, size_t size) {
#if defined(__x86_64__)
  if (cpu_isa() != ISA_PORTABLE) return ~extend_by_words(~crc, data, size);
#endif
  return ~extend_by_bytes(~crc, data, size);
}
