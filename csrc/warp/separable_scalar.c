// The kernels of separable.h, in plain C.
#include "warp/blend.h"
#include "warp/kernels.h"

enum { VECTOR_BYTES = 16 }; // and one window

static void pick_word(const ColumnTable *table, ptrdiff_t vector, const uint8_t *src, uint8_t word[VECTOR_BYTES]) {
    for (ptrdiff_t pick = vector * table->picks; pick < (vector + 1) * table->picks; pick++) {
        const uint8_t *control = table->controls + pick * VECTOR_BYTES;
        for (int i = 0; i < VECTOR_BYTES; i++)
            if (control[i] != NOT_PICKED)
                word[i] = src[table->windows[pick] + control[i]];
    }
}

static void pick_row(const ColumnTable *table, const uint8_t *src, uint8_t *dst) {
    for (ptrdiff_t vector = 0; vector < table->vectors; vector++)
        pick_word(table, vector, src, dst + first_value(table, vector, VECTOR_BYTES));
}

// What a lane holds between the two blends.
static pyacl_type blended_type(const ColumnTable *table) {
    if (table->type == PYACL_U8)
        return table->lane_bytes == 2 ? PYACL_I16 : PYACL_I32;
    return is_single(table->type) ? PYACL_F32 : PYACL_F64;
}

static double blend_values(const ColumnTable *table, const double v[MAX_TAPS], double fraction, bool across) {
    const Filter *filter = table->filter;
    if (table->type != PYACL_U8) {
        double weights[MAX_TAPS];
        real_weights(fraction, filter, filter->taps, is_single(table->type), weights);
        return blend_reals(v, weights, filter->taps, is_single(table->type));
    }
    const int levels[4] = {(int)v[0], (int)v[1], (int)v[2], (int)v[3]};
    if (filter->kind == TENT_FILTER)
        return across ? tent_across_u8(levels[0], levels[1], 2 * (uint32_t)fraction)
                      : tent_down_u8(levels[0], levels[1], (uint32_t)fraction);
    int weights[4];
    keys_weights_u8((uint32_t)fraction, filter->keys_a, weights);
    return across ? keys_across_u8(levels, weights) : keys_down_u8(levels, weights);
}

static void blend_across(const ColumnTable *table, const uint8_t *src, uint8_t *blended) {
    const int taps = table->filter->taps, per_word = taps_per_word(table->type, taps), size = type_bytes(table->type);
    for (ptrdiff_t vector = 0; vector < table->vectors; vector++) {
        uint8_t words[MAX_TAPS][VECTOR_BYTES];
        const uint8_t *shifted =
            src + table->first_tap + first_value(table, vector, VECTOR_BYTES / table->lane_bytes) * size;
        for (int word = 0; word < taps / per_word; word++)
            pick_word(table, vector, src + word * table->word_stride, words[word]);
        for (int lane = 0; lane < VECTOR_BYTES; lane += table->lane_bytes) {
            double v[MAX_TAPS] = {0};
            for (int k = 0; k < taps; k++) {
                const uint8_t *tap = table->picks ? words[k / per_word] + lane + k % per_word * size
                                                  : shifted + lane / table->lane_bytes * size + k * table->pixel_bytes;
                v[k] = load_number(tap, table->type);
            }
            const ptrdiff_t at = vector * VECTOR_BYTES + lane;
            const double fraction = load_number(table->fractions + at, blended_type(table));
            store_number(blended + at, blended_type(table), blend_values(table, v, fraction, true));
        }
    }
}

static bool blend_down(const ColumnTable *table, const RowsDown *rows, uint8_t *dst) {
    bool finite = true;
    const int lanes = VECTOR_BYTES / table->lane_bytes;
    for (ptrdiff_t vector = 0; vector < table->vectors; vector++) {
        for (int lane = 0; lane < lanes; lane++) {
            double v[MAX_TAPS] = {0};
            for (int k = 0; k < table->filter->taps; k++)
                v[k] = load_number(rows->rows[k] + (vector * lanes + lane) * table->lane_bytes, blended_type(table));
            uint8_t *result = dst + (first_value(table, vector, lanes) + lane) * type_bytes(table->type);
            const double value = blend_values(table, v, rows->fraction, false);
            store_number(result, table->type, value);
            finite &= isfinite(value) != 0;
        }
    }
    return finite;
}

static bool may_overshoot(const uint8_t *values, ptrdiff_t count, bool single) {
    const pyacl_type type = single ? PYACL_F32 : PYACL_F64;
    for (ptrdiff_t i = 0; i < count; i++)
        if (may_overshoot_to_infinity(load_number(values + i * type_bytes(type), type), single))
            return true;
    return false;
}

INSTALLER(separable, scalar) {
    warp_kernels[isa].separable = (SeparableKernels){.vector_bytes = VECTOR_BYTES,
                                                     .window_bytes = VECTOR_BYTES,
                                                     .pick_row = pick_row,
                                                     .blend_across = blend_across,
                                                     .blend_down = blend_down,
                                                     .may_overshoot = may_overshoot};
}
