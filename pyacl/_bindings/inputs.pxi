# From what the caller passes to arrays, with an eye on what `np.asarray` drops: masks, and Pillow's modes.

cdef bint is_walked(value) except -1:
    """Whether NumPy takes `value` apart item by item, and those items can be more than numbers."""
    if not isinstance(value, Sequence) or isinstance(value, range):
        return False
    return not (PyObject_CheckBuffer(value) or hasattr(value, "__array__"))


cdef bint gather_foreign(value, list found, int depth) except -1:
    """Return False at a depth that no array has, which a list that holds itself would otherwise pass."""
    if cnp.PyArray_CheckExact(value) or cnp.PyArray_IsAnyScalar(value):
        return True
    if type(value) is not list and type(value) is not tuple:
        found.append(value)
        if not is_walked(value):
            return True
    if depth > c.PYACL_MAX_AXES:
        return False
    for item in value:
        if not gather_foreign(item, found, depth + 1):
            return False
    return True


cdef list foreign_objects(value):
    """Return the objects in `value`, at any depth, other than plain arrays, numbers, lists and tuples."""
    cdef list found = []
    gather_foreign(value, found, 0)
    return found


cdef bint hides_values(value) except -1:
    mask = getattr(value, "mask", None)
    return mask is not None and isinstance(mask, (np.ndarray, np.generic)) and np.count_nonzero(mask) > 0


cdef int refuse_masks_among(list foreign, str name) except -1:
    masked = sys.modules.get("numpy.ma")
    for value in foreign:
        if hides_values(value) or (masked is not None and isinstance(value, masked.MaskedArray)):
            raise TypeError(
                f"{name} is or holds a masked array ({type(value).__name__}), whose mask would be lost; "
                "fill in the hidden values first, as .filled(...) does"
            )
    return 0


cpdef _refuse_masks(value, str name):
    refuse_masks_among(foreign_objects(value), name)


cdef tuple pillow_modes_among(list foreign):
    pillow = sys.modules.get("PIL.Image")
    return () if pillow is None else tuple([value.mode for value in foreign if isinstance(value, pillow.Image)])


def _pillow_modes(value):
    return pillow_modes_among(foreign_objects(value))


cdef cnp.ndarray array_from(value, list foreign, str name):
    if type(value) is _StandIn:
        return (<_StandIn>value).array
    refuse_masks_among(foreign, name)
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(value, torch.Tensor) and value.dtype is torch.bfloat16:
        return _bfloat16.view_of(value, torch)
    array = np.asanyarray(value)
    if cnp.PyArray_CheckExact(array):
        return array
    if array is not value and hides_values(array):  # from an __array__ method, such as a netCDF variable's
        refuse_masks_among([array], name)
    return np.asarray(array)


cdef inline cnp.ndarray as_array(value, str name):
    return <cnp.ndarray>value if cnp.PyArray_CheckExact(value) else array_from(value, foreign_objects(value), name)


def _as_array(value, str name):
    return as_array(value, name)


cpdef cnp.ndarray _as_real_array(value, str name):
    cdef cnp.ndarray array = as_array(value, name)
    cdef int number = cnp.PyArray_TYPE(array)
    if not (cnp.PyTypeNum_ISINTEGER(number) or cnp.PyTypeNum_ISFLOAT(number)):
        raise TypeError(f"{name} has dtype {array.descr}, but must hold integers or floats")
    if number == cnp.NPY_LONGDOUBLE:
        array = array.astype(np.float64)
    return array


cdef inline cnp.ndarray as_doubles(cnp.ndarray array):
    """Return `array`, or a copy of it, as native and aligned float64 in C order."""
    if cnp.PyArray_TYPE(array) == cnp.NPY_FLOAT64 and cnp.PyArray_ISCARRAY_RO(array):
        return array
    return np.array(array, np.float64, order="C")


cpdef list _as_finite_numbers(value, str name, int count, str expected):
    """Return `count` floats from a sequence, or with a count of 0 a single one."""
    cdef cnp.ndarray array = _as_real_array(value, name)
    if shape_of(array) == ((count,) if count else ()):
        numbers = [float(number) for number in array.ravel().tolist()]
        if all([isfinite(number) for number in numbers]):
            return numbers
    raise ValueError(f"{name} is {value!r}, but must be {expected}")
