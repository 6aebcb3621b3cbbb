// The first half of a weighed sampler for packed pixels: it blends down the columns of one vector of pixels.
//
// A row of a pixel's taps is a run of items, whatever channels those belong to. A quad takes 16 bytes of one pixel's
// run, and goes down the rows with that pixel's weights. Only the sums are then transposed, to a lane per pixel.
// Group g is the pixels whose lanes are the g-th of their quads.
#pragma once

#include "warp/weighed_vector.h"

enum { MOST_ITEMS = MAX_LANCZOS_TAPS * MAX_PACKED_CHANNELS }; // of a run

// A vector for each item of the run. With nodata all three arrays hold Means, and without it the first holds blends.
typedef struct {
    vr values[MOST_ITEMS], changes[MOST_ITEMS], weights[MOST_ITEMS];
} Columns;

// What it takes to find the runs of one vector of pixels.
typedef struct {
    const uint8_t *base;
    ptrdiff_t row_stride;
    const int32_t *offsets;
    int bytes;
} Runs;

INLINE int group_count(bool single) { return single ? 4 : 2; }

// The vectors of reals that a vector of a type's items decodes to.
INLINE int part_count(pyacl_type type) { return is_single(type) ? 4 / type_bytes(type) : 1; }

INLINE vr decode_part(vi quads, int part, pyacl_type type) {
    return is_single(type) ? vf_bits(vf_decode(quads, part, type)) : quads;
}

// Gives each quad the lane that it has in a group, throughout.
#define OF_GROUP(i, bytes, group) (group * bytes + i % bytes)
INLINE vi spreading(int group, bool single) {
    static const uint8_t controls[6][16] = {{BYTES16(OF_GROUP, 0, 4, 0)}, {BYTES16(OF_GROUP, 0, 4, 1)},
                                            {BYTES16(OF_GROUP, 0, 4, 2)}, {BYTES16(OF_GROUP, 0, 4, 3)},
                                            {BYTES16(OF_GROUP, 0, 8, 0)}, {BYTES16(OF_GROUP, 0, 8, 1)}};
    return vi_repeat_quad(controls[single ? group : 4 + group]);
}

INLINE vi load_group(Runs runs, int group, int row, int at, bool single) {
    const uint8_t *first = unforeseen(runs.base + row * runs.row_stride + at);
    return vi_gather_quads(first, runs.offsets + group, group_count(single));
}

// items[first + g * step] holds group g's quads, and then the g-th item of those quads for every pixel.
INLINE void transpose_groups(vr *items, int first, int step, bool single) {
    vi v[4];
    UNROLL for (int g = 0; g < group_count(single); g++) v[g] = items[first + g * step];
    zip_quads(v, group_count(single), single ? 4 : 8);
    UNROLL for (int g = 0; g < group_count(single); g++) items[first + g * step] = v[g];
}

INLINE void transpose_items(vr *items, int bytes, pyacl_type type) {
    NO_UNROLL for (int at = 0; at < bytes; at += 16) NO_UNROLL for (int part = 0; part < part_count(type); part++)
        transpose_groups(items, at / type_bytes(type) + part, part_count(type), is_single(type));
}

// Whether the loops over a line of taps are unrolled, and so compiled for each number of them.
INLINE bool unrolls(pyacl_type type, bool careful) { return !careful && type != PYACL_I8 && type != PYACL_F16; }

INLINE void extend_lines(Line *lines, vi row, vr weight, bool is_own, pyacl_type type, bool careful, Watch *watch) {
    UNROLL for (int part = 0; part < part_count(type); part++) {
        const vr tap = decode_part(row, part, type);
        extend_line(&lines[part], tap, weight, is_own, careful, is_single(type));
        if (careful && type != PYACL_F16)
            watch_tap(watch, tap, is_single(type));
    }
}

INLINE void whole_columns(Runs runs, const vr *down, int taps, pyacl_type type, bool careful, Watch *watch,
                          Columns *columns) {
    const bool single = is_single(type);
    const int parts = part_count(type), own = taps_before(taps);
    NO_UNROLL for (int group = 0; group < group_count(single); group++) {
        const vi spread = spreading(group, single);
        NO_UNROLL for (int at = 0; at < runs.bytes; at += 16) {
            const vi own_row = load_group(runs, group, own, at, single);
            Line lines[4];
            UNROLL for (int part = 0; part < parts; part++) lines[part] =
                begin_line(decode_part(own_row, part, type), single);
            if (unrolls(type, careful)) {
                UNROLL for (int k = 0; k < taps; k++) if (k != own)
                    extend_lines(lines, load_group(runs, group, k, at, single), vi_shuffle(down[k], spread), false,
                                 type, false, watch);
            } else {
                NO_UNROLL for (int k = 0; k < taps; k++)
                    extend_lines(lines, load_group(runs, group, k, at, single), vi_shuffle(down[k], spread), k == own,
                                 type, careful, watch);
            }
            UNROLL for (int part = 0; part < parts; part++)
                columns->values[at / type_bytes(type) + group * parts + part] = end_line(lines[part], careful, single);
        }
    }
    transpose_items(columns->values, runs.bytes, type);
}

// Eight items of two rows, each with its weight:   a0 a1 ..  and  b0 b1 ..  ->  a0 b0 a1 b1 ..  ->  a0 . b0 . a1 . b1 .
INLINE void add_byte_pairs(vi sums[2], vi pairs, vi weights) {
    const vi zero = vi_set32(0);
    sums[0] = vi_add32(sums[0], vi_dot16(vi_zip_low(pairs, zero, 1), weights));
    sums[1] = vi_add32(sums[1], vi_dot16(vi_zip_high(pairs, zero, 1), weights));
}

// One group's sums for one or both `halves` of a quad.
INLINE void add_byte_rows(Runs runs, int group, int at, const vi *w, int taps, int halves, vr *items) {
    vi sums[4] = {vi_set32(0), vi_set32(0), vi_set32(0), vi_set32(0)};
    UNROLL for (int k = 0; k < taps; k += 2) {
        const vi top = load_group(runs, group, k, at, true), bottom = load_group(runs, group, k + 1, at, true);
        add_byte_pairs(sums, vi_zip_low(top, bottom, 1), w[k / 2]);
        if (halves == 2)
            add_byte_pairs(sums + 2, vi_zip_high(top, bottom, 1), w[k / 2]);
    }
    UNROLL for (int i = 0; i < 2 * halves; i++) items[at + 4 * i + group] = vf_bits(vf_from_int(sums[i]));
}

// whole_columns for uint8, times BYTE_WEIGHT_ONE.
INLINE void byte_columns(Runs runs, const vr *down, int taps, Columns *columns) {
    vi fixed[MAX_LANCZOS_TAPS], pairs[MAX_LANCZOS_TAPS / 2], rest = vi_set32(BYTE_WEIGHT_ONE);
    UNROLL for (int k = 0; k < taps; k++) {
        fixed[k] = byte_weight(down[k]);
        rest = k == taps_before(taps) ? rest : vi_sub32(rest, fixed[k]);
    }
    fixed[taps_before(taps)] = rest;
    UNROLL for (int k = 0; k < taps; k += 2) pairs[k / 2] = vi_pair(fixed[k], fixed[k + 1]);
    NO_UNROLL for (int group = 0; group < 4; group++) {
        vi w[MAX_LANCZOS_TAPS / 2];
        UNROLL for (int k = 0; k < taps / 2; k++) w[k] = vi_shuffle(pairs[k], spreading(group, true));
        int at = 0;
        NO_UNROLL for (; at + 8 < runs.bytes; at += 16) add_byte_rows(runs, group, at, w, taps, 2, columns->values);
        if (at < runs.bytes)
            add_byte_rows(runs, group, at, w, taps, 1, columns->values);
    }
    NO_UNROLL for (int at = 0; at < runs.bytes; at += 4) transpose_groups(columns->values, at, 1, true);
}

INLINE void present_columns(Runs runs, const vr *down, int taps, pyacl_type type, Nodata nodata, Columns *columns) {
    const bool single = is_single(type);
    const int parts = part_count(type);
    nodata.is_nan &= is_float(type);
    NO_UNROLL for (int group = 0; group < group_count(single); group++) {
        const vi spread = spreading(group, single);
        NO_UNROLL for (int at = 0; at < runs.bytes; at += 16) {
            const vi top = load_group(runs, group, 0, at, single), top_weight = vi_shuffle(down[0], spread);
            Means means[4];
            UNROLL for (int part = 0; part < parts; part++) means[part] =
                means_of_tap(decode_part(top, part, type), top_weight, nodata, single);
            NO_UNROLL for (int k = 1; k < taps; k++) {
                const vi row = load_group(runs, group, k, at, single), weight = vi_shuffle(down[k], spread);
                UNROLL for (int part = 0; part < parts; part++) means[part] = joined_lanes(
                    means[part], means_of_tap(decode_part(row, part, type), weight, nodata, single), single);
            }
            UNROLL for (int part = 0; part < parts; part++) {
                const int item = at / type_bytes(type) + group * parts + part;
                columns->values[item] = means[part].anchor;
                columns->changes[item] = means[part].change;
                columns->weights[item] = means[part].weight;
            }
        }
    }
    vr *const arrays[] = {columns->values, columns->changes, columns->weights};
    NO_UNROLL for (int i = 0; i < 3; i++) transpose_items(arrays[i], runs.bytes, type);
}
