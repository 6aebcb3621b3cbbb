# `fill` as a pixel. pyacl/_fill.py has the rules; the usual values, which need no rounding, take a short cut here.

cdef enum:
    SHORT_PIXEL_BYTES = 256
    LARGEST_PLAIN_INTEGER = 1 << 24  # float32 holds every integer up to this


cdef bytes ZERO_PIXEL = bytes(SHORT_PIXEL_BYTES)


cdef bint store_exactly(value, int type_number, uint8_t *item) except -1:
    """Return False unless `value` is a plain Python number that a usual dtype holds as it is."""
    if not (type(value) is float or (type(value) is int and -LARGEST_PLAIN_INTEGER <= value <= LARGEST_PLAIN_INTEGER)):
        return False
    cdef double number = value
    cdef float single
    if type_number == cnp.NPY_UINT8 and 0 <= number <= 255:
        item[0] = <uint8_t>number
        return item[0] == number
    # What becomes of a subnormal would depend on the floating-point mode.
    if type_number == cnp.NPY_FLOAT32 and (FLT_MIN <= fabs(number) <= FLT_MAX or number == 0 or not isfinite(number)):
        single = <float>number
        memcpy(item, &single, sizeof(single))
        return single == number or not isfinite(number)
    return False


cdef bytes short_cut(fill, int type_number, const c.pyacl_images *images):
    """Return None if the full rules must decide."""
    cdef uint8_t[SHORT_PIXEL_BYTES] pixel
    cdef bint per_channel = type(fill) is tuple and len(fill) == images.channels
    cdef ptrdiff_t i
    for i in range(images.channels):
        if not store_exactly(fill[i] if per_channel else fill, type_number, &pixel[i * images.item_bytes]):
            return None
    return (<char *>pixel)[:images.channels * images.item_bytes]


cdef bytes read_fill(fill, _Source source):
    """Return at least one pixel of the source's dtype, in native byte order."""
    cdef const c.pyacl_images *images = &source.described.images
    cdef bytes pixel
    if 0 < images.channels * images.item_bytes <= SHORT_PIXEL_BYTES and images.type != c.PYACL_OPAQUE:
        if type(fill) is int and fill == 0:
            return ZERO_PIXEL
        pixel = short_cut(fill, source.seen_dtype().type_num, images)
        if pixel is not None:
            return pixel
    _refuse_masks(fill, "fill")
    return in_default_float_mode(fill_pixel, (fill, source.seen_dtype(), images.channels)).tobytes()
