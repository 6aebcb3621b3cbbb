// A warp that moves whole pixels is a strided copy.
#include "warp/shortcuts.h"

#define FARTHEST_SHIFT 0x1p52 // up to which doubles and integers agree

// The outputs i in [first, first + length) for which direction * i + shift lies in [0, source_length).
typedef struct {
    int64_t first, length;
} Stretch;

static Stretch stretch_within(int direction, int64_t shift, int64_t source_length, int64_t length) {
    const int64_t first = direction > 0 ? -shift : shift - source_length + 1;
    const int64_t begin = clamp(first, 0, length), end = clamp(first + source_length, 0, length);
    return (Stretch){.first = begin, .length = end - begin};
}

Region copy_interior(const WarpJob *job, const double m[9]) {
    const pyacl_transform *transform = job->coordinates.transform;
    const pyacl_images *source = &job->source.images, *target = &job->output.images;
    const bool turns = m[0] == 0 && m[4] == 0 && fabs(m[1]) == 1 && fabs(m[3]) == 1;
    const bool is_upright = m[1] == 0 && m[3] == 0 && fabs(m[0]) == 1 && fabs(m[4]) == 1;
    const bool shifts_whole = m[2] == floor(m[2]) && m[5] == floor(m[5]) && fabs(m[2]) + fabs(m[5]) < FARTHEST_SHIFT;
    if (!(turns || is_upright) || !shifts_whole || !job->source.lends || !stores_plainly(&job->output))
        return (Region){0};

    // Each axis of the source follows one of the output.
    const int x_direction = (int)(m[0] + m[1]), y_direction = (int)(m[3] + m[4]);
    const int64_t x_shift =
        (int64_t)m[2] - transform->source_x + x_direction * (turns ? transform->output_y : transform->output_x);
    const int64_t y_shift =
        (int64_t)m[5] - transform->source_y + y_direction * (turns ? transform->output_x : transform->output_y);
    const Stretch x = stretch_within(x_direction, x_shift, source->width, turns ? target->height : target->width);
    const Stretch y = stretch_within(y_direction, y_shift, source->height, turns ? target->width : target->height);
    if (!x.length || !y.length || !take_route("warp.copy", true))
        return (Region){0};

    const Stretch across = turns ? y : x, down = turns ? x : y;
    pyacl_axis axes[] = {
        {.length = source->channels, .src_stride = source->channel_stride, .dst_stride = target->channel_stride},
        {.length = x.length,
         .src_stride = x_direction * source->pixel_stride,
         .dst_stride = turns ? target->row_stride : target->pixel_stride},
        {.length = y.length,
         .src_stride = y_direction * source->row_stride,
         .dst_stride = turns ? target->pixel_stride : target->row_stride},
        {.length = target->count, .src_stride = source->image_stride, .dst_stride = target->image_stride}};
    const uint8_t *from = pixel_address(source, 0, x_direction * x.first + x_shift, y_direction * y.first + y_shift);
    if (!pyacl_copy(from, pixel_address(target, 0, across.first, down.first), source->item_bytes, axes, 4, false))
        return (Region){0};
    return (Region){.x = across.first, .y = down.first, .width = across.length, .height = down.length};
}
