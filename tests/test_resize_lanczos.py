"""Lanczos's filters in `resize`."""

import numpy as np
import pytest
from support.arrays import BLENDED_DTYPES, noise
from support.checks import assert_same, between_guards, everywhere
from support.reference import assert_resized
from support.resizing import LANCZOS_MODES

import pyacl

each_lanczos = pytest.mark.parametrize("mode", LANCZOS_MODES.values(), ids=LANCZOS_MODES)


@each_lanczos
@pytest.mark.parametrize("dtype", BLENDED_DTYPES)
def test_accuracy(mode, dtype):
    for channels, size, shape in [
        (1, (19, 83), (7, 35)),
        (3, (7, 29), (11, 70)),
        (4, (2, 3), (9, 9)),
        (2, (90, 700), (2, 9)),
    ]:
        image = noise((*size, channels), dtype)
        assert_resized(everywhere(pyacl.resize, image, shape, **mode), image, **mode)
    between_guards(pyacl.resize, noise((3, 33, 3), dtype), (4, 21), **mode)


@each_lanczos
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_exact_cases(mode, dtype):
    image = noise((9, 40, 3), dtype)
    assert_same(pyacl.resize(image, (9, 40), **mode), image)
    for shape in [(3, 7), (9, 170)]:
        assert (pyacl.resize(np.tile(image[0, 0], (9, 101, 1)), shape, **mode) == image[0, 0]).all()


def sweep():
    rng = np.random.default_rng(0)
    for seed in range(20):
        yield noise((*rng.integers(8, 120, 2), 3), seed=seed), tuple(rng.integers(8, 120, 2).tolist())


def test_lanczos3_is_pillows():
    pillow = pytest.importorskip("PIL.Image")
    errors = []
    for image, shape in sweep():
        rows = pillow.fromarray(image).resize((shape[1], len(image)), pillow.LANCZOS)  # across first, in any version
        expected = np.asarray(rows.resize(shape[::-1], pillow.LANCZOS), int)
        errors.append(np.abs(pyacl.resize(image, shape, interpolation="lanczos3") - expected).ravel())
    errors = np.concatenate(errors)
    assert errors.max() <= 2 and (errors > 1).mean() < 0.001


def test_plain_lanczos4_is_opencvs():
    cv2 = pytest.importorskip("cv2")
    for image, shape in sweep():
        expected = cv2.resize(image, shape[::-1], interpolation=cv2.INTER_LANCZOS4).astype(int)
        assert np.abs(pyacl.resize(image, shape, interpolation="lanczos4", antialias=False) - expected).max() <= 1
