/* Changes one field of a protocol buffer and keeps the lengths around it right, which changing bytes rarely does.
 * It knows no schema: whatever parses as a message may be entered. Other input gets libFuzzer's own changes. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/wire.h"

#define ANY_OF(array) (array)[below(sizeof(array) / sizeof *(array))]

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static unsigned random_state;

static size_t below(size_t limit) { return (size_t)rand_r(&random_state) % limit; }
static bool one_in(size_t odds) { return below(odds) == 0; }

static uint64_t other_integer(uint64_t old) {
  static const int64_t EDGES[] = {INT32_MAX, INT32_MIN, 1 << 30,   1 << 16,   1LL << 31, 1LL << 32,
                                  1LL << 40, 1LL << 62, INT64_MAX, INT64_MIN, -INT64_MAX};
  if (one_in(4)) return (uint64_t)ANY_OF(EDGES);
  return one_in(3) ? old + below(5) - 2 : one_in(2) ? below(7) - 2 : below(40);
}

static uint64_t other_float(void) {
  static const uint32_t BITS[] = {0,          0x3f000000, 0xbf800000, 0x4f400000,
                                  0xf1000000, 0x7f800000, 0xff800000, 0x7fc00000};
  return ANY_OF(BITS);
}

/* The bytes may be the elements of a tensor. */
static void append_changed_bytes(WireWriter *out, Slice bytes) {
  enum { MOST_GROWTH = 16 };
  uint8_t *copy = calloc(bytes.size + MOST_GROWTH, 1);
  size_t width = one_in(2) ? sizeof(int32_t) : sizeof(int64_t);
  copy_bytes(copy, bytes.data, bytes.size);
  if (bytes.size && bytes.size % width == 0 && !one_in(3)) {
    uint8_t *place = copy + below(bytes.size / width) * width;
    uint64_t value = one_in(8) ? other_float() : other_integer(*place);
    memcpy(place, &value, width);
  } else {
    bytes.size = LLVMFuzzerMutate(copy, bytes.size, bytes.size + MOST_GROWTH);
  }
  wire_append(out, slice_make(copy, bytes.size));
  free(copy);
}

/* A field with this number, or for 0 any. Larger ones are likelier. Its `whole` is empty if there is none. */
static WireReader any_field(Slice message, uint32_t number) {
  WireReader chosen = {.bytes = {"", 0}};
  size_t total = 0;
  for (WireReader field = wire_reader(message); number ? wire_find(&field, number) : wire_next(&field);) {
    size_t weight = 8 + size_min(field.bytes.size, 200);
    if (below(total += weight) < weight) chosen = field;
  }
  return chosen;
}

/* The donor is a message that was reached by the same field numbers, and so is of the same type. */
static void append_changed(WireWriter *out, Slice message, Slice donor) {
  if (!message.size || !wire_is_valid(message) || one_in(30)) {
    append_changed_bytes(out, message);
    return;
  }
  WireReader field = any_field(message, 0), like = any_field(donor, field.number);
  wire_append(out, slice_make(message.data, (size_t)(field.whole.data - message.data)));
  if (one_in(10)) {
    if (one_in(2)) wire_append(out, like.whole);
  } else if (one_in(15)) {
    wire_append(out, field.whole);
    wire_append(out, any_field(donor, 0).whole);
  } else if (field.type == WIRE_BYTES) {
    size_t begun = wire_begin(out, field.number + (one_in(50) ? (uint32_t)below(8) : 0));
    append_changed(out, field.bytes, like.bytes);
    wire_end(out, begun);
  } else {
    uint64_t value = field.type == WIRE_FIXED32 ? other_float() : other_integer(field.value);
    wire_put_number(out, field.number + (one_in(20) ? (uint32_t)below(8) : 0), field.type, value);
  }
  wire_append(out, field.rest);
}

static size_t change_into(uint8_t *result, size_t max_size, Slice message, Slice donor) {
  WireWriter out = wire_writer();
  append_changed(&out, message, donor);
  size_t size = size_min(out.bytes.count, max_size);
  copy_bytes(result, out.bytes.items, size);
  wire_writer_free(&out);
  return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  random_state = seed;
  return change_into(data, max_size, slice_make(data, size), slice_make(data, size));
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *result, size_t max_size, unsigned seed) {
  random_state = seed;
  return change_into(result, max_size, slice_make(data, size), slice_make(other, other_size));
}
