# Arguments that are not arrays: integers, flags, options and sizes.

cdef object LONGEST_SIDE = sys.maxsize


cdef inline object integer_or_none(value):
    if type(value) is int:
        return value
    if isinstance(value, (bool, np.bool_)):
        return None
    try:
        return operator.index(value)
    except TypeError:
        return None


cdef object as_integer(value, str name):
    integer = integer_or_none(value)
    if integer is None:
        raise TypeError(f"{name} must be an integer, not {value!r}")
    return integer


cdef bint as_flag(value, str name) except -1:
    if value is True or value is False or isinstance(value, np.bool_) or (type(value) is int and value in (0, 1)):
        return value
    raise TypeError(f"{name} must be True or False, not {value!r}")


cdef tuple as_tuple(value, str name, str expected):
    try:
        return tuple(value)
    except TypeError:
        raise TypeError(f"{name} must be {expected}, not {value!r}") from None


cdef int option_index(value, tuple options, str name, dict hints=None) except -1:
    """`hints` has advice for wrong names that are to be expected, in lower case."""
    cdef int i
    for i in range(len(options)):
        if <PyObject *>value == PyTuple_GetItem(options, i):  # names in source code are usually one object
            return i
    if isinstance(value, str) and value in options:
        return options.index(value)
    message = f"{name} is {value!r}, but must be one of {', '.join(map(repr, options))}"
    if not isinstance(value, str):
        raise TypeError(message)
    raise ValueError(f"{message}. {hints[value.lower()]}" if hints and value.lower() in hints else message)


def _option_index(value, tuple options, str name):
    return option_index(value, options, name)


cdef (ptrdiff_t, ptrdiff_t) read_size(value, str name) except *:
    cdef tuple pair = value if type(value) is tuple else as_tuple(value, name, "(height, width)")
    if len(pair) != 2:
        raise ValueError(f"{name} is {pair}, but must be exactly (height, width)")
    height, width = integer_or_none(pair[0]), integer_or_none(pair[1])
    if height is None or width is None:
        raise TypeError(f"{name} is {pair}, but its height and width must be integers")
    if not (0 <= height <= LONGEST_SIDE and 0 <= width <= LONGEST_SIDE):
        raise ValueError(f"{name} is {pair}, but its height and width must be from 0 to {LONGEST_SIDE}")
    return height, width
