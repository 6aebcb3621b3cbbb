"""Time pyacl.opencl with and without transfers, beside the device's own copy and whichever peers can run.

    python benchmarks/opencl_speed.py [--frames 32]

PYOPENCL_CTX picks the device. Frames are 1080p, and sampling is linear with a constant border.
"""

import argparse
import importlib.util
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl.array import to_device
from results import duration
from timing import take_turns

import pyacl
import pyacl.opencl

HEIGHT, WIDTH = 1080, 1920
CALLS = 5  # enqueued before each wait
TO_SOURCE = {
    "warp_affine": pyacl.rotation_matrix((WIDTH / 2, HEIGHT / 2), 17),
    "warp_perspective": np.array([[1.02, 0.08, -30], [-0.03, 1.05, 10], [1e-5, 6e-5, 1]]),
}
FUNCTIONS = (*TO_SOURCE, "remap")
PIXELS = [(np.uint8, 1), (np.uint8, 3), (np.uint8, 4), (np.float32, 1), (np.float32, 3), (np.float32, 4)]
Call = Callable[[], object]


def coordinates(function: str) -> tuple[np.ndarray, np.ndarray]:
    """Return where each pixel reads: through a warp's matrix, or for remap through a lens."""
    points = np.stack(np.indices((HEIGHT, WIDTH))[::-1], -1)
    if function in TO_SOURCE:
        points = pyacl.transform_points(points, TO_SOURCE[function])
    else:
        centre = np.array([WIDTH, HEIGHT]) / 2
        points = centre + (points - centre) * (0.95 + 0.1 * ((points / centre - 1) ** 2).sum(-1, keepdims=True))
    return points[..., 0].astype(np.float32), points[..., 1].astype(np.float32)


def bytes_moved(function: str, frames: np.ndarray, x: np.ndarray, y: np.ndarray) -> float:
    """Return the least traffic: the result, the part of the source under the taps, and one pair of maps."""
    read = np.zeros((HEIGHT + 2, WIDTH + 2), bool)
    for down, across in np.ndindex(2, 2):
        read[np.clip(y + down + 1, 0, HEIGHT + 1).astype(int), np.clip(x + across + 1, 0, WIDTH + 1).astype(int)] = True
    return frames.nbytes * (1 + read[1:-1, 1:-1].mean()) + (function == "remap") * (x.nbytes + y.nbytes)


def bound(module: Any, function: str, src: Any, maps: list[Any], **options: Any) -> Call:
    if function == "remap":
        return lambda: module.remap(src, *maps, **options)
    return lambda: getattr(module, function)(src, TO_SOURCE[function], inverse=True, **options)


def seconds(call: Call, wait: Call, calls: int = CALLS) -> float:
    return take_turns({"": lambda: ([call() for _ in range(calls)], wait())}, rounds=2)[""] / calls


def grid_sample_seconds(device: cl.Device, frames: np.ndarray, x: np.ndarray, y: np.ndarray) -> float | None:
    """With the grid ready on the GPU, in the faster of PyTorch's two memory formats. It takes no uint8."""
    if frames.dtype != np.float32 or "NVIDIA" not in device.vendor or not importlib.util.find_spec("torch"):
        return None
    import torch

    if not torch.cuda.is_available() or torch.cuda.get_device_name() != device.name:
        return None
    grid = torch.from_numpy(np.stack([x / (WIDTH - 1), y / (HEIGHT - 1)], -1) * 2 - 1).cuda()
    grid, last = grid.expand(len(frames), -1, -1, -1), torch.from_numpy(frames).cuda().permute(0, 3, 1, 2)
    sample = torch.nn.functional.grid_sample
    return min(
        seconds(lambda images=images: sample(images, grid, align_corners=True), torch.cuda.synchronize)
        for images in (last, last.contiguous())
    )


def umat_seconds(device: cl.Device, function: str, frames: np.ndarray, x: np.ndarray, y: np.ndarray) -> float | None:
    """With frames, maps and results on the device. OpenCV takes one frame per call."""
    if not importlib.util.find_spec("cv2"):
        return None
    import cv2

    if not cv2.ocl.useOpenCL() or cv2.ocl.Device.getDefault().name() != device.name:
        return None
    sources, results = [[cv2.UMat(frame) for frame in frames] for _ in range(2)]
    if function == "remap":
        run, arguments, options = cv2.remap, (cv2.UMat(x), cv2.UMat(y), cv2.INTER_LINEAR), {}
    else:
        run = cv2.warpAffine if function == "warp_affine" else cv2.warpPerspective
        arguments = TO_SOURCE[function][: 2 if function == "warp_affine" else 3], (WIDTH, HEIGHT)
        options = {"flags": cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP}
    pairs = list(zip(sources, results, strict=True))
    return seconds(lambda: [run(src, *arguments, dst=dst, **options) for src, dst in pairs], cv2.ocl.finish, 1)


def measure(queue: cl.CommandQueue, function: str, frames: np.ndarray, bandwidth: float) -> list[str]:
    x, y = coordinates(function)
    src, maps, out = to_device(queue, frames), [to_device(queue, x), to_device(queue, y)], np.empty_like(frames)
    resident = seconds(bound(pyacl.opencl, function, src, maps, out=src.copy()), queue.finish)
    times = [
        seconds(bound(pyacl.opencl, function, frames, maps, out=out, queue=queue), queue.finish, 1),
        grid_sample_seconds(queue.device, frames, x, y),
        umat_seconds(queue.device, function, frames, x, y),
        seconds(bound(pyacl, function, frames, [x, y], out=out), queue.finish, 1),
    ]
    first, *others = ["" if time is None else duration(time / len(frames), 2) for time in (resident, *times)]
    return [first, f"{bytes_moved(function, frames, x, y) / resident / bandwidth:.0%}", *others]


def copy_bandwidth(queue: cl.CommandQueue, size: int) -> float:
    """Return the bytes read plus written per second by `clEnqueueCopyBuffer`."""
    a, b = [to_device(queue, np.ones(size, np.uint8)) for _ in range(2)]
    return 2 * size / seconds(lambda: cl.enqueue_copy(queue, a.data, b.data), queue.finish)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, default=32, help="per batch (default: 32)")
    count = parser.parse_args().frames
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    bandwidth = copy_bandwidth(queue, count * HEIGHT * WIDTH * 16)
    print(f"{queue.device.name}, driver {queue.device.driver_version}: copies at {bandwidth / 1e9:,.0f} GB/s")
    print(f"Time per frame in a batch of {count}. CPU: {pyacl.get_isa()}, {pyacl.get_num_threads()} threads\n")
    print("| function | pixel | on the device | share of copy | with transfers | grid_sample | UMat | pyacl, CPU |")
    print("|---|---|" + "--:|" * 6)
    frame = np.random.default_rng(0).integers(0, 256, (1, HEIGHT, WIDTH, 4), np.uint8)
    for function, (dtype, channels) in itertools.product(FUNCTIONS, PIXELS):
        frames = frame[..., :channels].astype(dtype).repeat(count, 0)
        cells = [function, f"{frames.dtype} x {channels}", *measure(queue, function, frames, bandwidth)]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
