#include "image/copy.h"

void copy_image(Isa isa, const pyacl_images *from, const pyacl_images *to, CopyScratch *scratch) {
    if (has_packed_pixels(from) && has_packed_pixels(to)) {
        const ptrdiff_t bytes = to->width * to->channels * to->item_bytes;
        const ptrdiff_t rows = from->row_stride == bytes && to->row_stride == bytes ? to->height : 1;
        for (ptrdiff_t y = 0; y < to->height; y += rows)
            memcpy(to->data + y * to->row_stride, from->data + y * from->row_stride, (size_t)(rows * bytes));
        return;
    }
    pyacl_axis axes[] = {{to->channels, from->channel_stride, to->channel_stride},
                         {to->width, from->pixel_stride, to->pixel_stride},
                         {to->height, from->row_stride, to->row_stride}};
    copy_block(isa, from->data, to->data, to->item_bytes, axes, 3, scratch);
}

INLINE void swap_items(uint8_t *row, ptrdiff_t row_bytes, ptrdiff_t item_bytes) {
    for (ptrdiff_t at = 0; at < row_bytes; at += item_bytes)
        reverse_bytes(row + at, item_bytes);
}

void copy_to_native(Isa isa, const pyacl_images *from, const pyacl_images *to, CopyScratch *scratch) {
    copy_image(isa, from, to, scratch);
    if (!from->swapped)
        return;
    const ptrdiff_t planes = to->pixel_stride == to->item_bytes ? to->channels : 1;
    const ptrdiff_t row_bytes = to->width * to->pixel_stride;
    for (ptrdiff_t plane = 0; plane < planes; plane++) {
        for (ptrdiff_t y = 0; y < to->height; y++) {
            uint8_t *row = to->data + plane * to->channel_stride + y * to->row_stride;
#define SWAP_ITEMS(item_bytes) swap_items(row, row_bytes, item_bytes)
            SWITCH_PIXEL_BYTES(to->item_bytes, SWAP_ITEMS)
        }
    }
}
