# Facts about NumPy arrays: their shapes, their element types and the memory that they cover.

cdef extern from "numpy/arrayobject.h":
    bint PyDataType_REFCHK(cnp.dtype dtype)
    object new_from_descr "PyArray_Empty"(int rank, cnp.npy_intp *shape, void *stolen_dtype, int fortran)
    void Py_INCREF(object value)

from pyacl import _bfloat16

cdef cnp.dtype BFLOAT16_SUBSTITUTE = _bfloat16.SUBSTITUTE


cdef inline tuple shape_of(cnp.ndarray array):
    return (<object>array).shape


cdef tuple shape_tuple(const cnp.npy_intp *shape, int rank):
    return tuple([shape[i] for i in range(rank)])


cdef inline bint has_shape(cnp.ndarray array, const cnp.npy_intp *shape, int rank) noexcept:
    if array.ndim != rank:
        return False
    for i in range(rank):
        if array.shape[i] != shape[i]:
            return False
    return True


cdef inline cnp.ndarray new_array(cnp.npy_intp *shape, int rank, cnp.dtype dtype):
    Py_INCREF(dtype)
    return <cnp.ndarray>new_from_descr(rank, shape, <void *>dtype, 0)


cdef bint is_bfloat16(cnp.ndarray array) noexcept:
    if cnp.PyTypeNum_ISUSERDEF(cnp.PyArray_TYPE(array)):
        return (<object>array.descr).type.__name__ == "bfloat16" and cnp.PyArray_ITEMSIZE(array) == 2
    return array.descr is BFLOAT16_SUBSTITUTE


cdef inline c.pyacl_type type_of(cnp.ndarray array) noexcept:
    cdef int number = cnp.PyArray_TYPE(array), size = cnp.PyArray_ITEMSIZE(array)
    if cnp.PyTypeNum_ISSIGNED(number):
        return c.PYACL_I8 if size == 1 else c.PYACL_I16 if size == 2 else c.PYACL_I32 if size == 4 else c.PYACL_I64
    if cnp.PyTypeNum_ISUNSIGNED(number) or cnp.PyTypeNum_ISBOOL(number):
        return c.PYACL_U8 if size == 1 else c.PYACL_U16 if size == 2 else c.PYACL_U32 if size == 4 else c.PYACL_U64
    if cnp.PyTypeNum_ISFLOAT(number) and size <= 8:
        return c.PYACL_F16 if size == 2 else c.PYACL_F32 if size == 4 else c.PYACL_F64
    return c.PYACL_BF16 if is_bfloat16(array) else c.PYACL_OPAQUE


cdef inline cnp.dtype native_dtype(cnp.ndarray array):
    return array.descr if cnp.PyArray_ISNOTSWAPPED(array) else array.descr.newbyteorder("=")


cdef bint elements_overlap(cnp.ndarray array) except -1:
    cdef int i, j
    cdef ptrdiff_t reach
    if cnp.PyArray_IS_C_CONTIGUOUS(array):
        return False
    # Ordinary views pass this test: each axis steps over everything that the shorter strides reach.
    for i in range(array.ndim):
        reach = cnp.PyArray_ITEMSIZE(array)
        for j in range(array.ndim):
            if j != i and llabs(array.strides[j]) <= llabs(array.strides[i]):
                reach += llabs(array.strides[j]) * (array.shape[j] - 1)
        if array.shape[i] > 1 and llabs(array.strides[i]) < reach:
            break
    else:
        return False
    # Two elements that meet differ first along some axis, and can be shifted to the front of it.
    for i in range(array.ndim):
        rest = array[(0,) * i]
        if np.shares_memory(rest[:1], rest[1:]):
            return True
    return False


def _strides_overlap(shape, strides, dtype):
    return elements_overlap(np.lib.stride_tricks.as_strided(np.empty(1, dtype), shape, strides))


cdef inline (size_t, size_t) byte_bounds(cnp.ndarray array) noexcept:
    cdef size_t low = <size_t>array.data, high = low + cnp.PyArray_ITEMSIZE(array)
    for i in range(array.ndim):
        if array.strides[i] < 0:
            low += array.strides[i] * (array.shape[i] - 1)
        else:
            high += array.strides[i] * (array.shape[i] - 1)
    return low, high


cdef inline bint may_overlap(cnp.ndarray a, cnp.ndarray b) noexcept:
    cdef size_t a_low, a_high, b_low, b_high
    a_low, a_high = byte_bounds(a)
    b_low, b_high = byte_bounds(b)
    return a_low < b_high and b_low < a_high


@cython.final
cdef class _StandIn:
    """Takes the place of an array that is not in this process's memory, so that a call on it can be checked.

    `modes` are those of the Pillow images that it was made from.
    """

    cdef cnp.ndarray array  # has the shape and dtype, and takes no memory
    cdef tuple modes

    def __init__(self, shape, dtype, tuple modes=()):
        self.array, self.modes = np.broadcast_to(np.empty((), dtype), shape), modes
