"""OpenCV's functions for resampling and copying, with its names and habits. It needs no OpenCV.

Examples
--------
>>> import pyacl.cv2 as cv2
>>> cv2.resize(np.zeros((480, 640, 3), np.uint8), (320, 240), interpolation=cv2.INTER_AREA).shape
(240, 320, 3)
"""

import typing as _typing

from pyacl.cv2._constants import *
from pyacl.cv2._geometry import *
from pyacl.cv2._images import *
from pyacl.cv2._patch import *

if not _typing.TYPE_CHECKING:  # a type checker reads the imports above, and cannot evaluate these
    __all__ = [name for name in dir() if not name.startswith("_")]

    def __getattr__(name):
        raise AttributeError(f"pyacl.cv2 does not support {name!r}; to use it, import cv2 and call pyacl.cv2.patch()")
