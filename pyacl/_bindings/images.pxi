# Arrays as batches of images, and the names of their layouts.

cdef tuple LAYOUTS = ("HW", "HWC", "CHW", "NHW", "NHWC", "NCHW", "...HW", "...HWC")


cdef enum:
    HW, HWC, CHW, NHW, NHWC, NCHW, STACKED_HW, STACKED_HWC  # indices into LAYOUTS


cdef inline bint is_batch(int layout) noexcept:
    return layout >= NHW


cdef inline bint is_stack(int layout) noexcept:
    """Whether a layout has any number of leading axes."""
    return layout >= STACKED_HW


cdef inline int without_batch(int layout) noexcept:
    return layout % NHW


cdef inline int with_batch(int layout) noexcept:
    return layout if is_batch(layout) else layout + NHW


# The place of each axis, or a negative number if there is none.
cdef struct Axes:
    int rank, image, row, column, channel


cdef inline Axes axes_of(int layout, int leading=0) noexcept:
    """`leading` counts the leading axes of a stack. None of them is its image axis; a `_Stack` steps through them."""
    cdef int first = leading if is_stack(layout) else is_batch(layout)  # the first axis within an image
    cdef int image = -1 if is_stack(layout) else first - 1
    if without_batch(layout) == HW:
        return Axes(rank=first + 2, image=image, row=first, column=first + 1, channel=-1)
    if without_batch(layout) == HWC:
        return Axes(rank=first + 3, image=image, row=first, column=first + 1, channel=first + 2)
    return Axes(rank=first + 3, image=image, row=first + 1, column=first + 2, channel=first)


cdef inline int leading_rank(cnp.ndarray array, int layout) noexcept:
    return array.ndim - axes_of(layout).rank if is_stack(layout) else 0


cdef int read_layout(cnp.ndarray array, layout) except -1:
    cdef int index, rank = array.ndim
    if layout is not None:
        index = option_index(layout, LAYOUTS, "layout")
        if axes_of(index, max(leading_rank(array, index), 0)).rank != rank:
            raise ValueError(f"layout is {layout!r}, but src has shape {shape_of(array)}")
        return index
    if rank == 2:
        return HW
    if 3 <= rank <= 4 and array.shape[rank - 1] <= 4:
        return HWC if rank == 3 else NHWC
    if 3 <= rank <= 4:
        choices = " or ".join([repr(name) for name in LAYOUTS[:STACKED_HW] if len(name) == rank])
        raise ValueError(
            f"src has shape {shape_of(array)}, which does not say where its channels are; pass layout={choices}"
        )
    raise ValueError(
        f"src has shape {shape_of(array)}, but must have 2 to 4 axes, or more with layout='...HW' or '...HWC'"
    )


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
