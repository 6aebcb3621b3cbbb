// Views of volumes, and blocks of voxels in them.
#pragma once

#include "api/volume.h"
#include "base/numbers.h"

typedef pyacl_volume View;

// The voxels from `start` up to start + size.
typedef struct {
    ptrdiff_t start[3], size[3];
} Block;

// The three axes, from the slowest in memory to the fastest.
typedef struct {
    int slow, middle, fast;
} Order;

#define C_ORDER ((Order){.slow = 0, .middle = 1, .fast = 2})

INLINE ptrdiff_t product_of(const ptrdiff_t size[3]) { return size[0] * size[1] * size[2]; }

// The same where it could overflow.
INLINE double voxels_in(const ptrdiff_t size[3]) { return (double)size[0] * (double)size[1] * (double)size[2]; }

INLINE pyacl_type real_type(bool single) { return single ? PYACL_F32 : PYACL_F64; }

// How far apart neighbours along an axis lie. An axis that never moves counts as the slowest.
INLINE ptrdiff_t spacing_of(const View *view, int axis) {
    return view->shape[axis] > 1 && view->strides[axis] ? magnitude(view->strides[axis]) : PTRDIFF_MAX;
}

INLINE Order order_ending_in(const View *view, int fast) {
    const int first = fast == 0, second = fast == 2 ? 1 : 2;
    if (spacing_of(view, second) > spacing_of(view, first))
        return (Order){.slow = second, .middle = first, .fast = fast};
    return (Order){.slow = first, .middle = second, .fast = fast};
}

INLINE Order memory_order(const View *view) {
    int fast = 2;
    for (int axis = 1; axis >= 0; axis--)
        fast = spacing_of(view, axis) < spacing_of(view, fast) ? axis : fast;
    return order_ending_in(view, fast);
}

// The memory order, unless its rows are too short to fill half of the widest vector and another axis is longer.
INLINE Order working_order(const View *view) {
    enum { SHORTEST_ROW = 8 };
    const Order order = memory_order(view);
    const int longer = view->shape[order.slow] > view->shape[order.middle] ? order.slow : order.middle;
    const ptrdiff_t row = view->shape[order.fast];
    return row < SHORTEST_ROW && view->shape[longer] > row ? order_ending_in(view, longer) : order;
}

// Whether rows along `axis` hold native items side by side.
INLINE bool has_packed_rows(const View *view, int axis) {
    return !view->swapped && (view->strides[axis] == view->item_bytes || view->shape[axis] == 1);
}

INLINE View packed_view(void *data, const ptrdiff_t size[3], Order order, pyacl_type type, ptrdiff_t item_bytes) {
    View view = {.data = data, .shape = {size[0], size[1], size[2]}, .item_bytes = item_bytes, .type = type};
    view.strides[order.fast] = item_bytes;
    view.strides[order.middle] = item_bytes * size[order.fast];
    view.strides[order.slow] = item_bytes * size[order.fast] * size[order.middle];
    return view;
}

INLINE View packed_reals(void *data, const ptrdiff_t size[3], Order order, bool single) {
    return packed_view(data, size, order, real_type(single), type_bytes(real_type(single)));
}

INLINE View slice_of(View view, int axis, ptrdiff_t start, ptrdiff_t size) {
    view.data += start * view.strides[axis];
    view.shape[axis] = size;
    return view;
}

INLINE View block_of(View view, Block block) {
    UNROLL for (int axis = 0; axis < 3; axis++) view = slice_of(view, axis, block.start[axis], block.size[axis]);
    return view;
}

// Tile `index` of those that cover `shape`, counting in `order`. Those at the far edges are smaller.
INLINE Block tile_at(const ptrdiff_t shape[3], const ptrdiff_t size[3], Order order, ptrdiff_t index) {
    const int axes[3] = {order.fast, order.middle, order.slow};
    Block tile;
    UNROLL for (int i = 0; i < 3; i++) {
        const int axis = axes[i];
        const ptrdiff_t tiles = ceil_div(shape[axis], size[axis]);
        tile.start[axis] = index % tiles * size[axis];
        tile.size[axis] = min_of(size[axis], shape[axis] - tile.start[axis]);
        index /= tiles;
    }
    return tile;
}

INLINE ptrdiff_t tiles_over(const ptrdiff_t shape[3], const ptrdiff_t size[3]) {
    return ceil_div(shape[0], size[0]) * ceil_div(shape[1], size[1]) * ceil_div(shape[2], size[2]);
}

// ---- Leading axes

// How far one volume of a call lies from the first, in bytes.
typedef struct {
    ptrdiff_t source, output, matrix;
} VolumeOffsets;

INLINE ptrdiff_t volume_count(const pyacl_volumes *volumes) {
    ptrdiff_t count = 1;
    for (int axis = 0; axis < volumes->leading_rank; axis++)
        count *= volumes->leading[axis].length;
    return count;
}

INLINE VolumeOffsets volume_offsets(const pyacl_volumes *volumes, ptrdiff_t index) {
    VolumeOffsets offsets = {0};
    for (int i = volumes->leading_rank - 1; i >= 0; i--) {
        const pyacl_leading_axis *axis = &volumes->leading[i];
        const ptrdiff_t position = index % axis->length;
        offsets.source += position * axis->source_stride;
        offsets.output += position * axis->output_stride;
        offsets.matrix += position * axis->matrix_stride;
        index /= axis->length;
    }
    return offsets;
}

INLINE View moved_by(View view, ptrdiff_t bytes) {
    view.data += bytes;
    return view;
}
