// The first half of a weighed sampler for packed pixels: it blends down the columns of one vector of pixels.
//
// A row of a pixel's taps is a run of items, whatever channels those belong to. A quad takes 16 bytes of one pixel's
// run, and goes down the rows with that pixel's weights. Only the sums are then transposed, to a lane per pixel.
// Group g is the pixels whose lanes are the g-th of their quads.
#pragma once

#include "simd/spans.h"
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
INLINE int part_count(pyacl_type type) { return (is_single(type) ? 4 : 8) / type_bytes(type); }

INLINE vr decode_part(vi quads, int part, pyacl_type type) {
    if (is_word(type))
        return words_to_doubles(part ? vi_odd32(quads, quads) : vi_even32(quads, quads), type);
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

// Goes down the rows of a group's runs, from `at` bytes into them.
typedef struct {
    const uint8_t *row;
    ptrdiff_t row_stride, offsets[QUADS];
} Descent;

INLINE Descent begin_descent(Runs runs, int group, int at, bool single) {
    Descent descent = {.row = runs.base + at, .row_stride = runs.row_stride};
    UNROLL for (int q = 0; q < QUADS; q++) descent.offsets[q] = runs.offsets[q * group_count(single) + group];
    return descent;
}

INLINE vi load_quad_of_row(const Descent *descent, int quad) {
    const uint8_t *quads[QUADS];
    UNROLL for (int q = 0; q < QUADS; q++) quads[q] = descent->row + descent->offsets[q] + 16 * quad;
    return vi_load_quads(quads);
}

INLINE void descend(Descent *descent, int rows) {
    descent->row = unforeseen(descent->row + rows * descent->row_stride);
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
INLINE bool unrolls(pyacl_type type, bool careful) {
    return !careful && type != PYACL_I8 && type != PYACL_F16 && !is_word(type);
}

// There is a line for each part of the row.
INLINE void extend_lines(Line *lines, vi row, vr weight, bool is_own, pyacl_type type, bool careful, Watch *watch) {
    UNROLL for (int part = 0; part < part_count(type); part++) {
        const vr tap = decode_part(row, part, type);
        extend_line(&lines[part], tap, weight, is_own, careful, is_single(type));
        if (careful && type != PYACL_F16)
            watch_tap(watch, tap, is_single(type));
    }
}

// Loads set the pace where items need no decoding, so those types take spans in place of quads.
INLINE bool takes_spans(pyacl_type type) { return part_count(type) == 1; }

// Loads a row's quads, or that `vector` of its spans, and moves on to the next row.
INLINE vi take_row(Descent *descent, int vector, pyacl_type type) {
    const vi row =
        takes_spans(type) ? vi_load_spans(descent->row, descent->offsets, vector) : load_quad_of_row(descent, 0);
    descend(descent, 1);
    return row;
}

// Blends what one load takes of each row, and stores its parts in `blends`.
INLINE void blend_rows(Descent descent, int vector, const vr *down, vi spread, int taps, pyacl_type type, bool careful,
                       Watch *watch, vr *blends) {
    const bool single = is_single(type);
    const int own = taps_before(taps);
    Descent to_own = descent;
    descend(&to_own, own);
    const vi own_row = take_row(&to_own, vector, type);
    Line lines[4];
    UNROLL for (int part = 0; part < part_count(type); part++) lines[part] =
        begin_line(decode_part(own_row, part, type), single);
    if (unrolls(type, careful))
        UNROLL for (int k = 0; k < taps; k++) extend_lines(lines, take_row(&descent, vector, type),
                                                           vi_shuffle(down[k], spread), k == own, type, false, watch);
    else
        NO_UNROLL for (int k = 0; k < taps; k++) extend_lines(
            lines, take_row(&descent, vector, type), vi_shuffle(down[k], spread), k == own, type, careful, watch);
    UNROLL for (int part = 0; part < part_count(type); part++) blends[part] = end_line(lines[part], careful, single);
}

INLINE void columns_by_quads(Runs runs, const vr *down, int taps, pyacl_type type, bool careful, Watch *watch,
                             vr *items) {
    const bool single = is_single(type);
    NO_UNROLL for (int at = 0; at < runs.bytes; at += 16)
        NO_UNROLL for (int group = 0; group < group_count(single); group++)
            blend_rows(begin_descent(runs, group, at, single), 0, down, spreading(group, single), taps, type, careful,
                       watch, items + at / type_bytes(type) + group * part_count(type));
    transpose_items(items, runs.bytes, type);
}

INLINE void columns_by_spans(Runs runs, const vr *down, int taps, pyacl_type type, bool careful, Watch *watch,
                             vr *items) {
    const bool single = is_single(type);
    const int groups = group_count(single);
    UNROLL for (int vector = 0; vector < 2; vector++) {
        vr w[MAX_LANCZOS_TAPS];
        UNROLL for (int k = 0; k < MAX_LANCZOS_TAPS; k++) w[k] = vi_quads_to_spans(down[min_of(k, taps - 1)], vector);
        NO_UNROLL for (int at = 0; at < runs.bytes; at += 32) NO_UNROLL for (int group = 0; group < groups; group++)
            blend_rows(begin_descent(runs, group, at, single), vector, w, spreading(group, single), taps, type, careful,
                       watch, items + at / type_bytes(type) + vector * groups + group);
    }
    NO_UNROLL for (int at = 0; at < runs.bytes; at += 32) {
        vr *first = items + at / type_bytes(type);
        UNROLL for (int group = 0; group < groups; group++) {
            vi pair[2] = {first[group], first[groups + group]};
            vi_split_spans(pair);
            first[group] = pair[0];
            first[groups + group] = pair[1];
        }
        transpose_groups(first, 0, 1, single);
        transpose_groups(first, groups, 1, single);
    }
}

// Eight items of two rows, each with its weight:   a0 a1 ..  and  b0 b1 ..  ->  a0 b0 a1 b1 ..  ->  a0 . b0 . a1 . b1 .
INLINE void add_byte_pairs(vi sums[2], vi pairs, vi weights) {
    const vi zero = vi_set32(0);
    sums[0] = vi_add32(sums[0], vi_dot16(vi_zip_low(pairs, zero, 1), weights));
    sums[1] = vi_add32(sums[1], vi_dot16(vi_zip_high(pairs, zero, 1), weights));
}

// The sums of runs that reach into 1 to 4 `halves` of a quad.
INLINE void add_byte_rows(Runs runs, const vi *weights, int taps, int halves, vr *items) {
    NO_UNROLL for (int group = 0; group < 4; group++) {
        Descent top = begin_descent(runs, group, 0, true);
        vi sums[8];
        UNROLL for (int i = 0; i < 2 * halves; i++) sums[i] = vi_set32(0);
        UNROLL for (int k = 0; k < taps / 2; k++) {
            const vi w = vi_shuffle(weights[k], spreading(group, true));
            Descent bottom = top;
            descend(&bottom, 1);
            UNROLL for (int half = 0; half < halves; half++) {
                const vi a = load_quad_of_row(&top, half / 2), b = load_quad_of_row(&bottom, half / 2);
                add_byte_pairs(sums + 2 * half, half % 2 ? vi_zip_high(a, b, 1) : vi_zip_low(a, b, 1), w);
            }
            descend(&top, 2);
        }
        UNROLL for (int i = 0; i < 2 * halves; i++) items[4 * i + group] = vf_bits(vf_from_int(sums[i]));
    }
}

// columns_by_quads for uint8, times BYTE_WEIGHT_ONE.
INLINE void byte_columns(Runs runs, const vr *down, int taps, Columns *columns) {
    vi fixed[MAX_LANCZOS_TAPS], pairs[MAX_LANCZOS_TAPS / 2], rest = vi_set32(BYTE_WEIGHT_ONE);
    UNROLL for (int k = 0; k < taps; k++) {
        fixed[k] = byte_weight(down[k]);
        rest = k == taps_before(taps) ? rest : vi_sub32(rest, fixed[k]);
    }
    fixed[taps_before(taps)] = rest;
    UNROLL for (int k = 0; k < taps; k += 2) pairs[k / 2] = vi_pair(fixed[k], fixed[k + 1]);
    switch (ceil_div(runs.bytes, 8)) {
    case 1: add_byte_rows(runs, pairs, taps, 1, columns->values); break;
    case 2: add_byte_rows(runs, pairs, taps, 2, columns->values); break;
    case 3: add_byte_rows(runs, pairs, taps, 3, columns->values); break;
    default: add_byte_rows(runs, pairs, taps, 4, columns->values);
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
            Descent descent = begin_descent(runs, group, at, single);
            const vi top = load_quad_of_row(&descent, 0), top_weight = vi_shuffle(down[0], spread);
            Means means[4];
            UNROLL for (int part = 0; part < parts; part++) means[part] =
                means_of_tap(decode_part(top, part, type), top_weight, nodata, single);
            NO_UNROLL for (int k = 1; k < taps; k++) {
                descend(&descent, 1);
                const vi row = load_quad_of_row(&descent, 0), weight = vi_shuffle(down[k], spread);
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
