/* Reading and writing text, whatever the host's locale. A WireWriter serves as the growing buffer. */
#pragma once
#include "base/wire.h"

/* The offset is within the text, or at its end. */
static inline Slice text_from(Slice text, size_t offset) { return slice_make(text.data + offset, text.size - offset); }

static inline bool text_starts_with(Slice text, const char *prefix) {
  return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

/* The offset of the first occurrence, or the text's size. */
size_t text_find(Slice text, Slice part);

static inline bool ascii_is_space(int code) { return code == ' ' || (code >= '\t' && code <= '\r'); }
static inline bool ascii_is_digit(int code) { return code >= '0' && code <= '9'; }
static inline bool ascii_is_letter(int code) { return (code | 0x20) >= 'a' && (code | 0x20) <= 'z'; }

Slice text_strip_front(Slice text);
Slice text_strip(Slice text);

static inline void text_add(WireWriter *writer, const char *text) { wire_append(writer, slice_of(text)); }
static inline void text_add_byte(WireWriter *writer, char byte) { wire_append(writer, slice_make(&byte, 1)); }

/* As printf in the C locale. */
__attribute__((format(printf, 2, 3))) void text_format(WireWriter *writer, const char *format, ...);

/* Reads a decimal integer of 4 or 8 bytes, allowing white space around it. False if it is malformed or too large. */
bool text_to_integer(Slice text, bool is_signed, size_t size, void *value);

/* Reads a float or a double as strtod does, likewise. Also false if the empty `scratch` runs out of memory. */
bool text_to_real(Slice text, size_t size, void *value, WireWriter *scratch);

enum { UTF8_INVALID = -1, LAST_CODE_POINT = 0x10ffff };

static inline bool utf8_is_continuation(char byte) { return (byte & 0xc0) == 0x80; }

/* Takes a character from a text that is not empty. If there is none, takes the longest run that could have begun one,
 * or else one byte, and gives UTF8_INVALID. */
int32_t utf8_take(Slice *text);

void utf8_add(WireWriter *writer, int32_t code);
