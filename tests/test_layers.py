"""The layers of the C."""

import re

import pytest
from support.routes import CSRC

LAYERS = ["api", "base", "simd", "convert", "layout", "image", "coordinates", "warp", "resize", "volume"]


def included_by(path):
    return re.findall(r'^\s*#\s*include "(.*)"', path.read_text("utf-8"), re.MULTILINE)


def test_every_folder_is_a_layer():
    assert {path.name for path in CSRC.iterdir() if path.is_dir()} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_only_itself_and_those_before_it(layer):
    allowed, files = LAYERS[: LAYERS.index(layer) + 1], list((CSRC / layer).rglob("*.[ch]"))
    assert files
    for path in files:
        for header in included_by(path):
            assert header.split("/")[0] in allowed and ".." not in header, f"{path.name} includes {header}"


def test_every_vector_file_has_a_scalar_one():
    families = [{path.name.removesuffix(end) for path in CSRC.rglob(f"*{end}")} for end in ("_scalar.c", "_vector.c")]
    assert families[0] and families[0] == families[1]
