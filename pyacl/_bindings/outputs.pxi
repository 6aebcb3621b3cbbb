# The rules for `out`. A function gets a target from `output_array`, has a kernel fill it, and returns `finished`.

cdef cnp.ndarray as_writable(out):
    """Return a view of `out` that a kernel may fill."""
    cdef cnp.ndarray array
    if cnp.PyArray_CheckExact(out):
        array = <cnp.ndarray>out
    elif type(out) is _StandIn:
        return (<_StandIn>out).array
    else:
        torch = sys.modules.get("torch")
        if not (isinstance(out, np.ndarray) or (torch is not None and isinstance(out, torch.Tensor))):
            raise TypeError(f"out must be a NumPy array or a CPU torch tensor, not {type(out).__name__}")
        array = as_array(out, "out")
    if not cnp.PyArray_ISWRITEABLE(array):
        raise ValueError("out is read-only, but must be writable")
    if elements_overlap(array):
        raise ValueError(f"out has strides {(<object>array).strides}, but must keep its elements apart")
    return array


cdef cnp.ndarray matching(cnp.ndarray array, const cnp.npy_intp *shape, int rank, cnp.dtype dtype):
    """Return a view of `array` as `dtype`, from which its own may differ in byte order."""
    if not has_shape(array, shape, rank):
        raise ValueError(f"out has shape {shape_of(array)}, but the result has shape {shape_tuple(shape, rank)}")
    if array.descr is dtype or array.descr == dtype:
        return array
    if PyDataType_REFCHK(array.descr) or array.descr.newbyteorder("=") != dtype.newbyteorder("="):
        raise TypeError(f"out has dtype {array.descr}, but the result has dtype {dtype}")
    return array.view(dtype)


cdef inline cnp.ndarray output_array(out, cnp.npy_intp *shape, int rank, cnp.dtype dtype):
    """Return the target: a new array, or a checked view of `out`."""
    return new_array(shape, rank, dtype) if out is None else matching(as_writable(out), shape, rank, dtype)


cdef int swap_to_match(target, dtype) except -1:
    """Reverse, in place, the bytes of each number of `target` that `dtype` has in the other order."""
    if target.dtype.names is not None:
        for name in target.dtype.names:
            swap_to_match(target[name], dtype[name].base)
    elif target.dtype != dtype:
        target.byteswap(True)
    return 0


cdef inline object finished(cnp.ndarray target, out):
    """Return what the function returns, once `target` is filled."""
    if out is None and target.descr is BFLOAT16_SUBSTITUTE:
        raise TypeError(_bfloat16.NO_NEW_ARRAY)
    if out is None or out is target:
        return target
    if cnp.PyArray_Check(out):
        swap_to_match(target, (<cnp.ndarray>out).descr)
    else:  # so that a backward pass that saved this tensor's old values fails
        sys.modules["torch"].autograd.graph.increment_version(out)
    return out
