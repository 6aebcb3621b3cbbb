"""Albumentations' geometric transforms, unchanged, on photographs with masks: with `patch()` and without."""

import functools
import os

import numpy as np
import pytest

import pyacl.cv2

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # or importing it asks the network for its latest version
cv2 = pytest.importorskip("cv2", minversion="5")
data = pytest.importorskip("skimage.data")
A = pytest.importorskip("albumentations")

pytestmark = pytest.mark.slow

REFLECT = {"border_mode": cv2.BORDER_REFLECT_101}
TRANSFORMS = {
    "Resize": lambda: A.Resize(224, 300),
    "Resize, area": lambda: A.Resize(100, 700, interpolation=cv2.INTER_AREA),
    "Resize, Lanczos": lambda: A.Resize(333, 222, cv2.INTER_LANCZOS4, mask_interpolation=cv2.INTER_NEAREST_EXACT),
    "LongestMaxSize": lambda: A.LongestMaxSize(640),
    "SmallestMaxSize": lambda: A.SmallestMaxSize(256, interpolation=cv2.INTER_AREA),
    "RandomScale": lambda: A.RandomScale(0.5, p=1),
    "RandomResizedCrop": lambda: A.RandomResizedCrop((224, 224), interpolation=cv2.INTER_CUBIC),
    "RandomSizedCrop": lambda: A.RandomSizedCrop((100, 250), (256, 256)),
    "CropAndPad": lambda: A.CropAndPad(percent=(-0.2, 0.2)),
    "HorizontalFlip": lambda: A.HorizontalFlip(p=1),
    "VerticalFlip": lambda: A.VerticalFlip(p=1),
    "Rotate": lambda: A.Rotate(90, fill=(124, 116, 104), fill_mask=255, p=1),
    "Rotate, reflected": lambda: A.Rotate(180, interpolation=cv2.INTER_CUBIC, p=1, **REFLECT),
    "SafeRotate": lambda: A.SafeRotate(p=1),
    "Affine": lambda: A.Affine((0.7, 1.3), translate_percent=(-0.1, 0.1), rotate=(-30, 30), shear=(-9, 9), p=1),
    "Perspective": lambda: A.Perspective(p=1),
    "ElasticTransform": lambda: A.ElasticTransform(alpha=200, sigma=10, p=1),
    "GridDistortion": lambda: A.GridDistortion(p=1, **REFLECT),
    "GridElasticDeform": lambda: A.GridElasticDeform((4, 4), 10),
    "OpticalDistortion": lambda: A.OpticalDistortion(0.3, p=1),
    "OpticalDistortion, fisheye": lambda: A.OpticalDistortion(0.3, mode="fisheye", p=1),
    "ThinPlateSpline": lambda: A.ThinPlateSpline(p=1),
}


@functools.cache
def sample(name):
    """A photograph, and a mask of its levels of brightness, which has far more edges than a drawn one."""
    image = getattr(data, name)()
    return {"image": image, "mask": image[..., 1] // 16}


@pytest.mark.parametrize("name", TRANSFORMS)
@pytest.mark.parametrize(("seed", "photograph"), list(enumerate(["astronaut", "chelsea", "coffee"])))
def test_the_results_are_the_same(name, seed, photograph, monkeypatch):
    def run():
        return A.Compose([TRANSFORMS[name]()], seed=seed)(**sample(photograph))

    expected = run()
    for function in ("resize", "remap", "warpAffine", "warpPerspective", "flip"):
        monkeypatch.setattr(cv2, function, lambda *_, **__: pytest.fail("a call reached OpenCV"))
    with pyacl.cv2.patch():
        actual = run()
    for key, levels in (("image", 1), ("mask", 0)):
        assert (actual[key].shape, actual[key].dtype) == (expected[key].shape, expected[key].dtype)
        differing = np.mean(np.abs(actual[key].astype(int) - expected[key]) > levels)
        is_nearest_resize = key == "mask" and any(word in name for word in ("Size", "size", "Scale", "Crop"))
        assert differing <= (0 if is_nearest_resize else 0.001), key
