/* Checks that the inline TF_TString functions leave a string as it was when they cannot get memory. */
#include <assert.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool out_of_memory;
#define malloc(size) (out_of_memory ? NULL : malloc(size))
#define realloc(block, size) (out_of_memory ? NULL : realloc(block, size))

#include "tensorflow/core/platform/ctstring.h"

static const char text[1000] = "the bytes of a string that is too long to be small";

static void check_growth_fails(TF_TString *str, size_t size) {
  const TF_TString before = *str;
  assert(!TF_TString_ResizeUninitialized(str, size));
  assert(!TF_TString_Resize(str, size, '.'));
  TF_TString_Reserve(str, size);
  TF_TString_ReserveAmortized(str, size);
  TF_TString_Copy(str, text, size);
  TF_TString_AppendN(str, text, size);
  assert(memcmp(str, &before, sizeof before) == 0);
  assert(memcmp(TF_TString_GetDataPointer(str), text, TF_TString_GetSize(str)) == 0);
}

int main(void) {
  TF_TString small, large, view, longest;
  TF_TString *const targets[] = {&small, &large, &view};
  for (int i = 0; i < 3; i++) TF_TString_Init(targets[i]);
  TF_TString_Init(&longest);
  TF_TString_Copy(&small, text, 5);
  TF_TString_Copy(&large, text, 40);
  TF_TString_AssignView(&view, text, 40);
  TF_TString_Copy(&longest, text, sizeof text);

  /* Sizes that the size field cannot hold, or that wrap around when rounded up or added to. */
  for (int i = 0; i < 3; i++) {
    check_growth_fails(targets[i], SIZE_MAX / 4 + 1);
    check_growth_fails(targets[i], SIZE_MAX - 3);
    check_growth_fails(targets[i], SIZE_MAX);
  }

  out_of_memory = true;
  for (int i = 0; i < 3; i++) {
    const TF_TString before = *targets[i];
    check_growth_fails(targets[i], sizeof text);
    TF_TString_Assign(targets[i], &longest);
    assert(memcmp(targets[i], &before, sizeof before) == 0);
  }
  assert(!TF_TString_GetMutableDataPointer(&view));
  assert(TF_TString_GetDataPointer(&view) == text);

  /* Shrinking needs no memory. */
  assert(TF_TString_ResizeUninitialized(&longest, 30));
  assert(TF_TString_GetSize(&longest) == 30);
  assert(memcmp(TF_TString_GetDataPointer(&longest), text, 30) == 0);

  TF_TString_Dealloc(&large);
  TF_TString_Dealloc(&longest);
  return 0;
}
