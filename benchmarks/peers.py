"""The libraries that pyacl is timed beside. Each name is None if its library is not installed."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

versions: dict[str, str] = {}


def optional(module: str, title: str) -> ModuleType | None:
    package = module.partition(".")[0]
    if not find_spec(package):
        return None
    versions[title] = import_module(package).__version__
    return import_module(module)


optional("numpy", "NumPy")
cv2 = optional("cv2", "OpenCV")
torch = optional("torch", "PyTorch")
pillow = optional("PIL.Image", "Pillow")
ndimage = optional("scipy.ndimage", "SciPy")
simpleitk = optional("SimpleITK", "SimpleITK")
onnxruntime = optional("onnxruntime", "ONNX Runtime") if find_spec("onnx") else None  # onnx builds its graphs
jax = optional("jax", "JAX")
kornia_rs = optional("kornia_rs", "kornia-rs")
