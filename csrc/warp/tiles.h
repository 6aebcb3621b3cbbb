// What the tile driver (tiles.c) shares with classify.c and margins.c.
#pragma once

#include "warp/locate.h"
#include "warp/padding.h"
#include "warp/sampling.h"

enum { FOOTPRINT_BYTES = 112 << 10, LONGEST_VECTOR = 64 };

// One call.
typedef struct {
    Isa isa;
    Source pixels;
    const pyacl_sampling *call;
    pyacl_images source;
    pyacl_output output;
    Locator locator;
    Tiling tiling;
    BorderRule rule_x, rule_y;
    Sampler *sampler;
    int taps;
    Passes passes;
    bool in_place;    // samplers can read the source where it lies
    bool deep;        // the sampler has a channel per lane
    bool may_pad;     // the source and the border allow a padded footprint
    bool blends_fill; // ACL: even a pixel wholly outside goes through the blend
    bool prefetches, prefetches_output;
    ptrdiff_t spare_columns, spare_rows; // that the samplers' over-read covers
} Job;

// What every pass over a tile shares. A pixel is inside, on the border, or outside.
typedef struct {
    Region region;
    Positions *positions;
    bool any_inside, all_inside, all_outside, windowed, padded;
    Region footprint;        // the source under the inside pixels
    Cell low;                // the cell whose first tap is the footprint's corner
    int tiles_until_windows; // a tile that has none speaks for its next few neighbours
    uint32_t border[BIT_WORDS], outside[BIT_WORDS];
    union { // where the taps lie in the footprint; other pixels get those of an inside one
        LINE_ALIGNED int32_t offsets[TILE_ROOM];
        Windows windows;
    };
} TileWork;

// Completes `work` from its region and positions.
void classify(const Job *job, TileWork *work);

// Of some tiles in one row: those that must be sampled, and the regions on either side of them that are all fill.
typedef struct {
    ptrdiff_t begin, end;
    Region left, right;
} Margins;

// For a transform by matrices.
Margins find_margins(const Job *job, ptrdiff_t begin, ptrdiff_t end);
