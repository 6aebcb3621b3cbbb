"""Flush-to-zero or another rounding mode, left on by some library, changes no result and is left as it was."""

import contextlib
import ctypes
import platform

import numpy as np
import pytest
from support.arrays import noise
from support.calls import each, resamplers
from support.checks import assert_same, variants
from support.processes import linux_only

import pyacl

# The 32-bit word of fenv_t that holds MXCSR or FPCR, and that register's bits for each mode.
REGISTERS = {
    "x86_64": (7, {"flush to zero": 0x8040, "round up": 0x4000}),
    "aarch64": (0, {"flush to zero": 1 << 24, "round up": 1 << 22}),
}
pytestmark = [linux_only, pytest.mark.skipif(platform.machine() not in REGISTERS, reason="unknown float register")]
TINY = noise((150, 300, 3), "f4") * np.float32(1e-41)


@contextlib.contextmanager
def float_mode(mode):
    libm, (word, bits) = ctypes.CDLL(None), REGISTERS[platform.machine()]
    saved, changed = (ctypes.c_uint32 * 8)(), (ctypes.c_uint32 * 8)()
    libm.fegetenv(saved), libm.fegetenv(changed)
    changed[word] |= bits[mode]
    libm.fesetenv(changed)
    try:
        yield
    finally:
        libm.fesetenv(saved)


def probe():
    return (TINY[0] * np.float32(0.3)).tobytes()


@each(
    resamplers((150, 300), (140, 290))
    | {
        "to_tensor": lambda src: pyacl.to_tensor(src, pyacl.TensorFormat(scale=0.3, mean=1e-40, std=0.7)),
        "from_tensor": lambda src: pyacl.from_tensor(src, pyacl.TensorFormat("HWC", scale=0.3), dtype="float32"),
        "a tiny fill": lambda src: pyacl.remap(src, [[-5]], [[-5]], fill=1e-40),
    }
)
def test_flush_to_zero(call):
    expected, default = call(TINY), probe()
    assert expected.any()
    for _ in variants(threads=True):
        with float_mode("flush to zero"):
            before, result, after = probe(), call(TINY), probe()
        assert default != before == after
        assert_same(result, expected)


@each(resamplers((150, 300), (140, 290)))
def test_rounding_upward(call):
    image = noise((150, 300, 3), "f4")
    expected, default = call(image), probe()
    with float_mode("round up"):
        before, result, after = probe(), call(image), probe()
    assert default != before == after
    assert_same(result, expected)
