// The kernels of separable.h, a vector at a time.
#include "warp/blend_vector.h"
#include "warp/kernels.h"

_Static_assert((int)NOT_PICKED == (int)ZERO_BYTE, "controls go to the shuffles as they are");

enum { CHECKED_FIRST = 8, CHECKED_TOGETHER = 64 }; // vectors that are blended quickly before their results are checked

// `picks` is the table's, and a constant where it is 1 or 2.
INLINE vi pick_word(const ColumnTable *table, ptrdiff_t vector, int picks, const uint8_t *src) {
    const ptrdiff_t *windows = table->windows + vector * picks * VECTOR_WINDOWS;
    const uint8_t *controls = table->controls + vector * picks * VECTOR_BYTES;
    vi word = vi_pick_only(src, windows, vi_load(controls));
    for (int pick = 1; pick < picks; pick++)
        word = vi_pick(word, src, windows + pick * VECTOR_WINDOWS, vi_load(controls + pick * VECTOR_BYTES));
    return word;
}

INLINE void pick_row_with(ColumnTable table, int picks, const uint8_t *src, uint8_t *dst) {
    for (ptrdiff_t vector = 0; vector < table.vectors; vector++)
        vi_store(dst + first_value(&table, vector, VECTOR_BYTES), pick_word(&table, vector, picks, src));
}

static void pick_row(const ColumnTable *table, const uint8_t *src, uint8_t *dst) {
    assert(table->values >= VECTOR_BYTES);
    if (table->picks == 1)
        pick_row_with(*table, 1, src, dst);
    else if (table->picks == 2)
        pick_row_with(*table, 2, src, dst);
    else
        pick_row_with(*table, table->picks, src, dst);
}

// ---- Across

typedef struct {
    ptrdiff_t begin, end;
} Vectors;

// A row's first check comes early, so that little is done twice where NaN is everywhere.
INLINE Vectors checked_together(const ColumnTable *table, ptrdiff_t begin, pyacl_type type) {
    const ptrdiff_t count = is_float(type) ? (begin ? CHECKED_TOGETHER : CHECKED_FIRST) : table->vectors;
    return (Vectors){.begin = begin, .end = min_of(begin + count, table->vectors)};
}

// As the deep samplers do it.
INLINE vi shifted_bytes(const uint8_t *first, ptrdiff_t step, int taps, vi fractions, double keys_a) {
    if (taps == 2)
        return lerp_lanes(vi_shift_left32(vi_load_u8_as16(first), 6), vi_shift_left32(vi_load_u8_as16(first + step), 6),
                          fractions);
    return weigh_pairs(vi_pair(vi_load_u8(first), vi_load_u8(first + 2 * step)),
                       vi_pair(vi_load_u8(first + step), vi_load_u8(first + 3 * step)),
                       lane_weights_u8(fractions, keys_a));
}

INLINE Watch across_some(const ColumnTable *table, Vectors some, const uint8_t *src, uint8_t *blended, pyacl_type type,
                         int taps, int picks, Care care) {
    const bool single = is_single(type);
    const int per_word = taps_per_word(type, taps), word_count = taps / per_word;
    const int lanes = VECTOR_BYTES / table_lane_bytes(type, taps == 2 ? TENT_FILTER : KEYS_FILTER);
    const double keys_a = table->filter->keys_a;
    Watch watch = new_watch();
    for (ptrdiff_t vector = some.begin; vector < some.end; vector++) {
        const vi fractions = vi_load(table->fractions + vector * VECTOR_BYTES);
        const ptrdiff_t first_byte = picks ? table->windows[vector * picks * VECTOR_WINDOWS]
                                           : table->first_tap + first_value(table, vector, lanes) * type_bytes(type);
        PREFETCH((uintptr_t)src + (uintptr_t)(first_byte + table->source_ahead));
        vi words[MAX_TAPS], value;
        UNROLL for (int word = 0; word < word_count; word++) words[word] =
            picks ? pick_word(table, vector, picks, unforeseen(src + word * table->word_stride)) : fractions;
        if (type == PYACL_U8 && !picks) {
            value = shifted_bytes(src + first_byte, table->pixel_bytes, taps, fractions, keys_a);
        } else if (type == PYACL_U8) {
            value = taps == 2 ? tent_across(words[0], fractions)
                              : keys_across(words[0], lane_weights_u8(fractions, keys_a));
        } else {
            vr v[MAX_TAPS], weights[MAX_TAPS];
            UNROLL for (int k = 0; k < taps; k++) {
                if (!picks)
                    v[k] = vr_load_as(src + first_byte + k * table->pixel_bytes, type);
                else
                    v[k] = single ? vf_bits(vf_decode(words[k / per_word], k % per_word, type)) : words[k];
            }
            lane_weights(fractions, keys_a, taps, single, weights);
            value = blend_watched(v, weights, taps, single, care, &watch);
            watch_weights(&watch, weights, weights, single, care);
        }
        vi_store(blended + vector * VECTOR_BYTES, value);
    }
    return watch;
}

// Goes on from a vector until some are in doubt, and returns the first of those, or the table's count.
INLINE ptrdiff_t across_until_doubt(const ColumnTable *table, ptrdiff_t begin, const uint8_t *src, uint8_t *blended,
                                    pyacl_type type, int taps, int picks, Care care) {
    while (begin < table->vectors) {
        const Vectors some = checked_together(table, begin, type);
        const Watch watch = across_some(table, some, src, blended, type, taps, picks, care);
        if (is_float(type) && is_in_doubt(&watch, is_single(type), care))
            break;
        begin = some.end;
    }
    return begin;
}

INLINE void across_with(ColumnTable table, const uint8_t *src, uint8_t *blended, pyacl_type type, int taps, int picks) {
    ptrdiff_t done = across_until_doubt(&table, 0, src, blended, type, taps, picks, QUICK);
    if (can_be_tolerant(type, taps))
        done = across_until_doubt(&table, done, src, blended, type, taps, picks, TOLERANT);
    if (is_float(type))
        across_some(&table, (Vectors){.begin = done, .end = table.vectors}, src, blended, type, taps, picks, CAREFUL);
}

INLINE void across_as(const ColumnTable *table, const uint8_t *src, uint8_t *blended, pyacl_type type) {
    if (table->filter->kind == KEYS_FILTER)
        across_with(*table, src, blended, type, 4, table->picks);
    else if (table->picks == 0)
        across_with(*table, src, blended, type, 2, 0);
    else if (table->picks == 1)
        across_with(*table, src, blended, type, 2, 1);
    else if (table->picks == 2)
        across_with(*table, src, blended, type, 2, 2);
    else
        across_with(*table, src, blended, type, 2, table->picks);
}

static void blend_across(const ColumnTable *table, const uint8_t *src, uint8_t *blended) {
#define ACROSS(type) across_as(table, src, blended, type)
    SWITCH_SINGLE_TYPES(table->type, ACROSS, ACROSS(PYACL_F64))
}

// ---- Down

// The weights of the rows, in the form that the type needs.
typedef struct {
    vi fixed;
    KeysWeights keys;
    vr reals[MAX_TAPS];
} DownWeights;

INLINE void down_vector(const RowsDown *rows, ptrdiff_t vector, const DownWeights *weights, uint8_t *results,
                        pyacl_type type, int taps, Care care, Watch *watch) {
    vi v[MAX_TAPS];
    UNROLL for (int k = 0; k < taps; k++) v[k] = vi_load(rows->rows[k] + vector * VECTOR_BYTES);
    if (type == PYACL_U8 && taps == 2) {
        vi_store16_as_u8(results, tent_down(v[0], v[1], weights->fixed));
    } else if (type == PYACL_U8) {
        vi_store_as_u8(results, keys_down(v, weights->keys));
    } else {
        const vr value = blend_watched(v, weights->reals, taps, is_single(type), care, watch);
        if (is_float(type))
            vr_store_as(results, value, type);
        else
            vi_store_low_bytes(results, vf_encode(vf_from_bits(value), type, taps == 2), type_bytes(type));
    }
}

INLINE Watch down_some(const ColumnTable *table, Vectors some, RowsDown rows, uint8_t *dst, pyacl_type type, int taps,
                       Care care) {
    enum { TOGETHER = 4 }; // vectors
    const bool single = is_single(type);
    const int lanes = VECTOR_BYTES / table_lane_bytes(type, taps == 2 ? TENT_FILTER : KEYS_FILTER);
    const ptrdiff_t step = lanes * type_bytes(type);
    const int32_t fixed = type == PYACL_U8 ? (int32_t)rows.fraction : 0;
    DownWeights weights = {.fixed = vi_set32((fixed >> 1) * 0x00010001),
                           .keys = lane_weights_u8(vi_set32(fixed), table->filter->keys_a)};
    lane_weights(vr_set(rows.fraction, single), table->filter->keys_a, taps, single, weights.reals);
    Watch watch = new_watch();
    watch_weights(&watch, weights.reals, weights.reals, single, care);
    ptrdiff_t vector = some.begin;
    const ptrdiff_t unmoved = min_of(some.end, table->vectors - 1);
    for (; taps == 2 && care != CAREFUL && vector + TOGETHER <= unmoved; vector += TOGETHER) {
        UNROLL for (ptrdiff_t at = 0; at < TOGETHER * step; at += CACHE_LINE)
            PREFETCH((uintptr_t)dst + (uintptr_t)(vector * step + at + table->results_ahead));
        UNROLL for (int k = 0; k < TOGETHER; k++)
            down_vector(&rows, vector + k, &weights, dst + (vector + k) * step, type, taps, care, &watch);
    }
    for (; vector < some.end; vector++) {
        uint8_t *results = dst + first_value(table, vector, lanes) * type_bytes(type);
        PREFETCH((uintptr_t)results + (uintptr_t)table->results_ahead);
        down_vector(&rows, vector, &weights, results, type, taps, care, &watch);
    }
    return watch;
}

INLINE ptrdiff_t down_until_doubt(const ColumnTable *table, ptrdiff_t begin, const RowsDown *rows, uint8_t *dst,
                                  pyacl_type type, int taps, Care care) {
    while (begin < table->vectors) {
        const Vectors some = checked_together(table, begin, type);
        const Watch watch = down_some(table, some, *rows, dst, type, taps, care);
        if (is_float(type) && is_in_doubt(&watch, is_single(type), care))
            break;
        begin = some.end;
    }
    return begin;
}

INLINE bool down_with(ColumnTable table, const RowsDown *rows, uint8_t *dst, pyacl_type type, int taps) {
    ptrdiff_t done = down_until_doubt(&table, 0, rows, dst, type, taps, QUICK);
    if (!is_float(type) || done == table.vectors)
        return true;
    if (can_be_tolerant(type, taps))
        done = down_until_doubt(&table, done, rows, dst, type, taps, TOLERANT);
    down_some(&table, (Vectors){.begin = done, .end = table.vectors}, *rows, dst, type, taps, CAREFUL);
    return false;
}

INLINE bool down_as(const ColumnTable *table, const RowsDown *rows, uint8_t *dst, pyacl_type type) {
    return table->filter->kind == KEYS_FILTER ? down_with(*table, rows, dst, type, 4)
                                              : down_with(*table, rows, dst, type, 2);
}

static bool blend_down(const ColumnTable *table, const RowsDown *rows, uint8_t *dst) {
    assert(table->values >= VECTOR_BYTES / table->lane_bytes);
#define DOWN(type) return down_as(table, rows, dst, type)
    SWITCH_SINGLE_TYPES(table->type, DOWN, DOWN(PYACL_F64))
}

static bool may_overshoot(const uint8_t *values, ptrdiff_t count, bool single) {
    const int lanes = real_lanes(single);
    if (count < lanes)
        return warp_kernels[SCALAR_ISA].separable.may_overshoot(values, count, single);
    Watch watch = new_watch();
    for (ptrdiff_t i = 0; i < count; i = next_block(i, lanes, count))
        watch_tap(&watch, vi_load(values + i * (single ? 4 : 8)), single);
    return saw_huge_tap(&watch, single);
}

INSTALLER(separable, ISA) {
    warp_kernels[isa].separable = (SeparableKernels){.vector_bytes = VECTOR_BYTES,
                                                     .window_bytes = WINDOW_BYTES,
                                                     .pick_row = pick_row,
                                                     .blend_across = blend_across,
                                                     .blend_down = blend_down,
                                                     .may_overshoot = may_overshoot};
}
