"""The OpenCL device that tests run on. Importing this skips the module where there is none."""

import pytest

cl = pytest.importorskip("pyopencl")
cl_array = pytest.importorskip("pyopencl.array")
opencl = pytest.importorskip("pyacl.opencl")

try:
    queue = opencl._device._default_queue()
except ValueError as error:
    pytest.skip(str(error), allow_module_level=True)


def to_device(array):
    return cl_array.to_device(queue, array)
