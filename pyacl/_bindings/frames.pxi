# The planes of a YUV frame, as the C sees them. pyacl/_yuv.py has the public class.

cdef tuple YUV_MATRICES = ("bt601", "bt709", "bt2020")  # in the order of pyacl_yuv_matrix
cdef tuple YUV_RANGES = ("limited", "full")


cdef inline bint suits_frames(layout) except -1:
    """Whether `layout` names the axes that a frame has."""
    return layout is None or (isinstance(layout, str) and layout in ("HWC", "...HWC"))


cdef cnp.ndarray read_plane(value, str name, c.pyacl_plane *described):
    """Return a view of our own, whose shape the caller cannot change."""
    cdef cnp.ndarray plane = as_array(value, name)
    if cnp.PyArray_TYPE(plane) != cnp.NPY_UINT8:
        raise TypeError(f"{name} has dtype {plane.descr}, but a frame's samples must be uint8")
    if plane.ndim != 2:
        raise ValueError(f"{name} has shape {shape_of(plane)}, but a plane must have two axes")
    described.data = <const uint8_t *>plane.data
    described.row_stride, described.step = plane.strides[0], plane.strides[1]
    return plane.view()


cdef cnp.ndarray thrice_over(cnp.ndarray luma):
    """Return a read-only view with the shape of the RGB image, in which each channel is the luma."""
    cdef cnp.npy_intp[3] shape = [luma.shape[0], luma.shape[1], 3]
    cdef cnp.npy_intp[3] strides = [luma.strides[0], luma.strides[1], 0]
    cdef cnp.ndarray view = cnp.PyArray_New(np.ndarray, 3, shape, cnp.NPY_UINT8, strides, luma.data, 0, 0, None)
    cnp.set_array_base(view, luma)
    return view


cdef class _Frame:
    """Three planes that fit each other. It never changes once it is made, so a call may read it without the GIL."""

    cdef readonly tuple _planes
    cdef cnp.ndarray outline  # what a _Source takes for its array
    cdef c.pyacl_yuv described

    def __cinit__(self, y, u, v, *, matrix, range="limited"):
        cdef cnp.ndarray luma = read_plane(y, "y", &self.described.y)
        cdef cnp.ndarray blue = read_plane(u, "u", &self.described.u), red = read_plane(v, "v", &self.described.v)
        cdef ptrdiff_t height = luma.shape[0], width = luma.shape[1]
        if not has_shape(red, blue.shape, 2):
            raise ValueError(f"u has shape {shape_of(blue)} and v has {shape_of(red)}, but they must be the same")
        if blue.shape[0] not in (height, height - height // 2) or blue.shape[1] not in (width, width - width // 2):
            raise ValueError(
                f"u and v have shape {shape_of(blue)}, but each side must be that of y, {shape_of(luma)}, "
                "or half of it rounded up"
            )
        self.described.y_shift, self.described.x_shift = blue.shape[0] != height, blue.shape[1] != width
        self.described.matrix = <c.pyacl_yuv_matrix>option_index(matrix, YUV_MATRICES, "matrix")
        self.described.full_range = option_index(range, YUV_RANGES, "range")
        self._planes, self.outline = (luma, blue, red), thrice_over(luma)

    @property
    def _colours(self):
        """The constructor's keywords."""
        return {"matrix": YUV_MATRICES[self.described.matrix], "range": YUV_RANGES[self.described.full_range]}


cdef _Frame frame_apart_from(_Frame frame, cnp.ndarray target):
    """Return `frame`, or a copy of it if writing `target` could change it."""
    for plane in frame._planes:
        if may_overlap(plane, target):
            return _Frame(*[apart_from(plane, target) for plane in frame._planes], **frame._colours)
    return frame
