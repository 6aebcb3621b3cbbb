# RemapPlan, and its stored form.

cdef enum:
    FULL_PLAN_FORMAT = 1
    COARSE_PLAN_FORMAT = 2  # its keywords have `shape`, which a release that knows only format 1 would stumble on


@cython.final
cdef class RemapPlan:
    """RemapPlan(map_x, map_y=None, *, src_shape, relative=False, shape=None, interpolation='linear', \
border='constant')\n--\n
    A `remap` whose maps are prepared once, to be run on many images.

    ``plan(src, *, fill=0, nodata=None, dtype=None, layout=None, to=None, out=None)`` gives the bytes of `remap`.
    A plan keeps no reference to the maps. It takes about as much memory as they do at full size: at most 16 bytes per
    output pixel, plus a few KiB. Of coarse maps it keeps only the nodes. It can be pickled, and shared between threads.

    Parameters
    ----------
    map_x, map_y, relative, shape, interpolation, border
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

    def __cinit__(
        self, map_x, map_y=None, *, src_shape, relative=False, shape=None, interpolation="linear", border="constant"
    ):
        self.method = read_method(interpolation, border)
        self.source_height, self.source_width = read_size(src_shape, "src_shape")
        cdef _Transform maps = _read_maps(map_x, map_y, relative, shape)
        height, width = maps.result_size()
        if maps.count and height and width and not (self.source_height and self.source_width):
            raise ValueError(f"src_shape is {src_shape}, but needs at least one pixel to sample from")
        self.relative = relative
        if maps.coarse:  # blending the nodes costs no more than reading located pixels would
            maps.use_maps(maps.map_x.astype(np.float64), maps.map_y.astype(np.float64))
        self.transform = maps if maps.coarse else self.locate(maps)

    cdef _Transform locate(self, _Transform maps):
        cdef _Transform planned = _Transform.__new__(_Transform)
        planned.leading, planned.batched = maps.leading, maps.batched
        if min(maps.count, maps.height, maps.width) > 0:
            maps.make_readable()
            maps.flatten()
            with nogil:
                self.plan = c.pyacl_plan_create(&maps.described, self.method.interpolation)
            require_memory(self.plan != NULL)
        planned.described.kind, planned.described.plan = c.PYACL_PLANNED, self.plan
        planned.count, planned.described.planned_step = maps.count, maps.count > 1
        planned.height, planned.width = maps.height, maps.width
        return planned

    def __dealloc__(self):
        c.pyacl_plan_destroy(self.plan)

    def __call__(self, src, *, fill=0, nodata=None, dtype=None, layout=None, to=None, out=None):
        """Remap `src`, which must have the plan's height and width. The arguments are those of `remap`."""
        cdef _Source source = read_source(src, layout, self.method.interpolation, dtype)
        cdef ptrdiff_t height = source.described.images.height, width = source.described.images.width
        if height != self.source_height or width != self.source_width:
            raise ValueError(
                f"src has height and width {height, width}, "
                f"but the plan's src_shape is {self.source_height, self.source_width}"
            )
        return sampling_of(source, self.transform, self.method, None, fill, to, out, nodata).run()

    def __sizeof__(self):
        if self.transform.coarse:
            return object.__sizeof__(self) + self.transform.map_x.nbytes + self.transform.map_y.nbytes
        return object.__sizeof__(self) + (c.pyacl_plan_bytes(self.plan) if self.plan else 0)

    def __repr__(self):
        settings = ", ".join([f"{name}={value!r}" for name, value in self.settings().items()])
        return f"<pyacl.RemapPlan of shape {self.transform.leading + self.transform.result_size()}, {settings}>"

    def __reduce__(self):
        # Both formats have the maps as little-endian floats, x then y, and the constructor's other arguments.
        cdef cnp.ndarray maps = np.empty((2, *self.map_shape()))
        if self.transform.coarse:
            maps[0], maps[1] = self.transform.map_x, self.transform.map_y
        elif self.plan:
            with nogil:
                c.pyacl_plan_maps(self.plan, <double *>maps.data, <double *>(maps.data + maps.strides[0]))
        with np.errstate(all="ignore"):
            single = maps.astype("<f4")
            stored = single if np.array_equal(single, maps, equal_nan=True) else maps.astype("<f8", copy=False)
        version, settings = FULL_PLAN_FORMAT, self.settings()
        if self.transform.coarse:
            version, settings["shape"] = COARSE_PLAN_FORMAT, self.transform.result_size()
        return _restore_plan, (version, stored.tobytes(), stored.dtype.str, self.map_shape(), settings)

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
    if version not in (FULL_PLAN_FORMAT, COARSE_PLAN_FORMAT):
        raise ValueError(f"this RemapPlan was stored in format {version!r}, which needs a later release of pyacl")
    data, dtype, shape, settings = stored
    map_x, map_y = np.frombuffer(data, dtype).reshape(2, *shape)
    return RemapPlan(map_x, map_y, **settings)
