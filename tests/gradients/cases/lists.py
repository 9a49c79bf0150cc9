import numpy as np

from support.gradient_cases import Case, real

UNKNOWN = np.int32(-1)


def push_and_pop(op, a, b):
    items = op("EmptyTensorList", UNKNOWN, UNKNOWN, element_dtype=np.float64)
    items = op("TensorListPushBack", op("TensorListPushBack", items, a), b)
    items, last = op("TensorListPopBack", items, UNKNOWN, element_dtype=np.float64)
    return last, op("TensorListPopBack", items, UNKNOWN, element_dtype=np.float64)[1]


CASES = [Case("TensorListPushBack TensorListPopBack", push_and_pop, [real(2), real(3)])]
