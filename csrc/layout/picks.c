#include "layout/picks.h"

enum { MAX_STRETCH = 1024 };

// Where each byte of a stretch of output comes from, and the range [low, end) of the source that they span.
typedef struct {
    ptrdiff_t sources[MAX_STRETCH];
    ptrdiff_t bytes, low, end;
} Stretch;

// The rows of a stretch: all if they are few, else enough for a few whole vectors, else the fewest that fill one.
static ptrdiff_t rows_per_stretch(ptrdiff_t length, ptrdiff_t row_bytes, ptrdiff_t vector) {
    if (length * row_bytes <= FEW_STEPS * vector)
        return length;
    const ptrdiff_t period = vector / min_of(row_bytes & -row_bytes, vector);
    if (period > length || period * row_bytes > MAX_STRETCH)
        return ceil_div(vector, row_bytes);
    return period * max_of(FEW_STEPS * vector / (period * row_bytes), 1);
}

// The whole rows like `row` that one vector gets from one window.
static ptrdiff_t rows_per_window(const pyacl_axis *axis, const Stretch *row, ptrdiff_t vector) {
    const ptrdiff_t step = magnitude(axis->src_stride), extent = row->end - row->low;
    return extent > vector ? 0 : min_of(vector / row->bytes, step ? 1 + (vector - extent) / step : vector);
}

// Sets the program's rows and advance for rows like `row` along an axis. Returns false if overlapping steps would not
// pay: where they fill half a vector or all of it, or the axis is so short that its buffered end would outweigh them.
static bool size_steps(PickProgram *program, const pyacl_axis *axis, const Stretch *row, const PickRequest *request) {
    enum { FEWEST_OVERLAPPING_STRETCHES = 3 };
    const int vector = request->kernels->vector_bytes;
    if (!request->overlaps || axis->length * row->bytes < FEW_STEPS * vector) {
        program->rows = rows_per_stretch(axis->length, row->bytes, vector);
        program->advance = vector;
        return true;
    }
    const ptrdiff_t rows_per_step = rows_per_window(axis, row, vector);
    program->rows = FEW_STEPS * rows_per_step;
    program->advance = (int)(rows_per_step * row->bytes);
    return 2 * program->advance > vector && program->advance < vector &&
           axis->length >= FEWEST_OVERLAPPING_STRETCHES * program->rows;
}

static void repeat_stretch(Stretch *stretch, ptrdiff_t times, ptrdiff_t src_stride) {
    const ptrdiff_t row_bytes = stretch->bytes;
    assert(times * row_bytes <= MAX_STRETCH);
    stretch->bytes = times * row_bytes;
    for (ptrdiff_t i = row_bytes; i < times * row_bytes; i++)
        stretch->sources[i] = stretch->sources[i - row_bytes] + src_stride;
    stretch->low += (times - 1) * min_of(src_stride, 0);
    stretch->end += (times - 1) * max_of(src_stride, 0);
}

// Grows one item, axis by axis, until it fills a vector. Returns the last axis, or -1.
static int trace_stretch(PickProgram *program, Stretch *stretch, const PickRequest *request) {
    stretch->bytes = request->item_bytes;
    stretch->low = 0;
    stretch->end = request->item_bytes;
    for (ptrdiff_t i = 0; i < request->item_bytes; i++)
        stretch->sources[i] = i;
    for (int index = 0; index < request->rank && request->axes[index].dst_stride == stretch->bytes; index++) {
        const bool pays = size_steps(program, &request->axes[index], stretch, request);
        if (!pays)
            break;
        repeat_stretch(stretch, program->rows, request->axes[index].src_stride);
        if (stretch->bytes >= request->kernels->vector_bytes)
            return index;
    }
    return -1;
}

// The bytes of a vector that one window fills at a time.
typedef struct {
    const ptrdiff_t *sources;
    int count;
} Part;

static Part part_of(const PickProgram *program, const Stretch *stretch, int step, int side, int width) {
    const ptrdiff_t start = min_of(step * program->advance, stretch->bytes - program->advance);
    return (Part){.sources = stretch->sources + start + side * width, .count = (int)min_of(program->advance, width)};
}

// The lowest source from `covered` on, or PTRDIFF_MAX.
static ptrdiff_t lowest_source(Part part, ptrdiff_t covered) {
    ptrdiff_t lowest = PTRDIFF_MAX;
    for (int i = 0; i < part.count; i++)
        lowest = min_of(lowest, part.sources[i] >= covered ? part.sources[i] : PTRDIFF_MAX);
    return lowest;
}

// Windows cover a part from its lowest source upwards. The count stops beyond `most`.
static int count_windows(Part part, int width, int most) {
    int count = 0;
    ptrdiff_t lowest = lowest_source(part, PTRDIFF_MIN);
    for (; lowest != PTRDIFF_MAX && count <= most; count++)
        lowest = lowest_source(part, lowest + width);
    return count;
}

// A window that would reach beyond the stretch's source moves back. Those that the part does not need pick nothing.
static void write_windows(PickProgram *program, const Stretch *stretch, int step, int side,
                          const LayoutKernels *kernels) {
    const int vector = kernels->vector_bytes, width = kernels->window_bytes;
    const Part part = part_of(program, stretch, step, side, width);
    ptrdiff_t lowest = lowest_source(part, PTRDIFF_MIN);
    for (int pick = step * program->picks; pick < (step + 1) * program->picks; pick++) {
        const ptrdiff_t start = min_of(lowest, stretch->end - width);
        uint8_t *controls = program->controls + pick * vector + side * width;
        program->windows[pick * (vector / width) + side] = start;
        for (int i = 0; i < width; i++) {
            const bool is_picked = i < part.count && part.sources[i] >= lowest && part.sources[i] < start + width;
            controls[i] = is_picked ? (uint8_t)(part.sources[i] - start) : NOT_PICKED;
        }
        lowest = lowest_source(part, start + width);
    }
}

int compile_picks(PickProgram *program, const PickRequest *request) {
    const int vector = request->kernels->vector_bytes, width = request->kernels->window_bytes;
    Stretch stretch;
    const int axis = trace_stretch(program, &stretch, request);
    if (axis < 0 || stretch.end - stretch.low < width || request->overlaps != (program->advance < vector))
        return -1;
    program->bytes = stretch.bytes;
    program->steps = (int)ceil_div(stretch.bytes, program->advance);
    program->picks = 0;
    const int most = (int)min_of(request->most_picks, MAX_PICK_BYTES / (program->steps * vector));
    for (int step = 0; step < program->steps; step++) {
        for (int side = 0; side < vector / width; side++) {
            const int windows = count_windows(part_of(program, &stretch, step, side, width), width, most);
            if (windows > most)
                return -1;
            program->picks = (int)max_of(program->picks, windows);
        }
    }
    for (int step = 0; step < program->steps; step++)
        for (int side = 0; side < vector / width; side++)
            write_windows(program, &stretch, step, side, request->kernels);
    return axis;
}
