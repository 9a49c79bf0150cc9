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

enum { LOG2_STREAM_BYTES = 13, STREAM_BYTES = 1 << LOG2_STREAM_BYTES };

/* Multiplying by shifts[i] moves a remainder along by 2^i bytes. */
static uint32_t byte_table[256], shifts[64];

static void fill_tables(void) {
  shifts[0] = 1u << (31 - 8);
  for (int i = 1; i < 64; i++) shifts[i] = multiply(shifts[i - 1], shifts[i - 1]);
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t remainder = byte;
    for (int bit = 0; bit < 8; bit++) remainder = times_x(remainder);
    byte_table[byte] = remainder;
  }
}

static void prepare_tables(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, fill_tables);
}

uint32_t crc32c_concatenate(uint32_t first, uint32_t second, size_t second_size) {
  prepare_tables();
  for (; second_size != 0; second_size &= second_size - 1) first = multiply(first, shifts[__builtin_ctzl(second_size)]);
  return first ^ second;
}

static uint32_t extend_by_bytes(uint32_t remainder, const uint8_t *bytes, size_t size) {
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
  /* The instruction takes three cycles, so three streams share it. */
  for (; size >= 3 * STREAM_BYTES; bytes += 3 * STREAM_BYTES, size -= 3 * STREAM_BYTES) {
    uint64_t second = 0, third = 0, words[3];
    for (size_t i = 0; i < STREAM_BYTES; i += sizeof(uint64_t)) {
      memcpy(&words[0], bytes + i, sizeof(uint64_t));
      memcpy(&words[1], bytes + STREAM_BYTES + i, sizeof(uint64_t));
      memcpy(&words[2], bytes + 2 * STREAM_BYTES + i, sizeof(uint64_t));
      remainder = EXTEND_BY_WORD(remainder, words[0]);
      second = EXTEND_BY_WORD(second, words[1]);
      third = EXTEND_BY_WORD(third, words[2]);
    }
    remainder = multiply(multiply((uint32_t)remainder, shifts[LOG2_STREAM_BYTES]) ^ (uint32_t)second,
                         shifts[LOG2_STREAM_BYTES]) ^
                third;
  }
  for (uint64_t word; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
    memcpy(&word, bytes, sizeof word);
    remainder = EXTEND_BY_WORD(remainder, word);
  }
  return extend_by_bytes((uint32_t)remainder, bytes, size);
}

uint32_t crc32c_extend(uint32_t crc, const void *data, size_t size) {
  prepare_tables();
  return may_use_crc_extension() ? ~extend_by_words(~crc, data, size) : ~extend_by_bytes(~crc, data, size);
}
