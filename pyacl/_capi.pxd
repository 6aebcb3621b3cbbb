# The C API. Each file declares the header of the same name in csrc/api/, which documents it.
from libc.stddef cimport ptrdiff_t  # no-cython-lint
from libc.stdint cimport int64_t, uint8_t, uint64_t  # no-cython-lint

include "_bindings/api/runtime.pxi"
include "_bindings/api/layout.pxi"
include "_bindings/api/images.pxi"
include "_bindings/api/yuv.pxi"
include "_bindings/api/points.pxi"
include "_bindings/api/reorder.pxi"
include "_bindings/api/warp.pxi"
include "_bindings/api/resize.pxi"
include "_bindings/api/volume.pxi"
