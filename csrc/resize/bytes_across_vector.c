// The horizontal pass over 8-bit rows.
//
//   route            lanes                    taps
//   blend_windows    16 bits, a value each    two, from windows
//   blend_pixels     16 bits, a value each    two, from one load per pixel of 3 or 4 channels
//   byte_windows     32 bits, a value each    any number, from windows
//   byte_channels    32 bits, one pixel's     any number, from one load per tap
#include "base/routes.h"
#include "resize/windows_vector.h"

// ---- Two taps

// p + (q - p) * weight for the bytes (p, q) of each lane, which rounds just as the general sum does.
INLINE vi blend_pairs(vi pairs, vi weights, bool whole_levels) {
    _Static_assert(EXTRA_BITS == 6, "the primitives multiply by 64");
    const vi first = whole_levels ? vi_and(pairs, vi_set32(0x00FF00FF)) : vi_first_times64(pairs);
    const vi rise = whole_levels ? vi_sub16(vi_shift_right16(pairs, 8), first) : vi_rise_times64(pairs);
    return vi_add16(first, vi_mul_q15(rise, weights));
}

INLINE void blend_windows(ColumnFilter filter, RowPointers rows, bool full, bool whole_levels) {
    for (ptrdiff_t step = 0; step < filter.steps; step++) {
        const StepPlaces places = step_places(&filter)[step];
        const uint8_t *vectors = filter.arranged + 2 * step * VECTOR_BYTES;
        const vi control = vi_load(vectors), weights = vi_load(vectors + VECTOR_BYTES);
        UNROLL for (int row = 0; row < ROWS_TOGETHER; row++) {
            const vi pairs = pick_lanes(rows.src[row], &places, control);
            store_windows(rows.dst[row], &places, blend_pairs(pairs, weights, whole_levels), full);
        }
    }
}

INLINE void blend_windows_across(const ColumnFilter *filter, RowPointers rows, bool full) {
    if (filter->saturates)
        blend_windows(*filter, rows, full, true);
    else
        blend_windows(*filter, rows, full, false);
}

static void blend_full_windows(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst) {
    blend_windows_across(filter, row_pointers(src, dst, ROWS_TOGETHER), true);
}

static void blend_partial_windows(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst) {
    blend_windows_across(filter, row_pointers(src, dst, ROWS_TOGETHER), false);
}

// A quad takes two pixels, each with both of its taps in 8 bytes. This takes half of the rows, to spare registers.
INLINE void blend_pixels(ColumnFilter filter, RowPointers rows, int channels, bool whole_levels) {
    static const uint8_t pair_up[2][16] = {{0, 3, 1, 4, 2, 5, 8, 11, 9, 12, 10, 13},
                                           {0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13, 10, 14, 11, 15}};
    const vi control = vi_repeat_quad(pair_up[channels - 3]);
    for (ptrdiff_t i = 0; i < filter.pixels; i += 2 * QUADS) {
        int32_t offsets[LANES] = {0}; // where vi_gather64 looks for them
        UNROLL for (int k = 0; k < 2 * QUADS; k++) offsets[k / 2 * 4 + k % 2] = filter.offsets[i + k];
        const vi weights = vi_load(filter.arranged + 8 * i);
        UNROLL for (int row = 0; row < ROWS_TOGETHER / 2; row++) {
            const vi pairs = vi_shuffle(vi_gather64(rows.src[row], offsets), control);
            const vi results = blend_pairs(pairs, weights, whole_levels);
            uint8_t *dst = rows.dst[row] + 2 * channels * i;
            if (channels == 4)
                vi_store(dst, results);
            else
                UNROLL for (int q = 0; q < QUADS; q++) vi_store_quad(dst + 12 * q, results, q);
        }
    }
}

static void blend_pixels_across(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst) {
    for (int row = 0; row < ROWS_TOGETHER; row += ROWS_TOGETHER / 2) {
        const RowPointers rows = row_pointers(src + row, dst + row, ROWS_TOGETHER / 2);
        if (filter->channels == 3 && filter->saturates)
            blend_pixels(*filter, rows, 3, true);
        else if (filter->channels == 3)
            blend_pixels(*filter, rows, 3, false);
        else if (filter->saturates)
            blend_pixels(*filter, rows, 4, true);
        else
            blend_pixels(*filter, rows, 4, false);
    }
}

// Gives each lane of blend_pixels its weight.
static void arrange_blend_pixels(ColumnFilter *filter, uint8_t *room) {
    const int16_t *weights = filter->weights;
    const ptrdiff_t pixels = filter->pixels, second_pixel = 2 * filter->channels;
    assert(8 * filter->padded_pixels <= ARRANGED_BYTES);
    for (ptrdiff_t i = 0; i < pixels; i++) {
        const uint64_t four_times = (uint64_t)blend_weight(weights[2 * i + 1]) * 0x0001000100010001;
        memcpy(room + i / 2 * 16 + i % 2 * second_pixel, &four_times, sizeof four_times);
    }
    filter->arranged = room;
    filter->across = blend_pixels_across;
    filter->read_bytes += 8 - second_pixel;
}

// ---- Any number of taps

typedef struct {
    vi half, shift, lowest, highest;
} Rounding;

INLINE Rounding rounding_of(const ColumnFilter *filter) {
    return (Rounding){.half = vi_set32(1 << (filter->shift - 1)),
                      .shift = vi_shift_count(filter->shift),
                      .lowest = vi_set32(filter->saturates ? 0 : (int32_t)0x80008000),
                      .highest = vi_set32(filter->saturates ? 0x00FF00FF : 0x7FFF7FFF)};
}

// In each quad, the results of `first` and then those of `second`. The sums began at `half`.
INLINE vi pack_results(vi first, vi second, const Rounding *rounding) {
    const vi packed =
        vi_pack_i16(vi_shift_signed_by(first, rounding->shift), vi_shift_signed_by(second, rounding->shift));
    return vi_min16(vi_max16(packed, rounding->lowest), rounding->highest);
}

// Stores the low half of each quad, which has one row's results.
INLINE void store_half_windows(uint8_t *row, const StepPlaces *places, vi results) {
    store_windows(row, places, WINDOWS == 1 ? vi_unweave(results) : results, false);
}

INLINE void sum_windows(ColumnFilter filter, RowPointers rows, int pairs) {
    const Rounding rounding = rounding_of(&filter);
    const uint8_t *vectors = filter.arranged;
    for (ptrdiff_t step = 0; step < filter.steps; step++, vectors += (1 + pairs) * VECTOR_BYTES) {
        const StepPlaces places = step_places(&filter)[step];
        const vi control = vi_load(vectors);
        vi sums[ROWS_TOGETHER];
        UNROLL for (int row = 0; row < ROWS_TOGETHER; row++) sums[row] = rounding.half;
        StepPlaces taps = places;
        for (int pair = 0; pair < pairs; pair++) {
            const vi weights = vi_load(vectors + (1 + pair) * VECTOR_BYTES);
            UNROLL for (int row = 0; row < ROWS_TOGETHER; row++) sums[row] =
                vi_add32(sums[row], vi_dot16(pick_lanes(rows.src[row], &taps, control), weights));
            UNROLL for (int w = 0; w < WINDOWS; w++) taps.src[w] += 2 * (int32_t)filter.channels;
        }
        UNROLL for (int row = 0; row < ROWS_TOGETHER; row += 2) {
            const vi results = pack_results(sums[row], sums[row + 1], &rounding);
            store_half_windows(rows.dst[row], &places, results);
            store_half_windows(rows.dst[row + 1], &places, vi_zip_high(results, results, 8));
        }
    }
}

static void sum_windows_across(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst) {
    const RowPointers rows = row_pointers(src, dst, ROWS_TOGETHER);
    if (filter->taps == 4)
        sum_windows(*filter, rows, 2);
    else
        sum_windows(*filter, rows, filter->taps / 2);
}

static void sum_channels_across(const ColumnFilter *shared, const uint8_t *const *src, uint8_t *const *dst) {
    const ColumnFilter filter = *shared;
    const RowPointers rows = row_pointers(src, dst, ROWS_TOGETHER);
    const Rounding rounding = rounding_of(&filter);
    for (ptrdiff_t i = 0; i < filter.pixels; i++) {
        const uint8_t *weights = (const uint8_t *)filter.weights + 2 * i * filter.taps;
        for (ptrdiff_t c = 0; c < filter.channels; c += 2 * LANES) {
            vi sums[ROWS_TOGETHER][2];
            UNROLL for (int row = 0; row < ROWS_TOGETHER; row++) sums[row][0] = sums[row][1] = rounding.half;
            for (ptrdiff_t tap = 0; tap < filter.taps; tap += 2) {
                const ptrdiff_t at = filter.offsets[i] + tap * filter.channels + c;
                const vi pair = vi_set32(read32(weights + 2 * tap));
                UNROLL for (int row = 0; row < ROWS_TOGETHER; row++)
                    vi_add_weighted_rows(sums[row], vi_load_u8_as16(rows.src[row] + at),
                                         vi_load_u8_as16(rows.src[row] + at + filter.channels), pair);
            }
            UNROLL for (int row = 0; row < ROWS_TOGETHER; row++) vi_store(
                rows.dst[row] + 2 * (i * filter.channels + c), pack_results(sums[row][0], sums[row][1], &rounding));
        }
    }
}

// ---- The choice

// Windows win if each saves a load, and if there are enough rows to repay arranging them.
static bool pixels_beat_windows(const ColumnFilter *filter) {
    enum { ROWS_TO_REPAY = 128 };
    return filter->rows < ROWS_TO_REPAY || pixels_per_window(filter, 2 * filter->channels, 2 * filter->channels) < 2;
}

static void arrange_bytes(ColumnFilter *filter, uint8_t *room) {
    const ptrdiff_t channels = filter->channels;
    assert(filter->taps % 2 == 0);
    const bool has_colour_pixels = channels == 3 || channels == 4;
    if (filter->blends_two && has_colour_pixels && take_route("resize.blend_pixels", pixels_beat_windows(filter))) {
        arrange_blend_pixels(filter, room);
        return;
    }
    // A window must hold a value's pair of taps, and pays if it holds those of several.
    const bool pair_fits = channels < WINDOW_BYTES, windows_pay = 3 * channels <= 2 * WINDOW_BYTES;
    if (filter->blends_two && pair_fits && take_route("resize.blend_windows", windows_pay)) {
        const Arrangement arrangement = arrange_windows(filter, room, BYTE_PAIR);
        filter->across = arrangement == FULL_WINDOWS ? blend_full_windows : blend_partial_windows;
        if (arrangement != NOT_ARRANGED)
            return;
    }
    if (pair_fits && take_route("resize.byte_windows", windows_pay)) {
        filter->across = sum_windows_across;
        if (arrange_windows(filter, room, WIDE_PAIR) != NOT_ARRANGED)
            return;
    }
    note_route("resize.byte_channels");
    filter->across = sum_channels_across;
    filter->read_bytes += round_up(channels, 2 * LANES) - channels;
}

INSTALLER(bytes_across, ISA) { resize_kernels[isa].arrange_bytes = arrange_bytes; }
