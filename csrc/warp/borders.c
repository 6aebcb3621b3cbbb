// The taps of border pixels are copied side by side into a patch, which the ordinary sampler then reads.
#include "warp/borders.h"

BorderRule border_rule(pyacl_border border, int64_t length) {
    switch (border) {
    case PYACL_EDGE: return (BorderRule){length, 0, 0, true};
    case PYACL_REFLECT: return (BorderRule){length, max_of(2 * length - 2, 1), 2 * length - 2, false};
    case PYACL_SYMMETRIC: return (BorderRule){length, 2 * length, 2 * length - 1, false};
    case PYACL_WRAP: return (BorderRule){length, length, 2 * length, false};
    default: return (BorderRule){length, 0, 0, false};
    }
}

// Where a tile's results lie. Dividing a pixel's number by the width is a product, exact within a tile.
typedef struct {
    uint8_t *first;
    ptrdiff_t step, gap;
    uint32_t reciprocal;
} Results;

INLINE Results results_of(const Taps *taps) {
    return (Results){taps->dst, taps->dst_step, taps->dst_stride - taps->width * taps->dst_step,
                     (1u << 20) / (uint32_t)taps->width + 1};
}

INLINE uint8_t *result_at(Results results, uint32_t pixel) {
    return results.first + pixel * results.step + (ptrdiff_t)(pixel * results.reciprocal >> 20) * results.gap;
}

INLINE void fill_sized(const Pass *pass, int count, const uint32_t *bits, ptrdiff_t bytes) {
    const Results results = results_of(&pass->taps);
    const uint8_t *fill = pass->fill;
    const ptrdiff_t fill_step = pass->fill_step;
    const bool by_runs = !fill_step && results.step == bytes && bytes <= 16;
    uint8_t run[32 * 16];
    for (int i = 0; i < 32 && by_runs; i++)
        memcpy(run + i * bytes, fill, (size_t)bytes);
    for (int first = 0; first < count; first += 32) {
        uint32_t word = bits ? bits[first / 32] : first_bits(count - first);
        if (word == UINT32_MAX && by_runs) {
            memcpy(result_at(results, (uint32_t)first), run, (size_t)(32 * bytes));
            continue;
        }
        for (; word; word &= word - 1) {
            const int pixel = first + lowest_bit(word);
            memcpy(result_at(results, (uint32_t)pixel), fill + pixel * fill_step, (size_t)bytes);
        }
    }
}

void fill_pixels(const Pass *pass, int count, const uint32_t *bits) {
#define FILL(bytes) fill_sized(pass, count, bits, bytes)
    SWITCH_PIXEL_BYTES(pass->taps.channels * pass->taps.item_bytes, FILL)
}

// ---- Staging. Tap (j, k) of the i-th listed pixel goes to patch + ((k * count + i) * taps + j) * pixel bytes.

// For any source and any cells.
static void stage_any(const Pass *pass, const Positions *positions, const uint16_t *pixels, int count, int taps,
                      uint8_t *patch) {
    const pyacl_images *source = &pass->source;
    const ptrdiff_t item = source->item_bytes, bytes = source->channels * item;
    const int before = (taps - 1) / 2;
    for (int i = 0; i < count; i++) {
        const int pixel = pixels[i];
        const int64_t x =
            positions->wide ? positions->wide_x[pixel] : positions->origin_x + cell_x(positions->cells[pixel]);
        const int64_t y =
            positions->wide ? positions->wide_y[pixel] : positions->origin_y + cell_y(positions->cells[pixel]);
        int64_t columns[MAX_TAPS];
        for (int j = 0; j < taps; j++)
            columns[j] = fold_index(x - before + j, pass->rule_x);
        for (int k = 0; k < taps; k++) {
            const int64_t row = fold_index(y - before + k, pass->rule_y);
            for (int j = 0; j < taps; j++) {
                uint8_t *to = patch + ((k * count + i) * taps + j) * bytes;
                if (row < 0 || columns[j] < 0) {
                    copy_small(to, pass->fill + pixel * pass->fill_step, bytes);
                    continue;
                }
                const uint8_t *from = pixel_address(source, 0, columns[j], row);
                for (ptrdiff_t c = 0; c < source->channels; c++) {
                    copy_small(to + c * item, from + c * source->channel_stride, item);
                    if (source->swapped)
                        reverse_bytes(to + c * item, item);
                }
            }
        }
    }
}

INLINE void copy_taps(const Pass *pass, const uint16_t *pixels, int count, int taps, bool fills, ptrdiff_t bytes,
                      BorderScratch *scratch) {
    const uint8_t *source = pass->source.data, *fill = pass->fill;
    const ptrdiff_t fill_step = pass->fill_step;
    for (int i = 0; i < count; i++) {
        ptrdiff_t columns[MAX_TAPS];
        UNROLL for (int j = 0; j < taps; j++) columns[j] = scratch->tap_x[j][i];
        for (int k = 0; k < taps; k++) {
            const ptrdiff_t row = scratch->tap_y[k][i];
            uint8_t *to = scratch->patch + (k * count + i) * taps * bytes;
            UNROLL for (int j = 0; j < taps; j++) {
                const ptrdiff_t offset = row + columns[j];
                const bool outside = fills && offset < OUTSIDE / 2;
                memcpy(to + j * bytes, (outside ? fill : source) + (outside ? pixels[i] * fill_step : offset),
                       (size_t)bytes);
            }
        }
    }
}

// Whether the fold kernel's limits hold, with offsets so far from OUTSIDE that a sum shows whether it had one.
static bool folds_in_32_bits(const Pass *pass, const Positions *positions) {
    const pyacl_images *source = &pass->source;
    const int64_t farthest = max_of(max_of(source->width, source->height),
                                    max_of(magnitude(positions->origin_x), magnitude(positions->origin_y)));
    return !positions->wide && !source->swapped && source->channel_stride == source->item_bytes && farthest < 1 << 21 &&
           source->width * magnitude(source->pixel_stride) + source->height * magnitude(source->row_stride) < 1 << 30;
}

static void stage_folded(const Pass *pass, const Positions *positions, const uint16_t *pixels, int count, int taps,
                         BorderScratch *scratch) {
    const int before = (taps - 1) / 2;
    for (int i = 0; i < count; i++)
        scratch->cells[i] = positions->cells[pixels[i]];
    pass->kernels->fold(scratch->cells, count, false, (int32_t)positions->origin_x - before, taps, pass->rule_x,
                        (int32_t)pass->source.pixel_stride, scratch->tap_x);
    pass->kernels->fold(scratch->cells, count, true, (int32_t)positions->origin_y - before, taps, pass->rule_y,
                        (int32_t)pass->source.row_stride, scratch->tap_y);
    const bool fills = leaves_outside(pass->rule_x) || leaves_outside(pass->rule_y);
#define COPY_TAPS(bytes)                                                                                               \
    if (taps == 2 && !fills)                                                                                           \
        copy_taps(pass, pixels, count, 2, false, bytes, scratch);                                                      \
    else if (taps == 2)                                                                                                \
        copy_taps(pass, pixels, count, 2, true, bytes, scratch);                                                       \
    else if (taps == 1)                                                                                                \
        copy_taps(pass, pixels, count, 1, true, bytes, scratch);                                                       \
    else                                                                                                               \
        copy_taps(pass, pixels, count, 4, true, bytes, scratch)
    SWITCH_PIXEL_BYTES(pass->taps.channels * pass->taps.item_bytes, COPY_TAPS)
}

static void gather_fractions(const Fractions *all, const uint16_t *pixels, int count, Precision precision,
                             Fractions *some) {
    if (precision == FIXED_FRACTION)
        for (int i = 0; i < count; i++)
            some->fixed[i] = all->fixed[pixels[i]];
    else if (precision == FLOAT_FRACTION)
        for (int i = 0; i < count; i++)
            some->floats.x[i] = all->floats.x[pixels[i]], some->floats.y[i] = all->floats.y[pixels[i]];
    else
        for (int i = 0; i < count; i++)
            some->doubles.x[i] = all->doubles.x[pixels[i]], some->doubles.y[i] = all->doubles.y[pixels[i]];
}

INLINE void scatter(Results results, const uint16_t *pixels, int count, const uint8_t *from, ptrdiff_t bytes) {
    for (int i = 0; i < count; i++)
        memcpy(result_at(results, pixels[i]), from + i * bytes, (size_t)bytes);
}

static void sample_listed(const Pass *pass, const Positions *positions, const uint16_t *pixels, int count,
                          BorderScratch *scratch) {
    const int taps = taps_per_axis(pass->taps.interpolation), pixel_bytes = pass->taps.channels * pass->taps.item_bytes;
    if (folds_in_32_bits(pass, positions))
        stage_folded(pass, positions, pixels, count, taps, scratch);
    else
        stage_any(pass, positions, pixels, count, taps, scratch->patch);
    const uint8_t *results = scratch->patch;
    if (taps > 1) {
        Taps staged = pass->taps;
        staged.upcoming = NULL, staged.windows = NULL;
        for (int i = 0, end = (int)round_up(count, PIXEL_STEP); i < end; i++)
            scratch->offsets[i] = (i < count ? i : 0) * taps * pixel_bytes;
        gather_fractions(positions->fractions, pixels, count, precision_for(staged.type, staged.interpolation),
                         &scratch->fractions);
        staged.base = scratch->patch, staged.offsets = scratch->offsets, staged.fractions = &scratch->fractions;
        staged.pixel_stride = staged.dst_step = pixel_bytes, staged.row_stride = count * taps * pixel_bytes;
        results = staged.dst = scratch->results, staged.width = count, staged.height = 1;
        pass->sampler(&staged);
    }
#define SCATTER(bytes) scatter(results_of(&pass->taps), pixels, count, results, bytes)
    SWITCH_PIXEL_BYTES(pixel_bytes, SCATTER)
}

void sample_border_pixels(const Pass *pass, const Positions *positions, const uint32_t *bits, BorderScratch *scratch) {
    int count = 0;
    for (int first = 0; first < positions->count; first += 32) {
        uint32_t word = bits[first / 32];
        if (word == UINT32_MAX) {
            for (int i = 0; i < 32; i++)
                scratch->pixels[count + i] = (uint16_t)(first + i);
            count += 32, word = 0;
        }
        for (; word; word &= word - 1)
            scratch->pixels[count++] = (uint16_t)(first + lowest_bit(word));
    }
    const int taps = taps_per_axis(pass->taps.interpolation);
    const int room = PATCH_BYTES / (taps * taps * pass->taps.channels * pass->taps.item_bytes);
    const int batch = room < PIXEL_STEP ? room : room / PIXEL_STEP * PIXEL_STEP;
    for (int first = 0; first < count; first += batch)
        sample_listed(pass, positions, scratch->pixels + first, (int)min_of(batch, count - first), scratch);
}
