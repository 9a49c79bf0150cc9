import numpy as np

from support.gradient_cases import Case, ints, real

UNKNOWN = np.int32(-1)
DOUBLES = {"element_dtype": np.float64}
LENGTHS = ints(1, 0, 3, dtype="int64")


def as_items(op, x):
    return op("TensorListFromTensor", x, ints(2))


def stacked(op, items):
    return op("TensorListStack", items, ints(2), **DOUBLES)


def item(op, items, index):
    return op("TensorListGetItem", items, np.int32(index), UNKNOWN, **DOUBLES)


def push_and_pop(op, a, b):
    items = op("EmptyTensorList", UNKNOWN, UNKNOWN, **DOUBLES)
    items = op("TensorListPushBack", op("TensorListPushBack", items, a), b)
    items, last = op("TensorListPopBack", items, UNKNOWN, **DOUBLES)
    return last, op("TensorListPopBack", items, UNKNOWN, **DOUBLES)[1]


def pop_one(op, x):
    return op("TensorListPopBack", as_items(op, x), UNKNOWN, **DOUBLES)[1]


def get_and_set(op, x, value):
    items = as_items(op, x)
    return item(op, items, 1), item(op, items, 1), stacked(op, op("TensorListSetItem", items, np.int32(1), value))


def grow(op, x, value):
    items = as_items(op, x)
    grown = op("TensorListSetItem", items, np.int32(4), value, resize_if_index_out_of_bounds=True)
    return item(op, items, 0), stacked(op, grown)


def resize(op, x):
    items = as_items(op, x)
    return [stacked(op, op("TensorListResize", items, np.int32(length))) for length in [1, 4]]


def gather(op, x):
    return op("TensorListGather", as_items(op, x), ints(2, 0, 2), UNKNOWN, **DOUBLES)


def gather_by_matrix(op, x):
    return op("TensorListGather", as_items(op, x), ints([2, 0], [1, 2]), UNKNOWN, **DOUBLES)


def scatter(op, x):
    roomy = op("TensorListScatterV2", x, ints(1, 0, 1), ints(2), np.int32(4))
    return stacked(op, op("TensorListScatter", x, ints(3, 0, 1), ints(2))), item(op, roomy, 1)


def scatter_into(op, x, rows):
    return stacked(op, op("TensorListScatterIntoExistingList", as_items(op, x), rows, ints(3, 1)))


def split_and_concat(op, x):
    items = op("TensorListSplit", x, ints(-1, 2), LENGTHS)
    return op("TensorListConcat", items, **DOUBLES)[0], item(op, items, 2)


def concat(op, x):
    return op("TensorListConcatV2", op("TensorListFromTensor", x, UNKNOWN), UNKNOWN, LENGTHS[:0], **DOUBLES)[0]


def split_for_one(op, x):
    return item(op, op("TensorListSplit", x, ints(-1, 2), LENGTHS), 0)


CASES = [
    Case("TensorListPushBack TensorListPopBack", push_and_pop, [real(2), real(3)]),
    Case("TensorListPopBack", pop_one, [real(3, 2)]),
    Case("TensorListFromTensor TensorListStack", lambda op, x: stacked(op, as_items(op, x)), [real(0, 2)]),
    Case("TensorListGetItem TensorListSetItem", get_and_set, [real(3, 2), real(2)]),
    Case("TensorListSetItem", grow, [real(3, 2), real(2)]),
    Case("TensorListResize", resize, [real(3, 2)]),
    Case("TensorListGather", gather, [real(4, 2)], in_tensorflow=False),
    Case("TensorListGather", gather_by_matrix, [real(4, 2)], in_tensorflow=False, runs_on_tensorflow=False),
    Case("TensorListScatter TensorListScatterV2", scatter, [real(3, 2)], in_tensorflow=False),
    Case("TensorListScatterIntoExistingList", scatter_into, [real(3, 2), real(2, 2)], in_tensorflow=False),
    Case("TensorListSplit TensorListConcat", split_and_concat, [real(4, 2)]),
    Case("TensorListConcatV2", concat, [real(2, 3, 2)]),
    Case("TensorListSplit", split_for_one, [real(4, 2)]),
]
