// The arithmetic of every filter on a volume, one voxel at a time. The vector kernels give the same bytes.
// Taps are numbered in C order, whatever their order in memory, and are blended along the last axis first.
#include "volume/kernels.h"
#include "warp/blend.h"

enum { MOST_TAPS = MAX_TAPS * MAX_TAPS * MAX_TAPS };

typedef struct {
    int taps; // along one axis
    bool single;
    double weights[3][MAX_TAPS];
    const uint8_t *addresses[MOST_TAPS];
} Voxel;

// (1 - t)^3 / 6 and t^3 / 6 for the outer taps. An inner one at distance d gets 2/3 - d^2 + d^3 / 2.
INLINE void spline_weights(double t, bool single, double w[4]) {
    const double distances[2] = {t, rounded(1 - t, single)};
    for (int k = 0; k < 2; k++) {
        const double square = rounded(distances[k] * distances[k], single),
                     cube = rounded(square * distances[k], single);
        w[1 + k] = rounded(rounded(rounded(2.0 / 3, single) - square, single) + rounded(cube * 0.5, single), single);
        w[3 - 3 * k] = rounded(cube * rounded(1.0 / 6, single), single);
    }
}

static void find_taps(const Filter *filter, const Taps *taps, const Cells *cells, int i, Voxel *voxel) {
    const int n = voxel->taps = filter->taps;
    const bool single = voxel->single = taps->type != PYACL_F64;
    for (int axis = 0; axis < 3; axis++) {
        const double t = single ? cells->fractions[axis].singles[i] : cells->fractions[axis].doubles[i];
        if (filter->kind == BSPLINE_FILTER)
            spline_weights(t, single, voxel->weights[axis]);
        else
            real_weights(t, filter, n, single, voxel->weights[axis]);
    }
    const uint8_t **address = voxel->addresses;
    for (int z = 0; z < n; z++)
        for (int y = 0; y < n; y++)
            for (int x = 0; x < n; x++, address++)
                *address = taps->base +
                           (cells->offsets[i] + z * taps->strides[0] + y * taps->strides[1] + x * taps->strides[2]);
}

INLINE int tap_count(const Voxel *voxel) { return voxel->taps * voxel->taps * voxel->taps; }

INLINE double weight_of(const Voxel *voxel, int tap) {
    const int n = voxel->taps;
    const double of_row = rounded(voxel->weights[0][tap / (n * n)] * voxel->weights[1][tap / n % n], voxel->single);
    return rounded(of_row * voxel->weights[2][tap % n], voxel->single);
}

// ---- Blends

static double blend_scaled(const Voxel *voxel, const double *taps, double scale) {
    const int n = voxel->taps;
    double values[MOST_TAPS];
    for (int tap = 0; tap < tap_count(voxel); tap++)
        values[tap] = rounded(taps[tap] * scale, voxel->single);
    for (int axis = 2, rows = n * n; axis >= 0; axis--, rows /= n)
        for (int row = 0; row < rows; row++)
            values[row] = n == 2 ? blend_reals(values + 2 * row, voxel->weights[axis], 2, voxel->single)
                                 : blend_reals(values + 4 * row, voxel->weights[axis], 4, voxel->single);
    return rounded(values[0] / scale, voxel->single);
}

static double blend(const Voxel *voxel, const double *taps) {
    const double value = blend_scaled(voxel, taps, 1);
    return isfinite(value) ? value : blend_scaled(voxel, taps, 1.0 / VOLUME_OVERSHOOT);
}

// p + sum(w * (q - p)) / sum(w) over the taps that hold data, around the heaviest of them, which keeps equal taps
// exact. Where that is not finite, it is sum(w * q) / sum(w).
static double blend_around_nodata(const Voxel *voxel, const double *taps, double nodata) {
    const bool single = voxel->single;
    double weights[MOST_TAPS], total = 0, heaviest = 0, anchor = 0;
    for (int tap = 0; tap < tap_count(voxel); tap++) {
        const bool missing = isnan(nodata) ? isnan(taps[tap]) : taps[tap] == nodata;
        weights[tap] = missing ? 0 : weight_of(voxel, tap);
        total = rounded(total + weights[tap], single);
        if (weights[tap] > heaviest) {
            heaviest = weights[tap];
            anchor = taps[tap];
        }
    }
    if (total < least_weight(single))
        return nodata;
    double change = 0, plain = 0;
    for (int tap = 0; tap < tap_count(voxel); tap++) {
        const double w = weights[tap];
        change = rounded(change + (w == 0 ? 0 : rounded(w * rounded(taps[tap] - anchor, single), single)), single);
        plain = rounded(plain + (w == 0 ? 0 : rounded(w * taps[tap], single)), single);
    }
    const double value = rounded(anchor + rounded(change / total, single), single);
    return isfinite(value) ? value : rounded(plain / total, single);
}

static void blend_voxel(const Sampler *sampler, const Voxel *voxel, pyacl_type type, int i, uint8_t *results) {
    const pyacl_type real = voxel->single ? PYACL_F32 : PYACL_F64;
    double taps[MOST_TAPS];
    for (int tap = 0; tap < tap_count(voxel); tap++)
        taps[tap] = load_number(voxel->addresses[tap], type);
    const double value =
        sampler->nodata ? blend_around_nodata(voxel, taps, load_number(sampler->nodata, real)) : blend(voxel, taps);
    store_number(results + i * type_bytes(real), real, value);
}

// ---- Labels

// Orders integers of any type as unsigned ones.
INLINE uint64_t label_key(const uint8_t *p, pyacl_type type) {
    Number number = {.u64 = 0};
    copy_small(number.bytes, p, type_bytes(type));
    return number.u64 ^ ((uint64_t)is_signed(type) << (8 * type_bytes(type) - 1));
}

static const uint8_t *winning_label(const Sampler *sampler, const Voxel *voxel, pyacl_type type) {
    uint64_t keys[8];
    int32_t votes[8], cast = 0, most = -1;
    for (int tap = 0; tap < 8; tap++) {
        keys[tap] = label_key(voxel->addresses[tap], type);
        const bool missing = sampler->nodata && keys[tap] == label_key(sampler->nodata, type);
        votes[tap] = missing ? 0 : (int32_t)lrint(weight_of(voxel, tap) * (1 << VOTE_BITS));
        cast += votes[tap];
    }
    if (cast < least_weight(true) * (1 << VOTE_BITS))
        return sampler->nodata;
    int winner = 0;
    for (int tap = 0; tap < 8; tap++) {
        int32_t total = 0;
        for (int other = 0; other < 8; other++)
            total += keys[other] == keys[tap] ? votes[other] : 0;
        if (total > most || (total == most && keys[tap] < keys[winner])) {
            most = total;
            winner = tap;
        }
    }
    return voxel->addresses[winner];
}

// ---- The kernel

INLINE void copy_items(const uint8_t *base, const int32_t *offsets, int count, uint8_t *results, ptrdiff_t bytes) {
    for (int step = 0; step < count; step += VOXEL_STEP)
        UNROLL for (int i = 0; i < VOXEL_STEP; i++)
            memcpy(results + (step + i) * bytes, base + offsets[step + i], (size_t)bytes);
}

void copy_taps(ptrdiff_t item_bytes, const Taps *taps, const Cells *cells, int count, uint8_t *results) {
    switch (item_bytes) {
    case 1: copy_items(taps->base, cells->offsets, count, results, 1); break;
    case 2: copy_items(taps->base, cells->offsets, count, results, 2); break;
    case 4: copy_items(taps->base, cells->offsets, count, results, 4); break;
    case 8: copy_items(taps->base, cells->offsets, count, results, 8); break;
    default: copy_items(taps->base, cells->offsets, count, results, item_bytes);
    }
}

static void sample(const Sampler *sampler, const Taps *taps, const Cells *cells, int count, uint8_t *results) {
    if (sampler->filter.kind == NEAREST_FILTER) {
        copy_taps(sampler->item_bytes, taps, cells, count, results);
        return;
    }
    for (int i = 0; i < count; i++) {
        Voxel voxel;
        find_taps(&sampler->filter, taps, cells, i, &voxel);
        if (sampler->filter.kind == LABEL_FILTER)
            copy_small(results + i * sampler->item_bytes, winning_label(sampler, &voxel, taps->type),
                       sampler->item_bytes);
        else
            blend_voxel(sampler, &voxel, taps->type, i, results);
    }
}

INSTALLER(volume_samplers, scalar) { volume_kernels[isa].sample = sample; }
