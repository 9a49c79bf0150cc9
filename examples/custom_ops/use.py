"""Call the ops of ops.c, given the path of the library."""

import sys

import tfc

ops = tfc.load_op_library(sys.argv[1])
print(ops.zero_below([1.0, 2.0, 3.0], level=2).numpy())

peaks = tfc.Variable([0.0, 5.0, 0.0])
ops.keep_maximum(peaks, [1.0, 2.0, 3.0])
print(peaks.numpy())
