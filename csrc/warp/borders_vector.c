#include "simd/numbers.h"
#include "warp/padding.h"
#include "warp/sampling.h"

static void mark(const Cell *cells, int count, Cell low, Cell high, uint32_t *bits) {
    for (int first = 0; first < count; first += 32) {
        uint32_t word = 0;
        UNROLL for (int i = 0; i < 32; i += LANES) {
            const vi cell = vi_load(cells + first + i);
            word |= vm_bits(vi_equal32(cell, vi_min16(vi_max16(cell, vi_set32(low)), vi_set32(high)))) << i;
        }
        bits[first / 32] = word;
    }
}

// From [0, 2 * period) to [0, period).
INLINE vi wrap_once(vi phase, vi period) {
    return vi_select(vi_greater32(period, phase), phase, vi_sub32(phase, period));
}

static void fold(const Cell *cells, int count, bool y_axis, int32_t first, int taps, const BorderRule *rule,
                 int32_t stride, int32_t (*offsets)[TILE_ROOM]) {
    const vi one = vi_set32(1), last = vi_set32((int32_t)rule->length - 1), step = vi_set32(stride);
    const vi period = vi_set32((int32_t)rule->period), mirror = vi_set32((int32_t)rule->mirror);
    const bool periodic = rule->period, clamps = rule->clamps;
    const vf reciprocal = vf_set(periodic ? 1 / (float)rule->period : 0);
    for (int i = 0; i < count; i += LANES) {
        const vi cell = vi_load(cells + i);
        vi index = vi_add32(vi_shift_signed32(y_axis ? cell : vi_shift_left32(cell, 16), 16), vi_set32(first));
        if (periodic) {
            // Below 2^22 the quotient is less than a half off, so rounding it leaves a remainder in (-period, period).
            const vi periods = vf_round_to_int(vf_mul(vf_from_int(index), reciprocal));
            index = wrap_once(vi_sub32(index, vi_mul32(vi_sub32(periods, one), period)), period);
            for (int k = 0; k < taps; k++, index = wrap_once(vi_add32(index, one), period))
                vi_store(offsets[k] + i, vi_mul32(vi_min32(index, vi_sub32(mirror, index)), step));
            continue;
        }
        for (int k = 0; k < taps; k++, index = vi_add32(index, one)) {
            const vi limited = vi_min32(vi_max32(index, vi_set32(0)), last), offset = vi_mul32(limited, step);
            vi_store(offsets[k] + i,
                     clamps ? offset : vi_select(vi_equal32(limited, index), offset, vi_set32(OUTSIDE)));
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
    const int bytes = (int)rows.pixel_bytes, step = PADDING_STEP / bytes, lead = direction < 0 ? step - 1 : 0;
    if (direction > 0 && width * bytes >= LONG_RUN) {
        for (ptrdiff_t row = 0; row < rows.count; row++)
            memcpy(rows.dst + row * rows.dst_stride, rows.src + row * rows.src_stride + first * bytes,
                   (size_t)(width * bytes));
        return;
    }
    const vi order = vi_repeat_quad(pixel_order(bytes, direction));
    for (ptrdiff_t column = 0; column < width; column += step) {
        // A quad that would reach beyond the row moves in. Only bytes after the last wanted one then go out of range.
        const ptrdiff_t wanted = (first + column * direction - lead) * bytes,
                        start = clamp(wanted, 0, rows.src_bytes - PADDING_STEP);
        const vi control = vi_add32(order, vi_set32((int32_t)(wanted - start) * 0x01010101));
        const uint8_t *src = rows.src + start;
        uint8_t *dst = rows.dst + column * bytes;
        UNROLL_BY_4 for (ptrdiff_t row = 0; row < rows.count; row++, src += rows.src_stride, dst += rows.dst_stride)
            vi_store_quad(dst, vi_shuffle(vi_repeat_quad(src), control), 0);
    }
}

static void fill_columns(const PaddedRows *given, ptrdiff_t width, const uint8_t *pixels) {
    const PaddedRows rows = *given;
    const ptrdiff_t step = PADDING_STEP / (int)rows.pixel_bytes * rows.pixel_bytes;
    const vi quad = vi_repeat_quad(pixels);
    for (ptrdiff_t at = 0; at < width * rows.pixel_bytes; at += step) {
        uint8_t *dst = rows.dst + at;
        UNROLL_BY_4 for (ptrdiff_t row = 0; row < rows.count; row++, dst += rows.dst_stride)
            vi_store_quad(dst, quad, 0);
    }
}

INSTALLER(borders, ISA) {
    sampling_kernels[isa].mark = mark, sampling_kernels[isa].fold = fold;
    if (VECTOR_BYTES == PADDING_STEP) // wider sets inherit them
        sampling_kernels[isa].copy_columns = copy_columns, sampling_kernels[isa].fill_columns = fill_columns;
}
