// Label interpolation, in 32-bit lanes. Most of a label image is flat, and is copied a whole vector at a time.
#include "resize/ballots.h"
#include "simd/numbers.h"

enum { ALL_LANES = (1 << LANES) - 1 };

// A key is an item in the high bits of a lane, plus `bias`, which puts unsigned items in signed order.
typedef struct {
    vi bias, nodata;
    bool has_nodata;
} Keys;

// 64-bit items fit if they are 32-bit ones with the sign extended, which keeps the order of unsigned ones too.
INLINE vi load_keys(const uint8_t *p, int size, vi bias, unsigned *fitting) {
    if (size < 4)
        return vi_add32(vi_shift_left32(size == 1 ? vi_load_u8(p) : vi_load_u16(p), 32 - 8 * size), bias);
    vi halves[2] = {vi_load(p)};
    if (size == 8) {
        vi_load_interleaved(p, 2, 4, halves);
        *fitting &= vm_bits(vi_equal32(vi_shift_signed32(halves[0], 31), halves[1]));
    }
    return vi_add32(halves[0], bias);
}

INLINE void store_keys(uint8_t *p, int size, vi keys, vi bias) {
    const vi items = vi_sub32(keys, bias);
    if (size == 8)
        vi_store_interleaved(p, 2, 4, (vi[]){items, vi_shift_signed32(items, 31)});
    else
        vi_store_low_bytes(p, size == 4 ? items : vi_shift_right32(items, 32 - 8 * size), size);
}

INLINE vf vote_where(vm mask, vf vote) { return vf_from_bits(vi_select(mask, vf_bits(vote), vi_set32(0))); }

// Totals are not negative, so they are in the order of their bits.
INLINE vi winners(const vi keys[4], vf x, float bottom, const Keys *rule) {
    const vf left = vf_sub(vf_set(1), x), y = vf_set(bottom), top = vf_set(1 - bottom);
    vf votes[4] = {vf_mul(left, top), vf_mul(x, top), vf_mul(left, y), vf_mul(x, y)};
    if (rule->has_nodata)
        UNROLL for (int k = 0; k < 4; k++) votes[k] =
            vf_from_bits(vi_select(vi_equal32(keys[k], rule->nodata), vi_set32(0), vf_bits(votes[k])));
    vi totals[4], most = vi_set32(0), best = vi_set32(INT32_MAX);
    UNROLL for (int k = 0; k < 4; k++) {
        vf total = k == 0 ? votes[0] : vote_where(vi_equal32(keys[0], keys[k]), votes[0]);
        UNROLL for (int other = 1; other < 4; other++) total =
            vf_add(total, other == k ? votes[k] : vote_where(vi_equal32(keys[other], keys[k]), votes[other]));
        totals[k] = vf_bits(total);
        most = vi_max32(most, totals[k]);
    }
    const vi enough = vf_bits(vf_sub(vf_from_bits(most), vf_set(TIE_TOLERANCE)));
    UNROLL for (int k = 0; k < 4; k++) best = vi_select(vi_greater32(enough, totals[k]), best, vi_min32(best, keys[k]));
    if (!rule->has_nodata)
        return best;
    const vf all = vf_add(vf_add(votes[0], votes[1]), vf_add(votes[2], votes[3]));
    return vi_select(vi_greater32(vf_bits(vf_set(0.5f - TIE_TOLERANCE)), vf_bits(all)), rule->nodata, best);
}

INLINE void count_lanes(const Ballots *b, ptrdiff_t i, int size, const Keys *rule) {
    unsigned fitting = ALL_LANES;
    vi keys[4];
    UNROLL for (int k = 0; k < 4; k++) keys[k] = load_keys(b->taps[k] + i * size, size, rule->bias, &fitting);
    if (fitting == ALL_LANES)
        store_keys(b->dst + i * size, size, winners(keys, vf_load(b->right + i), b->bottom, rule), rule->bias);
    else
        ballot_kernels[SCALAR_ISA](b, i, i + LANES);
}

// Copies `vectors` of the taps at byte `at`, and returns whether all four agree there.
INLINE bool copy_if_flat(const Ballots *b, ptrdiff_t at, int vectors) {
    vi differences = vi_set32(0);
    UNROLL for (int v = 0; v < vectors; v++) {
        const vi first = vi_load(b->taps[0] + at + v * VECTOR_BYTES);
        vi_store(b->dst + at + v * VECTOR_BYTES, first);
        UNROLL for (int k = 1; k < 4; k++) differences =
            vi_or(differences, vi_sub32(vi_load(b->taps[k] + at + v * VECTOR_BYTES), first));
    }
    return vm_bits(vi_equal32(differences, vi_set32(0))) == ALL_LANES;
}

INLINE Keys keys_for(const Ballots *b, int size) {
    Keys rule = {.bias = vi_set32(is_signed(b->type) ? 0 : INT32_MIN), .nodata = vi_set32(0)};
    if (b->nodata) {
        uint8_t items[2 * VECTOR_BYTES] = {0};
        unsigned fitting = ALL_LANES;
        for (int lane = 0; lane < LANES; lane++)
            memcpy(items + lane * size, b->nodata, (size_t)size);
        rule.nodata = load_keys(items, size, rule.bias, &fitting);
        rule.has_nodata = fitting == ALL_LANES; // or else no tap that fits can hold it
    }
    return rule;
}

INLINE void count_items(Ballots b, ptrdiff_t first, ptrdiff_t end, int size) {
    const int vectors = size == 8 ? 2 : 1, step = vectors * VECTOR_BYTES / size;
    if (end - first < step) {
        ballot_kernels[SCALAR_ISA](&b, first, end);
        return;
    }
    const Keys rule = keys_for(&b, size);
    for (ptrdiff_t done = 0; done < end - first; done = next_block(done, step, end - first)) {
        if (copy_if_flat(&b, (first + done) * size, vectors))
            continue;
        NO_UNROLL for (ptrdiff_t i = first + done; i < first + done + step; i += LANES) count_lanes(&b, i, size, &rule);
    }
}

static void count_ballots(const Ballots *ballots, ptrdiff_t first, ptrdiff_t end) {
    switch (type_bytes(ballots->type)) {
    case 1: count_items(*ballots, first, end, 1); break;
    case 2: count_items(*ballots, first, end, 2); break;
    case 4: count_items(*ballots, first, end, 4); break;
    default: count_items(*ballots, first, end, 8);
    }
}

INSTALLER(ballots, ISA) { ballot_kernels[isa] = count_ballots; }
