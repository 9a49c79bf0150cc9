#include "base/crc32c.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>

#include "base/cpu.h"

/* Remainders are polynomials over GF(2), with the constant term in the top bit. */
static uint32_t times_x(uint32_t remainder) { return remainder >> 1 ^ (-(remainder & 1) & 0x82f63b78u); }

static uint32_t multiply(uint32_t a, uint32_t b) {
  uint32_t product = 0;
  for (; a != 0; a <<= 1, b = times_x(b)) product ^= -(a >> 31) & b;
  return product;
}

uint32_t crc32c_concatenate(uint32_t first, uint32_t second, size_t second_size) {
  uint32_t shift = 1u << (31 - 8); /* x to the 8th, which moves a remainder along by one byte. */
  for (; second_size != 0; second_size >>= 1, shift = multiply(shift, shift)) {
    if (second_size & 1) first = multiply(first, shift);
  }
  return first ^ second;
}

static uint32_t byte_table[256];

static void fill_byte_table(void) {
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t remainder = byte;
    for (int bit = 0; bit < 8; bit++) remainder = times_x(remainder);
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
#define CRC_EXTENSION "sse4.2"
#define EXTEND_BY_WORD __builtin_ia32_crc32di
static bool may_use_crc_extension(void) { return cpu_isa() != ISA_PORTABLE; }
#else
#include <arm_acle.h>
#include <sys/auxv.h>
#define CRC_EXTENSION "+crc"
#define EXTEND_BY_WORD __crc32cd
static bool may_use_crc_extension(void) { return cpu_isa() != ISA_PORTABLE && getauxval(AT_HWCAP) & HWCAP_CRC32; }
#endif

__attribute__((target(CRC_EXTENSION))) static uint32_t extend_by_words(uint64_t remainder, const uint8_t *bytes,
                                                                       size_t size) {
  for (uint64_t word; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
    memcpy(&word, bytes, sizeof word);
    remainder = EXTEND_BY_WORD(remainder, word);
  }
  return extend_by_bytes((uint32_t)remainder, bytes, size);
}

uint32_t crc32c_extend(uint32_t crc, const void *data, size_t size) {
  return may_use_crc_extension() ? ~extend_by_words(~crc, data, size) : ~extend_by_bytes(~crc, data, size);
}
