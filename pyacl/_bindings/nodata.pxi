# `nodata` as an item. It keeps the rules of `fill`, but is one number for all channels.

cdef bytes read_nodata(nodata, cnp.dtype dtype):
    """Return None, or one item of `dtype`. That is the native dtype in which the engine sees the source."""
    cdef uint8_t[LARGEST_ITEM_BYTES] item
    if nodata is None:
        return None
    if store_exactly(nodata, dtype.type_num, item):
        return (<char *>item)[:dtype.itemsize]
    _refuse_masks(nodata, "nodata")
    if np.ndim(nodata) != 0:
        raise ValueError(f"nodata is {nodata!r}, but must be one number, which serves every channel")
    return in_default_float_mode(fill_pixel, (nodata, dtype, 1, "nodata")).tobytes()
