/* Unicode's case mappings, which tools/case_table.py generates during the build. */
#pragma once
#include <stdint.h>

/* Every step-th code point from first to last has the value. All others have 0. */
typedef struct {
  int32_t first, last, step, value;
} CaseRun;

typedef struct {
  const CaseRun *runs; /* In order, and not overlapping. */
  int count;
} CaseTable;

/* A value is added to the code point, unless it is FIRST_CASE_EXPANSION plus the index of a longer text. */
enum { FIRST_CASE_EXPANSION = 1 << 24, CASE_EXPANSION_SIZE = 10 };
extern const CaseTable lower_case_table, upper_case_table;
extern const char case_expansions[][CASE_EXPANSION_SIZE];

/* What a character does in deciding whether a sigma ends its word. */
enum { ROLE_CASED = 1, ROLE_IGNORABLE };
extern const CaseTable case_role_table;
