#include "volume/transfer.h"
#include "convert/convert.h"

// The rows of one plane of two views, merged into one where both allow it. Their length is in items.
static Rows plane_rows(const View *from, const View *to, Order order, ptrdiff_t plane) {
    Rows rows = {.src = from->data + plane * from->strides[order.slow],
                 .dst = to->data + plane * to->strides[order.slow],
                 .rows = to->shape[order.middle],
                 .src_stride = from->strides[order.middle],
                 .dst_stride = to->strides[order.middle],
                 .length = to->shape[order.fast]};
    if (rows.src_stride == rows.length * from->item_bytes && rows.dst_stride == rows.length * to->item_bytes) {
        rows.length *= rows.rows;
        rows.rows = 1;
    }
    return rows;
}

// Bytes keep their order.
static void copy_view(Transfer *room, View from, View to, Order order) {
    from.swapped = false;
    if (!has_packed_rows(&from, order.fast) || !has_packed_rows(&to, order.fast)) {
        pyacl_axis axes[3];
        for (int axis = 0; axis < 3; axis++)
            axes[2 - axis] = (pyacl_axis){
                .length = to.shape[axis], .src_stride = from.strides[axis], .dst_stride = to.strides[axis]};
        copy_block(room->isa, from.data, to.data, to.item_bytes, axes, 3, &room->copy);
        return;
    }
    for (ptrdiff_t plane = 0; plane < to.shape[order.slow]; plane++) {
        Rows rows = plane_rows(&from, &to, order, plane);
        rows.length *= to.item_bytes;
        volume_kernels[room->isa].copy_rows(&rows);
    }
}

static void convert_rows(Isa isa, Rows rows, pyacl_type from, pyacl_type to) {
    const ConvertKernels *kernels = &convert_kernels[isa];
    if (is_single(from) && is_single(to)) {
        kernels->convert(&(Conversion){.src = rows.src,
                                       .dst = rows.dst,
                                       .width = rows.length,
                                       .height = rows.rows,
                                       .src_row_stride = rows.src_stride,
                                       .dst_row_stride = rows.dst_stride,
                                       .src_step = type_bytes(from),
                                       .src_type = from,
                                       .dst_type = to,
                                       .scale = 1,
                                       .offset = -0.0f});
        return;
    }
    for (ptrdiff_t y = 0; y < rows.rows; y++)
        kernels->cast(&(Cast){.src = rows.src + y * rows.src_stride,
                              .dst = rows.dst + y * rows.dst_stride,
                              .values = rows.length,
                              .src_type = from,
                              .dst_type = to});
}

INLINE void reverse_items(uint8_t *items, ptrdiff_t count, ptrdiff_t bytes) {
    for (ptrdiff_t i = 0; i < count; i++)
        reverse_bytes(items + i * bytes, bytes);
}

// Copies `from` to the buffer, with packed rows in native byte order.
static View buffered(Transfer *room, View from, Order order) {
    const View buffer = packed_view(room->buffer, from.shape, order, from.type, from.item_bytes);
    copy_view(room, from, buffer, order);
#define REVERSE_ITEMS(bytes) reverse_items(buffer.data, product_of(from.shape), bytes)
    if (from.swapped)
        SWITCH_PIXEL_BYTES(from.item_bytes, REVERSE_ITEMS)
    return buffer;
}

static void convert_view(Isa isa, View from, View to, Order order) {
    for (ptrdiff_t plane = 0; plane < to.shape[order.slow]; plane++)
        convert_rows(isa, plane_rows(&from, &to, order, plane), from.type, to.type);
}

// Halving the longest axis keeps both views' rows long enough for a transpose.
static void transfer_halves(Transfer *room, View from, View to) {
    int axis = 0;
    for (int other = 1; other < 3; other++)
        axis = to.shape[other] > to.shape[axis] ? other : axis;
    enum { TRANSPOSE_SIDE = 16 }; // items: the most that a register transpose takes
    const ptrdiff_t length = to.shape[axis];
    const ptrdiff_t half = length > 2 * TRANSPOSE_SIDE ? round_up(length / 2, TRANSPOSE_SIDE) : length / 2;
    transfer(room, slice_of(from, axis, 0, half), slice_of(to, axis, 0, half));
    transfer(room, slice_of(from, axis, half, length - half), slice_of(to, axis, half, length - half));
}

void transfer(Transfer *room, View from, View to) {
    assert(!to.swapped);
    const Order order = memory_order(&to), from_order = memory_order(&from);
    const bool converts = from.type != to.type;
    const bool reads_rows = has_packed_rows(&from, order.fast), writes_rows = has_packed_rows(&to, order.fast);
    // Of a conversion and a copy, the copy goes where the items are smaller.
    const bool converts_first =
        converts && has_packed_rows(&from, from_order.fast) && (from.item_bytes > to.item_bytes || !writes_rows);
    const ptrdiff_t voxels = product_of(to.shape);
    const ptrdiff_t item_room = converts_first ? to.item_bytes : from.item_bytes + (writes_rows ? 0 : to.item_bytes);
    if (!converts && !from.swapped) {
        copy_view(room, from, to, order);
    } else if (reads_rows && writes_rows) {
        convert_view(room->isa, from, to, order);
    } else if (voxels * item_room > TRANSFER_BYTES) {
        transfer_halves(room, from, to);
    } else if (converts_first) {
        const View converted = packed_view(room->buffer, to.shape, from_order, to.type, to.item_bytes);
        convert_view(room->isa, from, converted, from_order);
        copy_view(room, converted, to, order);
    } else if (!converts) {
        copy_view(room, buffered(room, from, order), to, order);
    } else if (writes_rows) {
        convert_view(room->isa, buffered(room, from, order), to, order);
    } else {
        uint8_t *rest = room->buffer + voxels * from.item_bytes;
        const View converted = packed_view(rest, to.shape, order, to.type, to.item_bytes);
        convert_view(room->isa, buffered(room, from, order), converted, order);
        copy_view(room, converted, to, order);
    }
}

void repeat_item(uint8_t *dst, const uint8_t *item, ptrdiff_t item_bytes, ptrdiff_t count) {
    enum { LONGEST_COPY = 4 << 10 }; // so that what is copied stays in L1
    const ptrdiff_t total = count * item_bytes;
    if (item_bytes == 1 || memcmp(item, item + 1, (size_t)item_bytes - 1) == 0) {
        memset(dst, item[0], (size_t)total);
        return;
    }
    memcpy(dst, item, (size_t)item_bytes);
    for (ptrdiff_t done = item_bytes, run = item_bytes; done < total; done += run) {
        run = done <= LONGEST_COPY ? done : run;
        memcpy(dst + done, dst, (size_t)min_of(run, total - done));
    }
}
