/* The signatures of all TensorFlow's ops. tools/signature_table.py defines these from signatures.jsonl. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* Two spans of tfc_op_list: an op's name, which has no NUL after it, and its serialized OpDef. */
typedef struct {
  uint32_t name_offset, name_size, offset, size;
} tfc_signature;

/* A serialized OpList. */
extern const unsigned char tfc_op_list[];
extern const size_t tfc_op_list_size;

/* Sorted by name, bytewise. */
extern const tfc_signature tfc_signatures[];
extern const size_t tfc_signature_count;
