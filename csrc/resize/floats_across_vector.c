// The horizontal pass in floating point. It is one loop, with four ways to bring taps into lanes.
#include "base/routes.h"
#include "resize/sums_vector.h"
#include "resize/windows_vector.h"

typedef enum {
    BY_WINDOWS,  // a lane per value, by shuffles
    BY_GATHERS,  // one channel: a lane per pixel, with a load for each
    BY_QUADS,    // up to four channels in float32: a quad per pixel
    BY_CHANNELS, // a vector per pixel, or several
} Feed;

// The constants of one kernel.
typedef struct {
    Feed feed;
    pyacl_type type;
    int channels;  // 0 for any number
    int group;     // taps that are loaded together: 2 or 4
    bool one_pair; // there are just two taps
} Variant;

INLINE ptrdiff_t pixels_per_step(Variant variant) {
    return variant.feed == BY_CHANNELS ? 1 : variant.feed == BY_QUADS ? QUADS : sum_lanes(variant.type);
}

// What the rows of one step share.
typedef struct {
    ptrdiff_t pixel, channel;
    int32_t offsets[LANES];
    StepPlaces places;
    const uint8_t *weights; // of the windows
    vi control;
} Step;

#define SPREAD_BY_QUAD(i, unused_a, unused_b) (i / 16 * 4 + i % 4)

INLINE vi load_weights(const ColumnFilter *filter, const Step *step, ptrdiff_t tap, Variant variant) {
    static const uint8_t spread_by_quad[64] = {BYTES64(SPREAD_BY_QUAD, 0, 0)};
    const uint8_t *weights =
        (const uint8_t *)filter->weights + (tap * filter->padded_pixels + step->pixel) * sum_bytes(variant.type);
    if (variant.feed == BY_WINDOWS)
        return vi_load(step->weights + tap * VECTOR_BYTES);
    if (variant.feed == BY_CHANNELS)
        return spread_weight(weights, variant.type);
    return variant.feed == BY_QUADS ? vi_shuffle(vi_repeat_quad(weights), vi_load(spread_by_quad)) : vi_load(weights);
}

// For a quad that begins with two pixels of 16-bit values: brings each channel's two taps into its lane.
#define PAIR_WORDS(i, channels, unused) (i / 4 * 2 + i % 2 + i % 4 / 2 * 2 * channels)
INLINE vi word_pairing(ptrdiff_t channels) {
    static const uint8_t controls[3][16] = {
        {BYTES16(PAIR_WORDS, 0, 2, 0)}, {BYTES16(PAIR_WORDS, 0, 3, 0)}, {BYTES16(PAIR_WORDS, 0, 4, 0)}};
    return vi_repeat_quad(controls[channels - 2]);
}

// `count` consecutive 32-bit words for each lane. A word is a float32 tap, or two 16-bit taps.
INLINE void load_words(const uint8_t *row, const Step *step, ptrdiff_t channels, int count, Variant variant,
                       vi *words) {
    if (variant.feed == BY_GATHERS) {
        gather_words(row, step->offsets, count, words);
        return;
    }
    UNROLL for (int k = 0; k < count; k++) {
        const uint8_t *taps = row + 4 * k * channels;
        words[k] = variant.feed == BY_WINDOWS ? pick_lanes(taps, &step->places, step->control)
                                              : vi_gather_quads(taps, step->offsets, 1);
        if (variant.feed == BY_QUADS && variant.type != PYACL_F32)
            words[k] = vi_shuffle(words[k], step->control);
    }
}

// A group of taps. `row` is as far along the source row as the first of them is from a pixel's first.
INLINE void load_taps(const uint8_t *row, const Step *step, ptrdiff_t channels, Variant variant, vi *taps) {
    const pyacl_type type = variant.type;
    if (variant.feed == BY_CHANNELS) {
        UNROLL for (int k = 0; k < variant.group; k++) taps[k] =
            load_lanes(row + step->offsets[0] + (k * channels + step->channel) * type_bytes(type), type);
    } else if (type == PYACL_F64) {
        const vi even = vi_gather_quads(row, step->offsets, 2), odd = vi_gather_quads(row, step->offsets + 1, 2);
        taps[0] = vi_zip_low(even, odd, 8);
        taps[1] = vi_zip_high(even, odd, 8);
    } else {
        const int per_word = 4 / type_bytes(type);
        vi words[4];
        load_words(row, step, channels, variant.group / per_word, variant, words);
        UNROLL for (int k = 0; k < variant.group; k++) taps[k] =
            vf_bits(vf_decode(words[k / per_word], k % per_word, type));
    }
}

INLINE void add_group(const ColumnFilter *filter, const RowPointers *rows, const Step *step, ptrdiff_t tap,
                      bool is_first, Variant variant, Sum *sums) {
    const pyacl_type type = variant.type;
    Weight weights[4];
    UNROLL for (int k = 0; k < variant.group; k++) weights[k] =
        any_weight(load_weights(filter, step, tap + k, variant), type);
    UNROLL for (int row = 0; row < ROWS_TOGETHER; row++) {
        vi taps[4];
        load_taps(rows->src[row] + tap * filter->channels * type_bytes(type), step, filter->channels, variant, taps);
        UNROLL for (int k = 0; k < variant.group; k++) {
            if (is_first && k == 0)
                sums[row] = begin_sum(taps[0], weights[0].value, type);
            else
                add_tap(&sums[row], taps[k], weights[k], type);
        }
    }
}

// Stores go in order, since each may run on into the next pixel.
INLINE void filter_step(const ColumnFilter *filter, const RowPointers *rows, const Step *step, Variant variant) {
    Sum sums[ROWS_TOGETHER];
    add_group(filter, rows, step, 0, true, variant, sums);
    for (ptrdiff_t tap = variant.group; !variant.one_pair && tap < filter->taps; tap += variant.group)
        add_group(filter, rows, step, tap, false, variant, sums);
    const ptrdiff_t size = sum_bytes(variant.type), pixel_bytes = filter->channels * size;
    const ptrdiff_t at = step->pixel * pixel_bytes + step->channel * size;
    UNROLL for (int row = 0; row < ROWS_TOGETHER; row++) {
        const vi results = sum_result(sums[row], filter->careful, variant.type);
        if (variant.feed == BY_QUADS && variant.channels == 3 && QUADS > 2)
            vi_store_12_per_quad(rows->dst[row] + at, results);
        else if (variant.feed == BY_QUADS && variant.channels < 4)
            UNROLL for (int q = 0; q < QUADS; q++) vi_store_quad(rows->dst[row] + at + q * pixel_bytes, results, q);
        else
            vi_store(rows->dst[row] + at, results);
    }
}

// A step is the next vector of values, which it counts as channels of the first pixel.
INLINE void filter_windows(ColumnFilter filter, RowPointers rows, Variant variant) {
    const ptrdiff_t step_bytes = (1 + (variant.one_pair ? 2 : filter.taps)) * VECTOR_BYTES;
    const ptrdiff_t end = ceil_div(filter.pixels * filter.channels, LANES);
    for (ptrdiff_t index = filter.first_pixel * filter.channels / LANES; index < end; index++) {
        const uint8_t *vectors = filter.arranged + index * step_bytes;
        const Step step = {.channel = index * LANES,
                           .places = step_places(&filter)[index],
                           .weights = vectors + VECTOR_BYTES,
                           .control = vi_load(vectors)};
        filter_step(&filter, &rows, &step, variant);
    }
}

INLINE void filter_pixels(ColumnFilter filter, RowPointers rows, Variant variant, bool careful) {
    filter.careful = careful;
    if (variant.feed == BY_WINDOWS) {
        filter_windows(filter, rows, variant);
        return;
    }
    const ptrdiff_t pixels = pixels_per_step(variant), channels = variant.feed == BY_CHANNELS ? filter.channels : 1;
    Step step = {.control = variant.feed == BY_QUADS ? word_pairing(filter.channels) : vi_set32(0)};
    for (step.pixel = filter.first_pixel; step.pixel < filter.pixels; step.pixel += pixels) {
        UNROLL for (int k = 0; k < pixels; k++) step.offsets[k] = filter.offsets[step.pixel + k];
        for (step.channel = 0; step.channel < channels; step.channel += sum_lanes(variant.type))
            filter_step(&filter, &rows, &step, variant);
    }
}

INLINE void filter_rows(ColumnFilter filter, RowPointers rows, Variant variant) {
    if (variant.channels)
        filter.channels = variant.channels;
    if (filter.careful && is_float(variant.type))
        filter_pixels(filter, rows, variant, true);
    else
        filter_pixels(filter, rows, variant, false);
}

INLINE void filter_taps(const ColumnFilter *filter, RowPointers rows, Variant variant) {
    const bool gathers_fours = variant.feed == BY_GATHERS && variant.type != PYACL_F64 && filter->taps % 4 == 0;
    Variant one_pair = variant, fours = variant;
    one_pair.one_pair = true;
    fours.group = 4;
    if (filter->taps == 2)
        filter_rows(*filter, rows, one_pair);
    else if (gathers_fours)
        filter_rows(*filter, rows, fours);
    else
        filter_rows(*filter, rows, variant);
}

INLINE void filter_by(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst, Feed feed,
                      int channels) {
    const RowPointers rows = row_pointers(src, dst, ROWS_TOGETHER);
    if (filter->type == PYACL_F64 && (feed == BY_GATHERS || feed == BY_CHANNELS))
        filter_taps(filter, rows, (Variant){.feed = feed, .type = PYACL_F64, .channels = channels, .group = 2});
    else if (filter->type == PYACL_U16)
        filter_taps(filter, rows, (Variant){.feed = feed, .type = PYACL_U16, .channels = channels, .group = 2});
    else if (filter->type == PYACL_I16)
        filter_taps(filter, rows, (Variant){.feed = feed, .type = PYACL_I16, .channels = channels, .group = 2});
    else
        filter_taps(filter, rows, (Variant){.feed = feed, .type = PYACL_F32, .channels = channels, .group = 2});
}

static void across_by_windows(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst) {
    if (filter->channels == 1)
        filter_by(filter, src, dst, BY_WINDOWS, 1);
    else if (filter->channels == 2)
        filter_by(filter, src, dst, BY_WINDOWS, 2);
    else
        filter_by(filter, src, dst, BY_WINDOWS, 3);
}

static void across_by_gathers(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst) {
    filter_by(filter, src, dst, BY_GATHERS, 1);
}

static void across_by_quads(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst) {
    if (filter->channels == 2)
        filter_by(filter, src, dst, BY_QUADS, 2);
    else if (filter->channels == 3)
        filter_by(filter, src, dst, BY_QUADS, 3);
    else
        filter_by(filter, src, dst, BY_QUADS, 4);
}

static void across_by_channels(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst) {
    filter_by(filter, src, dst, BY_CHANNELS, 0);
}

// Windows are full if the taps of neighbouring values lie no further apart than their lanes. Four channels fill a quad
// without them.
static bool arranges_windows(ColumnFilter *filter, uint8_t *room) {
    enum { ROWS_TO_REPAY = 32 }; // arranging each channel
    const double widest_scale = filter->channels == 1 ? 4.0 / type_bytes(filter->type) : 1;
    if (filter->channels > 3 || filter->scale > widest_scale ||
        !take_route("resize.float_windows", filter->rows >= ROWS_TO_REPAY * (double)filter->channels))
        return false;
    const Arrangement arrangement =
        filter->type == PYACL_F32 ? arrange_windows(filter, room, ONE_FLOAT) : arrange_windows(filter, room, WORD_PAIR);
    return arrangement == FULL_WINDOWS;
}

// That of the vector set before this one, if there is one.
static Arranger *narrower_arranger;

// A vector for each pixel is mostly waste, and straddles two lines, if the pixel would fit half of one.
static bool suits_narrower_vectors(const ColumnFilter *filter) {
    const bool fits_half = filter->channels > 1 && filter->channels <= sum_lanes(PYACL_F64) / 2;
    return VECTOR_BYTES == CACHE_LINE && narrower_arranger && filter->type == PYACL_F64 && fits_half;
}

static void arrange_floats(ColumnFilter *filter, uint8_t *room) {
    const bool single = filter->type != PYACL_F64, grey = filter->channels == 1;
    assert(filter->taps % 2 == 0 && filter->padded_pixels % PIXEL_GROUP == 0);
    if (suits_narrower_vectors(filter)) {
        narrower_arranger(filter, room);
    } else if (single && arranges_windows(filter, room)) {
        filter->across = across_by_windows;
    } else if (grey && take_route("resize.float_gathers", true)) {
        filter->across = across_by_gathers;
    } else if (!grey && single && filter->channels <= 4 && take_route("resize.float_quads", true)) {
        filter->across = across_by_quads;
        filter->read_bytes += 16 - 4 * filter->channels;
    } else {
        note_route("resize.float_channels");
        filter->across = across_by_channels;
        filter->read_bytes +=
            (round_up(filter->channels, sum_lanes(filter->type)) - filter->channels) * type_bytes(filter->type);
    }
}

INSTALLER(floats_across, ISA) {
    narrower_arranger = isa - 1 > SCALAR_ISA ? resize_kernels[isa - 1].arrange_floats : NULL;
    resize_kernels[isa].arrange_floats = arrange_floats;
}
