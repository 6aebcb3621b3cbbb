// The weighed samplers. Their stages take the channel count as a variable and meet in memory, since a pixel has so
// many taps that this costs little. Only the tent filter has kernels for single kinds of pixel.
#include "warp/store_vector.h"
#include "warp/weighed_columns_vector.h"

INLINE void weights_of_pixels(vr x, vr y, const Filter *filter, bool single, Weights *weights) {
    if (filter->taps == 8) {
        lanczos_lanes(x, y, 4, single, weights);
    } else if (filter->taps == 6) {
        lanczos_lanes(x, y, 3, single, weights);
    } else {
        lane_weights(x, filter->keys_a, filter->taps, single, weights->across);
        lane_weights(y, filter->keys_a, filter->taps, single, weights->down);
    }
}

enum { MOST_VECTORS = 2 * PIXEL_STEP / LANES }; // of one step

// A weight is a long chain of dependent steps, so those of many pixels are found at once.
INLINE void weights_of_step(const Taps *t, ptrdiff_t first, int count, bool single, Weights *weights) {
    const Filter filter = *t->filter;
    const Fractions fractions = t->fractions;
    NO_UNROLL for (int k = 0; k < count; k += real_lanes(single), weights++) {
        const vr y = single ? vi_load(fractions.float_y + first + k) : vi_load(fractions.double_y + first + k);
        const vr x = single ? vi_load(fractions.float_x + first + k) : vi_load(fractions.double_x + first + k);
        weights_of_pixels(x, y, &filter, single, weights);
    }
}

static NOINLINE void find_weights(const Taps *t, ptrdiff_t first, int count, Weights weights[MOST_VECTORS]) {
    if (is_single(t->pixel.type))
        weights_of_step(t, first, count, true, weights);
    else
        weights_of_step(t, first, count, false, weights);
}

// ---- Packed pixels: a lane per pixel

INLINE Runs runs_from(const Taps *t, ptrdiff_t first) {
    return (Runs){.base = t->footprint.base,
                  .row_stride = t->footprint.row_stride,
                  .offsets = t->addresses.offsets + first,
                  .bytes = t->filter->taps * bytes_of(t->pixel)};
}

INLINE void store_values(uint8_t *dst, const vr *values, pyacl_type type, int channels, bool in_range) {
    vi items[MAX_PACKED_CHANNELS];
    UNROLL for (int c = 0; c < channels; c++) items[c] = vf_encode(vf_from_bits(values[c]), type, in_range);
    store_channels(dst, items, type_bytes(type), channels);
}

INLINE void store_pixels(uint8_t *dst, const vr *values, pyacl_type type, int channels) {
    if (type == PYACL_F64) {
        vi_store(dst, values[0]);
        return;
    }
    if (is_word(type)) {
        NO_UNROLL for (int c = 0; c < channels; c++) store_words(dst + 4 * c, 4 * channels, values[c], type);
        return;
    }
    switch (channels) {
    case 1: store_values(dst, values, type, 1, false); break;
    case 2: store_values(dst, values, type, 2, false); break;
    case 3: store_values(dst, values, type, 3, false); break;
    default: store_values(dst, values, type, 4, false);
    }
}

INLINE void lanczos_values(const Taps *t, ptrdiff_t first, const Weights *weights, pyacl_type type, int taps,
                           bool careful, Watch *watch, vr *values) {
    const bool single = is_single(type);
    const int channels = t->pixel.channels, own = taps_before(taps);
    Columns columns;
    if (type == PYACL_U8)
        byte_columns(runs_from(t, first), weights->down, taps, &columns);
    else if (takes_spans(type))
        columns_by_spans(runs_from(t, first), weights->down, taps, type, careful, watch, columns.values);
    else
        columns_by_quads(runs_from(t, first), weights->down, taps, type, careful, watch, columns.values);
    NO_UNROLL for (int c = 0; c < channels; c++) {
        Line line = begin_line(columns.values[own * channels + c], single);
        if (unrolls(type, careful))
            UNROLL for (int j = 0; j < taps; j++)
                extend_line(&line, columns.values[j * channels + c], weights->across[j], j == own, false, single);
        else
            NO_UNROLL for (int j = 0; j < taps; j++)
                extend_line(&line, columns.values[j * channels + c], weights->across[j], j == own, careful, single);
        const vr value = end_line(line, careful, single);
        values[c] = type == PYACL_U8 ? vr_mul(value, vr_set(1.0 / BYTE_WEIGHT_ONE, true), true) : value;
        if (is_float(type))
            watch_result(watch, value, single);
    }
}

INLINE Watch lanczos_lobes(const Taps *t, ptrdiff_t first, const Weights *weights, pyacl_type type, bool careful,
                           vr *values) {
    Watch watch = new_watch();
    if (!unrolls(type, careful))
        lanczos_values(t, first, weights, type, t->filter->taps, careful, &watch, values);
    else if (t->filter->taps == 6)
        lanczos_values(t, first, weights, type, 6, careful, &watch, values);
    else
        lanczos_values(t, first, weights, type, 8, careful, &watch, values);
    return watch;
}

INLINE Watch present_values(const Taps *t, ptrdiff_t first, const Weights *weights, pyacl_type type, Nodata nodata,
                            vr *values) {
    const bool single = is_single(type);
    const int channels = t->pixel.channels, taps = t->filter->taps;
    Watch watch = new_watch();
    Columns columns;
    present_columns(runs_from(t, first), weights->down, taps, type, nodata, &columns);
    NO_UNROLL for (int c = 0; c < channels; c++) {
        Means all = {0};
        NO_UNROLL for (int j = 0; j < taps; j++) {
            const int i = j * channels + c;
            const Means column = weighted_means(
                (Means){.anchor = columns.values[i], .change = columns.changes[i], .weight = columns.weights[i]},
                weights->across[j], single);
            all = j ? joined_lanes(all, column, single) : column;
        }
        values[c] = end_means(all, taps, nodata, &watch, single);
    }
    return watch;
}

// Lanczos is quick up to the first result that is not finite, and careful for the rest of the tile.
INLINE void packed_as(const Taps *t, pyacl_type type) {
    const bool single = is_single(type);
    const int pixel_bytes = bytes_of(t->pixel);
    const Nodata nodata = nodata_of(t, single);
    vr values[MAX_PACKED_CHANNELS] = {0};
    bool careful = false;
    for (Step step = first_step(&t->results); step.row < t->results.height;
         step = next_step(step, &t->results, pixel_bytes, 1)) {
        prefetch_for_step(t, step, 1, pixel_bytes);
        const int count = (int)min_of(PIXEL_STEP, t->results.width - step.column);
        Weights all[MOST_VECTORS];
        find_weights(t, step.pixel, count, all);
        NO_UNROLL for (int k = 0; k < count; k += real_lanes(single)) {
            const ptrdiff_t first = step.pixel + k;
            const Weights *weights = &all[k / real_lanes(single)];
            Watch watch = new_watch();
            if (t->nodata) {
                watch = present_values(t, first, weights, type, nodata, values);
            } else if (!careful) {
                watch = lanczos_lobes(t, first, weights, type, false, values);
                careful = is_float(type) && saw_non_finite(&watch);
            }
            if (is_float(type) && careful)
                watch = lanczos_lobes(t, first, weights, type, true, values);
            store_pixels(step.dst + k * pixel_bytes, values, type, t->pixel.channels);
            if (is_float(type) && (t->nodata || saw_huge_tap(&watch, single)))
                mend_pixels(t, first, &watch, single, step.dst + k * pixel_bytes);
        }
    }
}

// ---- Pixels of up to 4 bytes, with a tent filter and nodata

INLINE vr tent_value(vi rows[2][2], int channel, const vr *wx, const vr *wy, pyacl_type type, int channels,
                     Nodata nodata, Watch *watch) {
    const int size = type_bytes(type);
    Means columns[2];
    UNROLL for (int j = 0; j < 2; j++) {
        const int byte = (j * channels + channel) * size;
        Means taps[2];
        UNROLL for (int k = 0; k < 2; k++) taps[k] =
            means_of_tap(decode_part(rows[k][byte / 4], byte % 4 / size, type), wy[k], nodata, true);
        columns[j] = weighted_means(joined_lanes(taps[0], taps[1], true), wx[j], true);
    }
    return end_means(joined_lanes(columns[0], columns[1], true), 2, nodata, watch, true);
}

INLINE void tent_with(const Taps *given, pyacl_type type, int channels, bool is_nan) {
    const Taps t = *given;
    const int pixel_bytes = channels * type_bytes(type), words = (2 * pixel_bytes + 3) / 4;
    const Nodata nodata = {.value = nodata_of(&t, true).value, .is_nan = is_nan};
    for (Step step = first_step(&t.results); step.row < t.results.height;
         step = next_step(step, &t.results, pixel_bytes, 1)) {
        prefetch_for_step(&t, step, 1, pixel_bytes);
        NO_UNROLL for (int k = 0; k < PIXEL_STEP; k += LANES) {
            const ptrdiff_t first = step.pixel + k;
            vi rows[2][2];
            vr wx[MAX_TAPS], wy[MAX_TAPS], values[MAX_PACKED_CHANNELS];
            Watch watch = new_watch();
            UNROLL for (int row = 0; row < 2; row++)
                gather_words(unforeseen(t.footprint.base + row * t.footprint.row_stride), t.addresses.offsets + first,
                             words, rows[row]);
            lane_weights(vi_load(t.fractions.float_x + first), 0, 2, true, wx);
            lane_weights(vi_load(t.fractions.float_y + first), 0, 2, true, wy);
            UNROLL for (int c = 0; c < channels; c++) values[c] =
                tent_value(rows, c, wx, wy, type, channels, nodata, &watch);
            store_values(step.dst + k * pixel_bytes, values, type, channels, true);
            if (is_float(type))
                mend_pixels(given, first, &watch, true, step.dst + k * pixel_bytes);
        }
    }
}

static void tent_u8(const Taps *t) { tent_with(t, PYACL_U8, 1, false); }
static void tent_u8_3(const Taps *t) { tent_with(t, PYACL_U8, 3, false); }
static void tent_u8_4(const Taps *t) { tent_with(t, PYACL_U8, 4, false); }
static void tent_u16(const Taps *t) { tent_with(t, PYACL_U16, 1, false); }
static void tent_i16(const Taps *t) { tent_with(t, PYACL_I16, 1, false); }
static void tent_f32(const Taps *t) { tent_with(t, PYACL_F32, 1, false); }
static void tent_f32_nan(const Taps *t) { tent_with(t, PYACL_F32, 1, true); }

// These are the usual pixels whose two taps would leave most of a quad unused. Returns NULL for the others.
static Sampler *tent_sampler(const Taps *t) {
    const int channels = t->pixel.channels;
    if (t->pixel.type == PYACL_U8)
        return channels == 1 ? tent_u8 : channels == 3 ? tent_u8_3 : channels == 4 ? tent_u8_4 : NULL;
    if (channels > 1)
        return NULL;
    if (t->pixel.type == PYACL_F32)
        return nodata_of(t, true).is_nan ? tent_f32_nan : tent_f32;
    return t->pixel.type == PYACL_U16 ? tent_u16 : t->pixel.type == PYACL_I16 ? tent_i16 : NULL;
}

// ---- Deep pixels: a lane per channel

INLINE vr load_channels(const uint8_t *p, pyacl_type type) {
    return is_word(type) ? words_to_doubles(vi_weave(vi_load(p)), type) : vr_load_as(p, type);
}

// The weights of one pixel, in every lane.
INLINE void spread_weights(const Weights *all, int lane, int taps, bool single, Weights *one) {
    const pyacl_type type = single ? PYACL_F32 : PYACL_F64;
    NO_UNROLL for (int k = 0; k < taps; k++) {
        one->across[k] = vr_set(load_number((const uint8_t *)&all->across[k] + lane * type_bytes(type), type), single);
        one->down[k] = vr_set(load_number((const uint8_t *)&all->down[k] + lane * type_bytes(type), type), single);
    }
}

INLINE vr deep_lanczos(const Taps *t, const uint8_t *first, const Weights *weights, pyacl_type type, bool careful,
                       Watch *watch) {
    const bool single = is_single(type);
    const int taps = t->filter->taps, own = taps_before(taps);
    vr columns[MAX_LANCZOS_TAPS] = {0};
    NO_UNROLL for (int j = 0; j < taps; j += 2) { // two chains of sums at a time
        const uint8_t *column = first + j * t->footprint.pixel_stride;
        Line lines[2];
        UNROLL for (int i = 0; i < 2; i++) lines[i] = begin_line(
            load_channels(column + own * t->footprint.row_stride + i * t->footprint.pixel_stride, type), single);
        NO_UNROLL for (int k = 0; k < taps; k++) UNROLL for (int i = 0; i < 2; i++) {
            const vr tap = load_channels(column + k * t->footprint.row_stride + i * t->footprint.pixel_stride, type);
            extend_line(&lines[i], tap, weights->down[k], k == own, careful, single);
            if (careful)
                watch_tap(watch, tap, single);
        }
        UNROLL for (int i = 0; i < 2; i++) columns[j + i] = end_line(lines[i], careful, single);
    }
    Line line = begin_line(columns[own], single);
    NO_UNROLL for (int j = 0; j < taps; j++)
        extend_line(&line, columns[j], weights->across[j], j == own, careful, single);
    const vr value = end_line(line, careful, single);
    watch_result(watch, value, single);
    return value;
}

INLINE vr deep_present(const Taps *t, const uint8_t *first, const Weights *weights, pyacl_type type, Nodata nodata,
                       Watch *watch) {
    const bool single = is_single(type);
    const int taps = t->filter->taps;
    nodata.is_nan &= is_float(type);
    Means all = {0};
    NO_UNROLL for (int j = 0; j < taps; j++) {
        const uint8_t *top = first + j * t->footprint.pixel_stride;
        Means column = means_of_tap(load_channels(top, type), weights->down[0], nodata, single);
        NO_UNROLL for (int k = 1; k < taps; k++) {
            const vr tap = load_channels(top + k * t->footprint.row_stride, type);
            column = joined_lanes(column, means_of_tap(tap, weights->down[k], nodata, single), single);
        }
        column = weighted_means(column, weights->across[j], single);
        all = j ? joined_lanes(all, column, single) : column;
    }
    return end_means(all, taps, nodata, watch, single);
}

// Whether a value of one of the first `count` lanes was not finite. Any others belong to the next pixel.
INLINE bool any_non_finite(const Watch *watch, int count, bool single) {
    return non_finite_lanes(watch) & first_bits(single ? count : 2 * count);
}

// The last vector of a pixel moves back to end with it. A pixel shorter than a vector runs on instead.
INLINE void deep_pixel(const Taps *t, ptrdiff_t pixel, const Weights *weights, pyacl_type type, Nodata nodata,
                       uint8_t *dst) {
    const bool single = is_single(type);
    const int channels = t->pixel.channels;
    bool needs_mending = false;
    for (ptrdiff_t c = 0; c < channels; c = next_block(c, real_lanes(single), channels)) {
        const uint8_t *first = t->footprint.base + t->addresses.offsets[pixel] + c * type_bytes(type);
        Watch watch = new_watch();
        vr value = t->nodata ? deep_present(t, first, weights, type, nodata, &watch)
                             : deep_lanczos(t, first, weights, type, false, &watch);
        if (is_float(type) && any_non_finite(&watch, channels, single)) {
            if (!t->nodata)
                value = deep_lanczos(t, first, weights, type, true, &watch);
            needs_mending |= t->nodata || saw_huge_tap(&watch, single);
        }
        if (is_word(type))
            store_words(dst + 4 * c, 4, value, type);
        else
            vr_store_as(dst + c * type_bytes(type), value, type);
    }
    if (needs_mending)
        weigh_pixel(t, pixel, dst);
}

INLINE void deep_as(const Taps *t, pyacl_type type) {
    const bool single = is_single(type);
    const Nodata nodata = nodata_of(t, single);
    for (Step step = first_step(&t->results); step.row < t->results.height;
         step = next_step(step, &t->results, t->results.pixel_stride, 1)) {
        prefetch_for_step(t, step, 1, bytes_of(t->pixel));
        const int count = (int)min_of(PIXEL_STEP, t->results.width - step.column);
        Weights all[MOST_VECTORS], one;
        find_weights(t, step.pixel, count, all);
        for (int i = 0; i < count; i++) {
            Weights *weights = &all[i / real_lanes(single)];
            if (type == PYACL_U8 && !t->nodata && i % LANES == 0)
                NO_UNROLL for (int k = 0; k < t->filter->taps; k++) weights->down[k] =
                    vf_bits(vf_mul(vf_from_int(byte_weight(weights->down[k])), vf_set(1.0f / BYTE_WEIGHT_ONE)));
            spread_weights(weights, i % real_lanes(single), t->filter->taps, single, &one);
            deep_pixel(t, step.pixel + i, &one, type, nodata, step.dst + i * t->results.pixel_stride);
        }
    }
}

// ---- Picking one

// One function per type keeps register allocation, and compile time, local.
#define SAMPLERS(type)                                                                                                 \
    static void packed_##type(const Taps *taps) { packed_as(taps, PYACL_##type); }                                     \
    static void deep_##type(const Taps *taps) { deep_as(taps, PYACL_##type); }
#define PACKED_NAME(type) [PYACL_##type] = packed_##type,
#define DEEP_NAME(type) [PYACL_##type] = deep_##type,
#define FOR_EACH_TYPE(action)                                                                                          \
    action(U8) action(I8) action(U16) action(I16) action(F16) action(F32) action(U32) action(I32) action(F64)

FOR_EACH_TYPE(SAMPLERS)

static void weighed_packed(const Taps *taps) {
    static Sampler *const samplers[PYACL_F64 + 1] = {FOR_EACH_TYPE(PACKED_NAME)};
    assert(taps->footprint.pixel_stride == bytes_of(taps->pixel) &&
           taps->results.pixel_stride == bytes_of(taps->pixel));
    Sampler *const tent = taps->filter->kind == TENT_FILTER ? tent_sampler(taps) : NULL;
    assert(!taps->addresses.places);
    (tent ? tent : samplers[taps->pixel.type])(taps);
}

static void weighed_deep(const Taps *taps) {
    static Sampler *const samplers[PYACL_F64 + 1] = {FOR_EACH_TYPE(DEEP_NAME)};
    assert(!taps->addresses.places);
    samplers[taps->pixel.type](taps);
}

INSTALLER(weighed, ISA) {
    warp_kernels[isa].weighed_packed = weighed_packed;
    warp_kernels[isa].weighed_deep = weighed_deep;
}
