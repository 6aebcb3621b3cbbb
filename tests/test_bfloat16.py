"""bfloat16 formats, and torch tensors of that type."""

import hashlib
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.arrays import laid_out, noise
from support.calls import each, resamplers
from support.checks import assert_refused, assert_same, between_guards, everywhere, variants
from support.processes import printed_by

import pyacl

bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
IMAGENET = {"scale": 1 / 255, "mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
FORMAT = pyacl.TensorFormat(dtype="bfloat16", **IMAGENET)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def as_array(tensor):
    return tensor.float().numpy().astype(bfloat16)


def test_every_value_rounds_to_nearest_even():
    high = np.arange(1 << 16, dtype=np.uint32)[:, None] << 16
    values = (high | np.array([0, 0x7FFF, 0x8000, 0x8001, 0xFFFF], np.uint32)).view(np.float32).reshape(320, -1)
    with np.errstate(invalid="ignore"):
        expected = values.astype(bfloat16).astype(np.float32)
    for _ in variants():
        result = pyacl.to_tensor(values, pyacl.TensorFormat("HWC", "bfloat16"))
        assert result.dtype == bfloat16
        np.testing.assert_array_equal(result[..., 0].astype(np.float32), expected)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
def test_every_value_is_read_back(dtype):
    tensor, fmt = np.arange(1 << 16, dtype=np.uint16).view(bfloat16).reshape(1, 256, 256), pyacl.TensorFormat(scale=0.3)
    expected = pyacl.from_tensor(tensor.astype(np.float32), fmt, dtype=dtype)
    for _ in variants():
        assert_same(pyacl.from_tensor(tensor, fmt, dtype=dtype), expected, any_nan=True)


@given(
    shape=st.tuples(st.integers(1, 5), st.integers(1, 70), st.integers(1, 4)),
    dtype=st.sampled_from(["u1", "i1", "u2", ">i2", "f2", "f4", "i4", "f8"]),
    layout=st.sampled_from(["NCHW", "NHWC"]),
    order=st.permutations(range(3)),
    scale=st.floats(-3, 3),
)
def test_it_is_the_float32_tensor_rounded(shape, dtype, layout, order, scale):
    image = laid_out(noise(shape, dtype), order)
    single, half = (pyacl.TensorFormat(layout, name, scale, 0.3, 0.7) for name in ("float32", "bfloat16"))
    everywhere(pyacl.to_tensor, image, half, expected=pyacl.to_tensor(image, single).astype(bfloat16))


@pytest.mark.parametrize("width", [1, 7, 16, 23, 49])
def test_nothing_outside_is_touched(width):
    tensor = between_guards(pyacl.to_tensor, noise((2, width, 3)), FORMAT)
    between_guards(pyacl.from_tensor, tensor, FORMAT)


@each(resamplers((23, 75), (17, 83)))
def test_to(call):
    image = noise((23, 75, 3))
    everywhere(call, image, to=FORMAT, expected=pyacl.to_tensor(call(image), FORMAT))


def test_stored_checksum():
    tensor = everywhere(pyacl.to_tensor, noise((9, 83, 3)), FORMAT)
    assert hashlib.sha256(tensor.tobytes()).hexdigest()[:16] == "f1419ca09bf1986a"


def test_formats():
    assert FORMAT == pyacl.TensorFormat(dtype=bfloat16, **IMAGENET) == pickle.loads(pickle.dumps(FORMAT))
    assert FORMAT.dtype == bfloat16
    for other in (np.float16, np.uint16):
        out = np.zeros((3, 2, 2), other)
        assert_refused(TypeError, "out bfloat16", pyacl.to_tensor, noise((2, 2, 3)), FORMAT, out=out)
    assert_refused(TypeError, "bfloat16 interpolation", pyacl.resize, np.zeros((2, 2), bfloat16), (3, 3))


def test_torch_tensors(torch):
    image = noise((9, 37, 3))
    batch = torch.zeros(2, 9, 37, 3, dtype=torch.bfloat16).permute(0, 3, 1, 2)
    out, version = batch[1], batch._version
    assert pyacl.to_tensor(image, FORMAT, out=out) is out
    assert batch._version > version
    assert torch.equal(out, torch.from_numpy(pyacl.to_tensor(image, pyacl.TensorFormat("CHW", **IMAGENET))).bfloat16())
    assert not batch[0].any()
    assert_same(pyacl.from_tensor(batch, FORMAT), pyacl.from_tensor(batch.float(), FORMAT))
    assert_same(pyacl.nchw_to_nhwc(batch), as_array(batch.permute(0, 2, 3, 1)))
    assert torch.equal(pyacl.transpose(out, out=torch.empty(37, 9, 3, dtype=torch.bfloat16)), out.permute(2, 1, 0))


def test_a_tensor_does_not_leave_autograd_in_silence(torch):
    with pytest.raises(RuntimeError, match="detach"):
        pyacl.transpose(torch.ones(2, 3, dtype=torch.bfloat16, requires_grad=True))


@pytest.mark.slow
def test_without_ml_dtypes(torch):
    script = """
        import pickle, sys
        sys.modules["ml_dtypes"] = None
        import numpy as np, pyacl, torch

        image = np.arange(12, dtype=np.uint8).reshape(2, 2, 3)
        fmt = pickle.loads(pickle.dumps(pyacl.TensorFormat("CHW", "bfloat16")))
        tensor = pyacl.resize(image, (2, 2), to=fmt, out=torch.empty(3, 2, 2, dtype=torch.bfloat16))
        assert np.array_equal(pyacl.from_tensor(tensor, fmt), image)
        assert pyacl.nchw_to_nhwc(tensor, out=tensor.view(2, 2, 3)).tolist() == image.tolist()
        for function, *arguments in [
            (pyacl.to_tensor, image, fmt), (pyacl.transpose, tensor), (pyacl.ascontiguousarray, tensor)
        ]:
            try:
                function(*arguments)
            except TypeError as error:
                print("ml_dtypes" in str(error) and "out" in str(error))
    """
    assert printed_by(script) == ["True"] * 3
