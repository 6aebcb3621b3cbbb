"""Jobs that only move bytes."""

import numpy as np
from case import Call, Case
from inputs import noise
from peers import cv2, jax, onnxruntime, torch

import pyacl


def describe(array: np.ndarray) -> str:
    return f"{array.dtype} {'x'.join(map(str, array.shape))}"


def copy_case(name: str, source: np.ndarray, view: np.ndarray) -> Case:
    """Copy `view`, which has all the elements of `source`, to C order."""
    out = np.empty(view.shape, view.dtype)
    flat_out = out.reshape(source.shape)
    case = Case(f"{name}, {describe(source)}", out, lambda: pyacl.ascontiguousarray(view, out=out))
    case.peers["NumPy"], case.memcpy = lambda: np.copyto(out, view), lambda: np.copyto(flat_out, source)
    if torch and min(view.strides) > 0:
        torch_view, torch_out = torch.from_numpy(view), torch.from_numpy(out)
        case.peers["PyTorch"] = lambda: torch_out.copy_(torch_view)
    return case


def with_onnxruntime(source: np.ndarray, axes: tuple[int, ...], out: np.ndarray) -> Call:
    from onnx import helper

    element = helper.np_dtype_to_tensor_dtype(source.dtype)
    ends = ([helper.make_tensor_value_info(name, element, a.shape)] for name, a in (("source", source), ("out", out)))
    graph = helper.make_graph([helper.make_node("Transpose", ["source"], ["out"], perm=axes)], "transpose", *ends)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = pyacl.get_num_threads()
    settings.add_session_config_entry("session.force_spinning_stop", "1")  # or its threads take the next one's turn
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 18)])
    session = onnxruntime.InferenceSession(model.SerializeToString(), settings, providers=["CPUExecutionProvider"])
    bound = session.io_binding()
    bound.bind_cpu_input("source", source)
    bound.bind_ortvalue_output("out", onnxruntime.OrtValue.ortvalue_from_numpy(out))
    return lambda: session.run_with_iobinding(bound)


def transpose(name: str, dtype: str, shape: tuple[int, ...], axes: tuple[int, ...]) -> Case:
    source = noise(shape, dtype)
    view = source.transpose(axes)
    case = copy_case(name, source, view)
    out = case.out
    case.ours = lambda: pyacl.transpose(source, axes, out=out)
    if cv2 and axes in ((1, 0), (1, 0, 2)):
        case.peers["OpenCV"] = lambda: cv2.transpose(source, out)
    elif cv2 and axes == (2, 0, 1) and shape[2] <= 4:
        planes = list(out)
        case.peers["OpenCV"] = lambda: cv2.split(source, planes) and None
    elif cv2 and axes == (1, 2, 0) and shape[0] <= 4:
        planes = list(source)
        case.peers["OpenCV"] = lambda: cv2.merge(planes, out)
    if onnxruntime:
        case.peers["ONNX Runtime"] = with_onnxruntime(source, axes, out)
    if jax:
        resident, compiled = jax.device_put(source), jax.jit(lambda array: array.transpose(axes))
        case.peers["JAX"] = lambda: compiled(resident).block_until_ready()
        case.peers["JAX (device_put)"] = lambda: jax.device_put(view).block_until_ready()
    return case


def swap_red_and_blue(size: tuple[int, int]) -> Case:
    source = noise((*size, 3), "uint8")
    case = copy_case("BGR to RGB", source, source[..., ::-1])
    if cv2:
        case.peers["OpenCV"] = lambda: cv2.cvtColor(source, cv2.COLOR_BGR2RGB, case.out)
    return case


def quarter_turn(size: tuple[int, int]) -> Case:
    source = noise((*size, 3), "uint8")
    case = copy_case("quarter turn", source, np.rot90(source))
    if cv2:
        case.peers["OpenCV"] = lambda: cv2.rotate(source, cv2.ROTATE_90_COUNTERCLOCKWISE, case.out)
    return case


def channel_shuffle(shape: tuple[int, int, int, int], groups: int) -> Case:
    source = noise(shape, "float32")
    case = copy_case("channel shuffle", source, source.reshape(shape[0], groups, -1, *shape[2:]).swapaxes(1, 2))
    out = case.out.reshape(shape)
    case.ours = lambda: pyacl.channel_shuffle(source, groups, out=out)
    return case
