import numpy as np

from support.gradient_cases import case, complex_, ints, real


def with_zeros(*places):
    def adjust(x):
        x.flat[list(places)] = 0
        return x

    return real(2, 3, 2, adjust=adjust)


CASES = [
    *(
        case("Sum", real(2, 3, 4), axes, keep_dims=keeps)
        for axes in [ints(0, -1), np.int64(1), ints(0, 1, 2), ints()]
        for keeps in [False, True]
    ),
    *(
        case(name, real(2, 3, 2), axes, keep_dims=keeps)
        for name in ["Mean", "Max", "Prod", "EuclideanNorm"]
        for axes, keeps in [(ints(0, -1), False), (np.int64(-2), True), (ints(1, 0), False)]
    ),
    case("Min", real(2, 3), ints(1)),
    *(case(name, real(), ints()) for name in ["Mean", "Max", "Prod"]),
    *(case(name, real(0, 3), ints(1)) for name in ["Sum", "Mean", "Max", "Prod"]),
    case("Prod", real(0, 3, 2), ints(0, 2)),
    case("Mean", complex_(2, 3), ints(1)),
    case("Prod", complex_(2, 3), ints(1)),
    case("Prod", with_zeros(0, 7), ints(0, 2)),
    case("EuclideanNorm", complex_(2, 3), ints(1)).but(in_tensorflow=False),
    case("L2Loss", real(2, 3)),
    *(
        case(name, real(2, 3), np.int32(-1), exclusive=exclusive, reverse=reverse)
        for name in ["Cumsum", "Cumprod"]
        for exclusive, reverse in [(False, False), (True, False), (False, True)]
    ),
    case("Cumprod", complex_(3, 2), np.int64(0)).but(in_tensorflow=False),
    case("Cumprod", with_zeros(0, 3, 10), np.int32(1)).but(in_tensorflow=False),
    case("Cumprod", with_zeros(0, 3, 10), np.int32(1), exclusive=True, reverse=True).but(in_tensorflow=False),
    case("BroadcastTo", real(3, 1), ints(2, 3, 4)),
    case("Fill", ints(2, 3), real()),
]
