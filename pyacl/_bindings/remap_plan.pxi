# RemapPlan, and its stored form.

cdef enum:
    PLAN_FORMAT = 1


@cython.final
cdef class RemapPlan:
    """RemapPlan(map_x, map_y=None, *, src_shape, relative=False, interpolation='linear', border='constant')\n--\n
    A `remap` whose maps are prepared once, to be run on many images.

    ``plan(src, *, fill=0, layout=None, to=None, out=None)`` gives the bytes of `remap`, for every dtype.
    A plan keeps no reference to the maps. It takes about as much memory as they do at full size: at most 16 bytes per
    output pixel, plus a few KiB. It can be pickled, and shared between threads.

    Parameters
    ----------
    map_x, map_y, relative, interpolation, border
        As in `remap`.
    src_shape : (int, int)
        The (height, width) of the images that it will be given.

    Examples
    --------
    >>> mirror = pyacl.RemapPlan([[2, 1, 0]], [[0]], src_shape=(1, 3))
    >>> mirror(np.array([[1, 2, 3]], np.uint8))
    array([[3, 2, 1]], dtype=uint8)
    """

    cdef c.pyacl_plan *plan
    cdef _Transform transform
    cdef Method method
    cdef ptrdiff_t source_height, source_width
    cdef bint relative
    cdef object __weakref__

    def __cinit__(self, map_x, map_y=None, *, src_shape, relative=False, interpolation="linear", border="constant"):
        self.method = read_method(interpolation, border)
        self.source_height, self.source_width = read_size(src_shape, "src_shape")
        cdef _Transform maps = _read_maps(map_x, map_y, relative), planned = _Transform.__new__(_Transform)
        planned.leading, planned.batched = maps.leading, maps.batched
        if min(maps.count, maps.height, maps.width) > 0:
            if self.source_height == 0 or self.source_width == 0:
                raise ValueError(f"src_shape is {src_shape}, but needs at least one pixel to sample from")
            maps.make_readable()
            maps.flatten()
            with nogil:
                self.plan = c.pyacl_plan_create(&maps.described, self.method.interpolation)
            require_memory(self.plan != NULL)
        planned.described.kind, planned.described.plan = c.PYACL_PLANNED, self.plan
        planned.count, planned.described.planned_step = maps.count, maps.count > 1
        planned.height, planned.width = maps.height, maps.width
        self.transform, self.relative = planned, relative

    def __dealloc__(self):
        c.pyacl_plan_destroy(self.plan)

    def __call__(self, src, *, fill=0, layout=None, to=None, out=None):
        """Remap `src`, which must have the plan's height and width. The arguments are those of `remap`."""
        cdef _Source source = read_source(src, layout, self.method.interpolation)
        cdef ptrdiff_t height = source.described.images.height, width = source.described.images.width
        if height != self.source_height or width != self.source_width:
            raise ValueError(
                f"src has height and width {height, width}, "
                f"but the plan's src_shape is {self.source_height, self.source_width}"
            )
        return sampling_of(source, self.transform, self.method, shape=None, fill=fill, to=to, out=out).run()

    def __sizeof__(self):
        return object.__sizeof__(self) + (c.pyacl_plan_bytes(self.plan) if self.plan else 0)

    def __repr__(self):
        settings = ", ".join([f"{name}={value!r}" for name, value in self.settings().items()])
        return f"<pyacl.RemapPlan of shape {self.map_shape()}, {settings}>"

    def __reduce__(self):
        # Format 1 has the maps as little-endian floats, x then y, and the constructor's other arguments.
        cdef cnp.ndarray maps = np.empty((2, *self.map_shape()))
        if self.plan:
            with nogil:
                c.pyacl_plan_maps(self.plan, <double *>maps.data, <double *>(maps.data + maps.strides[0]))
        with np.errstate(all="ignore"):
            single = maps.astype("<f4")
            stored = single if np.array_equal(single, maps, equal_nan=True) else maps.astype("<f8", copy=False)
        return _restore_plan, (PLAN_FORMAT, stored.tobytes(), stored.dtype.str, self.map_shape(), self.settings())

    cdef tuple map_shape(self):
        return (*self.transform.leading, self.transform.height, self.transform.width)

    cdef dict settings(self):
        y, x = BORDERS[self.method.border_y], BORDERS[self.method.border_x]
        return {
            "src_shape": (self.source_height, self.source_width),
            "relative": self.relative,
            "interpolation": INTERPOLATIONS[self.method.interpolation],
            "border": y if y == x else (y, x),
        }


def _restore_plan(version, *stored):
    """Open a pickled `RemapPlan`. Pickles name this function, so it must stay at ``pyacl._core._restore_plan``."""
    if version != PLAN_FORMAT:
        raise ValueError(f"this RemapPlan was stored in format {version!r}, which needs a later release of pyacl")
    data, dtype, shape, settings = stored
    map_x, map_y = np.frombuffer(data, dtype).reshape(2, *shape)
    return RemapPlan(map_x, map_y, **settings)
