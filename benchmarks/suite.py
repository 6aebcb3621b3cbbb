"""The list of cases. Each is built only when its turn comes."""

from collections.abc import Callable

from augmentation_cases import antialiased_turn, elastic
from batch_cases import detections, lanczos, photographs, segmentation, transparent
from case import Case
from frame_cases import frame_crop, frame_to_rgb, frame_to_tensor, frame_undistort
from geometry_cases import acl_remap, remap, remap_features, warp
from inputs import FULL_HD, HD, fisheye, flow, keystone, scatter, turn
from layout_cases import channel_shuffle, quarter_turn, swap_red_and_blue, transpose
from measurement_cases import turn_around_holes, turn_labels, turn_lanczos
from tensor_cases import face_crops, letterbox, resize, to_tensor, undistort
from volume_cases import deformed_volume, tilted_volume, volume_labels, zoomed_volume

TURN = turn(FULL_HD, FULL_HD, 30)
AUGMENT = turn((480, 640), (256, 256), -20, 0.45)

GROUPS: dict[str, list[Callable[[], Case]]] = {
    "layout": [
        lambda: transpose("matrix", "float32", (2048, 4096), (1, 0)),
        lambda: transpose("matrix", "uint8", (3001, 4001), (1, 0)),
        lambda: transpose("matrix", "float64", (300, 300), (1, 0)),
        lambda: transpose("pixels", "float32", (*FULL_HD, 3), (1, 0, 2)),
        lambda: transpose("HWC to CHW", "uint8", (*FULL_HD, 3), (2, 0, 1)),
        lambda: transpose("CHW to HWC", "float32", (3, *HD), (1, 2, 0)),
        lambda: transpose("HWC to CHW", "uint16", (768, 768, 12), (2, 0, 1)),
        lambda: transpose("NCHW to NHWC", "float16", (4, 128, 64, 64), (0, 2, 3, 1)),
        lambda: transpose("attention heads", "float16", (4, 1024, 16, 64), (0, 2, 1, 3)),
        lambda: transpose("OIHW to HWIO", "float32", (512, 256, 3, 3), (2, 3, 1, 0)),
        lambda: transpose("Fortran to C", "int16", (160, 320, 320), (2, 1, 0)),
        lambda: swap_red_and_blue(FULL_HD),
        lambda: quarter_turn(FULL_HD),
        lambda: channel_shuffle((4, 232, 40, 40), 4),
    ],
    "remap": [
        lambda: remap(fisheye, "uint8", "grey", FULL_HD),
        lambda: remap(fisheye, "uint8", "RGB", FULL_HD),
        lambda: remap(fisheye, "uint8", "RGB", FULL_HD, plan=True),
        lambda: remap(fisheye, "uint8", "RGB", HD, "cubic"),
        lambda: remap(flow, "float32", "grey", HD),
        lambda: remap_features(flow, 32, (192, 256)),
        lambda: remap(scatter, "uint8", "RGB", HD),
        lambda: elastic(HD, 17),
    ],
    "warp": [
        lambda: warp("30° turn", TURN, "uint8", "grey", FULL_HD),
        lambda: warp("30° turn", TURN, "uint8", "RGB", FULL_HD),
        lambda: warp("30° turn", TURN, "uint8", "grey", FULL_HD, "nearest"),
        lambda: warp("30° turn", TURN, "float32", "RGB", FULL_HD),
        lambda: warp("30° turn", TURN, "float64", "grey", FULL_HD),
        lambda: warp("perspective", keystone(FULL_HD), "uint8", "RGB", FULL_HD),
        lambda: warp("paste", turn((512, 512), FULL_HD, 10, 0.6), "uint8", "RGB", (512, 512), result=FULL_HD),
        lambda: warp("zoom", turn(FULL_HD, FULL_HD, 0, 1.5), "float32", "grey", FULL_HD),
        lambda: warp("augment", AUGMENT, "uint8", "RGB", (480, 640), border="reflect", result=(256, 256)),
        lambda: turn_lanczos("uint8", "RGB", HD),
        lambda: turn_lanczos("float32", "grey", HD),
        lambda: turn_around_holes(FULL_HD),
        lambda: turn_labels(HD, 8),
        lambda: antialiased_turn(FULL_HD, (224, 224), 3),
    ],
    "tensor": [
        lambda: to_tensor((512, 512), "float32"),
        lambda: to_tensor(HD, "float16"),
        lambda: letterbox(HD, 640),
        lambda: undistort((480, 640)),
        lambda: face_crops(FULL_HD, 16, 112),
        lambda: resize("antialiased", (768, 1024), (256, 341)),
        lambda: resize("area", FULL_HD, (540, 960), "area"),
        lambda: resize("enlarge", (480, 854), FULL_HD, antialias=False),
        lambda: resize("shrink", FULL_HD, HD, antialias=False, dtype="float32"),
        lambda: resize("enlarge", (160, 160), (640, 640), antialias=False, dtype="uint16"),
        lambda: lanczos((1200, 1600), (480, 640)),
        lambda: transparent((800, 800), (256, 256)),
        lambda: detections(FULL_HD, 100, 64),
        lambda: photographs(32, 224),
        lambda: segmentation(21, (128, 128), (512, 512)),
    ],
    "frames": [
        lambda: frame_to_rgb("i420", FULL_HD),
        lambda: frame_to_rgb("yuyv", (480, 640)),
        lambda: frame_to_tensor("nv12", FULL_HD, (288, 512), "linear"),
        lambda: frame_to_tensor("i420", HD, (224, 224), "area"),
        lambda: frame_crop("nv12", FULL_HD, 256, 0.5),
        lambda: frame_undistort("nv12", HD),
    ],
    "volume": [
        lambda: tilted_volume("float32", (160, 160, 160)),
        lambda: tilted_volume("int16", (240, 240, 90)),
        lambda: tilted_volume("int16", (240, 240, 90), order="F"),
        lambda: tilted_volume("uint8", (160, 160, 160), "nearest"),
        lambda: tilted_volume("uint8", (80, 80, 80), "label"),
        lambda: tilted_volume("float32", (80, 80, 80), "bspline3"),
        lambda: deformed_volume((128, 128, 128)),
        lambda: zoomed_volume("int16", (240, 240, 90), (200, 200, 225)),
        lambda: zoomed_volume("int16", (240, 240, 90), (200, 200, 225), order="F"),
        lambda: volume_labels(8, (64, 64, 64), (112, 128, 128)),
    ],
    "small": [
        lambda: transpose("matrix", "float32", (16, 16), (1, 0)),
        lambda: transpose("HWC to CHW", "uint8", (32, 32, 3), (2, 0, 1)),
        lambda: remap(fisheye, "uint8", "grey", (32, 32)),
        lambda: warp("10° turn", turn((32, 32), (32, 32), 10), "uint8", "RGB", (32, 32), border="edge"),
    ],
    "acl": [lambda: acl_remap(fisheye, FULL_HD)],
}
