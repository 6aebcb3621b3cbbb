"""Classify photographs with a Hugging Face model, once through pyacl's processor and once through transformers'.

    python examples/classify.py [--model google/vit-base-patch16-224] [photo.jpg ...]

Without paths it takes scikit-image's sample photographs. It needs the huggingface and examples extras, transformers and
torch, and downloads the model the first time. For a model without classes, it compares the features.
"""

import argparse
import timeit

import torch
from PIL import Image
from skimage import data
from transformers import AutoConfig, AutoImageProcessor, AutoModel, AutoModelForImageClassification

from pyacl.huggingface import ImageProcessor

SAMPLES = ("astronaut", "chelsea", "coffee", "rocket", "camera", "hubble_deep_field")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photographs", nargs="*")
    parser.add_argument("--model", default="microsoft/resnet-50", help="a name or a folder (default: %(default)s)")
    arguments = parser.parse_args()
    names = arguments.photographs or SAMPLES
    images = [Image.open(name) if arguments.photographs else Image.fromarray(getattr(data, name)()) for name in names]
    images = [image.convert("RGB") for image in images]

    config = AutoConfig.from_pretrained(arguments.model)
    classifies = any("Classification" in name for name in config.architectures or ())
    model = (AutoModelForImageClassification if classifies else AutoModel).from_pretrained(arguments.model)
    ours, theirs = ImageProcessor.from_pretrained(arguments.model), AutoImageProcessor.from_pretrained(arguments.model)
    processors = {
        "pyacl": lambda: {key: torch.from_numpy(value) for key, value in ours(images).items()},
        "transformers": lambda: theirs(images, return_tensors="pt"),
    }

    outputs = []
    for label, process in processors.items():
        seconds = min(timeit.repeat(process, number=1, repeat=5))
        print(f"{label} prepared {len(images)} photographs in {1e3 * seconds:.1f} ms")
        with torch.inference_mode():
            output = model(**process())
        outputs.append(output.logits if classifies else output.pooler_output.flatten(1))

    for name, first, second in zip(names, *outputs, strict=True):
        if classifies:
            print(f"{name:20} pyacl: {answer(first, config):32} transformers: {answer(second, config)}")
        else:
            print(f"{name:20} cosine similarity {torch.cosine_similarity(first, second, dim=0):.6f}")
    difference, largest = (outputs[0] - outputs[1]).abs().max(), outputs[1].abs().max()
    print(f"The outputs differ by at most {difference:.3f}, and reach {largest:.1f}.")


def answer(logits: torch.Tensor, config) -> str:
    chance, index = logits.softmax(0).max(0)
    return f"{config.id2label[int(index)].split(',')[0]} ({chance:.1%})"


if __name__ == "__main__":
    main()
