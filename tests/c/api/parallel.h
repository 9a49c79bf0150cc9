/* Shorthand for parallel devices. */
#pragma once
#include <tfc/parallel_device.h>

#include "eager.h"

#define PARALLEL(number) "/job:localhost/replica:0/task:0/device:PARALLEL:" #number

/* A FunctionDef "s" that sums a float tensor over two replicas. */
#define SUM_OF_TWO                                                           \
  "\n\21\n\1s\22\5\n\1x\30\1\32\5\n\1y\30\1"   /* x -> y */                  \
  "\32\223\1\n\1n\22\20CollectiveReduce\32\1x" /* n = CollectiveReduce(x) */ \
  "*\7\n\1T\22\2\60\1"                                                       \
  "*\20\n\ngroup_size\22\2\30\2"                                             \
  "*\17\n\11group_key\22\2\30\1"                                             \
  "*\22\n\14instance_key\22\2\30\1"                                          \
  "*\21\n\10merge_op\22\5\22\3Add"                                           \
  "*\20\n\10final_op\22\4\22\2Id"                                            \
  "*\24\n\16subdiv_offsets\22\2\n\0"                                         \
  "\42\15\n\1y\22\10n:data:\60"
