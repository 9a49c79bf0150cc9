import numpy as np

from support.gradient_cases import case, ints, real

CASES = [
    *(
        case("Sum", real(2, 3, 4), axes, keep_dims=keeps)
        for axes in [ints(0, -1), np.int64(1), ints(0, 1, 2), ints()]
        for keeps in [False, True]
    ),
    case("BroadcastTo", real(3, 1), ints(2, 3, 4)),
    case("Fill", ints(2, 3), real()),
]
