# The instruction set and the thread count.

cdef int chosen_threads = 0  # by set_num_threads
cdef int thread_limit = 0  # by cv2.setNumThreads under pyacl.cv2.patch(), until the next set_num_threads

# Up to this much output a call keeps the GIL: taking it back from a busy thread costs milliseconds.
cdef enum:
    SMALL_CALL_BYTES = 16384
    SMALL_CALL_VALUES = 4096
    MOST_THREADS = 1 << 20


def available_isas():
    """Return the instruction sets that this CPU can run, best first.

    Returns
    -------
    tuple of str
        Some of ``"avx512"``, ``"avx2"``, ``"sse41"`` and ``"neon"``, and always ``"scalar"``.

    Examples
    --------
    >>> pyacl.available_isas()[-1]
    'scalar'
    """
    names = []
    while c.pyacl_isa_name(len(names)):
        names.append(c.pyacl_isa_name(len(names)).decode())
    return tuple(names)


def get_isa():
    """Return the instruction set in use.

    Returns
    -------
    str
        The best of `available_isas`, unless ``PYACL_ISA`` or `set_isa` chose another.

    Examples
    --------
    >>> pyacl.get_isa() in pyacl.available_isas()
    True
    """
    return c.pyacl_isa_name(c.pyacl_get_isa()).decode()


def set_isa(name):
    """Choose the instruction set for all later calls. Results do not depend on it.

    Parameters
    ----------
    name : str
        One of `available_isas`.

    Examples
    --------
    >>> previous = pyacl.get_isa()
    >>> pyacl.set_isa("scalar")
    >>> pyacl.get_isa()
    'scalar'
    >>> pyacl.set_isa(previous)
    """
    c.pyacl_set_isa(option_index(name, available_isas(), "name (an instruction set that this CPU has)"))


def get_num_threads():
    """Return the number of threads that a large call uses.

    It is resolved at first use, and again after a fork, from the first of: `set_num_threads`; ``PYACL_NUM_THREADS``;
    1 in a forked or `multiprocessing` worker; ``OMP_NUM_THREADS``; the CPUs that the process may use.

    Returns
    -------
    int

    Examples
    --------
    >>> pyacl.get_num_threads() >= 1
    True
    """
    resolve_threads()
    return c.pyacl_get_threads()


def set_num_threads(n):
    """Choose the number of threads for all later calls. Results do not depend on it.

    Parameters
    ----------
    n : int
        At least 1. The calling thread counts as one.

    Examples
    --------
    >>> previous = pyacl.get_num_threads()
    >>> pyacl.set_num_threads(1)
    >>> pyacl.get_num_threads()
    1
    >>> pyacl.set_num_threads(previous)
    """
    global chosen_threads, thread_limit
    count = as_integer(n, "n")
    if not 1 <= count <= MOST_THREADS:
        raise ValueError(f"n is {count}, but a thread count must be from 1 to {MOST_THREADS}")
    chosen_threads, thread_limit = count, 0
    c.pyacl_set_threads(count)


def _forget_default_threads():
    c.pyacl_set_threads(0)


def _limit_threads(limit):
    """Use no more than `limit` threads, or with 0 as many as before."""
    global thread_limit
    thread_limit = min(limit, MOST_THREADS)
    c.pyacl_set_threads(0)


cdef inline int resolve_threads() except -1:
    if c.pyacl_get_threads() == 0:
        from pyacl._threads import default_thread_count

        count = 0 if chosen_threads else default_thread_count()  # another thread may choose meanwhile
        c.pyacl_set_threads(min(chosen_threads or count, thread_limit or MOST_THREADS))
    return 0


def _serially(function, tuple arguments):
    """Call `function` without the thread pool."""
    c.pyacl_set_serial(True)
    try:
        return function(*arguments)
    finally:
        c.pyacl_set_serial(False)


cdef inline int require_memory(bint succeeded) except -1:
    if not succeeded:
        raise MemoryError("pyacl could not allocate its working buffers")
    return 0


cdef object in_default_float_mode(function, tuple arguments):
    """Call a function that rounds arguments to floats, out of reach of a flush-to-zero mode."""
    previous = c.pyacl_enter_float_mode()
    try:
        return function(*arguments)
    finally:
        c.pyacl_restore_float_mode(previous)
