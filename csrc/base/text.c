#include "base/text.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

size_t text_find(Slice text, Slice part) {
  const char *found = text.size ? memmem(text.data, text.size, part.data, part.size) : NULL;
  return found ? (size_t)(found - text.data) : text.size;
}

Slice text_strip_front(Slice text) {
  while (text.size && ascii_is_space(text.data[0])) text = text_from(text, 1);
  return text;
}

Slice text_strip(Slice text) {
  while (text.size && ascii_is_space(text.data[text.size - 1])) text.size--;
  return text_strip_front(text);
}

/* For this thread only. glibc and musl keep one static C locale, so making it neither fails nor needs undoing. */
static locale_t enter_c_locale(void) { return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0)); }

void text_format(WireWriter *writer, const char *format, ...) {
  Vector *bytes = &writer->bytes;
  locale_t host_locale = enter_c_locale();
  for (size_t room = 64; !writer->out_of_memory;) {
    int size = -1;
    if (vector_reserve(bytes, room, 1)) {
      va_list arguments;
      va_start(arguments, format);
      size = vsnprintf((char *)bytes->items + bytes->count, room, format, arguments);
      va_end(arguments);
    }
    writer->out_of_memory = size < 0;
    if ((size_t)size < room) {
      bytes->count += (size_t)size;
      break;
    }
    room = (size_t)size + 1;
  }
  uselocale(host_locale);
}

bool text_to_integer(Slice text, bool is_signed, size_t size, void *value) {
  text = text_strip(text);
  bool is_negative = is_signed && text_starts_with(text, "-");
  text = text_from(text, is_negative || text_starts_with(text, "+"));
  uint64_t most = (UINT64_MAX >> (64 - 8 * size + is_signed)) + is_negative, number = 0;
  for (size_t i = 0; i < text.size; i++) {
    uint64_t digit = (uint64_t)(text.data[i] - '0');
    if (digit > 9 || number > (most - digit) / 10) return false;
    number = number * 10 + digit;
  }
  if (is_negative) number = -number;
  memcpy(value, &number, size);
  return text.size > 0;
}

bool text_to_real(Slice text, size_t size, void *value, WireWriter *scratch) {
  text = text_strip(text);
  wire_append(scratch, text);
  text_add_byte(scratch, 0);
  if (scratch->out_of_memory) return false;
  char *start = scratch->bytes.items, *end;
  locale_t host_locale = enter_c_locale();
  if (size == sizeof(float)) {
    *(float *)value = strtof(start, &end);
  } else {
    *(double *)value = strtod(start, &end);
  }
  uselocale(host_locale);
  scratch->bytes.count = 0;
  return text.size > 0 && end == start + text.size;
}

int32_t utf8_take(Slice *text) {
  uint8_t lead = (uint8_t)text->data[0];
  *text = text_from(*text, 1);
  if (lead < 0x80) return lead;
  if (lead < 0xc2 || lead > 0xf4) return UTF8_INVALID;
  int missing = 1 + (lead >= 0xe0) + (lead >= 0xf0);
  int32_t code = lead & 0x3f >> missing;
  /* These bounds on the second byte rule out overlong forms, surrogates and what lies past the last code point. */
  uint8_t least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  uint8_t most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  for (; missing; missing--, least = 0x80, most = 0xbf) {
    if (!text->size || (uint8_t)text->data[0] < least || (uint8_t)text->data[0] > most) return UTF8_INVALID;
    code = code << 6 | (text->data[0] & 0x3f);
    *text = text_from(*text, 1);
  }
  return code;
}

void utf8_add(WireWriter *writer, int32_t code) {
  size_t size = 1u + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  uint8_t bytes[4];
  for (size_t i = size - 1; i > 0; i--, code >>= 6) bytes[i] = (uint8_t)(0x80 | (code & 0x3f));
  bytes[0] = (uint8_t)(size == 1 ? code : code | 0xff00 >> size);
  wire_append(writer, slice_make(bytes, size));
}
