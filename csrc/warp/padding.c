#include "warp/padding.h"

// Indices that fold to first, first + direction, ... or all lie outside, which makes `first` negative.
typedef struct {
    int64_t first, length;
    int direction;
} Run;

// The longest run from `index` on, up to `most`.
static Run run_from(int64_t index, int64_t most, const BorderRule *rule) {
    const int64_t first = fold_index(index, rule);
    if (!rule->period && (index < 0 || index >= rule->length))
        return (Run){first, index < 0 ? min_of(-index, most) : most, 0};
    const int64_t step = rule->period ? fold_index(index + 1, rule) - first : 1;
    if (step == -1)
        return (Run){first, min_of(first + 1, most), -1};
    return (Run){first, step == 1 ? min_of(rule->length - first, most) : 1, 1};
}

// Writes columns [x, x + width) of each source row.
static void pad_rows(const Pass *pass, PaddedRows rows, int64_t x, int64_t width, const uint8_t *fill) {
    const ptrdiff_t bytes = rows.pixel_bytes;
    for (Run run; width > 0; x += run.length, width -= run.length, rows.dst += run.length * bytes) {
        run = run_from(x, width, pass->rule_x);
        if (run.first < 0)
            pass->kernels->fill_columns(&rows, run.length, fill);
        else
            pass->kernels->copy_columns(&rows, run.length, run.first, run.direction);
    }
}

void pad_footprint(const Pass *pass, Region footprint, uint8_t *buffer) {
    const pyacl_images *source = &pass->source;
    const ptrdiff_t bytes = source->pixel_stride, pitch = padded_pitch(footprint.width * bytes);
    uint8_t fill[2 * PADDING_STEP];
    repeat_pixel(fill, pass->fill, bytes, ceil_div(PADDING_STEP, bytes));
    PaddedRows rows = {.src_bytes = source->width * bytes, .pixel_bytes = bytes, .dst = buffer, .dst_stride = pitch};
    for (ptrdiff_t y = 0; y < footprint.height; y += rows.count, rows.dst += rows.count * pitch) {
        const Run run = run_from(footprint.y + y, footprint.height - y, pass->rule_y);
        rows.count = run.length;
        if (run.first < 0) {
            pass->kernels->fill_columns(&rows, footprint.width, fill);
        } else {
            rows.src = source->data + run.first * source->row_stride,
            rows.src_stride = run.direction * source->row_stride;
            pad_rows(pass, rows, footprint.x, footprint.width, fill);
        }
    }
}
