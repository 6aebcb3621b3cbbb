#include "convert/reorder.h"

ReorderKernels reorder_kernels[MAX_ISAS];

static void reorder(const Reordering *reordering) {
    const Reordering r = *reordering;
    for (ptrdiff_t y = 0; y < r.height; y++) {
        for (ptrdiff_t x = 0; x < r.width; x++) {
            const uint8_t *src = r.src + y * r.src_row_stride + x * r.src_pixel_bytes;
            uint8_t pixel[16];
            for (int i = 0; i < r.dst_pixel_bytes; i++)
                pixel[i] = r.picks[i] == CONSTANT_BYTE ? r.constants[i] : src[r.picks[i]];
            memcpy(r.dst + y * r.dst_row_stride + x * r.dst_pixel_bytes, pixel, (size_t)r.dst_pixel_bytes);
        }
    }
}

INLINE void mirror_row(const uint8_t *src, uint8_t *dst, ptrdiff_t row_bytes, ptrdiff_t size) {
    for (ptrdiff_t left = 0, right = row_bytes - size; left <= right; left += size, right -= size) {
        for (ptrdiff_t i = 0; i < size; i++) {
            const uint8_t first = src[left + i], second = src[right + i];
            dst[left + i] = second;
            dst[right + i] = first;
        }
    }
}

void move_rows_scalar(const RowMove *move) {
    const RowMove m = *move;
    for (ptrdiff_t y = 0; y < m.height; y++) {
        if (m.reverses)
            mirror_row(m.src + y * m.src_row_stride, m.dst + y * m.dst_row_stride, m.row_bytes, m.pixel_bytes);
        else
            memcpy(m.dst + y * m.dst_row_stride, m.src + y * m.src_row_stride, (size_t)m.row_bytes);
    }
}

void swap_rows_scalar(const RowMove *move) {
    const RowMove m = *move;
    for (ptrdiff_t y = 0; y < m.height; y++) {
        uint8_t *first = m.src + y * m.src_row_stride, *second = m.dst + y * m.dst_row_stride;
        for (ptrdiff_t at = 0; at < m.row_bytes; at++) {
            const uint8_t byte = first[at];
            first[at] = second[at];
            second[at] = byte;
        }
    }
}

static void reverse_channels(const RowMove *move) {
    const RowMove m = *move;
    for (ptrdiff_t y = 0; y < m.height; y++)
        for (ptrdiff_t at = 0; at < m.row_bytes; at += m.pixel_bytes)
            reverse_pixel(m.src + y * m.src_row_stride + at, m.dst + y * m.dst_row_stride + at, m.pixel_bytes / 3);
}

INSTALLER(reorder, scalar) {
    reorder_kernels[isa] = (ReorderKernels){.reorder = reorder,
                                            .move_rows = move_rows_scalar,
                                            .swap_rows = swap_rows_scalar,
                                            .reverse_channels = reverse_channels};
}
