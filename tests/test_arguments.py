"""What every function takes as its input and as `out`."""

from collections import deque

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from support.arrays import noise
from support.calls import each, kernels
from support.checks import assert_refused, assert_same

IMAGE = noise((12, 20, 3))
IMAGE.flags.writeable = False
pytestmark = each(kernels((12, 20), (9, 17)))


class Subclass(np.ndarray):
    pass


def test_the_result_is_a_plain_array_in_c_order(call):
    result = call(np.asfortranarray(IMAGE).view(Subclass))
    assert type(result) is np.ndarray and result.flags.c_contiguous and result.flags.writeable
    assert_same(result, call(IMAGE))


def test_a_buffer(call):
    assert_same(call(memoryview(IMAGE)), call(IMAGE))


def test_a_pillow_image(call):
    assert_same(call(pytest.importorskip("PIL.Image").fromarray(IMAGE)), call(IMAGE))


@pytest.mark.slow
def test_torch_tensors(call):
    torch = pytest.importorskip("torch")
    expected = call(IMAGE)
    out = torch.from_numpy(np.zeros_like(expected, order="F"))
    assert call(torch.tensor(IMAGE), out=out) is out
    assert_same(out.numpy(), expected)


def test_memory_maps(call, tmp_path):
    expected = call(IMAGE)
    np.save(tmp_path / "src.npy", IMAGE)
    out = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", expected.dtype, expected.shape)
    assert call(np.load(tmp_path / "src.npy", mmap_mode="r"), out=out) is out
    out.flush()
    assert_same(np.load(tmp_path / "out.npy"), expected)


def test_a_masked_array_is_refused(call):
    assert_refused(TypeError, "masked", call, np.ma.array(IMAGE))
    assert_refused(TypeError, "out masked", call, IMAGE, out=np.ma.array(np.zeros_like(call(IMAGE))))


def test_masks_in_sequences_are_refused(call):
    rows = list(np.ma.masked_greater(IMAGE, 200))
    for src in (rows, tuple(rows), deque(rows), [list(row) for row in rows], [*IMAGE[1:], rows[0]]):
        assert_refused(TypeError, "masked", call, src)
    assert_same(call(deque(IMAGE)), call(IMAGE))


def test_any_mask_that_hides_something_is_refused(call):
    class Table:
        def __init__(self, mask):
            self.mask = mask

        def __array__(self, dtype=None, copy=None):
            return IMAGE

    class Variable:
        def __array__(self, dtype=None, copy=None):
            return np.ma.masked_greater(IMAGE, 200)

    subclass = IMAGE.view(Subclass)
    subclass.mask = IMAGE > 200
    for src in (Table(IMAGE > 200), Table(np.True_), subclass, Variable()):
        assert_refused(TypeError, "masked", call, src)
    for mask in (None, IMAGE > 255, np.False_, print):  # a pandas frame has a method of that name
        assert_same(call(Table(mask)), call(IMAGE))


@pytest.mark.slow
def test_astropy_masks_are_refused(call):
    masked = pytest.importorskip("astropy.utils.masked").Masked(IMAGE, IMAGE > 200)
    for src in (masked, list(masked), pytest.importorskip("astropy.nddata").NDDataArray(IMAGE, mask=IMAGE > 200)):
        assert_refused(TypeError, "masked", call, src)


def test_a_list_that_holds_itself(call):
    endless = []
    endless.append(endless)
    assert_refused(ValueError, "dimension", call, endless)


@pytest.mark.slow
def test_autograd_sees_a_write(call):
    torch = pytest.importorskip("torch")
    out = torch.tensor(call(IMAGE))
    loss = (torch.ones(out.shape, requires_grad=True) * out).sum()  # saves `out` for the backward pass
    assert_refused((TypeError, ValueError), "", call, None, out=out)
    loss.backward(retain_graph=True)
    call(IMAGE[::-1], out=out[...])
    assert_refused(RuntimeError, "inplace", loss.backward)
    with torch.inference_mode():
        unversioned = torch.zeros_like(out)
        assert_same(call(IMAGE, out=unversioned).numpy(), call(IMAGE))


def test_an_error_from_asarray_passes_through(call):
    class OnAnotherDevice:
        def __array__(self, dtype=None, copy=None):
            raise RuntimeError("copy it to the host first")

    assert_refused(RuntimeError, "host", call, OnAnotherDevice())


@pytest.mark.parametrize("shift", [0, 4, -4, 360, -360])
def test_out_may_overlap_the_source(call, shift):
    expected, memory = call(IMAGE), np.zeros(8000, np.uint8)
    src = np.ndarray(IMAGE.shape, np.uint8, memory, 1000)
    src[...] = IMAGE
    assert_same(call(src, out=np.ndarray(expected.shape, expected.dtype, memory, 1000 + shift)), expected)


def test_outs_that_are_refused(call):
    good = np.ones_like(call(IMAGE))
    read_only = good.copy()
    read_only.flags.writeable = False
    for out, error, words in [
        (read_only, ValueError, "out read-only"),
        (good.tolist(), TypeError, "out list"),
        (np.repeat(good, 2, -1)[None, None], ValueError, "out shape"),
        (good.ravel(), ValueError, "out shape"),
        (good.astype(np.int16), (TypeError, ValueError), f"out int16 {good.dtype}"),
        (as_strided(good, strides=(*good.strides[:-1], 0)), ValueError, "out strides"),
        (as_strided(good, strides=(good.itemsize,) * good.ndim), ValueError, "out strides"),
    ]:
        assert_refused(error, words, call, IMAGE, out=out)
