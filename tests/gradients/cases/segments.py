import numpy as np

from support.gradient_cases import Case, case, complex_, ints, real

SORTED = ints(0, 0, 2, 2, 2)
UNSORTED = ints([2, -1], [0, 2], [1, 0], dtype="int64")
ROWS = ints(3, 0, 3, 1, 3)
THREE = np.int32(3)


def one_zero(x):
    x.flat[0] = 0
    return x


def without_weights(op, x):
    return op("Mul", op("Bincount", ROWS, THREE, op("Slice", x, ints(0), ints(0))), x)


CASES = [
    *(case(f"Segment{kind}", real(5, 2), SORTED) for kind in ["Sum", "Mean", "Max", "Min", "Prod"]),
    *(case(f"UnsortedSegment{kind}", real(3, 2, 2), UNSORTED, THREE) for kind in ["Sum", "Max", "Min"]),
    case("UnsortedSegmentSum", complex_(5), ROWS, np.int64(5)),
    case("UnsortedSegmentSum", real(0, 2), ints(), THREE),
    case("UnsortedSegmentProd", real(5, 2, adjust=one_zero), ROWS, np.int32(4)),
    case("UnsortedSegmentProd", complex_(3, 2, 2), UNSORTED, THREE).but(in_tensorflow=False),
    *(case(f"SparseSegment{kind}", real(4, 2), ROWS, SORTED) for kind in ["Sum", "Mean", "SqrtN"]),
    *(
        case(f"SparseSegment{kind}WithNumSegments", real(4, 2, 2), ROWS, SORTED, np.int32(5), sparse_gradient=True)
        for kind in ["Sum", "Mean", "SqrtN"]
    ),
    *(
        counting.but(in_tensorflow=False)
        for counting in [
            case("Bincount", ROWS, THREE, real(5)),
            Case("Bincount", without_weights, [real(3)]),
            case("DenseBincount", ROWS, np.int32(4), real(5)),
            case("DenseBincount", abs(UNSORTED), np.int64(2), real(3, 2)),
            case("RaggedBincount", ints(0, 2, 2, 5, dtype="int64"), ints(2, 0, 3, 1, 1), THREE, real(5)),
        ]
    ),
]
