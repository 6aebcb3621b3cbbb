# cython: language_level=3, boundscheck=False, cdivision=True, auto_pickle=False
# cython: annotation_typing=False, freethreading_compatible=True
"""The bindings. They are one extension module because the C library has one thread pool and one kernel table."""

cimport cython
cimport numpy as cnp
from libc.math cimport floor, isfinite
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport llabs

from pyacl cimport _capi as c

import operator
import sys

import numpy as np

from pyacl._fill import fill_pixel
from pyacl._format import TensorFormat

cnp.import_array()
c.pyacl_init()

include "_bindings/runtime.pxi"
include "_bindings/routes.pxi"
include "_bindings/arrays.pxi"
include "_bindings/layout.pxi"
include "_bindings/images.pxi"
include "_bindings/transforms.pxi"
include "_bindings/geometry.pxi"
include "_bindings/remap_plan.pxi"
include "_bindings/acl.pxi"
include "_bindings/tensors.pxi"
include "_bindings/resize.pxi"
include "_bindings/backends.pxi"
