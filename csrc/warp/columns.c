#include "warp/columns.h"

#include <stdlib.h>

// What a table is built from.
typedef struct {
    int vector_bytes, window_bytes;
    ptrdiff_t last_window; // the highest offset at which a window, and those of its later words, end within the row
    int lane_offsets[8];   // of each byte of a lane from the lane's first tap, or -1 if the byte is not used
    int32_t *first_taps;   // of each value, in a source row
} Picker;

static void describe_lane(const ColumnTable *table, ptrdiff_t pixel_bytes, Picker *picker) {
    const int size = table->lane_bytes == 1 ? 1 : type_bytes(table->type);
    const int used = table->lane_bytes == 1 ? 1 : size * taps_per_word(table->type, table->filter->taps);
    for (int byte = 0; byte < table->lane_bytes; byte++)
        picker->lane_offsets[byte] = byte < used ? byte / size * (int)pixel_bytes + byte % size : -1;
}

// Covers the bytes of one window's worth of lanes with source windows, lowest first, and returns how many that took.
// It writes them and their controls a vector's worth apart, and gives up beyond MOST_PICKS.
static int cover(const ColumnTable *table, const Picker *picker, const int32_t *first_taps, ptrdiff_t *windows,
                 uint8_t *controls) {
    const int lanes = picker->window_bytes / table->lane_bytes;
    int32_t wanted[LONGEST_VECTOR];
    for (int lane = 0; lane < lanes; lane++)
        for (int byte = 0; byte < table->lane_bytes; byte++)
            wanted[lane * table->lane_bytes + byte] =
                picker->lane_offsets[byte] < 0 ? INT32_MAX : first_taps[lane] + picker->lane_offsets[byte];
    for (int picks = 0;; picks++) {
        int32_t lowest = INT32_MAX;
        for (int i = 0; i < picker->window_bytes; i++)
            lowest = wanted[i] < lowest ? wanted[i] : lowest;
        if (lowest == INT32_MAX || picks == MOST_PICKS)
            return lowest == INT32_MAX ? picks : picks + 1;
        const int32_t start = (int32_t)min_of(lowest, picker->last_window), end = start + picker->window_bytes;
        uint8_t *control = controls + picks * picker->vector_bytes;
        windows[picks * (picker->vector_bytes / picker->window_bytes)] = start;
        for (int i = 0; i < picker->window_bytes; i++) {
            control[i] = wanted[i] < end ? (uint8_t)(wanted[i] - start) : NOT_PICKED;
            wanted[i] = wanted[i] < end ? INT32_MAX : wanted[i];
        }
    }
}

// Fills windows and controls that have room for MOST_PICKS, and then closes up those that no vector needs.
static int plan_picks(const ColumnTable *table, const Picker *picker, ptrdiff_t *windows, uint8_t *controls) {
    const int lanes = picker->vector_bytes / table->lane_bytes,
              per_vector = picker->vector_bytes / picker->window_bytes;
    const ptrdiff_t window_step = MOST_PICKS * per_vector, control_step = MOST_PICKS * picker->vector_bytes;
    memset(windows, 0, (size_t)(table->vectors * window_step) * sizeof *windows);
    memset(controls, NOT_PICKED, (size_t)(table->vectors * control_step));
    int picks = 1;
    for (ptrdiff_t vector = 0; vector < table->vectors && picks <= MOST_PICKS; vector++) {
        for (int w = 0; w < per_vector; w++) {
            const int32_t *first_taps = picker->first_taps + first_value(table, vector, lanes) + w * lanes / per_vector;
            picks = (int)max_of(picks, cover(table, picker, first_taps, windows + vector * window_step + w,
                                             controls + vector * control_step + w * picker->window_bytes));
        }
    }
    for (ptrdiff_t vector = 1; vector < table->vectors && picks < MOST_PICKS; vector++) {
        memmove(windows + vector * picks * per_vector, windows + vector * window_step,
                (size_t)(picks * per_vector) * sizeof *windows);
        memmove(controls + vector * picks * picker->vector_bytes, controls + vector * control_step,
                (size_t)(picks * picker->vector_bytes));
    }
    return picks;
}

INLINE void spread_as(const double *per_pixel, ptrdiff_t width, ptrdiff_t channels, pyacl_type type,
                      uint8_t *per_value) {
    for (ptrdiff_t x = 0; x < width; x++) {
        Number number = {.f64 = per_pixel[x]};
        if (type == PYACL_F32)
            number.f32 = (float)per_pixel[x];
        else if (type != PYACL_F64)
            number.i32 = (int32_t)per_pixel[x] >> (type == PYACL_I16); // a tent filter takes 15 bits
        for (ptrdiff_t c = 0; c < channels; c++)
            memcpy(per_value + (x * channels + c) * type_bytes(type), &number, (size_t)type_bytes(type));
    }
}

// Gives every value its pixel's fraction, and the last vector those of the row's last values.
static void spread_fractions(const ColumnTable *table, const double *per_pixel, ptrdiff_t width, int vector_bytes,
                             uint8_t *fractions) {
    const ptrdiff_t channels = table->values / width;
    if (table->type == PYACL_F64)
        spread_as(per_pixel, width, channels, PYACL_F64, fractions);
    else if (table->type != PYACL_U8)
        spread_as(per_pixel, width, channels, PYACL_F32, fractions);
    else if (table->lane_bytes == 4)
        spread_as(per_pixel, width, channels, PYACL_I32, fractions);
    else
        spread_as(per_pixel, width, channels, PYACL_I16, fractions);
    memmove(fractions + (table->vectors - 1) * vector_bytes,
            fractions + table->values * table->lane_bytes - vector_bytes, (size_t)vector_bytes);
}

static bool is_shift(AxisPositions columns, ptrdiff_t width) {
    for (ptrdiff_t x = 1; x < width; x++)
        if (columns.cells[x] != columns.cells[0] + x)
            return false;
    return true;
}

void *build_column_table(const WarpJob *job, AxisPositions columns, ptrdiff_t width, ColumnTable *table) {
    const SeparableKernels *kernels = &job->kernels->separable;
    const pyacl_images *source = &job->source.images;
    const bool nearest = job->filter->kind == NEAREST_FILTER;
    const int taps = job->filter->taps, per_word = nearest ? 1 : taps_per_word(source->type, taps);
    const int lane_bytes = table_lane_bytes(source->type, job->filter->kind),
              lanes = kernels->vector_bytes / lane_bytes;
    const ptrdiff_t pixel_bytes = pass_pixel_bytes(job), value_bytes = nearest ? 1 : source->item_bytes;
    const ptrdiff_t per_pixel = pixel_bytes / value_bytes, values = width * per_pixel,
                    vectors = ceil_div(values, lanes);
    *table = (ColumnTable){.type = source->type,
                           .filter = job->filter,
                           .values = values,
                           .vectors = vectors,
                           .lane_bytes = lane_bytes,
                           .word_stride = per_word * pixel_bytes,
                           .first_tap = (columns.cells[0] - taps_before(taps)) * pixel_bytes,
                           .pixel_bytes = pixel_bytes};
    Picker picker = {.vector_bytes = kernels->vector_bytes,
                     .window_bytes = kernels->window_bytes,
                     .last_window = (source->width - (taps - per_word)) * pixel_bytes - kernels->window_bytes};
    if (values < lanes || picker.last_window < 0 || source->width * pixel_bytes >= INT32_MAX)
        return NULL;

    const ptrdiff_t row_bytes = vectors * kernels->vector_bytes,
                    window_count = MOST_PICKS * row_bytes / kernels->window_bytes;
    void *memory = malloc(
        (size_t)(CACHE_LINE + (1 + MOST_PICKS) * row_bytes + window_count * (ptrdiff_t)sizeof(ptrdiff_t) + 4 * values));
    if (!memory)
        return NULL;
    uint8_t *fractions = line_aligned(memory), *controls = fractions + row_bytes;
    ptrdiff_t *windows = (ptrdiff_t *)(controls + MOST_PICKS * row_bytes);
    if (!nearest)
        spread_fractions(table, columns.fractions, width, kernels->vector_bytes, fractions);
    table->windows = windows;
    table->controls = controls;
    table->fractions = fractions;
    if (!nearest && is_shift(columns, width) && take_route("warp.separable_shift", true))
        return memory;
    picker.first_taps = (int32_t *)(windows + window_count);
    for (ptrdiff_t x = 0; x < width; x++)
        for (ptrdiff_t i = 0; i < per_pixel; i++)
            picker.first_taps[x * per_pixel + i] =
                (int32_t)((columns.cells[x] - taps_before(taps)) * pixel_bytes + i * value_bytes);
    describe_lane(table, pixel_bytes, &picker);
    table->picks = plan_picks(table, &picker, windows, controls);
    if (table->picks > MOST_PICKS) {
        free(memory);
        return NULL;
    }
    return memory;
}
