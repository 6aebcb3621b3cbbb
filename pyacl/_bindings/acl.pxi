# The engine's side of pyacl.acl.

cdef tuple ACL_POLICIES = ("nearest_neighbor", "bilinear")
cdef tuple ACL_BORDERS = ("constant", "replicate", "undefined")


def _acl_planes(src, policy):
    cdef _Source source = take_source(src)
    cdef cnp.ndarray planes = source.array
    if ACL_POLICIES[option_index(policy, ACL_POLICIES, "policy")] == "bilinear":
        refuse_blending(source.modes or (), nearest="policy='nearest_neighbor'")
    if cnp.PyArray_TYPE(planes) != cnp.NPY_UINT8:
        raise TypeError(f"src has dtype {planes.descr}, but must have dtype uint8")
    if planes.ndim < 2:
        raise ValueError(f"src has shape {shape_of(planes)}, but must have shape (..., H, W)")
    return planes


def _acl_sample(cnp.ndarray planes, cnp.ndarray first, cnp.ndarray second, shape, policy, border_mode, value, out):
    """Sample through the float32 maps `first` and `second`, or with `second` None through the 3x3 matrix `first`."""
    cdef bint from_maps = second is not None, per_plane = from_maps and first.ndim > 2
    cdef Method method = Method(interpolation=c.PYACL_NEAREST, border_y=c.PYACL_CONSTANT, border_x=c.PYACL_CONSTANT)
    if option_index(policy, ACL_POLICIES, "policy"):
        method.interpolation = c.PYACL_LINEAR
    if ACL_BORDERS[option_index(border_mode, ACL_BORDERS, "border_mode")] == "replicate":
        if from_maps:
            raise ValueError(
                "border_mode is 'replicate', which ACL's remap treats as 'constant'; use pyacl.remap(border=\"edge\")"
            )
        method.border_x = method.border_y = c.PYACL_EDGE
    level = as_integer(value, "constant_border_value")
    if not 0 <= level <= 255:
        raise ValueError(f"constant_border_value is {level}, but must be from 0 to 255")

    cdef cnp.ndarray given = None if out is None else as_writable(out)
    if shape is None:
        shape = shape_of(given if given is not None and given.ndim >= 2 else planes)[-2:]
    cdef cnp.npy_intp[c.PYACL_MAX_AXES] lengths
    cdef int rank = planes.ndim
    for i in range(rank):
        lengths[i] = planes.shape[i]
    lengths[rank - 2], lengths[rank - 1] = read_size(shape, "shape")
    cdef cnp.ndarray target = output_array(out, lengths, rank, planes.descr)
    if cnp.PyArray_SIZE(target) == 0:
        return finished(target, out)
    planes, first = apart_from(planes, target), apart_from(first, target)
    second = apart_from(second, target) if from_maps else None

    # One call takes the last leading axis: as a batch if each plane has its own maps, else as planes of one image.
    cdef _Transform transform = _Transform.__new__(_Transform)
    transform.described.kind = c.PYACL_ACL_MAPS if from_maps else c.PYACL_ACL_MATRIX
    transform.described.matrices = <const double *>first.data
    transform.count, transform.height, transform.width = 1, lengths[rank - 2], lengths[rank - 1]
    layout = HW if rank == 2 else NHW if per_plane else CHW
    for index in np.ndindex(shape_of(planes)[:-3]):
        if from_maps:
            transform.use_maps(first[index] if per_plane else first, second[index] if per_plane else second)
        source = source_of(planes[index], layout)
        sampling_of(source, transform, method, shape=None, fill=level, to=None, out=target[index]).run()
    return finished(target, out)
