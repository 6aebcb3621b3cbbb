#include "runtime/dispatch.h"
#include "sampling/borders.h"
#include "simd/values.h"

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

INSTALLER(borders, ISA) { kernels->sampling.mark = mark, kernels->sampling.fold = fold; }
