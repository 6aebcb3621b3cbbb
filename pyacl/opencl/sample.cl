// The kernel. A work-item whose taps all lie inside the source loads them without a branch between them.

typedef struct {
    global const Source *data;
    Index row, pixel, channel;
    Pixel fill;
} Image;

INLINE bool all_inside(const Job *job, Places x, Places y) {
    const uint columns = job->x.length - LINEAR, rows = job->y.length - LINEAR;
    return all((as_uint4(x.cell) < columns) & (as_uint4(y.cell) < rows));
}

INLINE Pixel sample_inside(Image image, Index offset, float fx, float fy) {
    global const Source *top = image.data + offset;
    if (!LINEAR)
        return load_pixel(top, image.channel);
    global const Source *bottom = top + image.row;
    return blend(load_pixel(top, image.channel), load_pixel(top + image.pixel, image.channel),
                 load_pixel(bottom, image.channel), load_pixel(bottom + image.pixel, image.channel), fx, fy);
}

// The pixel that a cell reads, or -1 for the fill.
INLINE int fold(int cell, Axis axis) {
    if ((uint)cell < (uint)axis.length)
        return cell;
    if (!axis.period)
        return axis.border != EDGE ? -1 : cell < 0 ? 0 : axis.length - 1;
    const int remainder = cell % axis.period, phase = remainder < 0 ? remainder + axis.period : remainder;
    return phase < axis.length ? phase : axis.period - phase - (axis.border == SYMMETRIC);
}

INLINE Pixel tap(Image image, int column, int row) {
    return (column | row) < 0 ? image.fill
                              : load_pixel(image.data + (row * image.row + column * image.pixel), image.channel);
}

INLINE Pixel sample_anywhere(const Job *job, Image image, int x, int y, float fx, float fy) {
    if (x == NOWHERE || y == NOWHERE)
        return image.fill;
    const int left = fold(x, job->x), top = fold(y, job->y);
    if (!LINEAR)
        return tap(image, left, top);
    const int right = fold(x + 1, job->x), bottom = fold(y + 1, job->y);
    if (((left & right) | (top & bottom)) < 0)
        return image.fill;
    return blend_carefully(tap(image, left, top), tap(image, right, top), tap(image, left, bottom),
                           tap(image, right, bottom), fx, fy);
}

// `first` and `second` are the maps, or `first` holds the matrices.
kernel __attribute__((reqd_work_group_size(GROUP_WIDTH, GROUP_HEIGHT, 1))) void
sample(const Job job, global const Source *restrict source, global Target *restrict target,
       global const uchar *restrict first, global const uchar *restrict second) {
    const int u0 = (int)get_global_id(0) * RUN, n = (int)get_global_id(2);
    const int v0 = (int)get_group_id(1) * (GROUP_HEIGHT * ROWS) + (int)get_local_id(1);
    if (u0 >= job.width || v0 >= job.height)
        return;
    Places x, y;
    locate(&job, first, second, n, u0, v0, &x, &y);
    if (!LINEAR)
        x.cell += convert_int4(2 * x.fraction), y.cell += convert_int4(2 * y.fraction);

    const Image image = {source + job.source.offset + n * job.source.image, (Index)job.source.row,
                         pixel_stride(job.source, SOURCE_ORDER, SOURCE_CHANNELS),
                         channel_stride(job.source, SOURCE_ORDER),
                         as_pixel((float4)(job.fill[0], job.fill[1], job.fill[2], job.fill[3]))};
    Pixel pixels[4] = {0};
    bool done = all_inside(&job, x, y);
    if (done) {
        const Index4 offsets = as_indices(y.cell) * image.row + as_indices(x.cell) * image.pixel;
        UNROLL for (int i = 0; i < 4; i++) {
            pixels[i] = sample_inside(image, LANE(offsets, i), LANE(x.fraction, i), LANE(y.fraction, i));
        }
        done = !LINEAR || is_settled((pixels[0] + pixels[1]) + (pixels[2] + pixels[3]));
    }
    if (!done) {
        // Shifting the pixels along keeps them in registers, with one copy of the code for borders.
        NO_UNROLL for (int turn = 0; turn < 4; turn++) {
            pixels[0] = pixels[1], pixels[1] = pixels[2], pixels[2] = pixels[3];
            pixels[3] = sample_anywhere(&job, image, x.cell.s0, y.cell.s0, x.fraction.s0, y.fraction.s0);
            x = places(x.cell.s1230, x.fraction.s1230), y = places(y.cell.s1230, y.fraction.s1230);
        }
    }

    target += job.target.offset + n * job.target.image + u0 * pixel_stride(job.target, TARGET_ORDER, TARGET_CHANNELS);
    UNROLL for (int row = 0; row < ROWS; row++) {
        const int v = v0 + row * GROUP_HEIGHT;
        if (v < job.height)
            store_run(&job, target + v * (Index)job.target.row, pixels + row * RUN, job.width - u0);
    }
}
