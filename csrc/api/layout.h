// Copies between strided views.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PYACL_MAX_AXES = 66 };

typedef struct {
    ptrdiff_t length, src_stride, dst_stride;
} pyacl_axis;

// Copies items of `item_bytes` from one strided view to another. Changes `axes`. Returns false if memory runs out.
// `fresh` is a hint that nothing has been written to `dst` yet.
// The views must not overlap, unless `src` is `dst` and pyacl_copies_in_place accepts the axes.
bool pyacl_copy(const void *src, void *dst, ptrdiff_t item_bytes, pyacl_axis *axes, int rank, bool fresh);

// Whether the axes transpose square matrices onto themselves, or move nothing.
bool pyacl_copies_in_place(ptrdiff_t item_bytes, const pyacl_axis *axes, int rank);
