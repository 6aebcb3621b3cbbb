# Between images and a model's tensors.

cdef object run_conversion(_Source source, _Result result):
    cdef bint succeeded
    if not result.begin(source):
        return result.finish()
    if cnp.PyArray_SIZE(result.array) <= SMALL_CALL_VALUES:
        succeeded = c.pyacl_convert(&source.described, &result.described)
    else:
        with nogil:
            succeeded = c.pyacl_convert(&source.described, &result.described)
    require_memory(succeeded)
    return result.finish()


def _frame_to_rgb(_Frame frame not None, out):
    cdef _Source source = take_source(frame, keeps_frame=True)
    source.use(source.array, HWC)
    return run_conversion(source, plain_result(extent_of(source), source.seen_dtype(), out))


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
    cdef _Source source = take_source(src, keeps_frame=suits_frames(layout))
    source.use(source.array, read_layout(source.array, layout))
    return run_conversion(source, tensor_result(source, extent_of(source), fmt, out))


cdef cnp.dtype read_image_dtype(dtype):
    known = known_dtype(dtype)
    if known is None or known.kind not in "iuf" or type_of(np.empty(0, known)) == c.PYACL_OPAQUE:
        raise TypeError(f"dtype is {dtype!r}, but must be an integer type, float16, float32 or float64")
    return known if known.isnative else known.newbyteorder("=")


def from_tensor(tensor, fmt, *, dtype="uint8", out=None):
    """Undo a format: turn a model's tensor back into images with their channels last.

    Each value is ``t * (std/scale) + mean/scale`` in float32. Integers round half to even and saturate.

    Parameters
    ----------
    tensor : array_like
        Integers or floats, bfloat16 included, in the format's layout, with or without its N.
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
    cdef cnp.ndarray array = as_array(tensor, "tensor")
    if not is_bfloat16(array):
        array = _as_real_array(array, "tensor")
    if array.ndim != 3 and array.ndim != len(fmt.layout):
        raise ValueError(f"tensor has shape {shape_of(array)}, but the format's layout is {fmt.layout!r}")
    cdef _Source source = source_of(array, LAYOUTS.index(fmt.layout[-array.ndim:]))
    cdef Extent extent = extent_of(source)
    cdef bytes rules = in_default_float_mode(fmt._rules, (extent.channels, True))
    cdef bint batched = array.ndim == 4 and not (extent.count == 1 and getattr(out, "ndim", 4) == 3)
    extent.layout = NHWC if batched else HWC
    cdef _Result result = plain_result(extent, read_image_dtype(dtype), out)
    result.rules = rules
    return run_conversion(source, result)
