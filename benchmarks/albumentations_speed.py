"""Time training pipelines of Albumentations on photographs, with and without pyacl.cv2.patch(), on one thread.

python benchmarks/albumentations_speed.py
"""

import os

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # or importing it asks the network for its latest version

import albumentations as A
import cv2
from results import table
from skimage import data
from timing import take_turns

import pyacl.cv2

SAMPLES = 24
PIPELINES = {
    "Classification: `RandomResizedCrop` to 224, `HorizontalFlip`, `Normalize`": (
        [A.RandomResizedCrop((224, 224)), A.HorizontalFlip(), A.Normalize()],
        False,
    ),
    "Segmentation: `RandomResizedCrop` to 512, `HorizontalFlip`, `Affine`, `RandomBrightnessContrast`, `Normalize`": (
        [
            A.RandomResizedCrop((512, 512), scale=(0.5, 1)),
            A.HorizontalFlip(),
            A.Affine((0.8, 1.2), rotate=(-15, 15), p=1),
            A.RandomBrightnessContrast(),
            A.Normalize(),
        ],
        True,
    ),
    "Geometry alone: `Resize` to 512, `HorizontalFlip`, `Rotate`, `Perspective`": (
        [A.Resize(512, 512), A.HorizontalFlip(), A.Rotate(30, p=1), A.Perspective(p=1)],
        True,
    ),
}


def times(transforms: list[A.BasicTransform], has_masks: bool) -> dict[str, float]:
    """Return the seconds per sample. Both ways draw the same random parameters."""
    photographs = [data.astronaut(), data.chelsea(), data.coffee(), data.rocket()]
    samples = [
        {"image": image, "mask": image[..., 1] // 16} if has_masks else {"image": image} for image in photographs
    ]
    pipeline = A.Compose(transforms)

    def plain() -> None:
        pipeline.set_random_seed(0)
        for index in range(SAMPLES):
            pipeline(**samples[index % len(samples)])

    def patched() -> None:
        with pyacl.cv2.patch():
            plain()

    return {way: seconds / SAMPLES for way, seconds in take_turns({"plain": plain, "patched": patched}, 7).items()}


def main() -> None:
    cv2.setNumThreads(1)
    rows = []
    for name, pipeline in PIPELINES.items():
        best = times(*pipeline)
        rows.append(
            [name, *(f"{seconds * 1e3:.2f} ms" for seconds in best.values()), f"{best['plain'] / best['patched']:.2f}x"]
        )
    print(table(["Pipeline", "OpenCV", "Patched", "Speed-up"], rows))


if __name__ == "__main__":
    main()
