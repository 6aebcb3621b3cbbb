# The arguments of pyacl.cv2, as OpenCV's users pass them.
#
# Each function of these files takes `strict` first. It is true under `patch()`, where a call that OpenCV would refuse,
# or would read in some other way, must raise here so that it reaches OpenCV. Nothing is written before that.

from libc.math cimport rint
from libc.string cimport memset


# Sets of element types, with a bit for each pyacl_type. Bool has one of its own.
cdef enum:
    CV_BOOL = 1 << (c.PYACL_OPAQUE + 1)
    CV_COLOURED = 1 << c.PYACL_U8 | 1 << c.PYACL_U16 | 1 << c.PYACL_F32
    CV_BLENDED = CV_COLOURED | 1 << c.PYACL_I16 | 1 << c.PYACL_F64
    CV_WARPED = CV_BLENDED | 1 << c.PYACL_I8 | 1 << c.PYACL_I32
    CV_COPIED = CV_WARPED | 1 << c.PYACL_F16 | 1 << c.PYACL_U32 | CV_BOOL
    CV_MOST_CHANNELS = 128
    CV_SCALAR_LENGTH = 4


cdef inline int cv_type_bit(cnp.ndarray array) noexcept:
    return CV_BOOL if cnp.PyArray_ISBOOL(array) else 1 << type_of(array)


cdef inline int cv_leave_to_opencv(bint condition) except -1:
    if condition:
        raise ValueError("this call is left to OpenCV")
    return 0


# ---- Numbers. None stands for an argument's default.

cpdef ptrdiff_t _cv_integer(bint strict, value, str name, ptrdiff_t usual) except? -1:
    cdef int overflow
    if value is None:
        return usual
    if type(value) is not int:
        cv_leave_to_opencv(strict and not isinstance(value, (int, np.integer)))
        value = as_integer(value, name)
    cdef long long integer = PyLong_AsLongLongAndOverflow(value, &overflow)
    cv_leave_to_opencv(strict and integer != <int>integer)
    if overflow:
        raise ValueError(f"{name} is {value}, but must fit in 64 bits")
    return integer


cpdef double _cv_real(value, str name) except? -1:
    if value is None:
        return 0
    if type(value) is float:
        return value
    if type(value) is bool or not isinstance(value, (int, float, np.integer, np.floating)):
        raise TypeError(f"{name} must be a number, not {value!r}")
    try:
        return float(value)
    except OverflowError:
        raise ValueError(f"{name} is {value}, but must be within the range of float64") from None


cdef (ptrdiff_t, ptrdiff_t) cv_size(bint strict, value, str name) except *:
    """Return (height, width) from (width, height). Both are 0 unless both are positive."""
    if value is None:
        return 0, 0
    if type(value) is not tuple:
        cv_leave_to_opencv(strict and not isinstance(value, (tuple, list, np.ndarray)))
        value = as_tuple(value, name, "(width, height)")
    if len(<tuple>value) != 2:
        raise ValueError(f"{name} is {value}, but must be exactly (width, height)")
    first, second = <tuple>value
    if first is None or second is None:
        raise TypeError(f"{name} is {value}, but its width and height must be integers")
    cdef ptrdiff_t width = _cv_integer(strict, first, name, 0), height = _cv_integer(strict, second, name, 0)
    if min(height, width) <= 0:
        return 0, 0
    return height, width


# ---- Arrays

cdef inline cnp.ndarray cv_array(bint strict, value, str name):
    """Return an array in native byte order."""
    if cnp.PyArray_CheckExact(value) and cnp.PyArray_ISNOTSWAPPED(<cnp.ndarray>value):
        return <cnp.ndarray>value
    cv_leave_to_opencv(strict and type(value) is not np.memmap)
    cdef cnp.ndarray array = as_array(value, name)
    if cnp.PyArray_ISNOTSWAPPED(array):
        return array
    cv_leave_to_opencv(strict)
    return array.astype(native_dtype(array))


cdef inline void cv_describe(cnp.ndarray array, c.pyacl_images *images) noexcept:
    describe(array, axes_of(HW if array.ndim == 2 else HWC), images)


cdef cnp.ndarray cv_source(bint strict, src, int opencv_types, c.pyacl_images *images):
    """Return one image, and describe it."""
    cdef cnp.ndarray array = cv_array(strict, src, "src")
    if not (cnp.PyArray_ISNUMBER(array) or cnp.PyArray_ISBOOL(array)):
        found = f"has dtype {array.descr}" if isinstance(src, np.ndarray) else f"is a {type(src).__name__}"
        raise ValueError(f"src {found}, which is not supported: it must be an array of bool or numbers")
    if not 2 <= array.ndim <= 3:
        raise ValueError(f"src has shape {shape_of(array)}, which is not supported: it must be (H, W) or (H, W, C)")
    cv_describe(array, images)
    if strict:
        cv_leave_to_opencv(not cv_type_bit(array) & opencv_types)
        cv_leave_to_opencv(images.channels > CV_MOST_CHANNELS or min(images.height, images.width, images.channels) == 0)
    return array


cdef inline bint cv_is_packed(const c.pyacl_images *images) noexcept:
    if images.channels > 1 and images.channel_stride != images.item_bytes:
        return False
    return images.width == 1 or images.pixel_stride == images.channels * images.item_bytes


cdef inline bint cv_is_in_place(const c.pyacl_images *source, const c.pyacl_images *output) noexcept:
    """For packed images of one height, width and dtype."""
    return source.data == output.data and source.row_stride == output.row_stride and source.channels == output.channels


cdef object cv_usable_dst(bint strict, dst, cnp.npy_intp *shape, cnp.dtype dtype):
    """Return `dst` if it can hold an image of this (height, width, channels), and else None: OpenCV then ignores it.

    It also ignores a number, which is where many callers put a flag by mistake.
    """
    if dst is None or type(dst) is int or type(dst) is float:
        return None
    cv_leave_to_opencv(strict and not cnp.PyArray_CheckExact(dst))
    cdef cnp.ndarray array = as_writable(dst)
    cdef bint fits = has_shape(array, shape, 3) or (shape[2] == 1 and has_shape(array, shape, 2))
    if not (fits and (array.descr is dtype or array.descr == dtype)):
        cv_leave_to_opencv(strict)
        return None
    cdef c.pyacl_images images
    cv_describe(array, &images)
    cv_leave_to_opencv(strict and (not cv_is_packed(&images) or images.row_stride < 0))
    return dst


cdef cnp.ndarray cv_target(out, cnp.npy_intp *shape, cnp.dtype dtype, c.pyacl_images *images):
    """Return the array to fill, and describe it. A new one has no last axis of 1."""
    cdef cnp.ndarray target = new_array(shape, 2 if shape[2] == 1 else 3, dtype) if out is None else as_writable(out)
    cv_describe(target, images)
    return target


cdef inline cnp.ndarray cv_apart_from(cnp.ndarray array, cnp.ndarray target, c.pyacl_images *images):
    """Return `array` or a copy that writing `target` cannot change, and describe that."""
    array = apart_from(array, target)
    cv_describe(array, images)
    return array


cdef int cv_matrix(bint strict, value, str name, int rows, double *matrix) except -1:
    """Read a finite matrix of three columns."""
    cdef cnp.ndarray given = _as_real_array(cv_array(strict, value, name), name)
    cdef cnp.npy_intp[3] shape = [rows, 3, 1]
    cdef bint is_real = type_of(given) == c.PYACL_F64 or type_of(given) == c.PYACL_F32
    cv_leave_to_opencv(strict and not is_real)
    if not (has_shape(given, shape, 2) or has_shape(given, shape, 3)):
        raise ValueError(f"{name} has shape {shape_of(given)}, but must be {rows}x3")
    if not is_real:
        given = as_doubles(given)
    cdef const char *item
    cdef float single
    cdef int i
    for i in range(3 * rows):
        item = given.data + i // 3 * given.strides[0] + i % 3 * given.strides[1]
        if cnp.PyArray_TYPE(given) == cnp.NPY_FLOAT32:
            memcpy(&single, item, sizeof(single))
            matrix[i] = single
        else:
            memcpy(&matrix[i], item, sizeof(double))
        if not isfinite(matrix[i]):
            raise ValueError(f"{name} holds {matrix[i]}, but must be finite")
    return 0


# ---- borderValue

cdef int cv_scalar(bint strict, value, double *numbers) except -1:
    """Read up to four numbers. Those left out are 0."""
    cdef tuple given
    if isinstance(value, (int, float)):
        given = (value,)
    elif isinstance(value, (tuple, list)):
        given = tuple(value)
    else:
        cv_leave_to_opencv(strict)
        given = tuple(_as_real_array(value, "borderValue").ravel().tolist())
    if len(given) > CV_SCALAR_LENGTH:
        raise ValueError(f"borderValue is {value!r}, but more than {CV_SCALAR_LENGTH} numbers are not supported")
    for i in range(CV_SCALAR_LENGTH):
        numbers[i] = 0
    for i, number in enumerate(given):
        cv_leave_to_opencv(strict and not isinstance(number, (int, float)))
        numbers[i] = number if type(number) is bool else _cv_real(number, "each of borderValue")
    return 0


cdef void cv_store(double number, c.pyacl_type kind, ptrdiff_t item_bytes, uint8_t *item) noexcept:
    """Store a number in one of the types of CV_WARPED. Integers round half to even and saturate, and NaN gives 0."""
    cdef bint is_signed = kind != c.PYACL_U8 and kind != c.PYACL_U16
    cdef float single
    cdef double highest
    cdef int64_t whole
    if kind == c.PYACL_F64:
        memcpy(item, &number, sizeof(number))
    elif kind == c.PYACL_F32:
        single = <float>number
        memcpy(item, &single, sizeof(single))
    else:
        highest = (<int64_t>1 << (8 * item_bytes - is_signed)) - 1
        whole = <int64_t>rint(min(max(number, -highest - 1 if is_signed else 0), highest)) if number == number else 0
        memcpy(item, &whole, item_bytes)  # every supported CPU has the low bytes first


cdef bytes cv_fill(bint strict, value, cnp.ndarray array, const c.pyacl_images *images):
    """Return one pixel. Channel k takes number k mod 4, so that a single number serves only the first."""
    cdef ptrdiff_t size = images.item_bytes, pixel_bytes = images.channels * size
    cdef double[CV_SCALAR_LENGTH] numbers
    cdef uint8_t[CV_SCALAR_LENGTH * 8] items
    if value is None or (type(value) is int and value == 0):
        return ZERO_PIXEL if pixel_bytes <= SHORT_PIXEL_BYTES else bytes(pixel_bytes)
    cv_scalar(strict, value, numbers)
    cdef bytes period
    if cv_type_bit(array) & CV_WARPED:
        for i in range(CV_SCALAR_LENGTH):
            cv_store(numbers[i], images.type, size, &items[i * size])
        period = (<char *>items)[:CV_SCALAR_LENGTH * size]
    else:
        period = fill_pixel(list(numbers), array.descr, CV_SCALAR_LENGTH).tobytes()
    return period if images.channels <= CV_SCALAR_LENGTH else period * (images.channels // CV_SCALAR_LENGTH + 1)


# ---- patch()

cdef class _Patched:
    """Takes the place of one of OpenCV's functions. Like those, it does not become a method when a class holds it.

    `codes` has all the second arguments that `ours` takes, or is None.
    """

    cdef object ours, original, codes
    cdef dict __dict__

    def __init__(self, ours, original, str name, codes=None):
        self.ours, self.original, self.codes = ours, original, codes
        self.__name__ = self.__qualname__ = name
        self.__doc__, self.__wrapped__ = original.__doc__, original

    cdef bint is_plainly_opencvs(self, tuple arguments) except -1:
        """Spares the commonest unsupported calls the cost of an error: int64 masks, and other colour codes."""
        if len(arguments) and cnp.PyArray_CheckExact(arguments[0]) and type_of(arguments[0]) == c.PYACL_I64:
            return True
        cdef bint has_code = self.codes is not None and len(arguments) > 1 and type(arguments[1]) is int
        return has_code and arguments[1] not in self.codes

    def __call__(self, *arguments, **keywords):
        if not self.is_plainly_opencvs(arguments):
            try:
                return self.ours(True, *arguments, **keywords)
            except (TypeError, ValueError):
                pass
        return self.original(*arguments, **keywords)

    def __reduce__(self):
        from pkgutil import resolve_name

        return resolve_name, (f"cv2:{self.__name__}",)

    def __repr__(self):
        return f"<cv2.{self.__name__}, patched by pyacl>"
