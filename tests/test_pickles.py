"""Stored pickles open in every later release. The files are never rewritten: a new format gets a new one."""

import pickle
from pathlib import Path

from support.arrays import noise
from support.checks import assert_refused, assert_same
from support.geometry import mixed_maps

import pyacl

DATA = Path(__file__).parent / "data"


def test_a_plan_pickled_in_format_1():
    plan = pickle.loads((DATA / "remap_plan_1.pickle").read_bytes())
    for dtype in ("u1", "f4"):
        image, maps = noise((9, 14, 3), dtype), mixed_maps((9, 14), width=20)
        assert_same(plan(image), pyacl.remap(image, *maps, interpolation="cubic", border=("edge", "wrap")))


def test_a_plan_from_a_later_release_is_refused():
    restore, (_, *stored) = pyacl.RemapPlan([[0]], [[0]], src_shape=(1, 1)).__reduce__()
    assert_refused(ValueError, "format 99", restore, 99, *stored)


def test_a_tensor_format_pickled_in_format_1():
    fmt = pickle.loads((DATA / "tensor_format_1.pickle").read_bytes())
    expected = pyacl.TensorFormat("NHWC", "float16", 1 / 255, (0.485, 0.456, 0.406), 0.25, (2, 1, 0))
    assert fmt == expected
    assert_same(pyacl.to_tensor(noise((4, 5, 3)), fmt), pyacl.to_tensor(noise((4, 5, 3)), expected))
