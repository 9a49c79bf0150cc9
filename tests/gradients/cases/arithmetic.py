from support.gradient_cases import case, complex_, real

SHAPES = [((2, 3), (2, 3)), ((2, 1, 3), (4, 1)), ((), (3,))]

CASES = [
    *(case(name, real(*a), real(*b)) for name in ["Add", "AddV2", "Sub", "Mul"] for a, b in SHAPES),
    case("Mul", complex_(2, 3), complex_(3)),
    case("AddN", [real(2), real(2), real(2)]),
    case("Neg", complex_(3)),
    case("Conj", complex_(3)),
]
