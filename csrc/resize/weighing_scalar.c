// The arithmetic of alpha and nodata. The vector kernels give the same bytes.
#include "resize/weighing.h"

INLINE bool holds_nodata(double value, double nodata) { return isnan(nodata) ? isnan(value) : value == nodata; }

static void pair(const Pairing *p) {
    const pyacl_type type = p->single ? PYACL_F32 : PYACL_F64;
    const ptrdiff_t size = type_bytes(type);
    for (ptrdiff_t i = 0; i < p->count; i++) {
        const double value = load_number(p->values + i * size, type);
        const double weight = p->weights ? load_number(p->weights + i * size, type) : !holds_nodata(value, p->nodata);
        store_number(p->pairs + 2 * i * size, type, (weight == 0 ? 0 : value) * weight);
        store_number(p->pairs + (2 * i + 1) * size, type, weight);
    }
}

static void pair_down(const PairedSum *s) {
    const bool single = type_bytes(s->type) <= 2;
    const pyacl_type pair_type = single ? PYACL_F32 : PYACL_F64;
    for (ptrdiff_t i = 0; i < s->count; i++) {
        double sum = 0, total = 0;
        for (int row = 0; row < s->row_count; row++) {
            const double value = load_number(s->rows[row] + i * type_bytes(s->type), s->type);
            const double weight = rounded(s->weights[row], single);
            if (!holds_nodata(value, s->nodata)) {
                sum = rounded(sum + rounded(weight * value, single), single);
                total = rounded(total + weight, single);
            }
        }
        store_number(s->pairs + 2 * i * type_bytes(pair_type), pair_type, sum);
        store_number(s->pairs + (2 * i + 1) * type_bytes(pair_type), pair_type, total);
    }
}

static void unpair(const Unpairing *u) {
    const pyacl_type type = u->single ? PYACL_F32 : PYACL_F64;
    const ptrdiff_t size = type_bytes(type);
    for (ptrdiff_t i = 0; i < u->count; i++) {
        const double sum = load_number(u->pairs + 2 * i * size, type);
        const double weight = load_number(u->pairs + (2 * i + 1) * size, type);
        store_number(u->values + i * size, type, isgreaterequal(weight, u->least_weight) ? sum / weight : u->missing);
    }
}

static void premultiply(const uint8_t *src, uint8_t *dst, ptrdiff_t pixels) {
    for (ptrdiff_t at = 0; at < 4 * pixels; at += 4) {
        const int alpha = src[at + 3];
        for (int c = 0; c < 3; c++)
            dst[at + c] = (uint8_t)((src[at + c] * alpha + 127) / 255);
        dst[at + 3] = (uint8_t)alpha;
    }
}

static void unpremultiply(uint8_t *pixels, ptrdiff_t count) {
    for (ptrdiff_t at = 0; at < 4 * count; at += 4) {
        const int alpha = pixels[at + 3];
        for (int c = 0; c < 3 && alpha > 0; c++)
            pixels[at + c] = (uint8_t)min_of(255 * pixels[at + c] / alpha, 255);
    }
}

WeighingKernels weighing_kernels[MAX_ISAS];

INSTALLER(weighing, scalar) {
    weighing_kernels[isa] = (WeighingKernels){.pair = pair,
                                              .pair_down = pair_down,
                                              .unpair = unpair,
                                              .premultiply = premultiply,
                                              .unpremultiply = unpremultiply};
}
