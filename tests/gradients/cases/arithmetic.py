import numpy as np

from support.gradient_cases import case, complex_, positive, real

SHAPES = [((2, 3), (2, 3)), ((2, 1, 3), (4, 1)), ((), (3,))]
MASK = np.array([[True, False, True], [False, False, True]])


def off_zero(*shape):
    return complex_(*shape, adjust=lambda z: z + z / abs(z))


CASES = [
    *(case(name, real(*a), real(*b)) for name in ["Add", "AddV2", "Sub", "Mul"] for a, b in SHAPES),
    case("Mul", complex_(2, 3), complex_(3)),
    case("Mul", real(0, 3), real(1, 3)),
    case("AddN", [real(2), real(2), real(2)]),
    case("BiasAdd", real(2, 3), real(3)),
    case("BiasAdd", real(2, 3, 4, 2), real(3), data_format="NCHW"),
    case("BiasAddGrad", real(2, 2, 3)),
    case("BiasAddGrad", real(2, 3, 4, 2), data_format="NCHW"),
    *(
        case(name, real(2, 1), positive(3))
        for name in ["Div", "RealDiv", "DivNoNan", "MulNoNan", "Xlogy", "Xlog1py", "Xdivy", "FloorMod", "Atan2"]
    ),
    *(case(name, real(2, 1), real(3)) for name in ["Maximum", "Minimum", "SquaredDifference"]),
    *(case(name, real(4, 1), positive(3)).but(in_tensorflow=False) for name in ["Mod", "TruncateMod"]),
    *(case(name, off_zero(2, 1), off_zero(3)) for name in ["RealDiv", "DivNoNan", "Pow"]),
    *(
        case(name, complex_(2, 1), off_zero(3)).but(in_tensorflow=False)
        for name in ["MulNoNan", "Xlogy", "Xdivy", "SquaredDifference"]
    ),
    case("Pow", positive(2, 1), real(3)),
    case("Pow", real(4), np.float64(3)),
    case("Complex", real(2, 1), real(3), Tout=np.complex128),
    case("Select", MASK, real(2, 3), real(2, 3)),
    case("Select", MASK[:, 0], real(2, 3), real(2, 3)),
    case("SelectV2", MASK, real(3), real(2, 1, 1)),
    case("ClipByValue", real(12), real(12), real(12)).but(in_tensorflow=False),
    case("ClipByValue", real(3, 4), real(adjust=lambda x: -0.5), real(adjust=lambda x: 0.5)),
    case("ClipByValue", complex_(12), np.complex128(-0.5 - 0.2j), np.complex128(0.3 + 0.6j)).but(in_tensorflow=False),
]
