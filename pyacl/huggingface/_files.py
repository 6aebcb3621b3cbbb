"""A model's configs, from a folder or from the Hugging Face Hub."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from pyacl import _extras
from pyacl.huggingface import _kinds


def read_pretrained(name_or_folder: str | os.PathLike[str]) -> tuple[dict[str, Any], str | None]:
    """Return the processor's config, and the model's kind if that config names none."""
    if not isinstance(name_or_folder, (str, os.PathLike)):
        raise TypeError(f"name_or_folder is {name_or_folder!r}, but must be a string or a path")
    # Newer models keep it inside the config of their whole processor.
    config = (_read_json(name_or_folder, "processor_config.json") or {}).get("image_processor")
    if not isinstance(config, dict):
        config = _read_json(name_or_folder, "preprocessor_config.json")
    if config is None:
        raise ValueError(f"name_or_folder is {name_or_folder!r}, where no preprocessor_config.json was found")
    if _kinds.processor_type(config):
        return config, None
    model = _read_json(name_or_folder, "config.json") or {}
    if _kinds.processor_type(model):
        return config, _kinds.read_kind(model, None)
    if str(model.get("model_type")) not in _kinds.MODELS:
        raise ValueError(
            f"{name_or_folder!r} names no processor, and its model_type {model.get('model_type')!r} is not known; "
            f"pass its config to ImageProcessor with a kind of {_kinds.LISTED}"
        )
    return config, _kinds.MODELS[model["model_type"]]


def _read_json(name_or_folder: str | os.PathLike[str], file: str) -> dict[str, Any] | None:
    """Return None if the model has no such file."""
    if isinstance(name_or_folder, str) and not os.path.exists(name_or_folder):
        path = _download(name_or_folder, file)
    else:
        path = Path(name_or_folder, file)
    if path is None or not path.is_file():
        return None
    content = json.loads(path.read_text("utf-8"))
    if not isinstance(content, dict):
        raise ValueError(f"{path} holds a {type(content).__name__}, but must hold a JSON object")  # noqa: TRY004
    return content


def _download(name: str, file: str) -> Path | None:
    try:
        from huggingface_hub import errors, hf_hub_download
    except ImportError as error:
        raise _extras.missing("huggingface", error) from error
    try:
        return Path(hf_hub_download(name, file))
    except errors.EntryNotFoundError:  # also offline, if the file is not in the cache
        return None
