// The vote among a voxel's eight labels, a vector of voxels at a time.
#pragma once

#include "volume/reals_vector.h"

// Labels in 32-bit lanes whose signed order is theirs. Those of up to 32 bits lie at the top of `high`.
typedef struct {
    vi high, low;
} Key;

// The bias makes unsigned numbers compare as signed ones. Adding it twice takes it away.
INLINE Key biased(Key key, vi bias) {
    return (Key){.high = vi_add32(key.high, bias), .low = vi_add32(key.low, vi_set32(INT32_MIN))};
}

// Item 0 or 1 of a run of labels.
INLINE Key key_in(const vi *words, int item, int bytes, vi bias) {
    Key key = {.high = words[bytes == 8 ? 2 * item + 1 : bytes == 4 ? item : 0], .low = vi_set32(0)};
    if (bytes == 8)
        key.low = words[2 * item];
    if (bytes < 4)
        key.high = vi_shift_left32(item ? vi_shift_right32(key.high, 8 * bytes) : key.high, 32 - 8 * bytes);
    return biased(key, bias);
}

INLINE void store_labels(uint8_t *p, Key key, int bytes, vi bias) {
    const Key label = biased(key, bias);
    if (bytes == 8)
        vi_store_interleaved(p, 2, 4, (const vi[]){label.low, label.high});
    else
        vi_store_low_bytes(p, bytes == 4 ? label.high : vi_shift_right32(label.high, 32 - 8 * bytes), bytes);
}

INLINE vi if_same_key(Key a, Key b, vi yes, vi no, bool wide) {
    return vi_select(vi_equal32(a.high, b.high), wide ? vi_select(vi_equal32(a.low, b.low), yes, no) : yes, no);
}

INLINE Key select_key(vm mask, Key yes, Key no) {
    return (Key){.high = vi_select(mask, yes.high, no.high), .low = vi_select(mask, yes.low, no.low)};
}

INLINE Key smaller_key(Key a, Key b, bool wide) {
    if (!wide)
        return (Key){.high = vi_min32(a.high, b.high), .low = a.low};
    const Key by_low = select_key(vi_greater32(a.low, b.low), b, a);
    return select_key(vi_equal32(a.high, b.high), by_low, select_key(vi_greater32(a.high, b.high), b, a));
}

INLINE Key vote_as(const Key keys[8], const Cells *cells, int i, const Key *nodata, bool wide) {
    const vi zero = vi_set32(0);
    vf weights[3][2];
    UNROLL for (int axis = 0; axis < 3; axis++) {
        weights[axis][1] = vf_load(cells->fractions[axis].singles + i);
        weights[axis][0] = vf_sub(vf_set(1), weights[axis][1]);
    }
    vi votes[8], totals[8], cast = zero;
    UNROLL for (int tap = 0; tap < 8; tap++) {
        const vf weight = vf_mul(vf_mul(weights[0][tap / 4], weights[1][tap / 2 % 2]), weights[2][tap % 2]);
        votes[tap] = vf_round_to_int(vf_mul(weight, vf_set(1 << VOTE_BITS)));
    }
    for (int tap = 0; nodata && tap < 8; tap++) {
        votes[tap] = if_same_key(keys[tap], *nodata, zero, votes[tap], wide);
        cast = vi_add32(cast, votes[tap]);
    }
    // A label's first tap collects all of its votes, and its later taps cannot have more.
    vi most = zero;
    UNROLL for (int tap = 0; tap < 8; tap++) {
        totals[tap] = votes[tap];
        UNROLL for (int later = tap + 1; later < 8; later++) totals[tap] =
            vi_add32(totals[tap], if_same_key(keys[tap], keys[later], votes[later], zero, wide));
        most = vi_max32(most, totals[tap]);
    }
    Key winner = {.high = vi_set32(INT32_MAX), .low = vi_set32(INT32_MAX)};
    UNROLL for (int tap = 0; tap < 8; tap++) winner =
        smaller_key(select_key(vi_equal32(totals[tap], most), keys[tap], winner), winner, wide);
    const vi quorum = vi_set32((int32_t)(least_weight(true) * (1 << VOTE_BITS)));
    return nodata ? select_key(vi_greater32(quorum, cast), *nodata, winner) : winner;
}

// Unless they are `wide`, the keys' low words are not read.
static NOINLINE void vote(const Key keys[8], const Cells *cells, int i, const Key *nodata, bool wide, Key *winner) {
    *winner = wide ? vote_as(keys, cells, i, nodata, true) : vote_as(keys, cells, i, nodata, false);
}

INLINE void sample_labels_of(const Sampler *sampler, const Taps *taps, const Cells *cells, int count, uint8_t *results,
                             int bytes) {
    const vi bias = vi_set32(is_signed(taps->type) ? 0 : INT32_MIN);
    int32_t missing[2] = {0};
    if (sampler->nodata)
        memcpy(missing, sampler->nodata, (size_t)bytes);
    const Key nodata = key_in((const vi[]){vi_set32(missing[0]), vi_set32(missing[1])}, 0, bytes, bias);
    Runs runs;
    find_runs(taps, 2, &runs);
    for (int i = 0; i < count; i += LANES) {
        Key found[4][2];
        vi differs = vi_set32(0);
        UNROLL for (int run = 0; run < 4; run++) {
            vi words[4];
            gather_words(runs.bases[run], cells->offsets + i, bytes < 4 ? 1 : bytes / 2, words);
            UNROLL for (int item = 0; item < 2; item++) {
                const Key key = found[run][item] = key_in(words, item, bytes, bias);
                differs =
                    vi_or(differs, vi_or(vi_sub32(key.high, found[0][0].high), vi_sub32(key.low, found[0][0].low)));
            }
        }
        Key winner = found[0][0];
        if (vm_bits(vi_equal32(differs, vi_set32(0))) != (1u << LANES) - 1) { // most voxels lie inside one label
            Key keys[8];
            UNROLL for (int tap = 0; tap < 8; tap++) {
                Key *key = &keys[runs.first_taps[tap / 2] + tap % 2 * runs.tap_step];
                key->high = found[tap / 2][tap % 2].high;
                if (bytes == 8)
                    key->low = found[tap / 2][tap % 2].low;
            }
            vote(keys, cells, i, sampler->nodata ? &nodata : NULL, bytes == 8, &winner);
        }
        store_labels(results + i * bytes, winner, bytes, bias);
    }
}

static void sample_labels(const Sampler *sampler, const Taps *taps, const Cells *cells, int count, uint8_t *results) {
    switch (sampler->item_bytes) {
    case 1: sample_labels_of(sampler, taps, cells, count, results, 1); break;
    case 2: sample_labels_of(sampler, taps, cells, count, results, 2); break;
    case 4: sample_labels_of(sampler, taps, cells, count, results, 4); break;
    default: sample_labels_of(sampler, taps, cells, count, results, 8);
    }
}
