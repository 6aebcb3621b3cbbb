# Images of different sizes into one batch.

cdef int require_like_first(_Source source, _Source first) except -1:
    if is_batch(source.layout_index):
        raise ValueError(f"src has shape {shape_of(source.array)} and layout {source.layout!r}, but must be one image")
    cdef ptrdiff_t channels = source.described.images.channels, wanted = first.described.images.channels
    if source.layout_index != first.layout_index or channels != wanted:
        raise ValueError(
            f"src has {channels} channels as {source.layout!r}, but must have {wanted} as {first.layout!r}, "
            "like the first image"
        )
    if source.seen_dtype() != first.seen_dtype():
        raise TypeError(f"src has dtype {source.seen_dtype()}, but must have the first image's, {first.seen_dtype()}")
    return 0


cdef list read_sources(images, layout, c.pyacl_interpolation interpolation, dtype, bint need_pixels):
    cdef list sources = []
    cdef _Source source
    for index, image in enumerate(as_tuple(images, "images", "a sequence of images")):
        try:
            source = read_source(image, layout, interpolation, dtype)
            sources.append(source)
            require_like_first(source, sources[0])
            if need_pixels and source.described.images.channels:
                source.require_pixels()
        except (TypeError, ValueError) as error:
            raise (TypeError if isinstance(error, TypeError) else ValueError)(f"images[{index}]: {error}") from error
    return sources


cdef _Source model_for_none(images, layout, c.pyacl_interpolation interpolation, dtype, to, out):
    """Return an image like those of an empty batch would be."""
    if isinstance(images, np.ndarray):
        return read_source(_StandIn(images.shape[1:], images.dtype), layout, interpolation, dtype)
    if out is not None and to is None:
        target = as_writable(out)
        return read_source(_StandIn(shape_of(target)[1:], target.descr), layout, interpolation, dtype)
    raise ValueError("images is empty, but must hold an image, which gives the batch its dtype and channels")


cdef int run_batch(_Resizing call, list sources) except -1:
    """Fill a result that has begun."""
    cdef cnp.ndarray room = np.empty(len(sources) * sizeof(c.pyacl_source), np.uint8)
    cdef c.pyacl_source *described = <c.pyacl_source *>room.data
    cdef c.pyacl_resizing batch = call.described
    cdef _Result result = call.result
    cdef _Source source
    cdef ptrdiff_t n
    cdef bint succeeded
    for n, source in enumerate(sources):
        if result.out is not None:
            source.keep_apart_from(result.array)
        source.make_readable(as_numbers=result.rules is not None)
        described[n] = source.described
    batch.sources, batch.crops, batch.crop_step = described, call.crops.described, 1
    batch.output = result.described
    with nogil:
        succeeded = c.pyacl_resize(&batch)
    return require_memory(succeeded)


def resize_batch(
    images, shape, *, interpolation="linear", antialias=True, fit="stretch", box=None, anchor="center", fill=0,
    pad_value=None, premultiply=False, nodata=None, dtype=None, layout=None, to=None, out=None,
):
    """Resize images of any sizes into one batch, spreading them over the threads.

    Item i has the bytes of ``resize(images[i], shape, box=box[i], ...)``. An error about an image or a box gives its
    index, and comes before anything is written.

    Parameters
    ----------
    images : sequence of array_like
        They have one dtype and one channel count.
    shape : (int, int)
        The (height, width) of each item.
    box : array_like, optional
        (N, 4), with a box for each image, or one box for all.
    layout : {"HW", "HWC", "CHW"}, optional
        The axes of one image.
    interpolation, antialias, fit, anchor, fill, pad_value, premultiply, nodata, dtype, to, out
        As in `resize`.

    Returns
    -------
    ndarray
        The layout of an image with an N in front, or that of `to`; or `out`.

    Examples
    --------
    >>> photos = [np.zeros((480, 640, 3), np.uint8), np.zeros((500, 375, 3), np.uint8)]
    >>> pyacl.resize_batch(photos, (224, 224), fit="cover", to=pyacl.TensorFormat()).shape
    (2, 3, 224, 224)
    """
    cdef _Resizing call = begin_resizing(interpolation, antialias)
    cdef _Crops crops = read_crops(shape, box, fit, anchor)
    if layout is not None:
        option_index(layout, LAYOUTS[:NHW], "layout")
    if dtype is not None:
        read_float_dtype(dtype)
    cdef c.pyacl_interpolation kind = call.described.interpolation
    cdef list sources = read_sources(images, layout, kind, dtype, crops.height > 0 and crops.width > 0)
    if len(crops.leading) > 1 or crops.count not in (1, len(sources)):
        raise ValueError(
            f"box has shape {shape_of(crops.boxes)}, but must be one box, or one for each of {len(sources)} images"
        )
    cdef _Source source
    cdef ptrdiff_t n
    crops.reserve(len(sources))
    for n, source in enumerate(sources):
        crops.place(n, source.described.images.height, source.described.images.width)
    call.crops = crops
    call.source = sources[0] if sources else model_for_none(images, layout, kind, dtype, to, out)
    call.source.modes = tuple([mode for source in sources if source.modes for mode in source.modes])  # to warn of all
    cdef Extent extent = extent_of(call.source)
    extent.layout, extent.count = with_batch(extent.layout), len(sources)
    extent.height, extent.width = crops.height, crops.width
    call.result = read_result(call.source, extent, to, out)
    call.read_values(fill, pad_value, premultiply, nodata)
    if call.result.begin(call.source):
        run_batch(call, sources)
    return call.result.finish()
