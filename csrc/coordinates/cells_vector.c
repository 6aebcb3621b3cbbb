// The kernels of cells_scalar.c, a vector at a time.
#include "coordinates/kernels.h"
#include "simd/numbers.h"

INLINE vi clamp_cells(vi cells, Bounds bounds) {
    return vi_min16(vi_max16(cells, vi_set32(bounds.low)), vi_set32(bounds.high));
}

static void mark_cells(const Cell *cells, int count, Bounds bounds, PixelSet *within) {
    for (int first = 0; first < count; first += 32) {
        uint32_t word = 0;
        UNROLL for (int i = 0; i < 32; i += LANES) {
            const vi cell = vi_load(cells + first + i);
            word |= vm_bits(vi_equal32(cell, clamp_cells(cell, bounds))) << i;
        }
        within->words[first / 32] = word;
    }
}

INLINE void offsets_with(const Cell *cells, int count, Bounds bounds, int32_t pixel_stride, int32_t row_stride,
                         bool all_short, int32_t *offsets) {
    for (ptrdiff_t i = 0; i < count; i += PIXEL_STEP) {
        UNROLL for (int k = 0; k < PIXEL_STEP; k += LANES) {
            const vi cell = vi_sub16(clamp_cells(vi_load(cells + i + k), bounds), vi_set32(bounds.low));
            if (all_short) {
                vi_store(offsets + i + k, vi_dot16(cell, vi_set32(make_cell(pixel_stride, row_stride))));
            } else {
                const vi across = vi_mul32(vi_and(cell, vi_set32(0xFFFF)), vi_set32(pixel_stride));
                vi_store(offsets + i + k, vi_add32(across, vi_mul32(vi_shift_right32(cell, 16), vi_set32(row_stride))));
            }
        }
    }
}

// The products wrap, and so does their difference.
INLINE void unclamped_offsets(const Cell *cells, int count, Cell low, Cell strides, int32_t *offsets) {
    const vi first = vi_dot16(vi_set32(low), vi_set32(strides));
    for (ptrdiff_t i = 0; i < count; i += PIXEL_STEP)
        UNROLL for (int k = 0; k < PIXEL_STEP; k += LANES)
            vi_store(offsets + i + k, vi_sub32(vi_dot16(vi_load(cells + i + k), vi_set32(strides)), first));
}

static void cells_to_offsets(const Cell *cells, int count, Bounds bounds, bool clamps, int32_t pixel_stride,
                             int32_t row_stride, int32_t *offsets) {
    const int64_t largest_stride = max_of(magnitude(pixel_stride), magnitude(row_stride));
    if (!clamps && largest_stride <= INT16_MAX && count % PIXEL_STEP == 0)
        unclamped_offsets(cells, count, bounds.low, make_cell(pixel_stride, row_stride), offsets);
    else if (max_of(largest_stride, max_of(span_x(bounds), span_y(bounds))) <= INT16_MAX)
        offsets_with(cells, count, bounds, pixel_stride, row_stride, true, offsets);
    else
        offsets_with(cells, count, bounds, pixel_stride, row_stride, false, offsets);
}

// ---- Groups

#define PARTNER_BYTE(i, distance, unused) (((i) ^ distance) % WINDOW_BYTES)
#define PARTNERS(distance) {BYTES64(PARTNER_BYTE, distance, 0)}

// The lesser of each cell and of the one whose byte index differs in bit `bit`.
INLINE vi lesser_of_partners(vi cells, int bit) {
    static const uint8_t partners[4][64] = {PARTNERS(4), PARTNERS(8), PARTNERS(16), PARTNERS(32)};
    return vi_min16(cells, vi_pick_bytes(cells, vi_load(partners[bit - 2])));
}

// Each quad is a block. It gets the corner of its upper row's group twice, and then that of its lower row's.
INLINE vi group_corners(vi upper, vi lower, int lane_bytes) {
    vi least = lane_bytes == 2 ? lesser_of_partners(vi_min16(upper, lower), 3)
                               : vi_min16(vi_zip_low(upper, lower, 8), vi_zip_high(upper, lower, 8));
    least = lesser_of_partners(least, 2);
    if (WINDOW_BYTES == 64)
        least = lesser_of_partners(least, 4);
    if (WINDOW_BYTES == 64 && lane_bytes <= 4)
        least = lesser_of_partners(least, 5);
    return least;
}

INLINE Cell find_groups_with(Grouping g, int lane_bytes, bool clamps, GroupStore *store) {
    const vi strides = vi_set32(g.strides), first = vi_dot16(vi_set32(g.bounds.low), strides), zero = vi_set32(0);
    vi farthest = zero;
    uint8_t *places = store->places;
    int32_t *corner_offsets = store->corner_offsets;
    for (const Cell *top = g.cells; top < g.cells + g.width * g.height; top += g.width) {
        for (const Cell *end = top + g.width; top < end; top += PIXEL_STEP) {
            UNROLL for (int k = 0; k < PIXEL_STEP; k += LANES) {
                const vi upper = clamps ? clamp_cells(vi_load(top + k), g.bounds) : vi_load(top + k);
                const vi lower =
                    clamps ? clamp_cells(vi_load(top + g.width + k), g.bounds) : vi_load(top + g.width + k);
                const vi corners = group_corners(upper, lower, lane_bytes);
                const vi upper_corners = lane_bytes == 2 ? corners : vi_zip_low(corners, corners, 4);
                const vi lower_corners = lane_bytes == 2 ? corners : vi_zip_high(corners, corners, 4);
                const vi pairs =
                    vi_pack_u8(vi_sub16_saturated(upper, upper_corners), vi_sub16_saturated(lower, lower_corners));
                farthest = vi_max_u8(farthest, pairs);
                vi_store(places + 4 * k, pairs);
                vi_store(corner_offsets + k, vi_sub32(vi_dot16(corners, strides), first));
            }
            places += 4 * PIXEL_STEP;
            corner_offsets += PIXEL_STEP;
        }
    }
    return vi_reduce_halves(vi_max16(vi_zip_low(farthest, zero, 1), vi_zip_high(farthest, zero, 1)), true);
}

INLINE Cell find_groups_of(const Grouping *grouping, int lane_bytes, GroupStore *store) {
    return grouping->clamps ? find_groups_with(*grouping, lane_bytes, true, store)
                            : find_groups_with(*grouping, lane_bytes, false, store);
}

static Cell find_groups(const Grouping *grouping, GroupStore *store) {
    assert(divides_into_blocks(grouping->width, grouping->height));
    assert(WINDOW_BYTES / grouping->lane_bytes >= BLOCK_WIDTH);
    if (grouping->lane_bytes == 2)
        return find_groups_of(grouping, 2, store);
    if (grouping->lane_bytes == 4 || WINDOW_BYTES < 64)
        return find_groups_of(grouping, 4, store);
    return find_groups_of(grouping, 8, store);
}

// Quad q repeats the corner of block q: as bytes, or widened to 16 bits.
#define BLOCK_CORNER(i, unused_a, unused_b) ((i) / 16 * 2 + (i) % 2)
#define WIDE_BLOCK_CORNER(i, unused_a, unused_b) ((i) % 2 ? ZERO_BYTE : (i) / 16 * 2 + (i) % 4 / 2)

// The same for the blocks from column k of a step, whose eight corners are at `corners`.
INLINE vi spread_corners(const uint8_t *corners, int k, bool widened) {
    static const uint8_t spread[2][64] = {{BYTES64(BLOCK_CORNER, 0, 0)}, {BYTES64(WIDE_BLOCK_CORNER, 0, 0)}};
    return vi_shuffle(vi_repeat_quad(corners),
                      vi_add32(vi_load(spread[widened]), vi_set32(k / BLOCK_WIDTH * 0x02020202)));
}

static void corners_to_offsets(const uint8_t *corners, int count, Cell strides, int32_t *corner_offsets) {
    for (ptrdiff_t i = 0; i < count / 2; i += PIXEL_STEP)
        UNROLL for (int k = 0; k < PIXEL_STEP; k += LANES)
            vi_store(corner_offsets + i + k, vi_dot16(spread_corners(corners + i / 2, k, true), vi_set32(strides)));
}

static void groups_to_cells(const ReadyGroups *groups, int width, int height, Cell *cells) {
    assert(divides_into_blocks(width, height));
    const uint8_t *places = groups->places, *corners = groups->corners;
    const vi zero = vi_set32(0);
    for (Cell *top = cells; top < cells + width * height; top += 2 * width) {
        for (ptrdiff_t column = 0; column < width; column += PIXEL_STEP) {
            UNROLL for (int k = 0; k < PIXEL_STEP; k += LANES) {
                const vi pairs = vi_add16(vi_load(places + 4 * k), spread_corners(corners, k, false));
                vi_store(top + column + k, vi_zip_low(pairs, zero, 1));
                vi_store(top + width + column + k, vi_zip_high(pairs, zero, 1));
            }
            places += 4 * PIXEL_STEP;
            corners += PIXEL_STEP / 2;
        }
    }
}

INSTALLER(cells, ISA) {
    CoordinateKernels *kernels = &coordinate_kernels[isa];
    kernels->mark_cells = mark_cells;
    kernels->cells_to_offsets = cells_to_offsets;
    kernels->window_bytes = WINDOW_BYTES;
    kernels->find_groups = find_groups;
    kernels->corners_to_offsets = corners_to_offsets;
    kernels->groups_to_cells = groups_to_cells;
}
