# The images that a call reads, and the `interpolation` that must suit them.

cdef tuple INTERPOLATIONS = (  # in the order of pyacl_interpolation
    "nearest", "linear", "cubic", "catmull_rom", "area", "lanczos3", "lanczos4", "label", "bspline3",
)
cdef dict INTERPOLATION_HINTS = {
    "bilinear": "Pillow's and OpenCV's bilinear are both 'linear'; in resize, OpenCV's also needs antialias=False",
    "bicubic": "Pillow's bicubic is 'catmull_rom', and OpenCV's and PyTorch's is 'cubic'",
}


cdef enum:
    LARGEST_ITEM_BYTES = 32  # that the engines move, which is a complex long double


cdef inline c.pyacl_interpolation read_interpolation(value, tuple options) except *:
    """`options` are those of INTERPOLATIONS that the function takes, in any order."""
    cdef int index = option_index(value, options, "interpolation", INTERPOLATION_HINTS)
    if options[index] is not INTERPOLATIONS[index]:
        index = INTERPOLATIONS.index(options[index])
    return <c.pyacl_interpolation>index


@cython.final
@cython.no_gc
cdef class _Source:
    """An array, and how it is read as images."""

    cdef readonly cnp.ndarray array
    cdef tuple modes  # of the Pillow images that it came from; None for a plain array
    cdef cnp.dtype cast_dtype  # None, or the float type that the items become as they are fetched
    cdef bint compares  # an engine will compare the items as numbers
    cdef _Frame frame  # None, or the YUV frame that holds the pixels; `array` then has only their shape
    cdef int layout_index
    cdef c.pyacl_source described

    @property
    def layout(self):
        return LAYOUTS[self.layout_index]

    @property
    def dtype(self):
        return self.seen_dtype()

    cdef cnp.dtype seen_dtype(self):
        """Return the dtype that the engines see, which is that of the fill and of a plain result."""
        return native_dtype(self.array) if self.cast_dtype is None else self.cast_dtype

    cdef void use(self, cnp.ndarray array, int layout) noexcept:
        self.array, self.layout_index = array, layout
        describe(array, axes_of(layout, leading_rank(array, layout)), &self.described.images)
        self.described.casts = self.cast_dtype is not None
        if self.described.casts:
            self.described.stored_type = self.described.images.type
            self.described.images.item_bytes = self.cast_dtype.itemsize
            self.described.images.type = c.PYACL_F32 if self.cast_dtype.itemsize == 4 else c.PYACL_F64

    cdef void use_frame(self, _Frame frame) noexcept:
        self.frame, self.array, self.described.yuv = frame, frame.outline, &frame.described

    cdef int read_as(self, cnp.dtype dtype) except -1:
        """Have the engines see ``array.astype(dtype)``, for native float32 or float64. `use` must follow."""
        if self.array.descr.kind == "c":
            raise TypeError(f"src has dtype {self.array.descr}, but with dtype={dtype.name!r} it must be real")
        if type_of(self.array) == c.PYACL_OPAQUE:  # long double, or another package's type: only NumPy can read it
            self.array = self.array.astype(dtype)
        if native_dtype(self.array) != dtype:
            self.cast_dtype = dtype
        return 0

    cdef tuple leading(self):
        """The lengths of a stack's leading axes."""
        return shape_of(self.array)[:leading_rank(self.array, self.layout_index)]

    cdef int require_pixels(self) except -1:
        if self.described.images.height == 0 or self.described.images.width == 0:
            raise ValueError(f"src has shape {shape_of(self.array)}, but needs at least one pixel to sample from")
        return 0

    cdef int keep_apart_from(self, cnp.ndarray target) except -1:
        if self.frame is not None:
            self.use_frame(frame_apart_from(self.frame, target))
            self.use(self.array, self.layout_index)
        elif may_overlap(self.array, target):
            self.use(apart_from(self.array, target), self.layout_index)
        return 0

    cdef int make_readable(self, bint as_numbers) except -1:
        """Take a copy of what an engine would misread. `as_numbers` says that it will convert the values."""
        as_numbers = as_numbers or self.compares or self.described.casts
        if self.described.images.swapped and cnp.PyArray_ISCOMPLEX(self.array):  # its halves are swapped separately
            self.use(self.array.astype(native_dtype(self.array)), self.layout_index)
        elif as_numbers and cnp.PyArray_ISBOOL(self.array) and self.array.view(np.uint8).max(initial=0) > 1:
            self.use(self.array.view(np.uint8) != 0, self.layout_index)
        return 0


cdef inline _Source source_of(cnp.ndarray array, int layout):
    cdef _Source source = _Source.__new__(_Source)
    source.use(array, layout)
    return source


cdef _Source take_source(src, bint keeps_frame=False):
    """Return a source that has no layout yet. Unless it `keeps_frame`, a YUV frame is converted to an array."""
    cdef _Source source = _Source.__new__(_Source)
    if cnp.PyArray_CheckExact(src):
        source.array = <cnp.ndarray>src
    elif keeps_frame and isinstance(src, _Frame):
        source.use_frame(<_Frame>src)
    else:
        foreign = foreign_objects(src)
        source.array = array_from(src, foreign, "src")
        source.modes = (<_StandIn>src).modes if type(src) is _StandIn else pillow_modes_among(foreign)
    return source


cdef cnp.dtype read_float_dtype(dtype):
    known = known_dtype(dtype)
    if known is None or known.kind != "f" or known.itemsize not in (4, 8):
        raise (TypeError if known is None else ValueError)(f"dtype is {dtype!r}, but must be float32, float64 or None")
    return np.dtype(np.float32 if known.itemsize == 4 else np.float64)


cdef int require_labels(cnp.ndarray array, dtype) except -1:
    if dtype is not None:
        raise ValueError(f"dtype is {dtype!r}, but interpolation='label' is for integers and bool, and keeps the dtype")
    if not (cnp.PyArray_ISINTEGER(array) or cnp.PyArray_ISBOOL(array)):
        raise TypeError(f"src has dtype {array.descr}, but interpolation='label' needs integers or bool")
    return 0


cdef _Source read_source(src, layout, c.pyacl_interpolation interpolation, dtype=None):
    """Return images that can be sampled with `interpolation`. `dtype` is the public keyword, as it came."""
    cdef _Source source = take_source(src, keeps_frame=suits_frames(layout))
    cdef cnp.ndarray array = source.array
    cdef int number = cnp.PyArray_TYPE(array)
    cdef bint numeric = cnp.PyTypeNum_ISNUMBER(number) or cnp.PyTypeNum_ISBOOL(number)
    # Types such as bfloat16 come from other packages.
    cdef bint added = cnp.PyTypeNum_ISUSERDEF(number) and 0 < cnp.PyArray_ITEMSIZE(array) <= LARGEST_ITEM_BYTES
    if PyDataType_REFCHK(array.descr) or not (numeric or added):
        found = "is None" if src is None else f"has dtype {array.descr}"
        raise TypeError(f"src {found}, but must hold bool or numbers")
    if dtype is not None:
        source.read_as(read_float_dtype(dtype))
    if interpolation == c.PYACL_LABEL:
        require_labels(array, dtype)
        source.compares = True
    elif interpolation != c.PYACL_NEAREST:
        if dtype is None and (type_of(array) > c.PYACL_F64 or cnp.PyTypeNum_ISBOOL(number)):
            raise TypeError(
                f"src has dtype {array.descr}, but interpolation needs 8-, 16- or 32-bit integers, float16, float32 or "
                "float64; interpolation='nearest' takes bool and every number type"
            )
        if source.modes:
            refuse_blending(source.modes)
    source.use(source.array, read_layout(array, layout))
    return source
