"""bfloat16, which NumPy lacks. ml_dtypes adds it to NumPy, and torch has one of its own."""

from __future__ import annotations

from typing import Any

import numpy as np

# Takes the place of ml_dtypes' type where that is not installed. No result has it.
SUBSTITUTE: np.dtype[Any] = np.dtype([("bfloat16", np.uint16)])
NO_NEW_ARRAY = "a new bfloat16 array needs ml_dtypes: install it (pip install ml_dtypes), or pass a torch tensor as out"


def dtype() -> np.dtype[Any]:
    try:
        import ml_dtypes
    except ImportError:
        return SUBSTITUTE
    found: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return found


def view_of(tensor: Any, torch: Any) -> Any:
    """Return an array over the memory of a bfloat16 tensor, which torch itself does not offer."""
    if tensor.requires_grad and torch.is_grad_enabled():
        # Viewed as integers, it would leave autograd in silence. This is the error that other dtypes get.
        raise RuntimeError("Can't call numpy() on Tensor that requires grad. Use tensor.detach().numpy() instead.")
    return np.asarray(tensor.view(torch.int16)).view(dtype())
