"""A PyTorch DataLoader that warps an image, its mask and its keypoints alike. Needs ``pip install torch``.

The photograph is Stefan van der Walt's cat (CC0), from scikit-image.
"""

import argparse

import numpy as np
import torch
from PIL import Image, ImageDraw
from skimage import data
from torch.utils.data import DataLoader, Dataset

import pyacl

SIDE = 224
IGNORE = 255  # the label of pixels that come from outside the photograph
FORMAT = pyacl.TensorFormat("CHW", scale=1 / 255, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))

Sample = tuple[np.ndarray, np.ndarray, np.ndarray]


def labelled_photograph() -> Sample:
    """Return an image, the (x, y) of its eyes and nose, and a mask with a disc of labels 1, 2 and 3 around them."""
    image, keypoints = data.chelsea(), np.array([[172.0, 114.0], [316.0, 135.0], [262.0, 243.0]])
    y, x = np.indices(image.shape[:2])
    mask = np.zeros(image.shape[:2], np.int64)
    for label, (centre_x, centre_y) in enumerate(keypoints, start=1):
        mask[np.hypot(x - centre_x, y - centre_y) < 30] = label
    return image, mask, keypoints


class Augmented(Dataset[Sample]):
    def __init__(self, length: int) -> None:
        self.length, self.sample = length, labelled_photograph()

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> Sample:
        image, mask, keypoints = self.sample
        # torch seeds each worker's generator, anew in every epoch.
        angle, zoom = 40 * (2 * torch.rand(()).item() - 1), 0.8 + 0.4 * torch.rand(()).item()
        fit = pyacl.resize_matrix(image.shape[:2], (SIDE, SIDE), fit="cover")
        matrix = pyacl.rotation_matrix(((SIDE - 1) / 2, (SIDE - 1) / 2), angle, zoom) @ fit
        return (
            pyacl.warp_affine(image, matrix, shape=(SIDE, SIDE), antialias=True, border="reflect", to=FORMAT),
            pyacl.warp_affine(mask, matrix, shape=(SIDE, SIDE), interpolation="nearest", fill=IGNORE),
            pyacl.transform_points(keypoints, matrix),
        )


def draw(image: np.ndarray, mask: np.ndarray, keypoints: np.ndarray) -> np.ndarray:
    tint = np.where((mask == IGNORE)[..., None], 0, np.where((mask > 0)[..., None], (0, 255, 160), image))
    picture = Image.fromarray(((image + tint) // 2).astype(np.uint8))
    for x, y in keypoints:
        ImageDraw.Draw(picture).ellipse((x - 3, y - 3, x + 3, y + 3), fill="red")
    return np.asarray(picture)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", default="dataloader.png", help="where to write a picture of the last batch")
    output = parser.parse_args().output

    torch.manual_seed(0)
    # pyacl uses one thread in each worker, so the workers do not fight over the cores.
    for images, masks, keypoints in DataLoader(Augmented(16), batch_size=4, num_workers=2):
        columns, rows = keypoints.round().long().unbind(-1)
        labels = masks[torch.arange(len(masks))[:, None], rows, columns]
        assert (labels == torch.tensor([1, 2, 3])).all(), "every keypoint lies on its own label"
        print(f"images {tuple(images.shape)}, masks {tuple(masks.shape)}, keypoints {tuple(keypoints.shape)}")

    samples = zip(images, masks.numpy(), keypoints.numpy(), strict=True)
    pictures = [draw(pyacl.from_tensor(image, FORMAT), mask, points) for image, mask, points in samples]
    Image.fromarray(np.hstack(pictures)).save(output)
    print(f"the last batch: {output}")


if __name__ == "__main__":
    main()
