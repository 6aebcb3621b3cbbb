"""Take each frame of a video from the decoder to a detector's input, undistorted, and time that beside OpenCV.

Without a path it first encodes an H.264 clip: a wide-angle camera pans over two sample photographs of scikit-image
(by SpaceX and NASA, in the public domain). It needs PyAV, and OpenCV for the comparison:
``pip install av opencv-python-headless``.
"""

import argparse
import io
import itertools
import time
from collections.abc import Callable, Iterator

import av
import cv2
import numpy as np
from PIL import Image
from skimage import data

import pyacl

SIDE, GREY = 640, 114  # of the detector's input, and its padding
DETECTOR = pyacl.TensorFormat("NCHW", "float32", scale=1 / 255)
BARREL = (-0.13, 0, 0, 0, 0)  # OpenCV's k1, k2, p1, p2 and k3
PINCUSHION = (0.13, 0.0507, 0, 0, 0.05)  # nearly its inverse
MOST_FRAMES = 100
BT601 = 6  # FFmpeg's number for the only matrix that OpenCV has


def camera_of(height: int, width: int) -> np.ndarray:
    focal = np.hypot(height, width) / 2
    return np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])


def sample_pictures(height: int, width: int) -> Iterator[np.ndarray]:
    x, y = pyacl.undistort_maps(camera_of(height, width), PINCUSHION, (height, width))
    for photograph in (data.astronaut(), data.rocket()):
        scale = 0.8 * photograph.shape[1] / width
        for step in range(10):
            yield pyacl.remap(photograph, scale * x + 45 + step, scale * y + 30 + step, border="reflect")


def sample_clip(height: int = 1080, width: int = 1920) -> io.BytesIO:
    memory = io.BytesIO()
    with av.open(memory, "w", format="mp4") as clip:
        stream = clip.add_stream("h264", rate=25, options={"preset": "veryfast"})
        stream.height, stream.width, stream.pix_fmt = height, width, "yuv420p"
        stream.codec_context.colorspace = BT601
        for picture in sample_pictures(height, width):
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        clip.mux(stream.encode())
    memory.seek(0)
    return memory


def decode(path: str | None) -> list[av.VideoFrame]:
    with av.open(sample_clip() if path is None else path) as clip:
        return list(itertools.islice(clip.decode(video=0), MOST_FRAMES)) if clip.streams.video else []


def median_time(convert: Callable, frames: list) -> float:
    milliseconds = []
    for frame in frames:
        start = time.perf_counter()
        convert(frame)
        milliseconds.append(1e3 * (time.perf_counter() - start))
    return float(np.median(milliseconds))


def compare(frames: list[av.VideoFrame], matrix: str | None) -> list[np.ndarray]:
    """Print the time of each job, and return pyacl's tensors of the last frame."""
    shape = height, width = frames[0].height, frames[0].width
    camera, letterbox = camera_of(*shape), pyacl.resize_matrix(shape, (SIDE, SIDE), fit="contain")
    (left, top, right, bottom) = pyacl.transform_boxes([0, 0, width, height], letterbox).round().astype(int).tolist()

    # A camera that sees the letterbox gives maps that do both jobs. What lies under the padding is sent nowhere.
    map_x, map_y = pyacl.undistort_maps(camera, BARREL, (SIDE, SIDE), new_camera_matrix=letterbox @ camera)
    inner = np.s_[top:bottom, left:right]
    only_inner = np.full_like(map_x, np.nan)
    only_inner[inner] = map_x[inner]
    undistort = pyacl.RemapPlan(only_inner, map_y, src_shape=shape)
    tensor = np.empty((1, 3, SIDE, SIDE), np.float32)

    def our_letterbox(frame: av.VideoFrame) -> np.ndarray:
        yuv = pyacl.YUV.from_av(frame, matrix=matrix)
        return pyacl.resize(yuv, (SIDE, SIDE), antialias=False, fit="contain", fill=GREY, to=DETECTOR, out=tensor)

    def our_undistortion(frame: av.VideoFrame) -> np.ndarray:
        return undistort(pyacl.YUV.from_av(frame, matrix=matrix), fill=GREY, to=DETECTOR, out=tensor)

    rgb, canvas = np.empty((*shape, 3), np.uint8), np.full((SIDE, SIDE, 3), GREY, np.uint8)

    def their_letterbox(i420: np.ndarray) -> np.ndarray:
        canvas[inner] = cv2.resize(cv2.cvtColor(i420, cv2.COLOR_YUV2RGB_I420, rgb), (right - left, bottom - top))
        return cv2.dnn.blobFromImage(canvas, 1 / 255)

    def their_undistortion(i420: np.ndarray) -> np.ndarray:
        converted = cv2.cvtColor(i420, cv2.COLOR_YUV2RGB_I420, rgb)
        canvas[inner] = cv2.remap(converted, map_x[inner], map_y[inner], cv2.INTER_LINEAR, borderValue=(GREY,) * 3)
        return cv2.dnn.blobFromImage(canvas, 1 / 255)

    # OpenCV needs the planes in one array, of even sides. That copy is not timed.
    buffers = [frame.reformat(width // 2 * 2, height // 2 * 2, "yuv420p").to_ndarray() for frame in frames]
    jobs = {
        "letterbox": (our_letterbox, their_letterbox),
        "undistort + letterbox": (our_undistortion, their_undistortion),
    }
    print(f"{'per frame':24}{'pyacl':>11}{'OpenCV':>11}{'speed-up':>10}{'mean gap, levels':>18}")
    results = []
    for job, (ours, theirs) in jobs.items():
        our_time, their_time = median_time(ours, frames), median_time(theirs, buffers)
        results.append(ours(frames[-1]).copy())
        gap = 255 * np.abs(results[-1] - theirs(buffers[-1])).mean()
        print(f"{job:24}{our_time:8.2f} ms{their_time:8.2f} ms{their_time / our_time:9.1f}x{gap:18.2f}")
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", nargs="?", help="a video file")
    parser.add_argument("--output", default="video.png", help="where to write what the detector sees")
    arguments = parser.parse_args()
    try:
        frames = decode(arguments.clip)
    except av.FFmpegError as error:
        parser.error(str(error))
    if not frames:
        parser.error(f"{arguments.clip} has no video frames")

    first = frames[0]
    matrix = None
    if first.colorspace == 2:  # unspecified; players then go by the size
        matrix = "bt709" if first.height >= 720 else "bt601"
        print(f"The clip names no matrix, so {matrix} is assumed.")
    try:
        described = pyacl.YUV.from_av(first, matrix=matrix)
    except ValueError as error:
        parser.error(str(error))

    cv2.setNumThreads(pyacl.get_num_threads())
    print(f"{len(frames)} frames of {first.format.name}: {described}")
    print(f"instruction set {pyacl.get_isa()}, threads: {pyacl.get_num_threads()}\n")
    pictures = [pyacl.from_tensor(tensor[0], DETECTOR) for tensor in compare(frames, matrix)]
    Image.fromarray(np.hstack([pictures[0], np.full((SIDE, 8, 3), 255, np.uint8), pictures[1]])).save(arguments.output)
    print(f"\nthe detector's input, as it comes and undistorted: {arguments.output}")


if __name__ == "__main__":
    main()
