# Where the images that a call makes will go: `out` or a new array, as they are or as the tensor `to`.

# The images that an engine is to make, before `to` has its say.
cdef struct Extent:
    int layout
    ptrdiff_t count, height, width, channels
    bint size_from_out  # the height and width are only defaults, which those of `out` replace


cdef inline Extent extent_of(_Source source) noexcept:
    cdef const c.pyacl_images *images = &source.described.images
    return Extent(
        layout=source.layout_index, count=images.count, height=images.height, width=images.width,
        channels=images.channels, size_from_out=False,
    )


@cython.final
@cython.no_gc
cdef class _Result:
    """A checked result. Nothing is allocated until `begin`."""

    cdef readonly cnp.ndarray array  # the target; before `begin`, None unless there is an `out`
    cdef readonly cnp.dtype dtype
    cdef readonly bytes rules  # a pyacl_channel_rule per channel, or None
    cdef object out
    cdef int layout_index
    cdef tuple leading  # the lengths of a stack's leading axes, or None
    cdef Axes axes
    cdef cnp.npy_intp *lengths  # in one of the next two
    cdef cnp.npy_intp[4] few_lengths
    cdef cnp.ndarray many_lengths
    cdef c.pyacl_output described

    @property
    def layout(self):
        return LAYOUTS[self.layout_index]

    @property
    def shape(self):
        return shape_tuple(self.lengths, self.axes.rank)

    cdef bint is_empty(self) noexcept:
        for i in range(self.axes.rank):
            if self.lengths[i] == 0:
                return True
        return False

    cdef int place(self, Extent extent, cnp.dtype dtype, out, cnp.ndarray given) except -1:
        """Settle the shape and dtype. `given` is the writable view of `out`."""
        cdef Axes axes = axes_of(extent.layout, 0 if self.leading is None else len(self.leading))
        self.lengths = self.few_lengths
        if self.leading is not None:
            self.many_lengths = np.array((*self.leading, 0, 0, 0), np.intp)
            self.lengths = <cnp.npy_intp *>self.many_lengths.data
        if extent.size_from_out and given is not None and given.ndim == axes.rank:
            extent.height, extent.width = given.shape[axes.row], given.shape[axes.column]
        self.lengths[axes.row], self.lengths[axes.column] = extent.height, extent.width
        if axes.image >= 0:
            self.lengths[axes.image] = extent.count
        if axes.channel >= 0:
            self.lengths[axes.channel] = extent.channels
        self.layout_index, self.axes, self.dtype, self.out = extent.layout, axes, dtype, out
        if given is not None:
            self.array = matching(given, self.lengths, axes.rank, dtype)
        return 0

    cdef bint begin(self, _Source source) except -1:
        """Allocate the target unless it is `out`. Return False if it is empty, and else make ready for an engine."""
        cdef Axes axes = self.axes
        if self.out is None:
            self.array = new_array(self.lengths, axes.rank, self.dtype)
        if self.is_empty():
            return False
        describe(self.array, axes, &self.described.images)
        if self.rules is not None:
            self.described.rules = <const c.pyacl_channel_rule *><const char *>self.rules
        if self.out is not None:
            source.keep_apart_from(self.array)
        source.make_readable(as_numbers=self.rules is not None)
        resolve_threads()
        return True

    cpdef finish(self):
        """Return what the function returns, once `array` is filled."""
        return finished(self.array, self.out)


cdef _Result plain_result(Extent extent, cnp.dtype dtype, out, tuple leading=None):
    cdef _Result result = _Result.__new__(_Result)
    result.leading = leading
    result.place(extent, dtype, out, None if out is None else as_writable(out))
    return result


cdef _Result tensor_result(_Source source, Extent extent, fmt, out):
    cdef _Result result = _Result.__new__(_Result)
    cdef cnp.ndarray given = None if out is None else as_writable(out)
    if source.described.images.type == c.PYACL_OPAQUE:
        raise TypeError(
            f"src has dtype {source.array.descr}, but a tensor is made from bool, integers or float16 to float64"
        )
    if is_stack(extent.layout):
        raise ValueError(f"layout is {source.layout!r}, but a tensor is made from at most one leading axis, named N")
    cdef int layout = LAYOUTS.index(fmt.layout)
    if is_batch(extent.layout) and not is_batch(layout):
        raise ValueError(f"the format's layout is {fmt.layout!r}, but a batch of images needs 'N{fmt.layout}'")
    result.rules = in_default_float_mode(fmt._rules, (extent.channels, False))
    extent.channels = len(result.rules) // sizeof(c.pyacl_channel_rule)
    extent.layout = without_batch(layout) if extent.count == 1 and given is not None and given.ndim == 3 else layout
    result.place(extent, fmt.dtype, out, given)
    if source.modes:
        warn_of_tensor(source.modes, extent.channels)
    return result


cdef inline _Result read_result(_Source source, Extent extent, to, out, tuple leading=()):
    """Check `to` and `out`, for images of `extent` that are made from `source`.

    A stack's leading axes broadcast against `leading`, which are those of the call's matrices, maps or boxes.
    """
    if to is None:
        leading = broadcast_leading(source.leading(), leading) if is_stack(extent.layout) else None
        return plain_result(extent, source.seen_dtype(), out, leading)
    if not isinstance(to, TensorFormat):
        raise TypeError(f"to must be a pyacl.TensorFormat, not {to!r}")
    return tensor_result(source, extent, to, out)


cdef _Stack stack_over(_Source source, _Result result, c.pyacl_images *source_images, c.pyacl_images *target_images):
    """Return what steps copies of the two descriptions through a stack, after `result.begin`."""
    cdef _Stack stack = _Stack(result.leading)
    stack.add_images(source_images, source.array, leading_rank(source.array, source.layout_index))
    stack.add_images(target_images, result.array, len(result.leading))
    return stack
