# Transposes, and the other functions that only move bytes.

cpdef cnp.ndarray _as_movable(a, str name):
    cdef cnp.ndarray array = as_array(a, name)
    if PyDataType_REFCHK(array.descr):
        raise TypeError(f"{name} has dtype {array.descr}, but must have a dtype without Python objects in it")
    return array


cdef object permuted_copy(cnp.ndarray source, const int *order, out):
    """Copy `source` with its axes in `order`, or as they are for NULL."""
    cdef cnp.npy_intp[c.PYACL_MAX_AXES] shape
    cdef int i, rank = source.ndim
    for i in range(rank):
        shape[i] = source.shape[order[i] if order else i]
    cdef cnp.ndarray target = output_array(out, shape, rank, source.descr)
    if out is not None and not copies_in_place(source, order, target):
        source = apart_from(source, target)
    copy_permuted(source, order, target, fresh=out is None)
    return finished(target, out)


cdef int read_permutation(axes, int rank, int *order) except -1:
    cdef unsigned long long seen = 0
    cdef int i, overflows
    cdef long long axis
    cdef tuple given
    if type(axes) is tuple:
        given = axes
    else:
        given = (axes,) if isinstance(axes, (int, np.integer)) else as_tuple(axes, "axes", "a sequence of integers")
    if len(given) == rank:
        for i in range(rank):
            axis = PyLong_AsLongLongAndOverflow(as_integer(given[i], "each of axes"), &overflows)
            if overflows or not -rank <= axis < rank:
                break
            order[i] = axis + rank if axis < 0 else axis
            if seen >> order[i] & 1:
                break
            seen |= 1ULL << order[i]
        else:
            return 0
    raise ValueError(f"axes is {given}, but must be a permutation of the {rank} axes of a")


def _as_permutation(axes, int rank):
    cdef int[c.PYACL_MAX_AXES] order
    if axes is None:
        return tuple(reversed(range(rank)))
    read_permutation(axes, rank, order)
    return tuple([order[i] for i in range(rank)])


def transpose(a, axes=None, *, out=None):
    """Copy an array with its axes permuted: ``np.transpose(a, axes).copy()``.

    Parameters
    ----------
    a : array_like
        Any rank, strides and dtype without Python objects.
    axes : sequence of int, optional
        Axis ``i`` of the result is axis ``axes[i]`` of `a`. By default the axes are reversed.
    out : ndarray or torch.Tensor, optional
        Where to write the result. It may have any strides, and may overlap `a`. With ``out=a``, square matrices
        are transposed in place.

    Returns
    -------
    ndarray
        A new C-contiguous array of the same dtype, or `out`.

    Examples
    --------
    >>> pyacl.transpose(np.arange(6).reshape(2, 3))
    array([[0, 3],
           [1, 4],
           [2, 5]])
    """
    cdef cnp.ndarray source = _as_movable(a, "a")
    cdef int[c.PYACL_MAX_AXES] order
    cdef int i
    if axes is None:
        for i in range(source.ndim):
            order[i] = source.ndim - 1 - i
    else:
        read_permutation(axes, source.ndim, order)
    return permuted_copy(source, order, out)


cdef object move_channels(a, bint to_last, out):
    cdef cnp.ndarray source = _as_movable(a, "a")
    cdef int[5] order
    cdef int i, rank = source.ndim, first = 0 if rank == 3 else 1, moving = rank - first
    if not 3 <= rank <= 5:
        layouts = "CHW, NCHW or NCDHW" if to_last else "HWC, NHWC or NDHWC"
        raise ValueError(f"a has shape {shape_of(source)}, but must have 3, 4 or 5 axes: {layouts}")
    order[0] = 0
    for i in range(moving):
        order[first + i] = first + (i + (1 if to_last else moving - 1)) % moving
    return permuted_copy(source, order, out)


def nchw_to_nhwc(a, *, out=None):
    """Copy an array with its channels moved last.

    Parameters
    ----------
    a : array_like
        CHW, NCHW or NCDHW.
    out : ndarray or torch.Tensor, optional
        Where to write the result.

    Returns
    -------
    ndarray
        HWC, NHWC or NDHWC.

    Examples
    --------
    >>> pyacl.nchw_to_nhwc(np.zeros((8, 3, 48, 64))).shape
    (8, 48, 64, 3)
    """
    return move_channels(a, True, out)


def nhwc_to_nchw(a, *, out=None):
    """Copy an array with its channels moved before its spatial axes.

    Parameters
    ----------
    a : array_like
        HWC, NHWC or NDHWC.
    out : ndarray or torch.Tensor, optional
        Where to write the result.

    Returns
    -------
    ndarray
        CHW, NCHW or NCDHW.

    Examples
    --------
    >>> pyacl.nhwc_to_nchw(np.zeros((48, 64, 3))).shape
    (3, 48, 64)
    """
    return move_channels(a, False, out)


cdef int channel_axis(cnp.ndarray source, axis) except -1:
    if axis is None and source.ndim == 3:
        raise ValueError("axis must be given for an array of 3 axes: 0 for CHW, 1 for NCL, 2 for HWC")
    index = 1 if axis is None else as_integer(axis, "axis")
    if not -source.ndim <= index < source.ndim:
        raise ValueError(f"axis is {index}, but must be one of the {source.ndim} axes of a")
    return index % source.ndim


def channel_shuffle(a, groups, *, axis=None, out=None):
    """Interleave groups of channels, as ShuffleNet does.

    With ``K = C / groups`` channels in a group, channel ``g*K + k`` moves to ``k*groups + g``.

    Parameters
    ----------
    a : array_like
        Any dtype without Python objects.
    groups : int
        A positive divisor of the channel count.
    axis : int, optional
        The channel axis, 1 by default. An array of 3 axes needs it, since CHW, HWC and NCL all occur.
    out : ndarray or torch.Tensor, optional
        Where to write the result.

    Returns
    -------
    ndarray
        The shape and dtype of `a`.

    Examples
    --------
    >>> pyacl.channel_shuffle([[0, 1, 2, 3, 4, 5]], 2)
    array([[0, 3, 1, 4, 2, 5]])
    """
    cdef cnp.ndarray source = _as_movable(a, "a")
    cdef int i, rank = source.ndim, along = channel_axis(source, axis)
    cdef c.pyacl_axis[c.PYACL_MAX_AXES] axes
    group_count = as_integer(groups, "groups")
    if group_count < 1 or source.shape[along] % group_count:
        raise ValueError(f"groups is {group_count}, but must be a positive divisor of {source.shape[along]} channels")
    cdef cnp.ndarray target = output_array(out, source.shape, rank, source.descr)
    cdef ptrdiff_t per_group = source.shape[along] // group_count
    if per_group:
        source = apart_from(source, target)
        for i in range(rank):
            axes[i] = c.pyacl_axis(source.shape[i], source.strides[i], target.strides[i])
        axes[along] = c.pyacl_axis(per_group, source.strides[along], <ptrdiff_t>group_count * target.strides[along])
        axes[rank] = c.pyacl_axis(group_count, per_group * source.strides[along], target.strides[along])
        copy_axes(source, target, axes, rank + 1, out is None)
    return finished(target, out)


def ascontiguousarray(a, *, out=None):
    """Return an array in C order, copying only if it is not in C order already.

    Parameters
    ----------
    a : array_like
        Any view: transposed, cropped, flipped, stepped or broadcast.
    out : ndarray or torch.Tensor, optional
        Where to copy `a`, whatever its order.

    Returns
    -------
    ndarray
        The shape and dtype of `a`.

    Examples
    --------
    >>> bgr = np.array([[[1, 2, 3]]], np.uint8)
    >>> pyacl.ascontiguousarray(bgr[..., ::-1])
    array([[[3, 2, 1]]], dtype=uint8)
    """
    cdef cnp.ndarray source = _as_movable(a, "a")
    if out is None and cnp.PyArray_IS_C_CONTIGUOUS(source):
        return finished(source, None)
    return permuted_copy(source, NULL, out)


# Hooks for tests and benchmarks

cdef bytes opening_route = b""


def _restart_tuner(str opening=""):
    """Forget every job. Those that have the route `opening` then begin with it. No call may be running."""
    global opening_route
    opening_route = opening.encode()
    c.restart_tuner(opening_route)


def _take_turn(key, list routes, cost_of, late_routes=0, slices=0):
    """Take a turn in an imaginary contest, where the route with an index costs `cost_of(index)`. Return the index."""
    cdef const char *names[c.MOST_CONTESTANTS]
    cdef bytes name
    if not 1 <= len(routes) <= c.MOST_CONTESTANTS:
        raise ValueError(f"routes has {len(routes)} names, but must have 1 to {c.MOST_CONTESTANTS}")
    for i, name in enumerate(routes):
        names[i] = name
    cdef c.Contest contest = c.Contest(key, &names[0], len(routes), slices, late_routes)
    cdef c.Turn turn = c.begin_turn(&contest)
    c.report_turn(&turn, cost_of(turn.route))
    return turn.route


def _cache_sizes():
    return c.cache_sizes()


def _darwin_keeps_mask_registers(str release):
    return c.darwin_keeps_mask_registers(release.encode())
