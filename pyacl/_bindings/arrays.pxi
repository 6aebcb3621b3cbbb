# The argument rules that every function shares.

cdef extern from "numpy/arrayobject.h":
    bint PyDataType_REFCHK(cnp.dtype dtype)
    object new_from_descr "PyArray_Empty"(int rank, cnp.npy_intp *shape, void *stolen_dtype, int fortran)
    void Py_INCREF(object value)


cdef object as_integer(value, str name):
    if type(value) is int:
        return value
    if not isinstance(value, (bool, np.bool_)):
        try:
            return operator.index(value)
        except TypeError:
            pass
    raise TypeError(f"{name} must be an integer, not {value!r}")


cdef bint as_flag(value, str name) except -1:
    if value is True or value is False or isinstance(value, np.bool_) or (type(value) is int and value in (0, 1)):
        return value
    raise TypeError(f"{name} must be True or False, not {value!r}")


cdef tuple as_tuple(value, str name, str expected):
    try:
        return tuple(value)
    except TypeError:
        raise TypeError(f"{name} must be {expected}, not {value!r}") from None


cdef int option_index(value, tuple options, str name) except -1:
    cdef int i
    for i in range(len(options)):
        if value is options[i]:
            return i
    if isinstance(value, str) and value in options:
        return options.index(value)
    error = ValueError if isinstance(value, str) else TypeError
    raise error(f"{name} is {value!r}, but must be one of {', '.join(map(repr, options))}")


cdef int refuse_masked(value, str name) except -1:
    masked = sys.modules.get("numpy.ma")
    if masked is not None and isinstance(value, masked.MaskedArray):
        raise TypeError(f"{name} is a masked array, whose mask would be lost; pass {name}.filled(...) or {name}.data")
    return 0


cdef inline cnp.ndarray as_array(value, str name):
    if cnp.PyArray_CheckExact(value):
        return <cnp.ndarray>value
    refuse_masked(value, name)
    return np.asarray(value)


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


cdef cnp.ndarray as_writable(out):
    """Return a view of `out` that a kernel may fill."""
    cdef cnp.ndarray array
    if cnp.PyArray_CheckExact(out):
        array = <cnp.ndarray>out
    else:
        torch = sys.modules.get("torch")
        if not (isinstance(out, np.ndarray) or (torch is not None and isinstance(out, torch.Tensor))):
            raise TypeError(f"out must be a NumPy array or a CPU torch tensor, not {type(out).__name__}")
        array = as_array(out, "out")
    if not cnp.PyArray_ISWRITEABLE(array):
        raise ValueError("out is read-only, but must be writable")
    if elements_overlap(array):
        raise ValueError(f"out has strides {(<object>array).strides}, but must keep its elements apart")
    return array


cdef cnp.ndarray matching(cnp.ndarray array, const cnp.npy_intp *shape, int rank, cnp.dtype dtype):
    if not has_shape(array, shape, rank):
        raise ValueError(f"out has shape {shape_of(array)}, but the result has shape {shape_tuple(shape, rank)}")
    if array.descr is not dtype and array.descr != dtype:
        raise TypeError(f"out has dtype {array.descr}, but the result has dtype {dtype}")
    return array


cdef inline cnp.ndarray output_array(out, cnp.npy_intp *shape, int rank, cnp.dtype dtype):
    """Return a new array, or a checked view of `out`."""
    return new_array(shape, rank, dtype) if out is None else matching(as_writable(out), shape, rank, dtype)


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


cdef inline cnp.ndarray apart_from(cnp.ndarray array, cnp.ndarray target):
    """Return `array`, or a copy of it if writing `target` could change it."""
    return permuted_copy(array, NULL, None) if may_overlap(array, target) else array
