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

// The lesser of each byte and of the one whose index differs in bit `bit`.
INLINE vi lesser_of_partners(vi v, int bit) {
    static const uint8_t partners[5][64] = {PARTNERS(2), PARTNERS(4), PARTNERS(8), PARTNERS(16), PARTNERS(32)};
    return vi_min_u8(v, vi_pick_bytes(v, vi_load(partners[bit - 1])));
}

// Gives each pair of bytes its group's corner. Bits 1 and 2 of a byte's index are its column within the block, bit 3
// is its row, and the higher bits number the blocks.
INLINE vi group_corners(vi pairs, int lane_bytes) {
    vi least = lesser_of_partners(lesser_of_partners(pairs, 1), 2);
    if (lane_bytes == 2)
        least = lesser_of_partners(least, 3);
    if (WINDOW_BYTES == 64)
        least = lesser_of_partners(least, 4);
    if (WINDOW_BYTES == 64 && lane_bytes <= 4)
        least = lesser_of_partners(least, 5);
    return least;
}

// Widens the pair of bytes at the start of each 32-bit lane.
#define FIRST_PAIR(i, unused_a, unused_b) ((i) % 2 ? ZERO_BYTE : (i) / 4 * 4 + (i) % 4 / 2)

INLINE Cell find_groups_with(Grouping g, int lane_bytes, GroupStore *store) {
    static const uint8_t first_pairs[16] = {BYTES16(FIRST_PAIR, 0, 0, 0)};
    const vi low = vi_set32(g.bounds.low), zero = vi_set32(0);
    const vi span = vi_set32(make_cell(span_x(g.bounds), span_y(g.bounds))), highest = vi_pack_u8(span, span);
    vi farthest = zero;
    ptrdiff_t index = 0;
    for (const Cell *top = g.cells; top < g.cells + g.width * g.height; top += 2 * g.width) {
        for (ptrdiff_t column = 0; column < g.width; column += PIXEL_STEP) {
            UNROLL for (int k = 0; k < PIXEL_STEP; k += LANES) {
                const vi upper = vi_sub16_saturated(vi_load(top + column + k), low);
                const vi lower = vi_sub16_saturated(vi_load(top + g.width + column + k), low);
                const vi pairs = vi_min_u8(vi_pack_u8(upper, lower), highest);
                const vi corners = group_corners(pairs, lane_bytes), places = vi_sub8(pairs, corners);
                farthest = vi_max_u8(farthest, places);
                vi_store(store->places + 4 * (index + k), places);
                vi_store(store->corner_offsets + index + k,
                         vi_dot16(vi_shuffle(corners, vi_repeat_quad(first_pairs)), vi_set32(g.strides)));
            }
            index += PIXEL_STEP;
        }
    }
    return vi_reduce_halves(vi_max16(vi_zip_low(farthest, zero, 1), vi_zip_high(farthest, zero, 1)), true);
}

static Cell find_groups(const Grouping *grouping, GroupStore *store) {
    assert(divides_into_blocks(grouping->width, grouping->height));
    assert(max_of(span_x(grouping->bounds), span_y(grouping->bounds)) <= UINT8_MAX);
    assert(WINDOW_BYTES / grouping->lane_bytes >= BLOCK_WIDTH);
    if (grouping->lane_bytes == 2)
        return find_groups_with(*grouping, 2, store);
    if (grouping->lane_bytes == 4 || WINDOW_BYTES < 64)
        return find_groups_with(*grouping, 4, store);
    return find_groups_with(*grouping, 8, store);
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
