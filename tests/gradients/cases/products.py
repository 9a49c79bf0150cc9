import numpy as np

from support.gradient_cases import case, complex_, real

FLIPS = [(False, False), (False, True), (True, False), (True, True)]
EQUATIONS = [
    ("ab,bc->ca", (2, 3), (3, 4)),
    ("a,a->", (3,), (3,)),
    ("...b,bA->...A", (2, 2, 3), (3, 4)),
    ("...ab,...bc->...ac", (2, 1, 2, 3), (3, 3, 2)),
    ("a...b,b...->...a", (2, 1, 3), (3, 4, 2)),
    ("aab,bcd->ad", (2, 2, 3), (3, 2, 4)),
    ("ae,b...->...b", (2, 3), (2, 3)),
    ("ab,bc->ac", (0, 3), (3, 2)),
    ("ab->ba", (2, 3)),
    ("aa->", (3, 3)),
    ("a->aa", (3,)),
    ("a...b->...a", (2, 3, 4)),
]


def matrices(kind, batch, rows, columns, is_flipped):
    return kind(*batch, *((columns, rows) if is_flipped else (rows, columns)))


def operands(kind, left_batch, right_batch, a, b):
    return matrices(kind, left_batch, 2, 3, a), matrices(kind, right_batch, 3, 4, b)


CASES = [
    case("MatMul", real(2, 3), real(3, 4)),
    case("MatMul", real(2, 0), real(0, 4)),
    *(case("MatMul", *operands(complex_, (), (), a, b), transpose_a=a, transpose_b=b) for a, b in FLIPS),
    *(case("BatchMatMulV2", *operands(complex_, (2, 1), (3,), a, b), adj_x=a, adj_y=b) for a, b in FLIPS),
    *(case("BatchMatMulV2", *operands(complex_, (2, 2), (), a, b), adj_x=a, adj_y=b) for a, b in FLIPS[:3]),
    case("BatchMatMul", real(2, 2, 3), real(2, 3, 4)),
    case("BatchMatMulV3", real(2, 3), real(2, 3, 4), Tout=np.float64),
    *(case("Einsum", [real(*shape) for shape in shapes], equation=text) for text, *shapes in EQUATIONS),
    case("Einsum", [complex_(2, 3), complex_(3)], equation="ab,b->a"),
]
