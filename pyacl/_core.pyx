# cython: language_level=3, boundscheck=False, cdivision=True, auto_pickle=False
# cython: annotation_typing=False, freethreading_compatible=True
"""The bindings. They are one extension module because the C library has one thread pool and one kernel table.

Each included file uses only those before it. Names with an underscore are for the package's own Python modules.
"""

cimport cython
cimport numpy as cnp
from cpython.buffer cimport PyObject_CheckBuffer
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GetItem
from libc.float cimport FLT_MAX, FLT_MIN
from libc.math cimport fabs, isfinite
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport llabs
from libc.string cimport memcpy

from pyacl cimport _capi as c

import operator
import sys
from collections.abc import Sequence

import numpy as np

from pyacl._fill import fill_pixel
from pyacl._format import TensorFormat, known_dtype
from pyacl._pillow import refuse_blending, warn_of_tensor

cnp.import_array()
c.pyacl_init()

# What every function shares
include "_bindings/arguments.pxi"
include "_bindings/runtime.pxi"
include "_bindings/routes.pxi"
include "_bindings/arrays.pxi"
include "_bindings/inputs.pxi"
include "_bindings/outputs.pxi"

# Moving bytes
include "_bindings/copies.pxi"
include "_bindings/layout.pxi"

# What the functions on images share
include "_bindings/images.pxi"
include "_bindings/stacks.pxi"
include "_bindings/frames.pxi"
include "_bindings/source.pxi"
include "_bindings/fill.pxi"
include "_bindings/nodata.pxi"
include "_bindings/result.pxi"

# Remaps and warps
include "_bindings/transforms.pxi"
include "_bindings/sampling.pxi"
include "_bindings/geometry.pxi"
include "_bindings/remap_plan.pxi"
include "_bindings/acl.pxi"
include "_bindings/points.pxi"

# Tensors and resizing
include "_bindings/tensors.pxi"
include "_bindings/crops.pxi"
include "_bindings/resize.pxi"
include "_bindings/batches.pxi"
include "_bindings/argmax.pxi"

# pyacl.cv2
include "_bindings/opencv_arguments.pxi"
include "_bindings/opencv_copies.pxi"
include "_bindings/opencv_colours.pxi"
include "_bindings/opencv_resize.pxi"
include "_bindings/opencv_warps.pxi"
include "_bindings/opencv_lenses.pxi"

# Volumes
include "_bindings/volumes.pxi"
