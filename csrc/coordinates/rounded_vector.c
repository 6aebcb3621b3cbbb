#include "coordinates/locate_vector.h"
#include "coordinates/rounded.h"

INLINE vi rounded_cells(vi coordinates) {
    return vf_round_to_int(vf_at_most(vf_at_least(vf_from_bits(coordinates), vf_set(INT16_MIN)), vf_set(INT16_MAX)));
}

INLINE Bounds round_rows(FloatMaps maps, bool paired, Cell *cells) {
    LaneBounds bounds = no_bounds();
    for (int row = 0; row < maps.height; row++, cells += maps.width) {
        const uint8_t *row_x = maps.x + row * maps.x_stride, *row_y = paired ? row_x : maps.y + row * maps.y_stride;
        for (ptrdiff_t column = 0; column < maps.width; column = next_block(column, LANES, maps.width)) {
            vi both[2];
            if (paired) {
                vi_load_interleaved(row_x + 8 * column, 2, 4, both);
            } else {
                both[0] = vi_load(row_x + 4 * column);
                both[1] = vi_load(row_y + 4 * column);
            }
            const vi found = vi_pair(rounded_cells(both[0]), rounded_cells(both[1]));
            vi_store(cells + column, found);
            include_cells(&bounds, found);
        }
    }
    return merge_lanes(bounds);
}

static Bounds round_floats(const FloatMaps *maps, Cell *cells) {
    assert(maps->width >= PIXEL_STEP);
    return maps->y ? round_rows(*maps, false, cells) : round_rows(*maps, true, cells);
}

INSTALLER(rounded, ISA) { rounding_kernels[isa] = round_floats; }
