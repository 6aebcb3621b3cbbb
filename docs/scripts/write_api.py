"""Write docs/api.md from the docstrings of the installed pyacl: ``python docs/scripts/write_api.py [FILE]``."""

import ast
import importlib
import inspect
import pkgutil
import re
import sys
import textwrap
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

import pyacl

DOCS = Path(__file__).parents[1]
SECTIONS = {
    "Layout": "transpose nchw_to_nhwc nhwc_to_nchw channel_shuffle ascontiguousarray",
    "Geometry": "remap RemapPlan warp_affine warp_perspective rotation_matrix transform_points transform_boxes",
    "Frames": "YUV YUV.from_buffer YUV.from_av YUV.to_rgb",
    "Cameras and fitting": "undistort_maps estimate_matrix",
    "Tensors and resizing": "TensorFormat to_tensor from_tensor resize resize_batch resize_argmax resize_matrix center_crop_box",
    "Runtime": "available_isas get_isa set_isa get_num_threads set_num_threads",
}
MODULES = sorted(module.name for module in pkgutil.iter_modules(pyacl.__path__) if not module.name.startswith("_"))
PREAMBLE = """\
# API reference

<!-- Written by docs/scripts/write_api.py. Edit the docstrings, and run it again. -->

[Rules](rules.md) has what all functions share: inputs, `out`, errors and accuracy. The examples assume
`import numpy as np, pyacl`. A module such as `pyacl.acl` must be imported by name. `pyacl.dask` and `pyacl.opencl` need
the extras of their names.
"""


def parameters(function: object) -> str:
    signature = inspect.signature(function)
    bare = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
    bare = [parameter for parameter in bare if parameter.name != "self"]
    return str(signature.replace(parameters=bare, return_annotation=signature.empty))


def plan_parameters(method: str) -> str:
    """The special methods of an extension type have no signature at run time, so this reads the stub."""
    stub = ast.parse(Path(pyacl.__file__).with_name("_core.pyi").read_text("utf-8"))
    plan = next(node for node in stub.body if getattr(node, "name", "") == "RemapPlan")
    arguments = next(node for node in plan.body if getattr(node, "name", "") == method).args
    del arguments.args[0]
    for argument in arguments.args + arguments.kwonlyargs:
        argument.annotation = None
    return f"({ast.unparse(arguments)})"


def usage(name: str, public: object) -> str:
    if public is pyacl.RemapPlan:
        lines = [f"plan = {name}{plan_parameters('__init__')}", f"plan{plan_parameters('__call__')}"]
    elif name == "huggingface.ImageProcessor":
        lines = [
            f"processor = {name}{parameters(public)}",
            f"processor = {name}.from_pretrained{parameters(public.from_pretrained)}",
            f"processor{parameters(public({}, kind='vit').__call__)}",
        ]
    else:
        lines = [name + parameters(public)]
    return "\n".join(textwrap.fill(line, 100, subsequent_indent="    ") for line in lines)


def bullets(section: str) -> str:
    """Turn NumPy-style entries, each a line and its indented text, into a list."""
    items = []
    for head, text in re.findall(r"^(\S.*)((?:\n .*)*)", section, re.MULTILINE):
        names, _, kind = head.partition(" : ")
        items.append(f"- `{names}`" + f" *{kind}*" * bool(kind) + f": {' '.join(text.split())}" * bool(text))
    return "\n".join(items)


def as_markdown(docstring: str) -> str:
    summary, *rest = re.split(r"^(\w[\w ]*)\n-+\n", docstring.replace("``", "`"), flags=re.MULTILINE)
    parts = [summary.strip()]
    for title, text in zip(rest[::2], map(str.strip, rest[1::2]), strict=True):
        if title == "Examples":
            parts.append(f"```pycon\n{text}\n```")
        else:
            parts.append(f"{title}:\n\n{text if title == 'Notes' else bullets(text)}")
    return "\n\n".join(parts)


def members_of(module: object, prefix: str) -> Iterator[tuple[str, object]]:
    for name in module.__all__:
        public = getattr(module, name)
        if inspect.ismodule(public):
            yield from members_of(public, f"{prefix}.{name}")
        elif not isinstance(public, int):  # a constant
            yield f"{prefix}.{name}", public


def reference() -> str:
    sections = {title: {name: attrgetter(name)(pyacl) for name in names.split()} for title, names in SECTIONS.items()}
    if missing := set(pyacl.__all__).difference(*sections.values()):
        raise SystemExit(f"add {', '.join(missing)} to SECTIONS")
    for prefix in MODULES:
        module = importlib.import_module(f"pyacl.{prefix}")
        sections[f"pyacl.{prefix}"] = dict(members_of(module, prefix))

    contents, entries = ["| Section | Names |", "|---|---|"], []
    for title, members in sections.items():
        links = (f"[`{name}`](#{name.lower().replace('.', '')})" for name in members)
        contents.append(f"| {title} | {', '.join(links)} |")
        entries.append(f"## {title}")
        for name, public in members.items():
            entries += [f"### {name}", f"```text\n{usage(name, public)}\n```", as_markdown(inspect.getdoc(public))]
    return "\n\n".join([PREAMBLE.strip(), "\n".join(contents), *entries]) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1] if sys.argv[1:] else DOCS / "api.md").write_text(reference(), "utf-8")
