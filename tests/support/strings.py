"""String tensors for tests."""

import numpy as np


def strings(values):
    """An array of bytes from nested lists of str or bytes."""
    array = np.array(values, object)
    for index, item in np.ndenumerate(array):
        array[index] = item.encode() if isinstance(item, str) else item
    return array
