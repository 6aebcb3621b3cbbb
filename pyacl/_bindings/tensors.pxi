# Between images and a model's tensors.

cdef object convert(cnp.ndarray source, Axes axes, Result result, out):
    cdef c.pyacl_source pixels
    cdef bint succeeded = True
    if cnp.PyArray_SIZE(result.array):
        source = apart_from(source, result.array)
        pixels.images = describe(source, axes)
        resolve_threads()
        if cnp.PyArray_SIZE(result.array) <= SMALL_CALL_VALUES:
            succeeded = c.pyacl_convert(&pixels, &result.output)
        else:
            with nogil:
                succeeded = c.pyacl_convert(&pixels, &result.output)
    require_memory(succeeded)
    return result.returned(out)


cdef int require_format(fmt) except -1:
    if not isinstance(fmt, TensorFormat):
        raise TypeError(f"fmt must be a pyacl.TensorFormat, not {fmt!r}")
    return 0


def to_tensor(src, fmt, *, layout=None, out=None):
    """Pick channels, normalise, convert and reorder an image for a model, in one pass.

    Parameters
    ----------
    src : array_like
        An image or a batch of bool, integers or floats.
    fmt : TensorFormat
        What the model wants.
    layout : {"HW", "HWC", "CHW", "NHW", "NHWC", "NCHW"}, optional
        That of `src`. Needed unless it has 2 axes, or a last axis of at most 4 channels.
    out : ndarray or torch.Tensor, optional
        Where to write the result. For one image it may leave out the N, as ``batch[i]`` does.

    Returns
    -------
    ndarray
        The format's layout and dtype, or `out`.

    Examples
    --------
    >>> tensor = pyacl.to_tensor(np.zeros((48, 64, 3), np.uint8), pyacl.TensorFormat(scale=1 / 255))
    >>> tensor.shape, tensor.dtype.name
    ((1, 3, 48, 64), 'float32')
    """
    require_format(fmt)
    cdef cnp.ndarray source = as_array(src, "src")
    cdef int index = read_layout(source, layout)
    cdef Axes axes = axes_of(index)
    return convert(source, axes, prepare_result(source, describe(source, axes), index, False, fmt, out), out)


def from_tensor(tensor, fmt, *, dtype="uint8", out=None):
    """Undo a format: turn a model's tensor back into images with their channels last.

    Each value is ``t * (std/scale) + mean/scale`` in float32. Integers round half to even and saturate.

    Parameters
    ----------
    tensor : array_like
        Integers or floats in the format's layout, with or without its N.
    fmt : TensorFormat
        Its `channels`, if any, must be a permutation.
    dtype : dtype
        An integer or float type.
    out : ndarray or torch.Tensor, optional
        Where to write the result. For one image it may leave out the N.

    Returns
    -------
    ndarray
        NHWC, or HWC for a tensor without an N, or `out`.

    Examples
    --------
    >>> fmt = pyacl.TensorFormat("CHW", scale=1 / 255)
    >>> pyacl.from_tensor(np.array([[[0.2]], [[0.6]], [[1.5]]], np.float32), fmt)
    array([[[ 51, 153, 255]]], dtype=uint8)
    """
    require_format(fmt)
    cdef cnp.ndarray source = _as_real_array(tensor, "tensor")
    if source.ndim != 3 and source.ndim != len(fmt.layout):
        raise ValueError(f"tensor has shape {shape_of(source)}, but the format's layout is {fmt.layout!r}")
    cdef Axes axes = axes_of(LAYOUTS.index(fmt.layout[-source.ndim:]))
    cdef c.pyacl_images like = describe(source, axes)
    cdef cnp.ndarray wanted
    try:
        wanted = np.empty(0, dtype)
    except TypeError:
        wanted = None
    if wanted is None or dtype is None or type_of(wanted) == c.PYACL_OPAQUE or cnp.PyArray_ISBOOL(wanted):
        raise TypeError(f"dtype is {dtype!r}, but must be an integer type, float16, float32 or float64")
    cdef bytes rules = in_default_float_mode(fmt._rules, (like.channels, True))
    cdef bint batched = source.ndim == 4 and not (like.count == 1 and getattr(out, "ndim", 4) == 3)
    cdef Result result = prepare_result(wanted, like, NHWC if batched else HWC, False, None, out)
    result.output.rules = <const c.pyacl_channel_rule *><const char *>rules
    return convert(source, axes, result, out)
