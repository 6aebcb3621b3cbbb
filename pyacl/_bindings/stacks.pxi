# Stacks, which have any number of leading axes. An engine takes one such axis, so it is called once for each batch.

cdef enum:
    MOST_OPERANDS = 4  # a source, two maps and a target


cdef inline ptrdiff_t product_of(tuple lengths) except -1:
    product = 1
    for length in lengths:
        product *= length
    if product > LONGEST_SIDE:
        raise ValueError(f"the leading axes {lengths} have more images than an array can hold")
    return product


cdef tuple broadcast_or_none(tuple a, tuple b):
    """Broadcast two shapes, of any rank that an array can have."""
    cdef int rank = max(len(a), len(b))
    cdef list lengths = []
    for m, n in zip((1,) * (rank - len(a)) + a, (1,) * (rank - len(b)) + b):
        if m != n and m != 1 and n != 1:
            return None
        lengths.append(n if m == 1 else m)
    return tuple(lengths)


cdef tuple broadcast_leading(tuple of_source, tuple of_transform):
    cdef tuple leading = broadcast_or_none(of_source, of_transform)
    if leading is None:
        raise ValueError(
            f"src has the leading axes {of_source}, and its matrices, maps or boxes have {of_transform}, "
            "but they must broadcast"
        )
    return leading


# Something that moves from image to image: a pointer to memory, or a number that counts matrices, maps or boxes.
cdef struct Operand:
    c.pyacl_images *images  # or NULL, for a number
    ptrdiff_t *first
    ptrdiff_t *step
    ptrdiff_t offset  # of the current batch
    ptrdiff_t[c.PYACL_MAX_AXES] strides


@cython.final
cdef class _Stack:
    """Steps the descriptions of a call through leading axes that are not empty.

    After its operands are added, each `advance` makes them describe the next batch. Axes that every operand runs
    through evenly count as one, and the longest is the batch's own, so a contiguous stack is a single batch.
    """

    cdef int rank, operand_count, inner
    cdef ptrdiff_t count  # of the images in each batch; 0 before the first
    cdef ptrdiff_t[c.PYACL_MAX_AXES] lengths, index
    cdef Operand[MOST_OPERANDS] operands

    def __cinit__(self, tuple leading):
        self.rank = len(leading)
        for axis in range(self.rank):
            self.lengths[axis] = leading[axis]

    cdef void add_images(self, c.pyacl_images *images, cnp.ndarray array, int leading) noexcept:
        """`images` describes the first image of `array`, whose first `leading` axes broadcast to the stack's."""
        cdef Operand *operand = &self.operands[self.operand_count]
        self.operand_count += 1
        operand.images = images
        for axis in range(leading):
            operand.strides[self.rank - leading + axis] = stride_at(array, axis)

    cdef int add_numbers(self, ptrdiff_t *first, ptrdiff_t *step, tuple leading) except -1:
        """Image n of a batch takes item ``first + n * step`` of a C-ordered array, whose shape is `leading`."""
        cdef Operand *operand = &self.operands[self.operand_count]
        cdef ptrdiff_t length, stride = 1
        cdef int axis = self.rank
        self.operand_count += 1
        operand.first, operand.step = first, step
        for length in reversed(leading):
            axis -= 1
            operand.strides[axis] = stride if length > 1 else 0
            stride *= length
        return 0

    cdef bint continues(self, int outer, int inner) noexcept nogil:
        for k in range(self.operand_count):
            if self.operands[k].strides[outer] != self.operands[k].strides[inner] * self.lengths[inner]:
                return False
        return True

    cdef void merge_axes(self) noexcept nogil:
        """Leave the axes that are merged into another, and the batch's own, with a length of 1."""
        cdef int axis, kept = -1
        for axis in range(self.rank - 1, -1, -1):
            if kept >= 0 and self.continues(axis, kept):
                self.lengths[kept] *= self.lengths[axis]
                self.lengths[axis] = 1
            elif self.lengths[axis] > 1:
                kept = axis
        self.count = 1
        for axis in range(self.rank):
            if self.lengths[axis] >= self.count:
                self.count, self.inner = self.lengths[axis], axis
        self.lengths[self.inner] = 1

    cdef bint count_up(self) noexcept nogil:
        cdef int axis
        for axis in range(self.rank - 1, -1, -1):
            self.index[axis] += 1
            if self.index[axis] < self.lengths[axis]:
                return True
            self.index[axis] = 0
        return False

    cdef bint advance(self) noexcept nogil:
        """Return False after the last batch."""
        cdef Operand *operand
        cdef ptrdiff_t offset
        if self.count == 0:
            self.merge_axes()
        elif not self.count_up():
            return False
        for k in range(self.operand_count):
            operand = &self.operands[k]
            offset = 0
            for axis in range(self.rank):
                offset += self.index[axis] * operand.strides[axis]
            if operand.images:
                operand.images.data += offset - operand.offset
                operand.images.count, operand.images.image_stride = self.count, operand.strides[self.inner]
            else:
                operand.first[0], operand.step[0] = offset, operand.strides[self.inner]
            operand.offset = offset
        return True
