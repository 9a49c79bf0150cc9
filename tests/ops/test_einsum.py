import numpy as np
import pytest

from support.compare import assert_close, run_op
from support.values import COMPLEX_DTYPES, FLOAT_DTYPES, random_array


def operands(rng, equation, sizes, dtype="float32"):
    terms = equation.partition("->")[0].split(",")
    return [random_array(rng, [sizes[label] for label in term], dtype) for term in terms]


@pytest.mark.parametrize("dtype", [*FLOAT_DTYPES, *COMPLEX_DTYPES, "int32", "int64"])
def test_einsum_sums_and_multiplies_each_dtype(check_op, rng, dtype):
    for equation in ["abc->ca", "abc,dcb->da", "ab,bc->c"]:
        check_op("Einsum", operands(rng, equation, {"a": 2, "b": 3, "c": 4, "d": 5}, dtype), equation=equation)


@pytest.mark.parametrize(
    "equation",
    [
        *("aecd,abcd->acbe", "acbe,aecd->abcd", "abd,dce->abce", "abcd,cde->abe", "abcd,de->baec"),
        *("aa->a", "aa->", "a->aa", "aba->bba", "->", ",->", "ab,->ba", "a,b->ba", "ab,ab->ab", "aab,bcc->aca"),
    ],
)
def test_einsum_of_attention_diagonals_and_scalars(check_op, rng, equation):
    check_op("Einsum", operands(rng, equation, {"a": 2, "b": 19, "c": 3, "d": 16, "e": 21}), equation=equation)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("...ij,...jk->...ik", [(2, 1, 3, 4), (5, 4, 2)]),
        ("i...j,j...->...i", [(2, 3, 1, 4), (4, 5)]),
        ("...i,ij->j...", [(2, 3, 4), (4, 5)]),
        ("...i->i", [(3,)]),
        ("i->...i", [(3,)]),
        ("ij,jk->ik", [(2, 0), (0, 3)]),
        ("ij->i", [(2, 0)]),
        ("...,...->...", [(0, 1), (3,)]),
    ],
)
def test_einsum_with_ellipses_and_empty_axes(check_op, rng, equation, shapes):
    check_op("Einsum", [random_array(rng, shape) for shape in shapes], equation=equation)


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_random_equations_match_numpy(lib, rng, dtype):
    for _ in range(300):
        sizes = dict(zip("abcde", rng.choice([1, 2, 3, 17], 5), strict=True))
        terms = ["".join(rng.choice(list(sizes), rng.integers(5))) for _ in range(2)]
        used = sorted(set("".join(terms)))
        equation = ",".join(terms) + "->" + "".join(rng.permutation(used)[: rng.integers(len(used) + 1)])
        # Small whole numbers, so that every order of summation gives the same result.
        inputs = [np.asarray(x % 3 - 1, dtype) for x in operands(rng, equation, sizes, "int64")]

        (result,) = run_op(lib, "Einsum", [inputs], {"equation": equation})

        assert_close(result, np.asarray(np.einsum(equation, *inputs)), tolerance=0)


@pytest.mark.parametrize(
    ("equation", "shapes", "message"),
    [
        ("ij,jk", [(2, 2), (2, 2)], "exactly one '->'"),
        ("i,i,i->i", [(2,)] * 3, "one or two inputs"),
        ("i,i->i", [(2,)], "for 2 inputs"),
        ("ij->i", [(2,)], "2 labels do not fit"),
        ("i->i", [(2, 2)], "1 labels do not fit"),
        ("ij,jk->ik", [(2, 1), (2, 2)], "label 'j' has both size 1 and size 2"),
        ("...,...->...", [(2,), (3,)], "cannot broadcast"),
        ("...i->i", [(2, 2)], "needs an ellipsis"),
        ("i->j", [(2,)], "'j' is in no input"),
        ("i.j->i", [(2, 2)], "one ellipsis"),
    ],
)
def test_bad_equations_are_rejected(check_op, rng, equation, shapes, message):
    check_op.rejects("Einsum", [random_array(rng, shape) for shape in shapes], equation=equation, match=message)


@pytest.mark.parametrize("equation", ["..." + "a" * 17 + "->a", "...a->..." + "a" * 16])
def test_equations_with_too_many_axes_are_rejected(check_op, equation):
    check_op.rejects("Einsum", [np.float32([[1]])], equation=equation, ask_tensorflow=False, match="not 17")
