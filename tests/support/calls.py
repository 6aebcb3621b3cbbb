"""One ordinary call of each function, for the rules that hold for all of them."""

import numpy as np
import pytest

import pyacl
from pyacl import acl
from support.geometry import lens_maps, turn


def samplers(src_shape, shape):
    """Return the geometry functions as f(src, **options), from images of `src_shape` to images of `shape`."""
    x, y = lens_maps(shape, src_shape)
    affine, perspective = turn(src_shape, shape), turn(src_shape, shape, tilt=(0.1 / shape[1], 0))

    def plan(src, interpolation="linear", border="constant", **options):
        return pyacl.RemapPlan(x, y, src_shape=src_shape, interpolation=interpolation, border=border)(src, **options)

    return {
        "remap": lambda src, **options: pyacl.remap(src, x, y, **options),
        "RemapPlan": plan,
        "warp_affine": lambda src, **options: pyacl.warp_affine(src, affine, shape=shape, inverse=True, **options),
        "warp_perspective": lambda src, **options: pyacl.warp_perspective(src, perspective, shape=shape, **options),
    }


def resamplers(src_shape, shape):
    """The geometry functions and `resize`, which takes all their options but `border`."""
    return samplers(src_shape, shape) | {
        "resize": lambda src, **options: pyacl.resize(src, shape, **options),
        "letterbox": lambda src, **options: pyacl.resize(src, shape, fit="contain", antialias=False, **options),
    }


def kernels(src_shape, shape):
    """Every function that runs a kernel, as f(src, out=None) of an (H, W, 3) uint8 image."""
    x, y = lens_maps(shape, (src_shape[1], 3))
    fmt = pyacl.TensorFormat(scale=1 / 255, mean=(0.4, 0.5, 0.6), std=0.25, channels=(2, 1, 0))
    doubled = pyacl.TensorFormat("HWC", "uint8", 2)
    return resamplers(src_shape, shape) | {
        "transpose": pyacl.transpose,
        "nchw_to_nhwc": pyacl.nchw_to_nhwc,
        "nhwc_to_nchw": pyacl.nhwc_to_nchw,
        "channel_shuffle": lambda a, **out: pyacl.channel_shuffle(a, 2, axis=1, **out),
        "ascontiguousarray": pyacl.ascontiguousarray,
        "to_tensor": lambda src, **out: pyacl.to_tensor(src, fmt, **out),
        "from_tensor": lambda tensor, **out: pyacl.from_tensor(tensor, doubled, **out),
        "resize to a tensor": lambda src, **out: pyacl.resize(src, shape, to=fmt, **out),
        "acl.remap": lambda src, **out: acl.remap(src, x[:2], y[:2], "bilinear", **out),
        "acl.warp_affine": lambda src, **out: acl.warp_affine(src, np.arange(6) / 7, "bilinear", **out),
        "acl.permute": lambda src, **out: acl.permute(src, (2, 0, 1), **out),
    }


def each(calls):
    """Parametrize a test's `call` argument."""
    return pytest.mark.parametrize("call", calls.values(), ids=calls)
