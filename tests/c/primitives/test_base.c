#include "base/arena.h"
#include "base/crc32c.h"
#include "base/float16.h"
#include "base/hash_map.h"
#include "base/memory.h"
#include "base/wire.h"
#include "check.h"

static void test_hash_map_agrees_with_an_array(void) {
  static uint32_t keys[500];
  bool present[COUNT(keys)] = {0};
  HashMap map = hash_map_empty();
  for (uint32_t i = 0; i < COUNT(keys); i++) keys[i] = i;
  for (int round = 0; round < 20000; round++) {
    size_t i = random_between(0, COUNT(keys) - 1);
    Slice key = slice_make(&keys[i], sizeof keys[i]);
    CHECK(hash_map_get(&map, key) == (present[i] ? &keys[i] : NULL));
    if ((present[i] = random_bits() % 2)) {
      CHECK(hash_map_put(&map, key, &keys[i]));
    } else {
      hash_map_remove(&map, key);
    }
  }
  hash_map_free(&map);
}

static void test_arena_keeps_what_it_adopts_and_refuses_overflow(void) {
  Arena keeper = arena_empty(), giver = arena_empty();
  char *text = arena_copy(&giver, slice_of("kept"));
  for (size_t size = 0; size < 100000; size = 3 * size + 1) {
    char *block = arena_alloc(size % 2 ? &keeper : &giver, size, 1);
    CHECK(block && (uintptr_t)block % 8 == 0 && (size == 0 || block[size - 1] == 0));
  }
  arena_adopt(&keeper, &giver);
  arena_free(&giver);
  CHECK(strcmp(text, "kept") == 0);
  volatile size_t too_many = SIZE_MAX / 2; /* As a constant, it makes the compiler warn of a path never taken. */
  CHECK(!arena_alloc(&keeper, too_many, 4));
  arena_free(&keeper);
}

static void test_crc32c_matches_its_check_value(void) {
  CHECK(crc32c_extend(0, "123456789", 9) == 0xe3069283);
  CHECK(crc32c_extend(crc32c_extend(0, "1", 1), "23456789", 8) == 0xe3069283);
}

static void test_crc32c_of_a_long_text_is_that_of_its_pieces(void) {
  static uint8_t bytes[100003];
  uint32_t extended = 0;
  for (size_t i = 0; i < sizeof bytes; i++) {
    bytes[i] = (uint8_t)(random_bits() >> 24);
    extended = crc32c_extend(extended, bytes + i, 1);
  }
  CHECK(crc32c_extend(0, bytes, sizeof bytes) == extended);
  CHECK(crc32c_concatenate(crc32c_extend(0, bytes, 3), crc32c_extend(0, bytes + 3, 100000), 100000) == extended);
}

static void test_halves_round_to_the_nearest_even(void) {
  for (uint16_t bits = 0; bits < 0x7bff; bits++) {
    float value = half_to_float(bits), midway = (value + half_to_float(bits + 1)) / 2;
    CHECK(value == ldexpf(bits < 1024 ? 2 * bits : 1024 + bits % 1024, bits / 1024 - 25), "%x", bits);
    CHECK(half_from_float(-value) == (bits | 0x8000));
    CHECK(half_from_float(midway) == bits + bits % 2 && half_from_float(nextafterf(midway, 0)) == bits);
  }
  CHECK(isinf(half_to_float(half_from_float(65520))) && isnan(half_to_float(half_from_float(NAN))));
  CHECK(bfloat16_from_float(1 + 0x1p-8f) == 0x3f80 && bfloat16_from_float(1 + 0x3p-8f) == 0x3f82);
  CHECK(isnan(bfloat16_to_float(bfloat16_from_float(float_from_bits(0x7f800001)))));
}

static void test_wire_reads_what_it_wrote_and_notices_truncation(void) {
  WireWriter writer = wire_writer();
  size_t outer = wire_begin(&writer, 300), packed = wire_begin(&writer, 1);
  for (uint64_t i = 0; i < 200; i++) wire_append_number(&writer, WIRE_VARINT, -i);
  wire_end(&writer, packed);
  wire_put_number(&writer, 1, WIRE_VARINT, (uint64_t)-200);
  wire_end(&writer, outer);

  Slice message = wire_written(&writer);
  WireNumbers numbers = wire_numbers(wire_get_bytes(message, 300), 1, WIRE_VARINT);
  for (uint64_t i = 0; i <= 200; i++) CHECK(wire_next_number(&numbers) && numbers.value == -i);
  CHECK(!wire_next_number(&numbers) && !numbers.fields.malformed);
  for (size_t size = 1; size < message.size; size++) CHECK(!wire_is_valid(slice_make(message.data, size)));
  wire_writer_free(&writer);
}

int main(void) {
  test_hash_map_agrees_with_an_array();
  test_arena_keeps_what_it_adopts_and_refuses_overflow();
  test_crc32c_matches_its_check_value();
  test_crc32c_of_a_long_text_is_that_of_its_pieces();
  test_halves_round_to_the_nearest_even();
  test_wire_reads_what_it_wrote_and_notices_truncation();
}
