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

include "_runtime.pxi"
include "_arrays.pxi"
include "_layout.pxi"
include "_images.pxi"
include "_transforms.pxi"
include "_geometry.pxi"
include "_remap_plan.pxi"
include "_acl.pxi"
include "_tensors.pxi"
include "_resize.pxi"
include "_backends.pxi"
