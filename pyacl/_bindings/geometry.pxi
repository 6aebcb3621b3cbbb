# remap and the warps.

def remap(
    src, map_x, map_y=None, *, relative=False, shape=None, interpolation="linear", border="constant", fill=0,
    nodata=None, dtype=None, layout=None, to=None, out=None,
):
    """Resample an image at the positions that maps give: ``result[i, j] = src(map_x[i, j], map_y[i, j])``.

    The centre of the pixel in row i, column j is at x = j, y = i. A NaN or infinite coordinate gives `fill`.

    Parameters
    ----------
    src : array_like
        An image or a batch. Nearest takes bool and every number type, and label bool and integers. The others take
        8-, 16- and 32-bit integers, float16, float32 and float64, or with `dtype` any real type.
    map_x, map_y : array_like
        Two real arrays that broadcast to (h, w) or (N, h, w); or `map_x` alone, (h, w, 2) or (N, h, w, 2) of (x, y);
        or OpenCV's fixed-point pair. N maps pair with N images, or cut N results out of one.
    relative : bool
        The maps are offsets from each output pixel's own position, as optical flow is.
    shape : (int, int), optional
        The result's (height, width). Maps of another size are the nodes of an even grid over it, from corner pixel to
        corner pixel, and are blended bilinearly as they are needed.
    interpolation : {"linear", "nearest", "cubic", "catmull_rom", "lanczos3", "lanczos4", "label"}
        Nearest rounds an exact half up. Cubic is Keys' kernel with a = -0.75, and Catmull-Rom with a = -0.5.
        Lanczos has 3 lobes as in Pillow, or 4 as in OpenCV. Label gives the value with the largest total weight among
        linear's taps, and the smallest on a tie.
    border : {"constant", "edge", "reflect", "symmetric", "wrap", "cutoff", "transparent"} or a (y, x) pair
        What lies beyond the image, as `np.pad` names it. Cutoff gives `fill` outside the image's outline and is edge
        within it, which leaves no dark rim. Transparent takes the pixel already in `out` as the fill.
    fill : number or sequence of numbers
        The constant border: one value, or one per source channel.
    nodata : number, optional
        The value that marks missing data, which may be NaN. Taps that hold it are left out, channel by channel, and
        the other weights are renormalised. Where those sum to under one half, the result is `nodata`.
    dtype : {"float32", "float64"}, optional
        Gives the result for ``src.astype(dtype)``, without that copy. `fill` and `nodata` then have this type.
    layout : {"HW", "HWC", "CHW", "NHW", "NHWC", "NCHW", "...HW", "...HWC"}, optional
        Needed unless `src` has 2 axes, or a last axis of at most 4 channels. The last two take any number of leading
        axes, against which those of the maps broadcast. They exclude `to`.
    to : TensorFormat, optional
        Gives ``to_tensor(result, to)`` in the same pass.
    out : ndarray or torch.Tensor, optional
        Where to write the result.

    Returns
    -------
    ndarray
        The layout and dtype of `src` at `shape` or the maps' size, or `out`.

    Examples
    --------
    >>> pyacl.remap(np.array([[0, 100]], np.uint8), [[0.25, 1, 5]], [[0]], fill=7)
    array([[ 25, 100,   7]], dtype=uint8)
    >>> pyacl.remap(np.array([[0, 100]], np.uint8), [[1, 0]], [[0]], shape=(1, 5))
    array([[100,  75,  50,  25,   0]], dtype=uint8)
    """
    return _check_sampling(
        src, _read_maps(map_x, map_y, relative, shape),
        shape=None, interpolation=interpolation, border=border, fill=fill, nodata=nodata, dtype=dtype, layout=layout,
        to=to, out=out,
    ).run()


def warp_affine(
    src, matrix, *, shape=None, inverse=False, antialias=False, interpolation="linear", border="constant", fill=0,
    nodata=None, dtype=None, layout=None, to=None, out=None,
):
    """Rotate, scale, shear or shift an image.

    Parameters
    ----------
    src : array_like
        An image or a batch, as in `remap`.
    matrix : array_like
        2x3, or 3x3 with a last row of (0, 0, 1), from source (x, y) to output (x, y). N matrices pair with N images,
        or cut N results out of one.
    shape : (int, int), optional
        The result's (height, width). By default that of `out`, else that of `src`.
    inverse : bool
        `matrix` maps output to source instead.
    antialias : bool
        Blur the source by as much as the warp shrinks it in each direction, so that fine detail makes no false
        patterns. It changes nothing where the warp does not shrink, and excludes nearest and label.
    interpolation, border, fill, nodata, dtype, layout, to, out
        As in `remap`.

    Returns
    -------
    ndarray
        The layout and dtype of `src`, or `out`.

    Examples
    --------
    >>> pyacl.warp_affine(np.array([[1, 2, 3]], np.uint8), [[1, 0, 1], [0, 1, 0]], border="wrap")
    array([[3, 1, 2]], dtype=uint8)
    >>> stripes = np.array([[0, 200] * 4], np.uint8)
    >>> pyacl.warp_affine(stripes, [[0.5, 0, 0], [0, 1, 0]], shape=(1, 4), antialias=True, border="wrap")
    array([[100, 100, 100, 100]], dtype=uint8)
    """
    return _check_sampling(
        src, _read_affine(matrix, inverse, antialias),
        shape=shape, interpolation=interpolation, border=border, fill=fill, nodata=nodata, dtype=dtype, layout=layout,
        to=to, out=out,
    ).run()


def warp_perspective(
    src, matrix, *, shape=None, inverse=False, antialias=False, front_only=False, interpolation="linear",
    border="constant", fill=0, nodata=None, dtype=None, layout=None, to=None, out=None,
):
    """Apply a homography to an image. A pixel whose denominator is zero gets `fill`.

    Parameters
    ----------
    src : array_like
        An image or a batch, as in `remap`.
    matrix : array_like
        3x3, from source (x, y, 1) to output. N matrices pair with N images, or cut N results out of one.
    shape, inverse, antialias
        As in `warp_affine`.
    front_only : bool
        Give `fill` wherever the denominator of the output-to-source matrix is not positive, so that nothing is drawn
        beyond the horizon. The sign of `matrix` then matters.
    interpolation, border, fill, nodata, dtype, layout, to, out
        As in `remap`.

    Returns
    -------
    ndarray
        The layout and dtype of `src`, or `out`.

    Examples
    --------
    >>> ramp = np.array([[0, 60, 120]], np.uint8)
    >>> pyacl.warp_perspective(ramp, [[1, 0, 0], [0, 1, 0], [0.5, 0, 1]], inverse=True)
    array([[ 0, 40, 60]], dtype=uint8)
    """
    return _check_sampling(
        src, _read_perspective(matrix, inverse, front_only, antialias),
        shape=shape, interpolation=interpolation, border=border, fill=fill, nodata=nodata, dtype=dtype, layout=layout,
        to=to, out=out,
    ).run()
