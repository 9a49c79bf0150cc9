/* Applies a fixed pseudo-random series of inline TF_TString calls and prints every observable result, so that two
 * implementations can be compared by their output. */
#include <stdio.h>

#include "tensorflow/core/platform/ctstring.h"

enum { STEPS = 20000, STRINGS = 3, TEXT_SIZE = 300 };

static char text[TEXT_SIZE];
static int references;

static void owner_ref(TStringOwnerCApi *owner) { ++*(int *)owner->obj; }
static bool owner_unref(TStringOwnerCApi *owner) { return --*(int *)owner->obj == 0; }
static TStringOwnerCApi owner = {owner_ref, owner_unref, &references};

/* The bytes of an offset string follow it. */
static struct {
  TF_TString str;
  char bytes[TEXT_SIZE];
} slots[STRINGS];

static size_t random_below(size_t limit) {
  static uint32_t state = 1;
  state = state * 1664525u + 1013904223u;
  return (state >> 8) % limit;
}

static void make_offset_string(TF_TString *str, size_t size) {
  TF_TString_Dealloc(str);
  TF_TString_Init(str);
  str->u.offset.size = (uint32_t)TF_TString_ToInternalSizeT(size, TF_TSTR_OFFSET);
  str->u.offset.offset = sizeof *str;
}

static void resize_and_fill(TF_TString *str, size_t size) {
  const size_t old_size = TF_TString_GetSize(str);
  char *bytes = TF_TString_ResizeUninitialized(str, size);
  if (size > old_size) memset(bytes + old_size, '+', size - old_size);
}

static void overwrite_first_byte(TF_TString *str) {
  char *bytes = TF_TString_GetMutableDataPointer(str);
  if (TF_TString_GetSize(str)) bytes[0] = '!';
}

#define CALL(number, call) \
  case number:             \
    call;                  \
    return #call

static const char *apply_random_call(TF_TString *str, TF_TString *other, size_t size) {
  switch (random_below(14)) {
    CALL(0, TF_TString_Copy(str, text + 1, size));
    CALL(1, TF_TString_AssignView(str, text + 2, size));
    CALL(2, TF_TString_AssignViewWithOwner(str, text + 3, size, &owner));
    CALL(3, make_offset_string(str, size));
    CALL(4, TF_TString_Resize(str, size, '.'));
    CALL(5, resize_and_fill(str, size));
    CALL(6, TF_TString_Reserve(str, size));
    CALL(7, TF_TString_ReserveAmortized(str, size));
    CALL(8, TF_TString_AppendN(str, text + 4, size));
    CALL(9, if (str != other) TF_TString_Append(str, other));
    CALL(10, TF_TString_Assign(str, other));
    CALL(11, TF_TString_Move(str, other));
    CALL(12, overwrite_first_byte(str));
    default:
      TF_TString_Dealloc(str);
      return "TF_TString_Dealloc(str)";
  }
}

static void print_string(const TF_TString *str) {
  const size_t size = TF_TString_GetSize(str), capacity = TF_TString_GetCapacity(str);
  const char *bytes = TF_TString_GetDataPointer(str);
  printf(" | type=%d size=%zu capacity=%zu nul=%d ", (int)TF_TString_GetType(str), size, capacity,
         capacity && bytes[size] == '\0');
  fwrite(bytes, 1, size, stdout);
}

int main(void) {
  for (int i = 0; i < TEXT_SIZE; i++) text[i] = (char)('a' + i % 26);
  for (int i = 0; i < STRINGS; i++) {
    TF_TString_Init(&slots[i].str);
    memset(slots[i].bytes, 'A' + i, TEXT_SIZE);
  }
  for (int step = 0; step < STEPS; step++) {
    TF_TString *str = &slots[random_below(STRINGS)].str;
    TF_TString *other = &slots[random_below(STRINGS)].str;
    /* Half the sizes lie near the limit of a small string. */
    const size_t size = random_below(random_below(2) ? 34 : TEXT_SIZE - 4);
    fputs(apply_random_call(str, other, size), stdout);
    print_string(str);
    print_string(other);
    printf(" | references=%d\n", references);
  }
  for (int i = 0; i < STRINGS; i++) TF_TString_Dealloc(&slots[i].str);
  return references;
}
