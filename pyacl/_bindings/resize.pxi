# The checked description of a resize. The CPU runs it whole, or in parts for pyacl.dask.

cdef tuple RESIZE_INTERPOLATIONS = (
    "nearest", "linear", "cubic", "catmull_rom", "area", "lanczos3", "lanczos4", "label",
)


cdef inline double value_count(const c.pyacl_images *images) noexcept:
    return <double>images.count * images.height * images.width * images.channels


cdef bytes read_padding(pad_value, _Result result):
    """Return one pixel of the result."""
    cdef c.pyacl_images pixel
    cdef bytes padding
    pixel.channels = result.lengths[result.axes.channel] if result.axes.channel >= 0 else 1
    pixel.item_bytes = result.dtype.itemsize
    if pixel.channels * pixel.item_bytes <= SHORT_PIXEL_BYTES:
        padding = short_cut(pad_value, result.dtype.type_num, &pixel)
        if padding is not None:
            return padding
    _refuse_masks(pad_value, "pad_value")
    if result.dtype is BFLOAT16_SUBSTITUTE:  # which is the high half of a float32, rounded to even
        bits = in_default_float_mode(fill_pixel, (pad_value, np.dtype("f4"), pixel.channels, "pad_value")).view("u4")
        return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype("u2").tobytes()
    return in_default_float_mode(fill_pixel, (pad_value, result.dtype, pixel.channels, "pad_value")).tobytes()


@cython.final
@cython.no_gc
cdef class _Resizing:
    """A call whose arguments keep every rule. No pixel has been read, and no result has been allocated."""

    cdef readonly _Source source  # or the first of several
    cdef readonly _Result result
    cdef _Crops crops
    cdef bytes fill_bytes, padding, nodata
    cdef c.pyacl_resizing described  # it gets its source and its output as it runs

    cdef int read_values(self, fill, pad_value, premultiply, nodata) except -1:
        """Check the last arguments, once the source, the crops and the result are known."""
        self.fill_bytes = read_fill(fill, self.source)
        self.described.fill = <const uint8_t *><const char *>self.fill_bytes
        if pad_value is not None:
            self.padding = read_padding(pad_value, self.result)
            self.described.padding = <const uint8_t *><const char *>self.padding
        if nodata is not None:
            self.nodata = read_nodata(nodata, self.source.seen_dtype())
            self.described.nodata = <const uint8_t *><const char *>self.nodata
        self.described.premultiply = as_flag(premultiply, "premultiply")
        if self.described.premultiply:
            self.require_alpha()
        if not self.result.is_empty():
            self.source.require_pixels()
        return 0

    cdef int require_alpha(self) except -1:
        if self.nodata is not None or self.described.interpolation == c.PYACL_LABEL:
            raise ValueError("premultiply is True, but must be False with nodata or interpolation='label'")
        if self.source.described.images.channels == 1 or self.source.frame is not None:
            found = "is a YUV frame" if self.source.frame is not None else "has one channel"
            raise ValueError(f"src {found}, but premultiply=True needs colour channels and then alpha")
        return 0

    cdef int pair_up(self) except -1:
        """Give the engine the crops, of which there is one for all images or one for each."""
        if self.crops.count == 1:
            self.described.x, self.described.y = self.crops.one.x, self.crops.one.y
        else:
            self.described.crops, self.described.crop_step = self.crops.described, 1
        return 0

    cdef run(self):
        """Do the whole call, and return what the function returns."""
        if self.result.begin(self.source):
            self.call_engine(&self.described, self.source, self.result)
        return self.result.finish()

    cdef int call_engine(self, c.pyacl_resizing *call, _Source source, _Result result) except -1:
        cdef bint succeeded = True
        cdef _Stack stack
        call.source, call.output = source.described, result.described
        if result.leading is not None:
            stack = stack_over(source, result, &call.source.images, &call.output.images)
            stack.add_numbers(&call.first_crop, &call.crop_step, self.crops.leading)
            with nogil:
                while succeeded and stack.advance():
                    succeeded = c.pyacl_resize(call)
        elif max(value_count(&call.source.images), value_count(&call.output.images)) <= SMALL_CALL_VALUES:
            succeeded = c.pyacl_resize(call)
        else:
            with nogil:
                succeeded = c.pyacl_resize(call)
        return require_memory(succeeded)

    cdef int require_one_crop(self) except -1:
        if self.crops.leading:
            raise ValueError(f"box has shape {shape_of(self.crops.boxes)}, but a resize in parts takes one box")
        return 0

    def taps(self, int axis):
        """Return the source's rows (axis 0) or columns (axis 1) [first, stop) that each of the output's reads."""
        self.require_one_crop()
        cdef c.pyacl_resizing call = self.described
        cdef cnp.ndarray first = np.zeros(self.crops.width if axis else self.crops.height, np.int64)
        cdef cnp.ndarray stop = first.copy()
        call.source = self.source.described
        call.output.images.height, call.output.images.width = self.crops.height, self.crops.width
        if not self.result.is_empty():
            require_memory(c.pyacl_resize_taps(&call, axis == 0, <int64_t *>first.data, <int64_t *>stop.data))
        return first, stop

    def run_part(self, window, source_origin, cnp.ndarray out, output_origin):
        """Fill `out` with the part of the result at `output_origin`, which is (y, x), and return it.

        `window` is the part of the source at `source_origin`. It must hold the `taps` of `out`.
        """
        self.require_one_crop()
        cdef c.pyacl_resizing call = self.described
        cdef _Source source = read_source(window, self.source.layout, call.interpolation, self.source.cast_dtype)
        if source.seen_dtype() != self.source.seen_dtype() or (
            source.described.images.channels != self.source.described.images.channels
        ):
            raise ValueError("window must have the dtype and the channels of the whole source")
        cdef Extent extent = extent_of(source)
        extent.size_from_out = True
        cdef _Result result = read_result(source, extent, None, out)
        cdef c.pyacl_window place
        place.y, place.x = read_size(source_origin, "source_origin")
        place.whole_height, place.whole_width = self.source.described.images.height, self.source.described.images.width
        call.window = &place
        top, left = read_size(output_origin, "output_origin")
        call.y.offset -= top
        call.x.offset -= left
        if self.result.rules is not None:
            raise ValueError("a resize in parts cannot be used with to")
        if result.begin(source):
            source.require_pixels()
            self.call_engine(&call, source, result)
        return result.finish()


cdef inline _Resizing begin_resizing(interpolation, antialias):
    cdef _Resizing call = _Resizing.__new__(_Resizing)
    call.described.interpolation = read_interpolation(interpolation, RESIZE_INTERPOLATIONS)
    call.described.antialias = as_flag(antialias, "antialias")
    return call


cdef Extent cropped_extent(_Source source, _Crops crops) except *:
    """Return the images that `crops` make of `source`."""
    cdef Extent extent = extent_of(source)
    cdef ptrdiff_t images = extent.count
    extent.height, extent.width = crops.height, crops.width
    if not crops.leading or is_stack(extent.layout):
        return extent
    if len(crops.leading) > 1:
        raise ValueError(f"box has shape {shape_of(crops.boxes)}, but more than (N, 4) needs a layout such as '...HW'")
    extent.count, extent.layout = broadcast_length(images, crops.count), with_batch(extent.layout)
    if extent.count < 0:
        raise ValueError(f"src has {images} images for {crops.count} boxes in box, but they must pair up, or one be 1")
    return extent


cdef inline _Resizing check_resize(
    src, shape, interpolation, antialias, fit, box, anchor, fill, pad_value, premultiply, nodata, dtype, layout, to, out
):
    cdef _Resizing call = begin_resizing(interpolation, antialias)
    cdef _Source source = read_source(src, layout, call.described.interpolation, dtype)
    cdef _Crops crops = read_crops(shape, box, fit, anchor)
    crops.place_all(source.described.images.height, source.described.images.width)
    call.source, call.crops = source, crops
    call.result = read_result(source, cropped_extent(source, crops), to, out, crops.leading)
    call.read_values(fill, pad_value, premultiply, nodata)
    call.pair_up()
    return call


def _check_resize(
    src, shape, interpolation="linear", antialias=True, fit="stretch", box=None, anchor="center", fill=0,
    pad_value=None, premultiply=False, nodata=None, dtype=None, layout=None, to=None, out=None,
):
    """Check a call of `resize`. A `_StandIn` may take the place of `src` or `out`."""
    return check_resize(
        src, shape, interpolation, antialias, fit, box, anchor, fill, pad_value, premultiply, nodata, dtype, layout, to,
        out,
    )


def resize(
    src, shape, *, interpolation="linear", antialias=True, fit="stretch", box=None, anchor="center", fill=0,
    pad_value=None, premultiply=False, nodata=None, dtype=None, layout=None, to=None, out=None,
):
    """Resize an image, or boxes of it, aligning pixel areas.

    Parameters
    ----------
    src : array_like
        An image or a batch, as in `remap`.
    shape : (int, int)
        The result's (height, width).
    interpolation : {"linear", "nearest", "cubic", "catmull_rom", "lanczos3", "lanczos4", "area", "label"}
        Area is the mean over each output pixel's footprint. Of n pixels, nearest's output i of m reads
        ``(2i + 1) * n // (2m)``. Label gives the value that has most weight among linear's four taps, for
        integers and bool. None of these three depends on `antialias`.
    antialias : bool
        Widen the filter by the shrink factor, as Pillow does. Without it, the result is plain interpolation with the
        edge border, as ``cv2.resize`` gives.
    fit : {"stretch", "contain", "cover"}
        Contain keeps the aspect ratio and pads (a letterbox); cover keeps it and crops.
    box : array_like, optional
        The region x0, y0, x1, y1 to resize, in pixel edges. It may be fractional, and taps may read beyond it. With
        x1 < x0 or y1 < y0 the crop is mirrored. An edge up to 0.001 pixel outside the image is moved onto it; if it is
        farther out, the image goes on with `fill` on that side. (N, 4) boxes pair with images as N matrices do.
    anchor : {"center", "top_left"}
        Whether `fit` pads or crops evenly, or only below and to the right.
    pad_value : number or sequence, optional
        What contain pads with in place of `fill`. It is a value of the result, which `to` does not change.
    premultiply : bool
        The last channel is alpha and weighs the others, so that hidden colour makes no halo. The result is not
        premultiplied. Otherwise channels are independent.
    fill, nodata, dtype, layout, to, out
        As in `remap`.

    Returns
    -------
    ndarray
        The layout and dtype of `src`, or `out`.

    Examples
    --------
    >>> pyacl.resize(np.array([[240, 0, 0, 0]], np.uint8), (1, 1), interpolation="area")
    array([[60]], dtype=uint8)
    >>> pyacl.resize(np.array([[1, 2, 3]], np.uint8), (1, 2), box=[(2, 0, 0, 1), (2, 0, 4, 1)], fill=9)[:, 0]
    array([[2, 1],
           [3, 9]], dtype=uint8)
    """
    return check_resize(
        src, shape, interpolation, antialias, fit, box, anchor, fill, pad_value, premultiply, nodata, dtype, layout, to,
        out,
    ).run()
