"""The contract's arithmetic in plain NumPy. Images here are (H, W, C)."""

import numpy as np

COORDINATE_BOUND = {"f8": 1e-7, "other": 2.0**-12}
FLOAT_BOUNDS = {2: 1e-3, 4: 1e-5, 8: 1e-12}  # by item size, relative to the largest tap
INTEGER_BOUND = 0.6
KEYS = {"cubic": -0.75, "catmull_rom": -0.5}


def shuffled(a, groups, axis):
    per_group = a.shape[axis] // groups
    source = np.empty(a.shape[axis], np.intp)
    for g in range(groups):
        source[np.arange(per_group) * groups + g] = g * per_group + np.arange(per_group)
    return a.take(source, axis)
