// A warp that moves whole pixels is a strided copy.
#include "warp/shortcuts.h"

#define FARTHEST_SHIFT 0x1p52 // up to which doubles and integers agree

enum { MOST_RUNS = 6 }; // along one axis; a source that repeats more often is small, and left to the tiles

// The outputs along one axis, as runs of the source.
typedef struct {
    Run runs[MOST_RUNS];
    int64_t starts[MOST_RUNS]; // the first output of each
    int count;
} Axis;

// Output i reads index direction * i + shift. Returns false if there are too many runs.
static bool cut_into_runs(int direction, int64_t shift, int64_t length, const BorderRule *rule, Axis *axis) {
    const int64_t lowest = direction > 0 ? shift : shift - length + 1;
    axis->count = 0;
    for (int64_t done = 0; done < length;) {
        if (axis->count == MOST_RUNS)
            return false;
        Run run = run_from(lowest + done, length - done, rule);
        if (direction < 0 && run.first >= 0) {
            run.first += (run.length - 1) * run.direction;
            run.direction = -run.direction;
        }
        axis->starts[axis->count] = direction > 0 ? done : length - done - run.length;
        axis->runs[axis->count] = run;
        axis->count++;
        done += run.length;
    }
    return true;
}

// Writes one rectangle of the output. If the warp `turns`, its rows follow the source's columns.
static bool copy_runs(const WarpJob *job, Run x, Run y, bool turns, const pyacl_images *target) {
    pyacl_images from = job->source.images;
    if (x.first < 0 || y.first < 0) {
        if (job->transparent || fill_with_one_byte(target, job->fill))
            return true;
        from = (pyacl_images){.data = (uint8_t *)job->fill, .channel_stride = target->item_bytes};
    } else {
        from.data = pixel_address(&from, 0, x.first, y.first);
        from.pixel_stride *= x.direction;
        from.row_stride *= y.direction;
    }
    pyacl_axis axes[] = {
        {.length = target->channels, .src_stride = from.channel_stride, .dst_stride = target->channel_stride},
        {.length = x.length,
         .src_stride = from.pixel_stride,
         .dst_stride = turns ? target->row_stride : target->pixel_stride},
        {.length = y.length,
         .src_stride = from.row_stride,
         .dst_stride = turns ? target->pixel_stride : target->row_stride},
        {.length = target->count, .src_stride = from.image_stride, .dst_stride = target->image_stride}};
    return pyacl_copy(from.data, target->data, target->item_bytes, axes, 4, false);
}

Region copy_interior(const WarpJob *job, const double m[9]) {
    const pyacl_transform *transform = job->coordinates.transform;
    const pyacl_images *target = &job->output.images;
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
    Axis x, y;
    if (!cut_into_runs(x_direction, x_shift, turns ? target->height : target->width, &job->coordinates.rule_x, &x) ||
        !cut_into_runs(y_direction, y_shift, turns ? target->width : target->height, &job->coordinates.rule_y, &y) ||
        !take_route("warp.copy", true))
        return (Region){0};

    for (int j = 0; j < y.count; j++) {
        for (int i = 0; i < x.count; i++) {
            const Region upright = {
                .x = x.starts[i], .y = y.starts[j], .width = x.runs[i].length, .height = y.runs[j].length};
            const Region turned = {.x = upright.y, .y = upright.x, .width = upright.height, .height = upright.width};
            pyacl_images part = crop(target, turns ? turned : upright);
            part.count = target->count;
            if (!copy_runs(job, x.runs[i], y.runs[j], turns, &part))
                return (Region){0};
        }
    }
    return (Region){.width = target->width, .height = target->height};
}
