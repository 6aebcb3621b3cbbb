// Where the pixels of one tile read: for each, a cell (the whole part of its coordinates) and a fraction.
#pragma once

#include "image/views.h"

enum {
    USUAL_TILE_PIXELS = 1024, // few enough that a tile's positions, source and results stay in L1 together
    TILE_PIXELS = 2048,       // the most, for work so light that setting a tile up would be much of it
    PIXEL_STEP = 32,          // kernels work on whole multiples of this many pixels
    TILE_ROOM = TILE_PIXELS + 2 * PIXEL_STEP,
};

// How a coordinate x is split. Each is what one family of samplers needs to hold the accuracy bounds.
typedef enum {
    NO_FRACTION,     // nearest: the cell is floor(x + 1/2)
    FIXED_FRACTION,  // uint8: the cell is floor(x), and the fraction is cut to 16 bits
    FLOAT_FRACTION,  // the other types that float32 holds: x - floor(x), rounded to float32
    DOUBLE_FRACTION, // the rest
} Precision;

// x in the low half and y in the high half, both signed. Fixed fractions are paired in the same way, unsigned.
typedef int32_t Cell;

INLINE Cell make_cell(int64_t x, int64_t y) { return (Cell)((uint32_t)y << 16 | ((uint32_t)x & 0xFFFF)); }
INLINE int cell_x(Cell cell) { return (int16_t)cell; }
INLINE int cell_y(Cell cell) { return cell >> 16; }

// The lowest and the highest x and y of some cells.
typedef struct {
    Cell low, high;
} Bounds;

INLINE int span_x(Bounds bounds) { return cell_x(bounds.high) - cell_x(bounds.low); }
INLINE int span_y(Bounds bounds) { return cell_y(bounds.high) - cell_y(bounds.low); }

// Kernels give a cell beyond 16 bits, or NaN, the lowest or the highest value.
INLINE bool is_saturated(Bounds bounds) {
    return min_of(cell_x(bounds.low), cell_y(bounds.low)) == INT16_MIN ||
           max_of(cell_x(bounds.high), cell_y(bounds.high)) == INT16_MAX;
}

// Bounds in the source's own coordinates. Both ends are included.
typedef struct {
    int64_t x0, y0, x1, y1;
} Box;

#define NO_CELLS ((Box){.x0 = 1, .y0 = 1})

INLINE bool is_empty(Box box) { return box.x0 > box.x1 || box.y0 > box.y1; }
INLINE int64_t area_of(Box box) { return is_empty(box) ? 0 : (box.x1 - box.x0 + 1) * (box.y1 - box.y0 + 1); }

INLINE Box overlap(Box a, Box b) {
    return (Box){
        .x0 = max_of(a.x0, b.x0), .y0 = max_of(a.y0, b.y0), .x1 = min_of(a.x1, b.x1), .y1 = min_of(a.y1, b.y1)};
}

INLINE bool contains(Box outer, Box inner) {
    return outer.x0 <= inner.x0 && outer.y0 <= inner.y0 && outer.x1 >= inner.x1 && outer.y1 >= inner.y1;
}

// A tile's fractions. Only the arrays of its precision hold anything.
typedef struct {
    const uint32_t *fixed;
    const float *float_x, *float_y;
    const double *double_x, *double_y;
} Fractions;

typedef union {
    uint32_t fixed[TILE_ROOM];
    struct {
        float x[TILE_ROOM], y[TILE_ROOM];
    } floats;
    struct {
        double x[TILE_ROOM], y[TILE_ROOM];
    } doubles;
} FractionStore;

INLINE Fractions fractions_in(const FractionStore *store) {
    return (Fractions){.fixed = store->fixed,
                       .float_x = store->floats.x,
                       .float_y = store->floats.y,
                       .double_x = store->doubles.x,
                       .double_y = store->doubles.y};
}

// A set of a tile's pixels, with a bit for each.
enum { SET_WORDS = TILE_PIXELS / 32 };
typedef struct {
    uint32_t words[SET_WORDS];
} PixelSet;

INLINE uint32_t first_bits(int count) { return count >= 32 ? UINT32_MAX : (1u << count) - 1; }
INLINE void add_pixel(PixelSet *set, int pixel) { set->words[pixel / 32] |= 1u << pixel % 32; }

// Another form of a tile's cells. Neighbouring pixels form groups; a group's corner is the lowest x and y of its
// cells, and a pixel's place is its cell less that corner. Where places are small, a sampler loads a few windows
// (one shuffle's worth of a source row) from the corner down, and picks all the group's taps out of those.
//
// Places are (x, y) pairs of bytes. They lie in blocks of 4 x 2 pixels, which is how a vector packs two rows of cells:
//
//     row 0:   0  1  2  3    8  9 10 11   ...
//     row 1:   4  5  6  7   12 13 14 15   ...
//
// A group has as many pixels as fill a window with their taps. It takes both rows only where those are 2 bytes.
enum { BLOCK_WIDTH = 4, BLOCK_PIXELS = 8 };

INLINE int place_index(int row, int column, int width) {
    return row / 2 * 2 * width + column / BLOCK_WIDTH * BLOCK_PIXELS + row % 2 * BLOCK_WIDTH + column % BLOCK_WIDTH;
}

// The offset of a group's corner is repeated for each row of each of its blocks, at half of that row's first index.
INLINE ptrdiff_t corner_index(ptrdiff_t place) { return place / BLOCK_WIDTH * 2; }

// Groups as a RemapPlan keeps them: those of grey uint8, which gains most from windows.
typedef struct {
    const uint8_t *places;
    const uint8_t *corners; // an (x, y) pair of bytes for each block
    int window_bytes;       // that the groups were made for
    Cell farthest;          // the largest x and y of the places
} ReadyGroups;

enum { READY_LANE_BYTES = 2 };

INLINE Cell cell_in_groups(const ReadyGroups *groups, int index) {
    const uint8_t *corner = groups->corners + index / BLOCK_PIXELS * 2, *place = groups->places + 2 * index;
    return make_cell(corner[0] + place[0], corner[1] + place[1]);
}

// Whether a tile has a shape that blocks and steps cover exactly.
INLINE bool divides_into_blocks(ptrdiff_t width, ptrdiff_t height) {
    return width % PIXEL_STEP == 0 && height % 2 == 0;
}

typedef struct {
    LINE_ALIGNED uint8_t places[2 * TILE_ROOM];
    LINE_ALIGNED int32_t corner_offsets[TILE_ROOM / 2];
} GroupStore;

// The wide cell of a NaN or infinite coordinate.
#define NOWHERE INT64_MIN

// Pixels are numbered row after row, without gaps. The cells have one of three forms, and the other two are NULL.
typedef struct {
    int width, height, count;
    int64_t origin_x, origin_y; // cells count from here
    const Cell *cells;
    ReadyGroups groups;
    const int64_t *wide_x, *wide_y; // where they lie too far apart for 16 bits; there are then no bounds
    Bounds bounds;
    const PixelSet *holes; // pixels that read nowhere, though their cells lie within the bounds; or NULL
    Fractions fractions;
} Positions;

typedef struct {
    LINE_ALIGNED Cell cells[TILE_ROOM];
    LINE_ALIGNED FractionStore fractions;
    Positions positions;
    PixelSet holes;
    int64_t wide_x[TILE_PIXELS], wide_y[TILE_PIXELS];
} PositionStore;

// The positions of a tile whose cells and fractions a kernel has put in `store`. They are set field by field and passed
// by address, because clearing or copying a struct of this size costs a tenth of a fast tile.
INLINE Positions *positions_in(PositionStore *store, Region tile, Bounds bounds) {
    Positions *positions = &store->positions;
    positions->width = (int)tile.width;
    positions->height = (int)tile.height;
    positions->count = (int)(tile.width * tile.height);
    positions->origin_x = positions->origin_y = 0;
    positions->cells = store->cells;
    positions->groups.places = NULL;
    positions->wide_x = positions->wide_y = NULL;
    positions->bounds = bounds;
    positions->holes = NULL;
    positions->fractions = fractions_in(&store->fractions);
    return positions;
}

INLINE Box box_of(const Positions *positions) {
    const Bounds bounds = positions->bounds;
    return (Box){.x0 = positions->origin_x + cell_x(bounds.low),
                 .y0 = positions->origin_y + cell_y(bounds.low),
                 .x1 = positions->origin_x + cell_x(bounds.high),
                 .y1 = positions->origin_y + cell_y(bounds.high)};
}

// The inverse, for a box that 16-bit cells can reach.
INLINE Bounds bounds_of(const Positions *positions, Box box) {
    return (Bounds){.low = make_cell(box.x0 - positions->origin_x, box.y0 - positions->origin_y),
                    .high = make_cell(box.x1 - positions->origin_x, box.y1 - positions->origin_y)};
}

// The cell of one pixel in the source's coordinates, from either `cells` or the wide ones.
INLINE int64_t source_x_of(const Positions *positions, int pixel) {
    return positions->origin_x + (positions->cells ? cell_x(positions->cells[pixel]) : positions->wide_x[pixel]);
}

INLINE int64_t source_y_of(const Positions *positions, int pixel) {
    return positions->origin_y + (positions->cells ? cell_y(positions->cells[pixel]) : positions->wide_y[pixel]);
}
