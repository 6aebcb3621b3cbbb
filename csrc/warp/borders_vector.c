// The kernels of borders_scalar.c, a vector at a time.
#include "simd/numbers.h"
#include "warp/kernels.h"

// From [0, 2 * period) to [0, period).
INLINE vi wrap_once(vi phase, vi period) {
    return vi_select(vi_greater32(period, phase), phase, vi_sub32(phase, period));
}

static void fold(const Folding *given, int32_t (*offsets)[TILE_ROOM]) {
    const Folding f = *given;
    const BorderRule rule = *f.rule;
    assert(rule.length < 1 << 22 && magnitude(f.first_tap) < 1 << 22);
    const vi one = vi_set32(1), last = vi_set32((int32_t)rule.length - 1), stride = vi_set32(f.stride);
    const vi period = vi_set32((int32_t)rule.period), mirror = vi_set32((int32_t)rule.mirror);
    const vf reciprocal = vf_set(rule.period ? 1 / (float)rule.period : 0);
    for (int i = 0; i < f.count; i += LANES) {
        const vi cell = vi_load(f.cells + i);
        vi index = vi_add32(vi_shift_signed32(f.y_axis ? cell : vi_shift_left32(cell, 16), 16), vi_set32(f.first_tap));
        if (rule.period) {
            // Below 2^22 the quotient is less than a half off, so rounding it leaves a remainder in (-period, period).
            const vi periods = vf_round_to_int(vf_mul(vf_from_int(index), reciprocal));
            index = vi_sub32(index, vi_mul32(vi_sub32(periods, one), period));
        }
        for (int k = 0; k < f.taps; k++) {
            if (rule.period) {
                index = wrap_once(index, period);
                vi_store(offsets[k] + i, vi_mul32(vi_min32(index, vi_sub32(mirror, index)), stride));
            } else {
                const vi limited = vi_min32(vi_max32(index, vi_set32(0)), last), offset = vi_mul32(limited, stride);
                vi_store(offsets[k] + i,
                         rule.clamps ? offset : vi_select(vi_equal32(limited, index), offset, vi_set32(OUTSIDE)));
            }
            index = vi_add32(index, one);
        }
    }
}

enum { LONG_RUN = 128 }; // bytes that are worth a call to memcpy

// The shuffles that reverse a quad's whole pixels, repeat its first, or keep their order.
#define ORDERED_BYTE(i, bytes, direction)                                                                              \
    (i / bytes < 16 / bytes ? ((direction < 0) * (16 / bytes - 1) + direction * (i / bytes)) * bytes + i % bytes : 0)
#define ORDERS(bytes)                                                                                                  \
    [bytes] = {{BYTES16(ORDERED_BYTE, 0, bytes, -1)},                                                                  \
               {BYTES16(ORDERED_BYTE, 0, bytes, 0)},                                                                   \
               {BYTES16(ORDERED_BYTE, 0, bytes, 1)}},
#define FOUR_ORDERS(a, b, c, d) ORDERS(a) ORDERS(b) ORDERS(c) ORDERS(d)

INLINE const uint8_t *pixel_order(int bytes, int direction) {
    static const uint8_t orders[PADDING_STEP + 1][3][16] = {FOUR_ORDERS(1, 2, 3, 4) FOUR_ORDERS(5, 6, 7, 8)
                                                                FOUR_ORDERS(9, 10, 11, 12) FOUR_ORDERS(13, 14, 15, 16)};
    return orders[bytes][direction + 1];
}

static void copy_columns(const PaddedRows *given, ptrdiff_t width, ptrdiff_t first, int direction) {
    const PaddedRows rows = *given;
    const int bytes = (int)rows.pixel_bytes;
    if (bytes > PADDING_STEP || rows.src_bytes < PADDING_STEP || (direction > 0 && width * bytes >= LONG_RUN)) {
        warp_kernels[SCALAR_ISA].copy_columns(given, width, first, direction);
        return;
    }
    const int pixels = PADDING_STEP / bytes, lead = direction < 0 ? pixels - 1 : 0;
    const vi order = vi_repeat_quad(pixel_order(bytes, direction));
    for (ptrdiff_t column = 0; column < width; column += pixels) {
        // A quad that would reach beyond the row moves in. Only bytes after the last wanted one then go out of range.
        const ptrdiff_t wanted = (first + column * direction - lead) * bytes;
        const ptrdiff_t start = clamp(wanted, 0, rows.src_bytes - PADDING_STEP);
        const vi control = vi_add32(order, vi_set32((int32_t)(wanted - start) * 0x01010101));
        const uint8_t *src = rows.src + start;
        uint8_t *dst = rows.dst + column * bytes;
        UNROLL_BY_4 for (ptrdiff_t row = 0; row < rows.count; row++) vi_store_quad(
            dst + row * rows.dst_stride, vi_shuffle(vi_repeat_quad(src + row * rows.src_stride), control), 0);
    }
}

static void fill_columns(const PaddedRows *given, ptrdiff_t width, const uint8_t *pixels) {
    const PaddedRows rows = *given;
    if (rows.pixel_bytes > PADDING_STEP) {
        warp_kernels[SCALAR_ISA].fill_columns(given, width, pixels);
        return;
    }
    const ptrdiff_t step = PADDING_STEP / (int)rows.pixel_bytes * rows.pixel_bytes;
    const vi quad = vi_repeat_quad(pixels);
    for (ptrdiff_t at = 0; at < width * rows.pixel_bytes; at += step)
        UNROLL_BY_4 for (ptrdiff_t row = 0; row < rows.count; row++)
            vi_store_quad(rows.dst + at + row * rows.dst_stride, quad, 0);
}

INSTALLER(borders, ISA) {
    warp_kernels[isa].fold = fold;
    // These move a quad at a time, so wider sets keep those of the narrowest.
    if (warp_kernels[isa].copy_columns == warp_kernels[SCALAR_ISA].copy_columns) {
        warp_kernels[isa].copy_columns = copy_columns;
        warp_kernels[isa].fill_columns = fill_columns;
    }
}
