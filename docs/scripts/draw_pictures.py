"""Draw the pictures of docs/geometry.md: ``python docs/scripts/draw_pictures.py [FOLDER]``."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from skimage import data

import pyacl

GAP, CAPTION = 10, 26


def save_sheet(panels: dict[str, np.ndarray], columns: int, path: Path) -> None:
    """Lay out panels of one size in rows, each under its caption."""
    height, width = next(iter(panels.values())).shape[:2]
    rows = -(-len(panels) // columns)
    sheet = Image.new("RGB", (GAP + columns * (width + GAP), rows * (CAPTION + height + GAP)), "white")
    for index, (caption, panel) in enumerate(panels.items()):
        left, top = GAP + index % columns * (width + GAP), index // columns * (CAPTION + height + GAP)
        ImageDraw.Draw(sheet).text((left, top + 5), caption, "black", ImageFont.load_default(15))
        sheet.paste(Image.fromarray(panel), (left, top + CAPTION))
    sheet.save(path, quality=88, subsampling=0, optimize=True)


def borders() -> dict[str, np.ndarray]:
    photo, shape = pyacl.resize(data.coffee(), (80, 120)), (180, 270)
    matrix = pyacl.rotation_matrix((134.5, 89.5), 12) @ [[1, 0, 75], [0, 1, 50], [0, 0, 1]]
    panels = {
        f'"{border}"': pyacl.warp_affine(photo, matrix, shape=shape, border=border, fill=(40, 90, 140))
        for border in ("constant", "edge", "reflect", "symmetric", "wrap")
    }
    background = pyacl.resize(data.rocket(), shape)
    panels['"transparent"'] = pyacl.warp_affine(photo, matrix, border="transparent", out=background)
    return panels


def border_pixels() -> dict[str, np.ndarray]:
    """Four pixels and the five on each side of them, large enough to tell reflect from symmetric."""
    row = np.array([[(215, 60, 50), (245, 190, 60), (70, 165, 100), (50, 110, 200)]], np.uint8)
    panels = {}
    for border in ("constant", "edge", "reflect", "symmetric", "wrap"):
        pixels = pyacl.remap(row, [np.arange(-5, 9)], [[0]], interpolation="nearest", border=border, fill=200)
        strip = pyacl.resize(pixels, (19, 14 * 19), interpolation="nearest")
        strip[:, ::19] = 255
        strip[:, 5 * 19 - 1 : 5 * 19 + 2] = strip[:, 9 * 19 - 1 : 9 * 19 + 2] = 0
        panels[f'"{border}"'] = strip
    return panels


def interpolations() -> dict[str, np.ndarray]:
    eye = pyacl.resize(data.chelsea(), (20, 20), box=(122, 64, 222, 164))
    dots = np.repeat(np.uint8(64 + 128 * np.random.default_rng(3).integers(2, size=(6, 6, 1))), 3, axis=2)

    def enlarge(image: np.ndarray, interpolation: str) -> np.ndarray:
        matrix = pyacl.resize_matrix(image.shape[:2], (200, 200))
        return pyacl.warp_affine(image, matrix, shape=(200, 200), interpolation=interpolation, border="edge")

    names = ("nearest", "linear", "catmull_rom", "cubic")
    return {f'"{name}"': np.vstack([enlarge(eye, name), enlarge(dots, name)]) for name in names}


def shrinking() -> dict[str, np.ndarray]:
    y, x = np.ogrid[-400:400, -400:400]
    rings, shape = np.uint8(127.5 + 127 * np.cos((x * x + y * y) / 500)), (200, 200)
    return {
        "warp_affine": pyacl.warp_affine(rings, pyacl.resize_matrix(rings.shape, shape), shape=shape),
        "resize, antialias=False": pyacl.resize(rings, shape, antialias=False),
        'resize, "area"': pyacl.resize(rings, shape, interpolation="area"),
        "resize": pyacl.resize(rings, shape),
    }


def antialiasing() -> dict[str, np.ndarray]:
    squares = np.kron(np.eye(2, dtype=int), np.ones((32, 32), int))
    board = np.array([[30, 50, 90], [240, 235, 220]], np.uint8)[squares]
    floor = [[170, 40, -22000], [0, 0, 26000], [0.15, 1, -45]]  # from the picture to the board
    y, x = np.ogrid[-600:600, -600:600]
    rings = np.uint8(127.5 + 127 * np.cos((x * x + y * y) / 750))
    squeeze = [[1 / 6, 0, 0], [0, 1 / 2, -200], [0, 0, 1]] @ pyacl.rotation_matrix((600, 600), 30)
    panels = {}
    for antialias in (False, True):
        options: dict[str, Any] = {"shape": (200, 200), "antialias": antialias, "border": "wrap"}
        ground = pyacl.warp_perspective(board, floor, inverse=True, front_only=True, fill=(150, 200, 255), **options)
        turned = np.dstack([pyacl.warp_affine(rings, squeeze, **options)] * 3)
        panels[f"antialias={antialias}"] = np.hstack([ground, turned])
    return panels


def fits() -> dict[str, np.ndarray]:
    modes = ("stretch", "contain", "cover")
    return {f'"{fit}"': pyacl.resize(data.coffee(), (200, 200), fit=fit, fill=114) for fit in modes}


def main(folder: Path = Path(__file__).parents[1] / "images") -> None:
    save_sheet(borders(), 3, folder / "borders.jpg")
    save_sheet(border_pixels(), 3, folder / "border_pixels.png")
    save_sheet(interpolations(), 4, folder / "interpolations.jpg")
    save_sheet(shrinking(), 4, folder / "shrinking.jpg")
    save_sheet(antialiasing(), 2, folder / "antialias.jpg")
    save_sheet(fits(), 3, folder / "fits.jpg")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
