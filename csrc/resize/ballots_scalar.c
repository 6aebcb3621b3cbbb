// The arithmetic of label interpolation. The vector kernels give the same bytes.
#include "resize/ballots.h"

// A number without a sign that is in the order of the items.
static uint64_t key_of(const uint8_t *item, pyacl_type type) {
    uint64_t bits = 0;
    copy_small((uint8_t *)&bits, item, type_bytes(type));
    return bits ^ (uint64_t)is_signed(type) << (8 * type_bytes(type) - 1);
}

static const uint8_t *winner(const Ballots *b, ptrdiff_t i) {
    const float x = b->right[i], y = b->bottom;
    const ptrdiff_t at = i * type_bytes(b->type);
    float votes[4] = {(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y}, totals[4], most = 0;
    uint64_t keys[4];
    for (int k = 0; k < 4; k++) {
        keys[k] = key_of(b->taps[k] + at, b->type);
        votes[k] = b->nodata && keys[k] == key_of(b->nodata, b->type) ? 0 : votes[k];
    }
    if (b->nodata && (votes[0] + votes[1]) + (votes[2] + votes[3]) < 0.5f - TIE_TOLERANCE)
        return b->nodata;
    for (int k = 0; k < 4; k++) {
        totals[k] = 0;
        for (int other = 0; other < 4; other++)
            totals[k] += keys[other] == keys[k] ? votes[other] : 0;
        most = totals[k] > most ? totals[k] : most;
    }
    int best = -1;
    for (int k = 0; k < 4; k++)
        if (totals[k] >= most - TIE_TOLERANCE && (best < 0 || keys[k] < keys[best]))
            best = k;
    return b->taps[best] + at;
}

static void count_ballots(const Ballots *ballots, ptrdiff_t first, ptrdiff_t end) {
    const int size = type_bytes(ballots->type);
    for (ptrdiff_t i = first; i < end; i++)
        copy_small(ballots->dst + i * size, winner(ballots, i), size);
}

BallotKernel *ballot_kernels[MAX_ISAS];

INSTALLER(ballots, scalar) { ballot_kernels[isa] = count_ballots; }
