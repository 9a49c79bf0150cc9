/* The types of fields in protobuf's text format: scalars, enumerations, then messages. */
#pragma once
#include <stdint.h>

typedef enum {
  TEXT_STRING,
  TEXT_INT,
  TEXT_UINT,
  TEXT_FLOAT,
  TEXT_DOUBLE,
  TEXT_CHOICE, /* One value of an enumeration. */
  TEXT_BOOL,
  TEXT_DTYPE,
  TEXT_VISIBILITY,
  TEXT_FIRST_MESSAGE,
  TEXT_GRAPH,
  TEXT_VERSIONS,
  TEXT_LIBRARY,
  TEXT_GRADIENT,
  TEXT_NODE,
  TEXT_ATTR_ENTRY,
  TEXT_VALUE,
  TEXT_LIST,
  TEXT_CALL,
  TEXT_SHAPE,
  TEXT_DIM,
  TEXT_TENSOR,
  TEXT_FUNCTION,
  TEXT_NAME_ENTRY,
  TEXT_ARG_ENTRY,
  TEXT_ARG_ATTRS,
  TEXT_OP,
  TEXT_ARG,
  TEXT_ATTR,
  TEXT_API_DEFS,
  TEXT_API,
  TEXT_ENDPOINT,
  TEXT_API_ARG,
  TEXT_API_ATTR,
} TextType;

typedef struct {
  uint8_t type, number;
  const char *name;
} TextField;
