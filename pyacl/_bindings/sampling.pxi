# The checked description of a remap or a warp. The CPU runs it; pyacl.opencl and pyacl.dask read its fields.

cdef tuple WARP_INTERPOLATIONS = ("nearest", "linear", "cubic", "catmull_rom", "lanczos3", "lanczos4", "label")
cdef tuple BORDERS = ("constant", "edge", "reflect", "symmetric", "wrap", "cutoff", "transparent")  # as pyacl_border


cdef struct Method:
    c.pyacl_interpolation interpolation
    c.pyacl_border border_y, border_x


cdef Method read_method(interpolation, border) except *:
    cdef c.pyacl_interpolation kind = read_interpolation(interpolation, WARP_INTERPOLATIONS)
    cdef int y, x
    if type(border) is str or not isinstance(border, (tuple, list)):
        y = x = option_index(border, BORDERS, "border")
    elif len(border) == 2:
        y, x = [option_index(name, BORDERS[:-1], "each of a pair in border") for name in border]
    else:
        raise ValueError(f"border is {border!r}, but must be one name or a (y, x) pair of names")
    return Method(interpolation=kind, border_y=<c.pyacl_border>y, border_x=<c.pyacl_border>x)


@cython.final
@cython.no_gc
cdef class _Sampling:
    """A call whose arguments keep every rule. No pixel and no map has been read, and nothing has been allocated."""

    cdef readonly _Source source
    cdef readonly _Transform transform
    cdef readonly _Result result
    cdef Method method
    cdef bytes fill_bytes, nodata_bytes

    @property
    def interpolation(self):
        return INTERPOLATIONS[self.method.interpolation]

    @property
    def border(self):
        return BORDERS[self.method.border_y], BORDERS[self.method.border_x]

    @property
    def fill(self):
        """One pixel of the source's dtype, in native byte order."""
        return np.frombuffer(self.fill_bytes, self.source.seen_dtype(), self.source.described.images.channels)

    @property
    def nodata(self):
        """None, or a scalar of the source's dtype."""
        return None if self.nodata_bytes is None else np.frombuffer(self.nodata_bytes, self.source.seen_dtype())[0]

    cpdef run(self):
        """Do the call on the CPU, and return what the function returns."""
        cdef _Result result = self.result
        cdef bint transparent = self.method.border_x == c.PYACL_TRANSPARENT
        if transparent and (result.out is None or result.rules is not None):
            raise ValueError("border='transparent' blends into out, so it needs out and cannot be used with to")
        if result.begin(self.source):
            self.transform.make_readable()
            if result.out is not None:
                self.transform.keep_apart_from(result.array)
            if transparent and cnp.PyArray_Check(result.out):  # the engine reads what `out` holds as native numbers
                swap_to_match(result.array, (<cnp.ndarray>result.out).descr)
            require_memory(self.call_engine())
        return finished(result.array, result.out)

    cdef bint call_engine(self) except -1:
        cdef c.pyacl_sampling call
        cdef bint succeeded
        call.source = self.source.described
        call.transform = self.transform.described
        call.output = self.result.described
        call.interpolation = self.method.interpolation
        call.antialias, call.nodata = self.transform.antialias, NULL
        if self.nodata_bytes is not None:
            call.nodata = <const uint8_t *><const char *>self.nodata_bytes
        call.border_y, call.border_x = self.method.border_y, self.method.border_x
        call.fill = <const uint8_t *><const char *>self.fill_bytes
        if self.result.leading is not None:
            return self.sample_stack(&call)
        if cnp.PyArray_SIZE(self.result.array) <= SMALL_CALL_VALUES:
            return c.pyacl_sample(&call)
        with nogil:
            succeeded = c.pyacl_sample(&call)
        return succeeded

    cdef bint sample_stack(self, c.pyacl_sampling *call) except -1:
        cdef _Stack stack = stack_over(self.source, self.result, &call.source.images, &call.output.images)
        cdef _Transform transform = self.transform
        cdef const double *matrices = call.transform.matrices
        cdef ptrdiff_t first = 0, step = 0
        cdef bint succeeded = True
        if transform.map_x is None:
            stack.add_numbers(&first, &step, transform.leading)
        else:
            stack.add_images(&call.transform.map_x, transform.map_x, transform.map_x.ndim - 2 - transform.fixed_point)
            stack.add_images(&call.transform.map_y, transform.map_y, transform.map_y.ndim - 2)
        with nogil:
            while succeeded and stack.advance():
                call.transform.first_planned, call.transform.planned_step = first, step
                if matrices:
                    call.transform.matrices, call.transform.matrix_stride = matrices + 9 * first, 9 * step
                succeeded = c.pyacl_sample(call)
        return succeeded


cdef ptrdiff_t paired_count(ptrdiff_t images, _Transform transform, str what) except -1:
    cdef ptrdiff_t count = broadcast_length(images, transform.count)
    if transform.batched and len(transform.leading) > 1:
        raise ValueError(f"the {what} have the leading axes {transform.leading}, which need layout='...HW' or '...HWC'")
    if count < 0:
        raise ValueError(f"src has {images} images for {transform.count} {what}, but they must pair up, or one be 1")
    return count


cdef Extent transformed_extent(_Source source, _Transform transform, shape) except *:
    """Return the images that `transform` makes of `source`. `shape` is for warps, and for a chunk of coarse maps."""
    cdef Extent extent = extent_of(source)
    cdef bint warp = transform.described.kind == c.PYACL_MATRICES
    if not is_stack(extent.layout):
        extent.count = paired_count(extent.count, transform, "matrices in matrix" if warp else "maps in map_x")
    if transform.batched:
        extent.layout = with_batch(extent.layout)
    if shape is not None and (warp or transform.coarse):
        extent.height, extent.width = read_size(shape, "shape")
    elif warp:
        extent.size_from_out = True
    else:
        extent.height, extent.width = transform.result_size()
    return extent


cdef _Sampling sampling_of(_Source source, _Transform transform, Method method, shape, fill, to, out, nodata=None):
    """Check the remaining arguments."""
    cdef _Sampling call = _Sampling.__new__(_Sampling)
    call.source, call.transform, call.method = source, transform, method
    call.fill_bytes = read_fill(fill, source)
    call.nodata_bytes = None if nodata is None else read_nodata(nodata, source.seen_dtype())
    call.result = read_result(source, transformed_extent(source, transform, shape), to, out, transform.leading)
    if not call.result.is_empty():
        source.require_pixels()
    return call


cpdef _Sampling _check_sampling(
    src, _Transform transform, shape=None, interpolation="linear", border="constant", fill=0, layout=None, to=None,
    out=None, nodata=None, dtype=None,
):
    """Check a call of `remap` or a warp. A `_StandIn` may take the place of `src`, a map or `out`."""
    cdef Method method = read_method(interpolation, border)
    if transform.antialias and method.interpolation in (c.PYACL_NEAREST, c.PYACL_LABEL):
        raise ValueError(f"antialias blends pixels, which interpolation={interpolation!r} never does; use 'linear'")
    cdef _Source source = read_source(src, layout, method.interpolation, dtype)
    return sampling_of(source, transform, method, shape, fill, to, out, nodata)
