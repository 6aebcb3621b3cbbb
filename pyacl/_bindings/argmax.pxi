# A model's scores, resized, as the index of each pixel's best channel.

cdef cnp.dtype read_index_dtype(dtype, ptrdiff_t channels):
    known = known_dtype(dtype)
    if known is None or known.kind not in "iu":
        raise (TypeError if known is None else ValueError)(f"dtype is {dtype!r}, but must be an integer type")
    if channels - 1 > (<object>1 << 8 * known.itemsize - (known.kind == "i")) - 1:
        raise ValueError(f"dtype is {dtype!r}, but must hold the indices of {channels} channels")
    return known.newbyteorder("=")


cdef _Source read_scores(scores, layout, c.pyacl_interpolation interpolation):
    cdef _Source source = read_source(scores, layout, interpolation)
    if without_batch(source.layout_index) == HW or source.described.images.channels == 0:
        raise ValueError(
            f"scores has shape {shape_of(source.array)} and layout {source.layout!r}, but must have channels"
        )
    if source.described.images.type > c.PYACL_I64:
        raise TypeError(f"scores has dtype {source.array.descr}, but must hold bool, integers or float16 to float64")
    source.compares = True
    return source


def resize_argmax(
    scores, shape, *, interpolation="linear", antialias=True, box=None, layout=None, dtype="int64", out=None
):
    """Resize a model's scores and return the best channel of each pixel, without holding the resized scores.

    The result equals ``resize(scores, shape, ...).argmax(axis=the channel axis)``: a tie goes to the first channel, and
    a NaN beats every number.

    Parameters
    ----------
    scores : array_like
        An image or a batch, with a channel for each class.
    shape, interpolation, antialias, box, layout
        As in `resize`. A box can leave out the padding of a letterbox.
    dtype : dtype
        An integer type that holds every channel's index.
    out : ndarray or tensor, optional
        Where to put the result.

    Returns
    -------
    ndarray
        The axes of `scores` without its channels, or `out`.

    Examples
    --------
    >>> scores = np.array([[[1, 0]], [[0.6, 0.6]], [[0, 1]]], np.float32)
    >>> pyacl.resize_argmax(scores, (1, 7), layout="CHW", dtype="uint8")
    array([[0, 0, 0, 1, 2, 2, 2]], dtype=uint8)
    """
    cdef _Resizing call = begin_resizing(interpolation, antialias)
    cdef _Source source = read_scores(scores, layout, call.described.interpolation)
    cdef _Crops crops = read_crops(shape, box, "stretch", "center")
    crops.place_all(source.described.images.height, source.described.images.width)
    cdef Extent extent = cropped_extent(source, crops)
    leading = broadcast_leading(source.leading(), crops.leading) if is_stack(extent.layout) else None
    extent.layout -= without_batch(extent.layout)  # which leaves HW, with what came before it
    call.source, call.crops = source, crops
    call.result = plain_result(extent, read_index_dtype(dtype, extent.channels), out, leading)
    call.described.argmax = True
    call.read_values(fill=0, pad_value=0, premultiply=False, nodata=None)
    call.pair_up()
    return call.run()
