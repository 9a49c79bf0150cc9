/* The two 16-bit float formats, held as their bits. Narrowing rounds to nearest, ties to even, and keeps NaN. */
#pragma once
#include <stdint.h>
#include <string.h>

static inline uint32_t float_to_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline float float_from_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline float bfloat16_to_float(uint16_t bits) { return float_from_bits((uint32_t)bits << 16); }

static inline uint16_t bfloat16_from_float(float value) {
  uint32_t bits = float_to_bits(value);
  if (value != value) return (uint16_t)(bits >> 16 | 0x40);
  return (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

static inline float half_to_float(uint16_t bits) {
  uint32_t sign = (uint32_t)(bits & 0x8000) << 16, magnitude = bits & 0x7fff;
  if (magnitude < 0x400) return float_from_bits(sign | float_to_bits((float)magnitude * 0x1p-24f));
  uint32_t rebias = magnitude >= 0x7c00 ? 255 - 31 : 127 - 15;
  return float_from_bits(sign | ((magnitude << 13) + (rebias << 23)));
}

static inline uint16_t half_from_float(float value) {
  uint32_t sign = float_to_bits(value) >> 16 & 0x8000, magnitude = float_to_bits(value) & 0x7fffffff;
  if (magnitude > 0x7f800000) return (uint16_t)(sign | 0x7e00);
  if (magnitude >= float_to_bits(65520.0f)) return (uint16_t)(sign | 0x7c00);
  if (magnitude < float_to_bits(0x1p-14f)) {
    /* Floats near one half are 2^-24 apart, as subnormal halves are, so the addition does the rounding. */
    return (uint16_t)(sign | (float_to_bits(float_from_bits(magnitude) + 0.5f) - float_to_bits(0.5f)));
  }
  magnitude -= (uint32_t)(127 - 15) << 23;
  return (uint16_t)(sign | (magnitude + 0xfff + (magnitude >> 13 & 1)) >> 13);
}
