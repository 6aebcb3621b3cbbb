// The kernels on rows of a volume, one value at a time. The vector kernels give the same bytes.
#include "volume/kernels.h"
#include "volume/views.h"

static void copy_rows(const Rows *rows) {
    for (ptrdiff_t y = 0; y < rows->rows; y++)
        copy_small(rows->dst + y * rows->dst_stride, rows->src + y * rows->src_stride, rows->length);
}

// ---- Sums

// Taps and their weights, each at even steps.
typedef struct {
    const uint8_t *taps, *weights;
    ptrdiff_t tap_stride, weight_stride;
    pyacl_type weight_type;
    int count;
} Terms;

INLINE double weighted_sum(Terms terms, bool single) {
    const double anchor = load_number(terms.taps, real_type(single));
    double change = 0, plain = 0;
    for (int k = 0; k < terms.count; k++) {
        const double w = rounded(load_number(terms.weights + k * terms.weight_stride, terms.weight_type), single);
        if (w == 0)
            continue;
        const double tap = load_number(terms.taps + k * terms.tap_stride, real_type(single));
        change = k == 0 ? 0 : rounded(change + rounded(w * rounded(tap - anchor, single), single), single);
        plain = rounded(plain + rounded(w * tap, single), single);
    }
    const double value = rounded(anchor + 0.0 + change, single);
    return isfinite(value) ? value : plain;
}

INLINE void store_sum(uint8_t *row, ptrdiff_t x, Terms terms, bool single) {
    if (single)
        store_number(row + 4 * x, PYACL_F32, weighted_sum(terms, true));
    else
        store_number(row + 8 * x, PYACL_F64, weighted_sum(terms, false));
}

void sum_down_scalar(const Rows *rows, const DownFilter *filter) {
    const int size = type_bytes(real_type(filter->single));
    Terms terms = {.weights = (const uint8_t *)filter->weights,
                   .tap_stride = filter->tap_stride,
                   .weight_stride = sizeof(double),
                   .weight_type = PYACL_F64,
                   .count = filter->taps};
    for (ptrdiff_t y = 0; y < rows->rows; y++) {
        for (ptrdiff_t x = 0; x < rows->length; x++) {
            terms.taps = rows->src + (y * rows->src_stride + x * size);
            store_sum(rows->dst + y * rows->dst_stride, x, terms, filter->single);
        }
    }
}

void sum_across_scalar(const Rows *rows, const AcrossFilter *filter) {
    const pyacl_type type = real_type(filter->single);
    const int size = type_bytes(type);
    Terms terms = {
        .tap_stride = size, .weight_stride = rows->length * size, .weight_type = type, .count = filter->taps};
    for (ptrdiff_t y = 0; y < rows->rows; y++) {
        for (ptrdiff_t x = 0; x < rows->length; x++) {
            terms.taps = rows->src + (y * rows->src_stride + filter->offsets[x]);
            terms.weights = filter->weights + x * size;
            store_sum(rows->dst + y * rows->dst_stride, x, terms, filter->single);
        }
    }
}

// ---- The others

INLINE void pick_items(Rows rows, Picks picks, ptrdiff_t bytes) {
    for (ptrdiff_t z = 0; z < picks.planes; z++) {
        for (ptrdiff_t y = 0; y < rows.rows; y++) {
            const uint8_t *src = rows.src + (picks.plane_offsets[z] + picks.row_offsets[y]);
            uint8_t *dst = rows.dst + (z * picks.dst_plane_stride + y * rows.dst_stride);
            UNROLL_BY_4 for (ptrdiff_t x = 0; x < rows.length; x++)
                memcpy(dst + x * bytes, src + picks.offsets[x], (size_t)bytes);
        }
    }
}

void pick_across_scalar(const Rows *rows, const Picks *picks){
#define PICK_ITEMS(bytes) pick_items(*rows, *picks, bytes)
    SWITCH_PIXEL_BYTES(picks -> item_bytes, PICK_ITEMS)}

INLINE void sweep_as(Sweep sweep, bool single) {
    const pyacl_type type = real_type(single);
    const double pole = rounded(sweep.pole, single);
    for (ptrdiff_t y = 0; y < sweep.rows; y++) {
        uint8_t *row = sweep.first + y * sweep.stride;
        for (ptrdiff_t at = 0; at < sweep.values * type_bytes(type); at += type_bytes(type)) {
            const double value = load_number(row + at, type);
            const double gap = rounded(load_number(sweep.before + at, type) - value, single);
            store_number(row + at, type, value + rounded(pole * gap, single));
        }
        sweep.before = row;
    }
}

void sweep_scalar(const Sweep *sweep) {
    if (sweep->single)
        sweep_as(*sweep, true);
    else
        sweep_as(*sweep, false);
}

static void keep_best(const Contest *contest) {
    const pyacl_type type = real_type(contest->single);
    for (ptrdiff_t at = 0; at < contest->values * type_bytes(type); at += type_bytes(type)) {
        const double score = load_number(contest->scores + at, type), best = load_number(contest->best + at, type);
        if (!isnan(best) && !(score <= best)) {
            store_number(contest->best + at, type, score);
            store_number(contest->indices + at, type, contest->channel);
        }
    }
}

INSTALLER(volume_rows, scalar) {
    VolumeKernels *kernels = &volume_kernels[isa];
    kernels->copy_rows = copy_rows;
    kernels->sum_down = sum_down_scalar;
    kernels->sum_across = sum_across_scalar;
    kernels->pick_across = pick_across_scalar;
    kernels->sweep = sweep_scalar;
    kernels->keep_best = keep_best;
}
