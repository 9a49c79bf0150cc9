/* The protocol buffer wire format. Reading is in place; both directions record a failure and carry on harmlessly,
 * so callers check once, at the end. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/slice.h"
#include "base/vector.h"

typedef enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 } WireType;

typedef struct {
  Slice rest;
  bool malformed;
  /* The current field. */
  uint32_t number;
  WireType type;
  uint64_t value; /* Zero for WIRE_BYTES. */
  Slice bytes;    /* Empty for the other types. */
  Slice whole;    /* With its tag. */
} WireReader;

static inline WireReader wire_reader(Slice message) { return (WireReader){.rest = message, .bytes = {"", 0}}; }

/* Moves to the next field. False at the end, and when the message is malformed. */
bool wire_next(WireReader *reader);

/* Moves to the next field with this number. */
bool wire_find(WireReader *reader, uint32_t number);

/* How often a field occurs. */
size_t wire_count(Slice message, uint32_t number);

/* The last occurrence of a field, or the default (empty, zero). */
Slice wire_get_bytes(Slice message, uint32_t number);
uint64_t wire_get_value(Slice message, uint32_t number);

/* Whether the message's own fields are well formed; nested messages are not entered. */
bool wire_is_valid(Slice message);

/* The same, also for the messages in each field n for which bit n of `nested` is set. */
bool wire_is_valid_with(Slice message, uint64_t nested);

/* Takes one number of the given encoding from the front of `input`. False if it is cut short. */
bool wire_take(Slice *input, WireType type, uint64_t *value);

/* The numbers of a repeated field, whether packed or not. */
typedef struct {
  WireReader fields;
  Slice packed;
  uint32_t number;
  WireType type;
  uint64_t value;
} WireNumbers;

static inline WireNumbers wire_numbers(Slice message, uint32_t number, WireType type) {
  return (WireNumbers){.fields = wire_reader(message), .number = number, .type = type};
}
bool wire_next_number(WireNumbers *numbers);

typedef struct {
  Vector bytes;
  bool out_of_memory;
} WireWriter;

static inline WireWriter wire_writer(void) { return (WireWriter){0}; }
static inline Slice wire_written(const WireWriter *writer) {
  return slice_make(writer->bytes.items, writer->bytes.count);
}

/* Without a tag. */
void wire_append(WireWriter *writer, Slice bytes);
void wire_append_number(WireWriter *writer, WireType type, uint64_t value);

void wire_put_number(WireWriter *writer, uint32_t number, WireType type, uint64_t value);
void wire_put_bytes(WireWriter *writer, uint32_t number, Slice bytes);

/* What is written between these two becomes one length-delimited field. */
size_t wire_begin(WireWriter *writer, uint32_t number);
void wire_end(WireWriter *writer, size_t begun);

static inline void wire_writer_free(WireWriter *writer) { vector_free(&writer->bytes); }
