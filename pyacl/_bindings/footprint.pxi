# Which chunks of a source the taps of an affine warp reach, for pyacl.dask.

cdef dict TAPS_AFTER = {"linear": 1, "label": 1, "cubic": 2, "catmull_rom": 2, "lanczos3": 3, "lanczos4": 4}


# Inclusive. It is empty if first > last.
cdef struct Interval:
    int64_t first, last


# The taps along one axis of the source, at the coordinate a*u + b*v + c.
cdef struct AxisTaps:
    double a, b, c
    double before, after  # taps run from floor(coordinate - before) to floor(coordinate + after)
    double error
    bint clamped
    const int64_t *edges  # of the source's chunks, from 0 to its length
    int64_t chunks


cdef Interval pixels_under(const AxisTaps *axis, Interval u, Interval v) noexcept:
    cdef double end = axis.edges[axis.chunks] - 1, low, high
    if not isfinite(axis.error):
        return Interval(0, <int64_t>end)
    low = min(axis.a * u.first, axis.a * u.last) + min(axis.b * v.first, axis.b * v.last) + axis.c
    high = max(axis.a * u.first, axis.a * u.last) + max(axis.b * v.first, axis.b * v.last) + axis.c
    low, high = floor(low - axis.before - axis.error), floor(high + axis.after + axis.error)
    if not axis.clamped and (high < 0 or low > end):
        return Interval(1, 0)
    return Interval(<int64_t>min(max(low, 0), end), <int64_t>min(max(high, 0), end))


cdef int64_t chunk_holding(const AxisTaps *axis, int64_t pixel) noexcept:
    cdef int64_t low = 0, high = axis.chunks, middle
    while high - low > 1:
        middle = (low + high) // 2
        if axis.edges[middle] <= pixel:
            low = middle
        else:
            high = middle
    return low


cdef Interval chunks_under(const AxisTaps *axis, Interval u, Interval v) noexcept:
    cdef Interval pixels = pixels_under(axis, u, v)
    if pixels.first > pixels.last:
        return pixels
    return Interval(chunk_holding(axis, pixels.first), chunk_holding(axis, pixels.last))


@cython.final
cdef class _Footprint:
    """Where the taps of an affine warp fall in a chunked source. `border` and `edges` are (y, x) pairs."""

    cdef AxisTaps[2] axes  # y, x
    cdef bint[2] whole
    cdef list edges

    def __init__(self, to_source, interpolation, border, dtype, edges):
        self.edges = [np.array(along, np.int64) for along in edges]
        for i, row in enumerate(to_source[1::-1].tolist()):
            self.axes[i].a, self.axes[i].b, self.axes[i].c = row
            self.axes[i].clamped = border[i] == "edge"
            self.axes[i].edges = <const int64_t *>(<cnp.ndarray>self.edges[i]).data
            self.axes[i].chunks = len(edges[i]) - 1
            self.whole[i] = all([term.is_integer() for term in row])
            # At whole coordinates the other taps weigh nothing. In floats they can still set the last bit or the
            # sign of a zero, since a tap that is not finite selects another order of summation.
            if interpolation == "nearest" or (self.whole[i] and dtype.kind in "iu"):
                self.axes[i].before, self.axes[i].after = -0.5, 0.5
            else:
                self.axes[i].before, self.axes[i].after = TAPS_AFTER[interpolation] - 1, TAPS_AFTER[interpolation]

    cdef (Interval, Interval) begin(self, rows, columns) except *:
        """Return a region's u and v, and set how far the engine's coordinates can be from those computed here."""
        cdef Interval u = Interval(columns.start, columns.stop - 1), v = Interval(rows.start, rows.stop - 1)
        cdef double terms
        for i in range(2):
            terms = abs(self.axes[i].a) * u.last + abs(self.axes[i].b) * v.last + abs(self.axes[i].c)
            self.axes[i].error = 0 if self.whole[i] and terms < 2.0**50 else 2.0**-12 + terms * 2.0**-48
        return u, v

    def window(self, rows, columns):
        """Return the ranges of source rows and columns that hold the taps of these ranges of the result."""
        u, v = self.begin(rows, columns)
        cdef Interval y = pixels_under(&self.axes[0], u, v), x = pixels_under(&self.axes[1], u, v)
        return range(y.first, y.last + 1), range(x.first, x.last + 1)

    def chunks(self, rows, columns):
        """Return the set of source chunks, as (row, column), in which a pixel of these ranges has a tap."""
        u, v = self.begin(rows, columns)
        cdef set found = set()
        self.search(u, v, found)
        return {divmod(number, self.axes[1].chunks) for number in found}

    cdef int search(self, Interval u, Interval v, set found) except -1:
        """Halve a region until the box around its taps holds no new chunk, or it is one pixel."""
        cdef Interval y = chunks_under(&self.axes[0], u, v), x = chunks_under(&self.axes[1], u, v)
        cdef int64_t row, column, middle
        for row in range(y.first, y.last + 1):
            for column in range(x.first, x.last + 1):
                number = row * self.axes[1].chunks + column
                if u.first == u.last and v.first == v.last:
                    found.add(number)
                elif number in found:
                    continue
                elif u.last - u.first > v.last - v.first:
                    middle = (u.first + u.last) // 2
                    self.search(Interval(u.first, middle), v, found)
                    return self.search(Interval(middle + 1, u.last), v, found)
                else:
                    middle = (v.first + v.last) // 2
                    self.search(u, Interval(v.first, middle), found)
                    return self.search(u, Interval(middle + 1, v.last), found)
        return 0
