"""Every call that release 0.1 took still binds to the same parameters."""

import importlib
import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import pyacl

RELEASED = re.findall(r"(.*)\.(\w+)\((.*)\)", (Path(__file__).parent / "data" / "signatures_0.1.txt").read_text())
EXTRAS = {"pyacl.dask": "dask.array", "pyacl.opencl": "pyopencl"}


def described(parameters):
    return [(parameter.name, parameter.kind, repr(parameter.default)) for parameter in parameters]


@pytest.mark.parametrize(("module", "name", "parameters"), RELEASED, ids=[f"{m}.{n}" for m, n, _ in RELEASED])
def test_only_optional_keywords_are_added(module, name, parameters):
    if module in EXTRAS:
        pytest.importorskip(EXTRAS[module])
    public = importlib.import_module(module)
    assert name in public.__all__
    released = inspect.signature(eval(f"lambda {parameters}: None")).parameters
    today = inspect.signature(getattr(public, name)).parameters.values()
    assert described(p for p in today if p.name in released) == described(released.values())
    for added in (p for p in today if p.name not in released):
        assert added.kind is added.KEYWORD_ONLY and added.default is not added.empty, added


def test_the_call_of_a_plan():
    """An extension type's `__call__` has no signature to inspect."""
    plan, out = pyacl.RemapPlan([[0, 9]], [[0]], src_shape=(1, 1)), np.empty((1, 1, 2), np.float32)
    assert plan(src=[[5.0]], fill=7, layout="HW", to=pyacl.TensorFormat("CHW"), out=out) is out
    assert out.tolist() == [[[5, 7]]]
    assert plan([[5.0]]).tolist() == [[5, 0]]
