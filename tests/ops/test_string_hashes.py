import pytest

from support.strings import strings


@pytest.mark.parametrize("num_buckets", [7, 2**63 - 1])
@pytest.mark.parametrize(
    ("op", "attrs"),
    [("StringToHashBucket", {}), ("StringToHashBucketFast", {}), ("StringToHashBucketStrong", {"key": [-5, 2**40]})],
)
def test_hashes_of_every_length(check_op, rng, op, attrs, num_buckets):
    check_op(op, strings([rng.bytes(size) for size in [*range(200), 1000]]), num_buckets=num_buckets, **attrs)


def test_strong_hash_needs_two_keys(check_op):
    check_op.rejects("StringToHashBucketStrong", b"a", num_buckets=3, key=[1], match="2 elements")
