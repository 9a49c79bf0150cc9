import numpy as np

from support.gradient_cases import Case, case, complex_, ints, real, variable


def choice(is_true):
    def formula(op, x, y):
        (x_else, x_then), (_, y_then) = (op("Switch", value, np.bool_(is_true)) for value in [x, y])
        return op("Merge", [op("Mul", x_else, x_else), op("Mul", x_then, y_then)])

    return Case("Switch Merge", formula, [real(2, 3), real(3)], runs_eagerly=False)


def choice_of_references(op, x, y):
    return op("RefMerge", [op("RefSwitch", x, np.True_)[0], op("RefSwitch", y, np.True_)[1]])


CASES = [
    choice(False),
    choice(True),
    Case("RefSwitch RefMerge", choice_of_references, [variable(2, holder="reference")] * 2, runs_eagerly=False),
    case("Identity", real(2, 3)),
    case("Snapshot", real(2, 3)).but(in_tensorflow=False),
    case("ReadVariableOp", variable(2, 3), dtype=np.float64),
    case("RefIdentity", variable(2, holder="reference")).but(runs_eagerly=False),
    case("IdentityN", [real(2), ints(1, 2), real(3)]),
    case("EnsureShape", real(2, 3), shape=[2, None]),
    case("PlaceholderWithDefault", real(2), shape=None),
    case("Reshape", real(2, 3), ints(3, -1)),
    case("ExpandDims", real(2, 3), np.int32(-2)),
    case("Squeeze", real(2, 1, 3)),
    case("Cast", real(3), DstT=np.complex128),
    case("Cast", complex_(3), DstT=np.float64),
    Case("Cast", lambda op, x: op("Cast", x, DstT=np.float32), [real(3)], in_float64=lambda x: x),
]
