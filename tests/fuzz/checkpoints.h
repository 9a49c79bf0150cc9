/* Writes a checkpoint from a message, with checksums that let changed rows reach the parser. */
#pragma once
#include "base/crc32c.h"
#include "target.h"

/* A whole index, if there is one, is written as it is, in place of the rows. */
enum { CHECKPOINT_ROW = 1, CHECKPOINT_SHARD = 2, CHECKPOINT_WHOLE_INDEX = 3 };
enum { ROW_KEY = 1, ROW_VALUE = 2, ROW_SHARED_BYTES = 3 };

static inline void append_row(WireWriter *table, uint64_t shared, Slice key, Slice value) {
  wire_append_number(table, WIRE_VARINT, shared);
  wire_append_number(table, WIRE_VARINT, key.size);
  wire_append_number(table, WIRE_VARINT, value.size);
  wire_append(table, key);
  wire_append(table, value);
}

static inline void end_block(WireWriter *table, size_t start, WireWriter *handle) {
  wire_append_number(table, WIRE_FIXED32, 0); /* The only place to start reading. */
  wire_append_number(table, WIRE_FIXED32, 1);
  wire_append_number(handle, WIRE_VARINT, start);
  wire_append_number(handle, WIRE_VARINT, table->bytes.count - start);
  wire_append_number(table, WIRE_VARINT, 0); /* Not compressed. */
  uint32_t checksum = crc32c_extend(0, wire_written(table).data + start, table->bytes.count - start);
  wire_append_number(table, WIRE_FIXED32, crc32c_mask(checksum));
}

static inline void write_checkpoint(Slice message, const char *index_path, const char *shard_path) {
  enum { FOOTER_HANDLE_BYTES = 40 };
  WireWriter table = wire_writer(), rows_handle = wire_writer(), footer = wire_writer();
  for (WireReader rows = wire_reader(message); wire_find(&rows, CHECKPOINT_ROW);) {
    append_row(&table, wire_get_value(rows.bytes, ROW_SHARED_BYTES), wire_get_bytes(rows.bytes, ROW_KEY),
               wire_get_bytes(rows.bytes, ROW_VALUE));
  }
  end_block(&table, 0, &rows_handle);
  end_block(&table, table.bytes.count, &footer);
  size_t index_start = table.bytes.count;
  append_row(&table, 0, slice_of("\377"), wire_written(&rows_handle));
  end_block(&table, index_start, &footer);
  while (footer.bytes.count < FOOTER_HANDLE_BYTES) wire_append_number(&footer, WIRE_VARINT, 0);
  wire_append(&table, wire_written(&footer));
  wire_append_number(&table, WIRE_FIXED64, 0xdb4775248b80fb57u);

  Slice whole = wire_get_bytes(message, CHECKPOINT_WHOLE_INDEX);
  write_file(index_path, whole.size ? whole : wire_written(&table));
  write_file(shard_path, wire_get_bytes(message, CHECKPOINT_SHARD));
  wire_writer_free(&table);
  wire_writer_free(&rows_handle);
  wire_writer_free(&footer);
}
