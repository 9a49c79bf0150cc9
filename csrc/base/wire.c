#include "base/wire.h"

enum { LONGEST_VARINT = 10 };

static void skip(Slice *input, size_t size) { *input = slice_make(input->data + size, input->size - size); }

static size_t fixed_size(WireType type) { return type == WIRE_FIXED32 ? 4 : 8; }

bool wire_take(Slice *input, WireType type, uint64_t *value) {
  *value = 0;
  if (type != WIRE_VARINT) {
    if (input->size < fixed_size(type)) return false;
    memcpy(value, input->data, fixed_size(type));
    skip(input, fixed_size(type));
    return true;
  }
  for (size_t i = 0; i < input->size && i < LONGEST_VARINT; i++) {
    uint8_t byte = (uint8_t)input->data[i];
    *value |= (uint64_t)(byte & 0x7f) << 7 * i;
    if (byte < 0x80) {
      skip(input, i + 1);
      return true;
    }
  }
  return false;
}

static bool take_field(WireReader *reader) {
  uint64_t tag, size;
  if (!wire_take(&reader->rest, WIRE_VARINT, &tag) || tag >> 3 == 0 || tag > UINT32_MAX) return false;
  reader->number = (uint32_t)(tag >> 3);
  reader->type = (WireType)(tag & 7);
  reader->value = 0;
  reader->bytes = slice_make("", 0);
  if (reader->type == WIRE_VARINT || reader->type == WIRE_FIXED64 || reader->type == WIRE_FIXED32) {
    return wire_take(&reader->rest, reader->type, &reader->value);
  }
  if (reader->type != WIRE_BYTES || !wire_take(&reader->rest, WIRE_VARINT, &size) || size > reader->rest.size) {
    return false;
  }
  reader->bytes = slice_make(reader->rest.data, size);
  skip(&reader->rest, size);
  return true;
}

bool wire_next(WireReader *reader) {
  if (reader->malformed || reader->rest.size == 0) return false;
  Slice before = reader->rest;
  reader->malformed = !take_field(reader);
  reader->whole = slice_make(before.data, before.size - reader->rest.size);
  return !reader->malformed;
}

bool wire_find(WireReader *reader, uint32_t number) {
  while (wire_next(reader)) {
    if (reader->number == number) return true;
  }
  return false;
}

size_t wire_count(Slice message, uint32_t number) {
  size_t count = 0;
  for (WireReader reader = wire_reader(message); wire_find(&reader, number);) count++;
  return count;
}

static WireReader last_field(Slice message, uint32_t number) {
  WireReader last = wire_reader(message);
  for (WireReader reader = last; wire_find(&reader, number);) last = reader;
  return last;
}

Slice wire_get_bytes(Slice message, uint32_t number) { return last_field(message, number).bytes; }

uint64_t wire_get_value(Slice message, uint32_t number) { return last_field(message, number).value; }

bool wire_is_valid(Slice message) { return wire_is_valid_with(message, 0); }

bool wire_is_valid_with(Slice message, uint64_t nested) {
  WireReader reader = wire_reader(message);
  while (wire_next(&reader)) {
    if (reader.number < 64 && nested >> reader.number & 1 && !wire_is_valid(reader.bytes)) return false;
  }
  return !reader.malformed;
}

bool wire_next_number(WireNumbers *numbers) {
  while (numbers->packed.size == 0) {
    if (!wire_find(&numbers->fields, numbers->number)) return false;
    if (numbers->fields.type == numbers->type) {
      numbers->value = numbers->fields.value;
      return true;
    }
    numbers->packed = numbers->fields.bytes;
  }
  if (wire_take(&numbers->packed, numbers->type, &numbers->value)) return true;
  numbers->fields.malformed = true;
  return false;
}

void wire_append(WireWriter *writer, Slice bytes) {
  if (writer->out_of_memory || bytes.size == 0) return;
  writer->out_of_memory = !vector_reserve(&writer->bytes, bytes.size, 1);
  if (writer->out_of_memory) return;
  memcpy((char *)writer->bytes.items + writer->bytes.count, bytes.data, bytes.size);
  writer->bytes.count += bytes.size;
}

static Slice encode_varint(uint64_t value, uint8_t encoded[LONGEST_VARINT]) {
  size_t size = 0;
  for (; value >= 0x80; value >>= 7) encoded[size++] = (uint8_t)(value | 0x80);
  encoded[size++] = (uint8_t)value;
  return slice_make(encoded, size);
}

void wire_append_number(WireWriter *writer, WireType type, uint64_t value) {
  uint8_t encoded[LONGEST_VARINT];
  wire_append(writer, type == WIRE_VARINT ? encode_varint(value, encoded) : slice_make(&value, fixed_size(type)));
}

void wire_put_number(WireWriter *writer, uint32_t number, WireType type, uint64_t value) {
  wire_append_number(writer, WIRE_VARINT, (uint64_t)number << 3 | type);
  wire_append_number(writer, type, value);
}

size_t wire_begin(WireWriter *writer, uint32_t number) {
  wire_append_number(writer, WIRE_VARINT, (uint64_t)number << 3 | WIRE_BYTES);
  return writer->bytes.count;
}

void wire_put_bytes(WireWriter *writer, uint32_t number, Slice bytes) {
  wire_begin(writer, number);
  wire_append_number(writer, WIRE_VARINT, bytes.size);
  wire_append(writer, bytes);
}

void wire_end(WireWriter *writer, size_t begun) {
  uint8_t encoded[LONGEST_VARINT];
  size_t size = writer->bytes.count - begun;
  Slice length = encode_varint(size, encoded);
  wire_append(writer, length);
  if (writer->out_of_memory) return;
  char *body = (char *)writer->bytes.items + begun;
  memmove(body + length.size, body, size);
  memcpy(body, length.data, length.size);
}
