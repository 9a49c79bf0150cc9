import numpy as np

from support.gradient_cases import case, complex_, positive, real

ENTIRE = ["Neg", "Square", "Exp", "Expm1", "Sin", "Cos", "Sinh", "Cosh"]
NEAR_ZERO = ["Tan", "Tanh", "Sigmoid", "Asin", "Acos", "Atan", "Asinh", "Atanh", "Log1p"]
OFF_ZERO = ["Log", "Sqrt", "Rsqrt", "Inv", "Reciprocal", "Acosh"]
FUSED = ["InvGrad", "ReciprocalGrad", "SqrtGrad", "RsqrtGrad", "TanhGrad", "SigmoidGrad"]


def small(x):
    return 0.7 * x / (1 + abs(x))


def near_two(x):
    return 2 + small(x)


CASES = [
    *(case(name, kind(3)) for name in ENTIRE for kind in [real, complex_]),
    *(case(name, kind(3, adjust=small)) for name in NEAR_ZERO for kind in [real, complex_]),
    *(case(name, kind(3, adjust=near_two)) for name in OFF_ZERO for kind in [real, complex_]),
    *(case(name, real(2, 3)) for name in ["Abs", "Sign", "Erf", "Erfc"]),
    case("Sign", complex_(3, adjust=near_two)).but(in_tensorflow=False),
    case("Conj", complex_(3)),
    *(case(name, complex_(3, adjust=near_two), Tout=np.float64) for name in ["Real", "Imag", "Angle", "ComplexAbs"]),
    *(case(name, real(3), message="here") for name in ["CheckNumerics", "CheckNumericsV2"]),
    *(case(name, positive(3), real(3)) for name in FUSED),
    *(case(name, complex_(3, adjust=near_two), complex_(3)).but(in_tensorflow=False) for name in FUSED),
]
