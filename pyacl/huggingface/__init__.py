"""The image processors of Hugging Face models, from their own configs. transformers is never imported.

Examples
--------
>>> from pyacl.huggingface import ImageProcessor
>>> ImageProcessor({}, kind="clip")(np.zeros((480, 640, 3), np.uint8))["pixel_values"].shape
(1, 3, 224, 224)
"""

from __future__ import annotations

import copy
import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pyacl import _format
from pyacl.huggingface import _files, _images, _kinds, _recipe, _tensors

if TYPE_CHECKING:
    import os

    from numpy.typing import DTypeLike, NDArray

__all__ = ["ImageProcessor"]

_DTYPES = ("float32", "float16", "bfloat16")


class ImageProcessor:
    """Turn images into a model's inputs, as its processor in transformers does.

    ``ImageProcessor.from_pretrained(name_or_folder)`` reads the config of a model.
    ``processor(images, *, dtype="float32")`` takes one image or a sequence, and returns a dict of arrays. A processor
    pickles, and threads can share it.

    Parameters
    ----------
    config : dict
        A model's preprocessor_config.json. Missing keys take that processor's defaults, and a setting that pyacl cannot
        follow is a `ValueError`.
    kind : {"vit", "deit", "clip", "bit", "siglip", "convnext", "detr", "qwen2_vl"}, optional
        Which processor to follow. By default it is the one that `config` names.

    Examples
    --------
    >>> from pyacl.huggingface import ImageProcessor
    >>> processor = ImageProcessor({"image_processor_type": "DetrImageProcessor", "size": 100})
    >>> inputs = processor([np.zeros((50, 80, 3), np.uint8), np.zeros((60, 50), np.uint8)])
    >>> {key: value.shape for key, value in inputs.items()}
    {'pixel_values': (2, 3, 120, 160), 'pixel_mask': (2, 120, 160)}
    """

    def __init__(self, config: Mapping[str, Any], *, kind: str | None = None) -> None:
        if not isinstance(config, Mapping):
            raise TypeError(f"config is {config!r}, but must be a dict; from_pretrained takes a name or a folder")
        self._kind = _kinds.read_kind(config, kind)
        self._recipe = _recipe.read_recipe(config, self._kind)
        self._config = copy.deepcopy(dict(config))

    @classmethod
    def from_pretrained(cls, name_or_folder: str | os.PathLike[str]) -> ImageProcessor:
        """Return the processor of a model. If its config names no processor, the model's type decides.

        Parameters
        ----------
        name_or_folder : str or path
            A folder, or a name on the Hugging Face Hub, which needs the extra ``huggingface``.

        Examples
        --------
        >>> from pyacl.huggingface import ImageProcessor
        >>> processor = ImageProcessor.from_pretrained("microsoft/resnet-50")  # doctest: +SKIP
        """
        config, kind = _files.read_pretrained(name_or_folder)
        return cls(config, kind=kind)

    def __call__(self, images: Any, *, dtype: DTypeLike = "float32") -> dict[str, NDArray[Any]]:
        """Return the model's inputs for one image or a sequence.

        Parameters
        ----------
        images : image or sequence of images
            uint8 arrays of (H, W, 3) in RGB or of (H, W), `pyacl.YUV` frames, or Pillow images of any mode.
        dtype : {"float32", "float16", "bfloat16"}
            That of the pixel values. bfloat16 needs ml_dtypes.

        Returns
        -------
        dict of ndarray
            ``pixel_values``, with ``pixel_mask`` for DETR and ``image_grid_thw`` for Qwen2-VL.
        """
        return _tensors.process(_images.listed(images), self._recipe, _format.read_dtype(dtype, _DTYPES))

    def __reduce__(self) -> tuple[Any, ...]:
        # A call to the constructor, which every release keeps working.
        return functools.partial(type(self), kind=self._kind), (self._config,)

    def __repr__(self) -> str:
        return f"ImageProcessor({self._config!r}, kind={self._kind!r})"
