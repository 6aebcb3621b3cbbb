# Arrays as batches of images, and the names of their layouts.

cdef tuple LAYOUTS = ("HW", "HWC", "CHW", "NHW", "NHWC", "NCHW")


cdef enum:
    HW, HWC, CHW, NHW, NHWC, NCHW  # indices into LAYOUTS


cdef inline bint is_batch(int layout) noexcept:
    return layout >= NHW


cdef inline int without_batch(int layout) noexcept:
    return layout % NHW


cdef inline int with_batch(int layout) noexcept:
    return without_batch(layout) + NHW


# The place of each axis, or a negative number if there is none.
cdef struct Axes:
    int rank, image, row, column, channel


cdef inline Axes axes_of(int layout) noexcept:
    cdef int first = is_batch(layout), image = first - 1  # `first` is the first axis within an image
    if without_batch(layout) == HW:
        return Axes(rank=first + 2, image=image, row=first, column=first + 1, channel=-1)
    if without_batch(layout) == HWC:
        return Axes(rank=first + 3, image=image, row=first, column=first + 1, channel=first + 2)
    return Axes(rank=first + 3, image=image, row=first + 1, column=first + 2, channel=first)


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


cdef inline ptrdiff_t length_at(cnp.ndarray array, int axis) noexcept:
    return array.shape[axis] if axis >= 0 else 1


cdef inline ptrdiff_t stride_at(cnp.ndarray array, int axis) noexcept:
    return array.strides[axis] if length_at(array, axis) != 1 else 0


cdef inline void describe(cnp.ndarray array, Axes axes, c.pyacl_images *images) noexcept:
    """Describe `array` as images. An axis that it lacks, or that has length 1, gets a stride of 0."""
    images.data = <uint8_t *>array.data
    images.count, images.image_stride = length_at(array, axes.image), stride_at(array, axes.image)
    images.height, images.row_stride = length_at(array, axes.row), stride_at(array, axes.row)
    images.width, images.pixel_stride = length_at(array, axes.column), stride_at(array, axes.column)
    images.channels, images.channel_stride = length_at(array, axes.channel), stride_at(array, axes.channel)
    images.item_bytes = cnp.PyArray_ITEMSIZE(array)
    images.type = type_of(array)
    images.swapped = not cnp.PyArray_ISNOTSWAPPED(array)
