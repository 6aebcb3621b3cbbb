// Copies between strided views.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PYACL_MAX_AXES = 66 };

typedef struct {
    ptrdiff_t length, src_stride, dst_stride;
} pyacl_axis;

// Copies items of `item_bytes` from one strided view to another. Reorders `axes`.
// `fresh` is a hint that nothing has been written to `dst` yet.
bool pyacl_copy(const void *src, void *dst, ptrdiff_t item_bytes, pyacl_axis *axes, int rank, bool fresh);
