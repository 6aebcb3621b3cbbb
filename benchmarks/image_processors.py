"""Time pyacl.huggingface beside the processors of transformers, on one thread.

    python benchmarks/image_processors.py

It needs transformers, torch, Pillow and scikit-image. With torchvision, it also times that back end.
"""

import argparse
import importlib.util
from functools import partial

import numpy as np
import torch
import transformers
from PIL import Image
from skimage import data
from timing import take_turns

import pyacl
from pyacl.huggingface import ImageProcessor

NAMES = {
    "vit": "ViT",
    "deit": "DeiT",
    "clip": "CLIP",
    "bit": "Bit",
    "siglip": "Siglip",
    "convnext": "ConvNext",
    "detr": "Detr",
    "qwen2_vl": "Qwen2VL",
}
SIZES = [(480, 640), (640, 427), (375, 500), (720, 1280)]


def contenders(kind: str, images: list) -> dict:
    back_ends = {"Pillow": "Pil"} | ({"torchvision": ""} if importlib.util.find_spec("torchvision") else {})
    calls = {"pyacl": partial(ImageProcessor({}, kind=kind), images)}
    for back_end, suffix in back_ends.items():
        processor = getattr(transformers, f"{NAMES[kind]}ImageProcessor{suffix}")()
        calls[back_end] = partial(processor, images, return_tensors="pt")
    return calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    pyacl.set_num_threads(1)
    torch.set_num_threads(1)
    pictures = [Image.fromarray(data.astronaut()).resize(size[::-1]) for size in SIZES]
    print("| Kind | Input | pyacl | Pillow back end | torchvision back end | Speed-up over the faster |")
    print("| --- | --- | --: | --: | --: | --: |")
    for form, images in (("arrays", [np.array(picture) for picture in pictures]), ("Pillow", pictures)):
        for kind in NAMES:
            seconds = take_turns(contenders(kind, images), rounds)
            ours, *theirs = seconds.values()
            times = [f"{1e3 * time:.2f} ms" for time in seconds.values()] + [""] * (3 - len(seconds))
            print(f"| {kind} | {form} | {' | '.join(times)} | {min(theirs) / ours:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
