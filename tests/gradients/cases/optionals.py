import numpy as np

from support.gradient_cases import Case, ints, real


def pack_and_unpack_twice(op, a, b):
    optional = op("OptionalFromValue", [a, ints(1), b])
    structure = {"output_types": [np.float64, np.int32, np.float64], "output_shapes": [[2], [1], None]}
    return op("OptionalGetValue", optional, **structure)[0], op("OptionalGetValue", optional, **structure)[2]


CASES = [Case("OptionalFromValue OptionalGetValue", pack_and_unpack_twice, [real(2), real(3)])]
