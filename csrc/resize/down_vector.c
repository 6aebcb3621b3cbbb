// The vertical pass. The last step of a row moves back into it, so that nothing beyond the row is touched.
#include "resize/sums_vector.h"

enum { STEP_VECTORS = 4 }; // of 32-bit sums, which make one vector of bytes

_Static_assert(STEP_VECTORS *LANES <= WIDEST_STEP, "a step must fit the shortest row");

// ---- Fixed point

// Adds a pair of rows to the sums. The packs in sum_byte_rows undo the order that the zips make.
INLINE void add_row_pair(vi sums[STEP_VECTORS], const uint8_t *const *pair, ptrdiff_t at, vi weights, pyacl_type type) {
    if (type == PYACL_I16) {
        UNROLL for (int k = 0; k < 2; k++) {
            const ptrdiff_t offset = 2 * at + k * VECTOR_BYTES;
            vi_add_weighted_rows(sums + 2 * k, vi_load(pair[0] + offset), vi_load(pair[1] + offset), weights);
        }
        return;
    }
    const vi a = vi_load(pair[0] + at), b = vi_load(pair[1] + at), low_bytes = vi_set32(0x00FF00FF);
    const vi zipped[2] = {vi_zip_low(a, b, 2), vi_zip_high(a, b, 2)};
    UNROLL for (int k = 0; k < 2; k++) { // the even bytes go to sums 0 and 1, and the odd ones to 2 and 3
        sums[k] = vi_add32(sums[k], vi_dot16(vi_and(zipped[k], low_bytes), weights));
        sums[2 + k] = vi_add32(sums[2 + k], vi_dot16(vi_shift_right16(zipped[k], 8), weights));
    }
}

INLINE void sum_byte_rows(RowSum sum, const vi *pairs, int shift) {
    static const uint8_t weave[16] = {0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15};
    const vi half = vi_set32(1 << (shift - 1)), count = vi_shift_count(shift);
    for (ptrdiff_t at = 0; at < sum.values; at = next_block(at, VECTOR_BYTES, sum.values)) {
        vi sums[STEP_VECTORS] = {half, half, half, half};
        UNROLL_BY_4 for (ptrdiff_t pair = 0; pair < sum.count / 2; pair++)
            add_row_pair(sums, sum.rows + 2 * pair, at, pairs[pair], sum.type);
        UNROLL for (int k = 0; k < STEP_VECTORS; k++) sums[k] = vi_shift_signed_by(sums[k], count);
        const vi bytes = vi_pack_u8(vi_pack_i16(sums[0], sums[1]), vi_pack_i16(sums[2], sums[3]));
        vi_store(sum.dst + at, sum.type == PYACL_I16 ? vi_unweave(bytes) : vi_shuffle(bytes, vi_repeat_quad(weave)));
    }
}

INLINE vi weight_pair(const int16_t *weights, ptrdiff_t pair) {
    return vi_set32(read32((const uint8_t *)(weights + 2 * pair)));
}

// Local copies of a few rows and weights stay in registers.
INLINE void sum_few_pairs(RowSum sum, const int16_t *weights, int shift, int count) {
    const uint8_t *rows[6];
    vi pairs[3];
    UNROLL for (int row = 0; row < 2 * count; row++) rows[row] = sum.rows[row];
    UNROLL for (int pair = 0; pair < count; pair++) pairs[pair] = weight_pair(weights, pair);
    sum.rows = rows;
    sum.count = 2 * count;
    sum_byte_rows(sum, pairs, shift);
}

INLINE void sum_many_pairs(RowSum sum, const int16_t *weights, int shift) {
    vi pairs[MOST_FIXED_ROWS / 2];
    for (int pair = 0; pair < sum.count / 2; pair++)
        pairs[pair] = weight_pair(weights, pair);
    sum_byte_rows(sum, pairs, shift);
}

INLINE void bytes_down_from(RowSum sum, const int16_t *weights, int shift, pyacl_type type) {
    sum.type = type;
    if (sum.count == 2)
        sum_few_pairs(sum, weights, shift, 1);
    else if (sum.count == 4)
        sum_few_pairs(sum, weights, shift, 2);
    else if (sum.count == 6)
        sum_few_pairs(sum, weights, shift, 3);
    else
        sum_many_pairs(sum, weights, shift);
}

static void bytes_down(const RowSum *sum, const int16_t *weights, int shift) {
    assert(sum->count % 2 == 0 && sum->count <= MOST_FIXED_ROWS && sum->values >= WIDEST_STEP);
    if (sum->type == PYACL_U8)
        bytes_down_from(*sum, weights, shift, PYACL_U8);
    else
        bytes_down_from(*sum, weights, shift, PYACL_I16);
}

INLINE void blend_down_by(RowSum sum, int16_t weight, int extra_bits) {
    const uint8_t *top = sum.rows[0], *bottom = sum.rows[1];
    const vi weights = vi_set32(weight * 0x10001), rounder = vi_set32((1 << (15 - EXTRA_BITS)) * 0x10001);
    for (ptrdiff_t at = 0; at < sum.values; at = next_block(at, VECTOR_BYTES, sum.values)) {
        vi blends[2];
        UNROLL for (int k = 0; k < 2; k++) {
            const vi a = vi_load(top + 2 * at + k * VECTOR_BYTES), b = vi_load(bottom + 2 * at + k * VECTOR_BYTES);
            const vi blend = vi_add16(a, vi_mul_q15(vi_sub16(b, a), weights));
            blends[k] = extra_bits ? vi_mul_q15(blend, rounder) : blend;
        }
        vi_store(sum.dst + at, vi_unweave(vi_pack_u8(blends[0], blends[1])));
    }
}

static void blend_down(const RowSum *sum, int16_t weight, int extra_bits) {
    assert(weight >= 0 && (extra_bits == 0 || extra_bits == EXTRA_BITS) && sum->values >= WIDEST_STEP);
    if (extra_bits)
        blend_down_by(*sum, weight, EXTRA_BITS);
    else
        blend_down_by(*sum, weight, 0);
}

// ---- Floating point

// Of one step. A row's last step mostly repeats the one before it, which short rows feel, so steps are kept short.
enum { FLOAT_VECTORS = VECTOR_BYTES < CACHE_LINE ? STEP_VECTORS : 2 };

INLINE void sum_step(const RowSum *rows, const vi *weights, ptrdiff_t at, Sum sums[FLOAT_VECTORS]) {
    const pyacl_type type = rows->type;
    const ptrdiff_t offset = at * type_bytes(type), stride = sum_lanes(type) * type_bytes(type);
    UNROLL for (int k = 0; k < FLOAT_VECTORS; k++) sums[k] =
        begin_sum(load_lanes(rows->rows[0] + offset + k * stride, type), weights[0], type);
    for (int row = 1; row < rows->count; row++) {
        UNROLL for (int k = 0; k < FLOAT_VECTORS; k++) add_tap(
            &sums[k], load_lanes(rows->rows[row] + offset + k * stride, type), nonzero_weight(weights[row]), type);
    }
}

INLINE void store_step(uint8_t *dst, const vi results[FLOAT_VECTORS], pyacl_type type) {
    UNROLL for (int k = 0; k < FLOAT_VECTORS; k++) {
        if (type == PYACL_F16)
            vf_store_half(dst + k * VECTOR_BYTES / 2, vf_from_bits(results[k]));
        else if (is_float(type))
            vi_store(dst + k * VECTOR_BYTES, results[k]);
        else if (k % 2 == 0)
            vi_store(dst + k * VECTOR_BYTES / 2, vi_unweave(pack_as_integers(results[k], results[k + 1], type)));
    }
}

INLINE void sum_values(const RowSum *rows, const vi *weights, ptrdiff_t at, bool careful) {
    Sum sums[FLOAT_VECTORS];
    vi results[FLOAT_VECTORS];
    sum_step(rows, weights, at, sums);
    UNROLL for (int k = 0; k < FLOAT_VECTORS; k++) results[k] = sum_result(sums[k], careful, rows->type);
    store_step(rows->dst + at * type_bytes(rows->dst_type), results, rows->dst_type);
}

// After its first step, a long row goes on from a boundary of the destination, so that no store straddles two cache
// lines.
INLINE void sum_row(RowSum rows, const vi *weights, bool careful) {
    const ptrdiff_t step = FLOAT_VECTORS * sum_lanes(rows.type), last = rows.values - step;
    const ptrdiff_t past_boundary = (ptrdiff_t)((uintptr_t)rows.dst % VECTOR_BYTES) / type_bytes(rows.dst_type);
    const bool is_long = last > 8 * step;
    sum_values(&rows, weights, 0, careful);
    for (ptrdiff_t at = is_long ? step - past_boundary : step; at < last; at += step) {
        prefetch_ahead(rows.dst + at * type_bytes(rows.dst_type), step * type_bytes(rows.dst_type));
        sum_values(&rows, weights, at, careful);
    }
    sum_values(&rows, weights, last, careful);
}

INLINE void sum_rows(RowSum rows, const vi *weights) {
    if (rows.careful && is_float(rows.type) && is_float(rows.dst_type) && rows.count > 1)
        sum_row(rows, weights, true);
    else
        sum_row(rows, weights, false);
}

INLINE vi weight_lanes(double weight, pyacl_type type) {
    return type == PYACL_F64 ? vd_bits(vd_set(weight)) : vf_bits(vf_set((float)weight));
}

// Local copies of a few rows and weights stay in registers.
INLINE void sum_few_rows(RowSum sum, const double *weights, int count) {
    const uint8_t *rows[4];
    vi spread[4];
    UNROLL for (int row = 0; row < count; row++) {
        rows[row] = sum.rows[row];
        spread[row] = weight_lanes(weights[row], sum.type);
    }
    sum.rows = rows;
    sum.count = count;
    sum_rows(sum, spread);
}

INLINE void sum_many_rows(RowSum sum, const double *weights) {
    const pyacl_type type = sum.type;
    vi spread[MOST_FLOAT_ROWS];
    spread[0] = weight_lanes(weights[0], type);
    for (int row = 1; row < sum.count; row++)
        spread[row] = weight_lanes(weights[row], type);
    sum_rows(sum, spread);
}

INLINE void floats_down_as(RowSum sum, const double *weights, pyacl_type type, pyacl_type dst_type) {
    sum.type = type;
    sum.dst_type = dst_type;
    if (sum.count == 1)
        sum_few_rows(sum, weights, 1);
    else if (sum.count == 2)
        sum_few_rows(sum, weights, 2);
    else if (sum.count == 4)
        sum_few_rows(sum, weights, 4);
    else
        sum_many_rows(sum, weights);
}

static void floats_down(const RowSum *sum, const double *weights) {
    assert(sum->count >= 1 && sum->count <= MOST_FLOAT_ROWS && sum->values >= WIDEST_STEP);
    if (sum->type == PYACL_F64)
        floats_down_as(*sum, weights, PYACL_F64, PYACL_F64);
    else if (sum->type == PYACL_U16)
        floats_down_as(*sum, weights, PYACL_U16, PYACL_F32);
    else if (sum->type == PYACL_I16)
        floats_down_as(*sum, weights, PYACL_I16, PYACL_F32);
    else if (sum->dst_type == PYACL_U16)
        floats_down_as(*sum, weights, PYACL_F32, PYACL_U16);
    else if (sum->dst_type == PYACL_I16)
        floats_down_as(*sum, weights, PYACL_F32, PYACL_I16);
    else if (sum->dst_type == PYACL_F16)
        floats_down_as(*sum, weights, PYACL_F32, PYACL_F16);
    else
        floats_down_as(*sum, weights, PYACL_F32, PYACL_F32);
}

static void long_down(const RowSum *rows, const double *weights, const LongSums *running) {
    enum { DOUBLES = VECTOR_BYTES / 8, TOGETHER = 2 };
    const RowSum batch = *rows;
    const LongSums sums = *running;
    assert(batch.values % (TOGETHER * DOUBLES) == 0);
    for (ptrdiff_t at = 0; at < batch.values; at += TOGETHER * DOUBLES) {
        vd anchors[TOGETHER], changes[TOGETHER], plain[TOGETHER];
        UNROLL for (int k = 0; k < TOGETHER; k++) {
            anchors[k] = vd_load(sums.anchors + at + k * DOUBLES);
            changes[k] = vd_mul(vd_set(-1), vd_load(sums.excess + at + k * DOUBLES));
            plain[k] = vd_load(sums.plain + at + k * DOUBLES);
        }
        for (int row = 0; row < batch.count; row++) {
            const vd weight = vd_set(weights[row]);
            UNROLL for (int k = 0; k < TOGETHER; k++) {
                const vd tap = vd_load(batch.rows[row] + 8 * at + k * VECTOR_BYTES);
                changes[k] = vd_add(changes[k], vd_mul(weight, vd_sub(tap, anchors[k])));
                plain[k] = vd_add(plain[k], vd_mul(weight, tap));
            }
        }
        UNROLL for (int k = 0; k < TOGETHER; k++) {
            const ptrdiff_t i = at + k * DOUBLES;
            const vd before = vd_load(sums.changes + i), total = vd_add(before, changes[k]);
            vd_store(sums.excess + i, vd_sub(vd_sub(total, before), changes[k]));
            vd_store(sums.changes + i, total);
            vd_store(sums.plain + i, plain[k]);
        }
    }
}

INSTALLER(down, ISA) {
    ResizeKernels *kernels = &resize_kernels[isa];
    kernels->bytes_down = bytes_down;
    kernels->blend_down = blend_down;
    kernels->floats_down = floats_down;
    kernels->long_down = long_down;
}
