/* A graph optimiser that turns each CheckNumerics into an Identity, unless the client asks for that very node.
 *
 *   cc -shared -fPIC strip_checks.c $(tfc config --cflags --libs) -o strip_checks.so
 *
 * A real plug-in would use a protobuf library. This one reads just enough of the wire format. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/experimental/grappler/grappler.h"

enum { GRAPH_NODE = 1, NODE_NAME = 1, NODE_OP = 2, NODE_ATTR = 5, ENTRY_KEY = 1, LENGTH_DELIMITED = 2 };

typedef struct {
  const char *begin, *end;
} Bytes;

typedef struct {
  size_t number;
  Bytes whole, value;
} Field;

static size_t take_varint(Bytes *input) {
  size_t value = 0;
  for (int shift = 0;; shift += 7) {
    unsigned char byte = *input->begin++;
    value |= (size_t)(byte & 127) << shift;
    if (byte < 128) return value;
  }
}

/* A GraphDef and a NodeDef hold only varints and length-delimited fields. */
static Field take_field(Bytes *input) {
  const char *begin = input->begin;
  size_t tag = take_varint(input), value = take_varint(input);
  Bytes bytes = {input->begin, input->begin + (tag % 8 == LENGTH_DELIMITED ? value : 0)};
  input->begin = bytes.end;
  return (Field){tag / 8, {begin, bytes.end}, bytes};
}

static bool field_is(Bytes message, size_t number, const char *text, size_t length) {
  while (message.begin < message.end) {
    Field field = take_field(&message);
    if (field.number != number) continue;
    return (size_t)(field.value.end - field.value.begin) == length && !memcmp(field.value.begin, text, length);
  }
  return false;
}

static char *append(char *output, Bytes bytes) {
  return (char *)memcpy(output, bytes.begin, bytes.end - bytes.begin) + (bytes.end - bytes.begin);
}

/* The node gets shorter, so its length fits in as many bytes as before, with zeros in front. */
static char *append_as_identity(char *output, Field node) {
  static const char op[] = "\022\010Identity";
  char *length = output + 1, *begin = append(output, (Bytes){node.whole.begin, node.value.begin}), *end = begin;
  while (node.value.begin < node.value.end) {
    Field field = take_field(&node.value);
    if (field.number == NODE_ATTR && field_is(field.value, ENTRY_KEY, "message", strlen("message"))) continue;
    end = append(end, field.number == NODE_OP ? (Bytes){op, op + strlen(op)} : field.whole);
  }
  for (size_t size = end - begin; length < begin; length++, size >>= 7)
    *length = (size & 127) | (length + 1 < begin) << 7;
  return end;
}

static void free_graph(void *data, size_t length) {
  (void)length;
  free(data);
}

static void strip(Bytes graph, char **preserved, const size_t *lengths, int count, TF_Buffer *result) {
  char *end = (char *)result->data;
  while (graph.begin < graph.end) {
    Field field = take_field(&graph);
    bool strips =
        field.number == GRAPH_NODE && field_is(field.value, NODE_OP, "CheckNumerics", strlen("CheckNumerics"));
    for (int i = 0; strips && i < count; i++) strips = !field_is(field.value, NODE_NAME, preserved[i], lengths[i]);
    end = strips ? append_as_identity(end, field) : append(end, field.whole);
  }
  result->length = end - (const char *)result->data;
}

static void optimize(void *state, const TF_Buffer *graph, const TF_GrapplerItem *item, TF_Buffer *result,
                     TF_Status *status) {
  (void)state;
  int count;
  size_t size;
  TF_GetNodesToPreserveListSize(item, &count, &size, status);
  if (TF_GetCode(status) != TF_OK) return;
  char **names = calloc(count + 1, sizeof *names), *storage = malloc(size + 1);
  size_t *lengths = calloc(count + 1, sizeof *lengths);
  *result = (TF_Buffer){malloc(graph->length + 1), 0, free_graph};
  if (names && storage && lengths && result->data) {
    TF_GetNodesToPreserveList(item, names, lengths, count, storage, size, status);
  } else {
    TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "out of memory");
  }
  const char *bytes = graph->data;
  if (TF_GetCode(status) == TF_OK) strip((Bytes){bytes, bytes + graph->length}, names, lengths, count, result);
  free(names);
  free(storage);
  free(lengths);
}

void TF_InitGraph(TP_OptimizerRegistrationParams *params, TF_Status *status) {
  (void)status;
  params->struct_size = TP_OPTIMIZER_REGISTRATION_PARAMS_STRUCT_SIZE;
  params->device_type = "CPU";
  params->optimizer_configs->struct_size = TP_OPTIMIZER_CONFIGS_STRUCT_SIZE;
  params->optimizer->struct_size = TP_OPTIMIZER_STRUCT_SIZE;
  params->optimizer->optimize_func = optimize;
}
