import numpy as np
import pytest


def random_boxes(rng, *shape):
    """Corners in either order, some outside the unit square."""
    return rng.uniform(-0.1, 1.1, (*shape, 4)).astype(np.float32)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize(("count", "limit"), [(0, 3), (5, 0), (7, 20), (200, 60)])
def test_each_version_of_suppression(check_op, rng, dtype, count, limit):
    scores = rng.normal(size=count).round(1).astype(dtype)  # With ties.
    start = random_boxes(rng, count).astype(dtype), scores, np.int32(limit), dtype(0.3)
    check_op("NonMaxSuppressionV2", *start)
    check_op("NonMaxSuppressionV3", *start, dtype(-0.5))
    for pads in (False, True):
        check_op("NonMaxSuppressionV4", *start, dtype(0), pad_to_max_output_size=pads)
        for sigma in (0, 0.4):
            check_op("NonMaxSuppressionV5", *start, dtype(0.1), dtype(sigma), pad_to_max_output_size=pads)


def test_suppression_by_attribute_and_by_overlaps(check_op, rng):
    rest = rng.random(30, np.float32), np.int32(12)
    check_op("NonMaxSuppression", random_boxes(rng, 30), *rest, iou_threshold=0.2)
    overlaps = rng.random((30, 30), np.float32)
    check_op("NonMaxSuppressionWithOverlaps", overlaps, *rest, np.float32(0.8), np.float32(0.1))


@pytest.mark.parametrize(
    ("boxes", "limit", "settings", "message"),
    [
        ((3, 5), 2, (0.5, 0, 0), "columns"),
        ((4, 4), 2, (0.5, 0, 0), "numbers of boxes"),
        ((3, 4), -1, (0.5, 0, 0), "max_output_size"),
        ((3, 4), [2], (0.5, 0, 0), "rank 0"),
        ((3, 4), 2, (1.5, 0, 0), "iou_threshold"),
        ((3, 4), 2, (0.5, 0, -1), "sigma"),
    ],
)
def test_bad_suppression_is_rejected(check_op, boxes, limit, settings, message):
    inputs = np.ones(boxes, np.float32), np.ones(3, np.float32), np.int32(limit), *np.float32(settings)
    check_op.rejects("NonMaxSuppressionV5", *inputs, match=message)


@pytest.mark.parametrize("attrs", [{}, {"pad_per_class": True, "clip_boxes": False}])
@pytest.mark.parametrize("box_classes", [1, 3])
@pytest.mark.parametrize(("count", "per_class", "total"), [(0, 2, 3), (6, 9, 40), (300, 4, 10), (40, 2, 9)])
def test_combined_suppression(check_op, rng, attrs, box_classes, count, per_class, total):
    inputs = random_boxes(rng, 2, count, box_classes), rng.normal(size=(2, count, 3)).astype(np.float32)
    for least_score in (0.2, -np.inf):
        settings = np.int32(per_class), np.int32(total), np.float32(0.3), np.float32(least_score)
        check_op("CombinedNonMaxSuppression", *inputs, *settings, **attrs)


@pytest.mark.parametrize(
    ("boxes", "limits", "overlap", "message"),
    [
        ((1, 5, 2), (2, 2), 0.5, "classes"),
        ((2, 5, 1), (2, 2), 0.5, "batch"),
        ((1, 5, 1), (0, 2), 0.5, "per_class"),
        ((1, 5, 1), (2, 0), 0.5, "max_total_size"),
        ((1, 5, 1), (2, 2), -0.5, "iou_threshold"),
    ],
)
def test_bad_combined_suppression_is_rejected(check_op, rng, boxes, limits, overlap, message):
    inputs = random_boxes(rng, *boxes), np.ones((1, 5, 3), np.float32), *np.int32(limits), *np.float32([overlap, 0])
    check_op.rejects("CombinedNonMaxSuppression", *inputs, match=message)
