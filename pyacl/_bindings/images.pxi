# Arrays as batches of images: layouts, element types, fill values, and where a result goes.

cdef tuple LAYOUTS = ("HW", "HWC", "CHW", "NHW", "NHWC", "NCHW")
cdef tuple INTERPOLATIONS = ("nearest", "linear", "cubic", "catmull_rom")
cdef object LONGEST_SIDE = sys.maxsize


cdef enum:
    HW, HWC, CHW, NHW, NHWC, NCHW  # adding NHW to a layout gives it an N


# The place of each axis, or -1.
cdef struct Axes:
    int rank, image, row, column, channel


cdef inline Axes axes_of(int layout) noexcept:
    cdef int n = layout >= NHW, plain = layout % NHW, row = n + (plain == CHW)
    return Axes(2 + n + (plain != HW), n - 1, row, row + 1, -1 if plain == HW else n if plain == CHW else n + 2)


cdef int read_layout(cnp.ndarray array, layout) except -1:
    cdef int index, rank = array.ndim
    if layout is not None:
        index = option_index(layout, LAYOUTS, "layout")
        if axes_of(index).rank != rank:
            raise ValueError(f"layout is {layout!r}, but src has shape {shape_of(array)}")
        return index
    if rank == 2:
        return HW
    if 3 <= rank <= 4 and array.shape[rank - 1] <= 4:
        return HWC if rank == 3 else NHWC
    if 3 <= rank <= 4:
        choices = " or ".join([repr(name) for name in LAYOUTS if len(name) == rank])
        raise ValueError(
            f"src has shape {shape_of(array)}, which does not say where its channels are; pass layout={choices}"
        )
    raise ValueError(f"src has shape {shape_of(array)}, but must have 2 to 4 axes, in a layout of {', '.join(LAYOUTS)}")


cdef inline c.pyacl_type type_of(cnp.ndarray array) noexcept:
    cdef int number = cnp.PyArray_TYPE(array), size = cnp.PyArray_ITEMSIZE(array)
    if cnp.PyTypeNum_ISSIGNED(number):
        return c.PYACL_I8 if size == 1 else c.PYACL_I16 if size == 2 else c.PYACL_I32 if size == 4 else c.PYACL_I64
    if cnp.PyTypeNum_ISUNSIGNED(number) or cnp.PyTypeNum_ISBOOL(number):
        return c.PYACL_U8 if size == 1 else c.PYACL_U16 if size == 2 else c.PYACL_U32 if size == 4 else c.PYACL_U64
    if cnp.PyTypeNum_ISFLOAT(number) and size <= 8:
        return c.PYACL_F16 if size == 2 else c.PYACL_F32 if size == 4 else c.PYACL_F64
    return c.PYACL_OPAQUE


cdef inline c.pyacl_images describe(cnp.ndarray array, Axes axes) noexcept:
    """Return `array` as images. An axis that it lacks, or that has length 1, gets a stride of 0."""
    cdef ptrdiff_t[4] lengths, strides
    cdef int[4] places = [axes.image, axes.row, axes.column, axes.channel]
    for i in range(4):
        lengths[i] = array.shape[places[i]] if places[i] >= 0 else 1
        strides[i] = array.strides[places[i]] if lengths[i] != 1 else 0
    return c.pyacl_images(
        <uint8_t *>array.data, lengths[0], lengths[1], lengths[2], lengths[3],
        strides[0], strides[1], strides[2], strides[3],
        cnp.PyArray_ITEMSIZE(array), type_of(array), not cnp.PyArray_ISNOTSWAPPED(array),
    )


cdef inline cnp.dtype native_dtype(cnp.ndarray array):
    return array.descr if cnp.PyArray_ISNOTSWAPPED(array) else array.descr.newbyteorder("=")


cdef cnp.ndarray as_image(src, int interpolation):
    cdef cnp.ndarray array = as_array(src, "src")
    cdef int number = cnp.PyArray_TYPE(array)
    # Types such as bfloat16 come from other packages.
    cdef bint foreign = cnp.PyTypeNum_ISUSERDEF(number) and 0 < cnp.PyArray_ITEMSIZE(array) <= 32
    cdef bint numeric = cnp.PyTypeNum_ISNUMBER(number) or cnp.PyTypeNum_ISBOOL(number)
    if PyDataType_REFCHK(array.descr) or not (foreign or numeric):
        found = "is None" if src is None else f"has dtype {array.descr}"
        raise TypeError(f"src {found}, but must hold bool or numbers")
    if interpolation != c.PYACL_NEAREST and (type_of(array) > c.PYACL_F64 or cnp.PyTypeNum_ISBOOL(number)):
        raise TypeError(
            f"src has dtype {array.descr}, but interpolation needs 8-, 16- or 32-bit integers, float16, float32 or "
            "float64; interpolation='nearest' takes bool and every number type"
        )
    if cnp.PyTypeNum_ISCOMPLEX(number) and not cnp.PyArray_ISNOTSWAPPED(array):  # its halves are swapped separately
        return array.astype(native_dtype(array))
    return array


cdef (ptrdiff_t, ptrdiff_t) read_size(value, str name) except *:
    cdef tuple pair = value if type(value) is tuple else as_tuple(value, name, "(height, width)")
    if len(pair) != 2:
        raise ValueError(f"{name} is {pair}, but must be exactly (height, width)")
    height, width = as_integer(pair[0], name), as_integer(pair[1], name)
    if not (0 <= height <= LONGEST_SIDE and 0 <= width <= LONGEST_SIDE):
        raise ValueError(f"{name} is {pair}, but its height and width must be from 0 to {LONGEST_SIDE}")
    return height, width


cdef bytes ZERO_PIXEL = bytes(256)


cdef bytes read_fill(fill, cnp.ndarray source, ptrdiff_t channels):
    """Return at least one pixel of the source's dtype, in native byte order."""
    if type(fill) is int:
        if fill == 0 and channels * cnp.PyArray_ITEMSIZE(source) <= 256 and type_of(source) != c.PYACL_OPAQUE:
            return ZERO_PIXEL
        if cnp.PyArray_TYPE(source) == cnp.NPY_UINT8 and 0 <= fill <= 255:
            return bytes((fill,)) * channels
    refuse_masked(fill, "fill")
    return in_default_float_mode(fill_pixel, (fill, native_dtype(source), channels)).tobytes()


cdef int require_pixels(const c.pyacl_images *source, cnp.ndarray array) except -1:
    if source.height == 0 or source.width == 0:
        raise ValueError(f"src has shape {shape_of(array)}, but needs at least one pixel to sample from")
    return 0


@cython.final
@cython.internal
cdef class Result:
    """Where the images that a call makes will go: `out` or a new array, as they are or as the tensor `to`."""

    cdef cnp.ndarray array
    cdef bytes rules
    cdef int layout
    cdef c.pyacl_output output

    cdef inline object returned(self, out):
        return self.array if out is None else out


cdef Result prepare_result(cnp.ndarray source, c.pyacl_images like, int layout, bint size_from_out, to, out):
    """Check `to` and `out` for images in `layout` with the lengths of `like` and the dtype of `source`.

    With `size_from_out`, the height and width of `out` apply if it is given.
    """
    return check_result(source, like, layout, size_from_out, to, None if out is None else as_writable(out), True)


cdef Result check_result(
    cnp.ndarray source, c.pyacl_images like, int layout, bint size_from_out, to, cnp.ndarray given, bint allocate
):
    """As `prepare_result`. Without `allocate`, a stand-in takes the place of a new array."""
    cdef Result result = Result.__new__(Result)
    cdef cnp.dtype dtype = native_dtype(source)
    if to is not None:
        if not isinstance(to, TensorFormat):
            raise TypeError(f"to must be a pyacl.TensorFormat, not {to!r}")
        if like.type == c.PYACL_OPAQUE:
            raise TypeError(
                f"src has dtype {source.descr}, but a tensor is made from bool, integers or float16 to float64"
            )
        if layout >= NHW and len(to.layout) == 3:
            raise ValueError(f"the format's layout is {to.layout!r}, but a batch of images needs 'N{to.layout}'")
        result.rules = in_default_float_mode(to._rules, (like.channels, False))
        result.output.rules = <const c.pyacl_channel_rule *><const char *>result.rules
        like.channels, dtype = len(result.rules) // sizeof(c.pyacl_channel_rule), to.dtype
        layout = LAYOUTS.index(to.layout)
        if like.count == 1 and given is not None and given.ndim == 3:
            layout %= NHW
    cdef Axes axes = axes_of(layout)
    if size_from_out and given is not None and given.ndim == axes.rank:
        like.height, like.width = given.shape[axes.row], given.shape[axes.column]

    cdef cnp.npy_intp[4] shape
    shape[0], shape[axes.row], shape[axes.column] = like.count, like.height, like.width
    if axes.channel >= 0:
        shape[axes.channel] = like.channels
    if given is not None:
        result.array = matching(given, shape, axes.rank, dtype)
    elif allocate:
        result.array = new_array(shape, axes.rank, dtype)
    else:
        result.array = _stand_in(shape_tuple(shape, axes.rank), dtype)
    result.layout, result.output.images = layout, describe(result.array, axes)
    return result
