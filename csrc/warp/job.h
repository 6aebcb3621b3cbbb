// The warp engine works on tiles of output pixels, in stages that meet in L1. Each hands its result forward once:
//
//     locate     the transform   ->  Positions    coordinates/
//     classify   Positions       ->  TilePlan     classify.c
//     address    both            ->  Addresses    addresses.c
//     present    the source      ->  Footprint    footprint.c
//     sample     all of those    ->  Results      the kernels; patch.c and fill.c for the pixels that they leave
//     write      Results         ->  the output   image/writer.c, unless the results are already there
//
// The last three run once for each pass over the channels.
#pragma once

#include "base/routes.h"
#include "coordinates/coordinates.h"
#include "image/passes.h"
#include "image/writer.h"
#include "warp/kernels.h"

enum {
    MAX_PIXEL_BYTES = 256, // of one pass; deeper pixels take several
    TILE_BYTES = USUAL_TILE_PIXELS * MAX_PIXEL_BYTES,
    FOOTPRINT_BYTES = 112 << 10, // of a copied footprint, which should stay in L2
    MOST_EXTRA_ROWS = 16,        // that windows may read below a footprint
};

// All that is decided about a call before any tile is run.
typedef struct {
    Isa isa;
    const WarpKernels *kernels;
    Source source;
    pyacl_output output;
    Passes passes;
    const uint8_t *fill, *nodata;
    bool transparent;
    Coordinates coordinates;
    Tiling tiling;
    const Filter *filter;
    Sampler *sampler;
    bool deep;      // the sampler has a channel per lane
    bool in_place;  // it can read the source where that lies
    int lane_bytes; // that a pixel's taps take in a window, or 0 if the sampler takes no windows

    // Three boxes of cells.
    Box inside;   // all taps lie in the source
    Box reaching; // some tap is not the fill
    Box distinct; // a cell beyond it has the taps of the nearest cell within it
    // In place, a cell beyond both of these would take the sampler's over-read out of the array.
    int64_t last_safe_x, last_safe_y;

    bool blends_fill_exactly; // taps that are all fill give the fill, at any finite fraction
    bool prefetches;
    bool prefetches_bands; // memory is asked for a row of tiles ahead, and not just a tile
    bool reads_sparsely;   // few pixels share a line of the source, which comes from beyond L2
    double bytes;          // of one source image and the whole output
    double nanoseconds;    // a rough estimate of the whole
} WarpJob;

INLINE ptrdiff_t pass_pixel_bytes(const WarpJob *job) { return job->passes.channels * job->source.images.item_bytes; }

INLINE bool has_flat_tiles(const WarpJob *job) { return job->tiling.tile_width > job->coordinates.kind->tile_width; }

// Whether the job takes the label sampler or a weighed one. Those have no windows, and no separable form.
INLINE bool weighs_each_tap(const WarpJob *job) {
    return job->nodata || job->filter->kind == LANCZOS_FILTER || job->filter->kind == LABEL_FILTER;
}

// The source pixels under the taps of some cells.
INLINE Region under_cells(const WarpJob *job, ptrdiff_t image, Box cells) {
    const int taps = job->filter->taps;
    return (Region){.image = image,
                    .x = cells.x0 - taps_before(taps),
                    .y = cells.y0 - taps_before(taps),
                    .width = cells.x1 - cells.x0 + taps,
                    .height = cells.y1 - cells.y0 + taps};
}

void plan_warp(const pyacl_sampling *call, WarpJob *job);

// Runs tiles [begin, end) of a job. It is a RangeWork.
void run_warp(const void *job, ptrdiff_t begin, ptrdiff_t end, void *scratch);

// ---- The stages

// How a sampler gets at the source under a tile.
typedef enum {
    NO_FOOTPRINT,      // it does not: every pixel is patched or filled
    LENT_FOOTPRINT,    // where it lies
    FETCHED_FOOTPRINT, // from a copy
    PADDED_FOOTPRINT,  // from a copy that goes on beyond the edges by the border rule
} FootprintKind;

typedef struct {
    FootprintKind kind;
    Box cells;                          // that the sampler reads. It gives any other pixel the nearest of them
    Region region;                      // of the source, under those cells
    ptrdiff_t row_stride, pixel_stride; // of the footprint
    bool has_leftovers;                 // pixels to patch or fill after the sampler
} TilePlan;

void classify(const WarpJob *job, ptrdiff_t image, const Positions *positions, TilePlan *plan);

typedef struct {
    PixelSet patched, filled;
} Leftovers;

// The positions have cells, or wide ones.
void find_leftovers(const WarpJob *job, const TilePlan *plan, const Positions *positions, Leftovers *leftovers);

typedef struct {
    int tiles_until_windows; // a tile that has none speaks for its next few neighbours
    union {
        LINE_ALIGNED int32_t offsets[TILE_ROOM];
        GroupStore groups;
    };
    int32_t slack[SHARE_PIXELS]; // a prefetch reads past the last corner
} AddressScratch;

// Addresses the groups that came with the positions, if the sampler can take them as they are.
bool address_ready_groups(const WarpJob *job, const TilePlan *plan, const Positions *positions, AddressScratch *scratch,
                          Addresses *addresses);
// For positions that have cells, which lie in `store`. Those of a tile without leftovers are used up.
void address_cells(const WarpJob *job, const TilePlan *plan, const Positions *positions, PositionStore *store,
                   AddressScratch *scratch, Addresses *addresses);

// One pass over some channels.
typedef struct {
    ChannelPass channels;
    PixelType pixel;
    const uint8_t *fill;
} Pass;

typedef struct {
    Region last_fetched;
    LINE_ALIGNED uint8_t fetched[FOOTPRINT_BYTES + LONGEST_VECTOR];
    union { // a transparent border is never padded
        uint8_t padded[FOOTPRINT_BYTES + LONGEST_VECTOR];
        uint8_t background[TILE_BYTES];
    };
} FootprintScratch;

// Leaves each row of a copy room for a step that runs on, and spreads the rows over the cache's sets.
INLINE ptrdiff_t pitch_of_copy(ptrdiff_t row_bytes) {
    return ((ceil_div(row_bytes, PADDING_STEP) + 1) | 1) * PADDING_STEP;
}

// Of a footprint that is not lent. It has room for the columns that the source would rather fetch too.
INLINE ptrdiff_t footprint_pitch(const WarpJob *job, ptrdiff_t width) {
    return pitch_of_copy((width + job->source.spare_columns) * pass_pixel_bytes(job));
}

INLINE bool copy_fits(const WarpJob *job, Region region) {
    const ptrdiff_t rows = region.height + (job->lane_bytes ? MOST_EXTRA_ROWS : 0);
    return footprint_pitch(job, region.width) * rows <= FOOTPRINT_BYTES;
}

// Whether padding can copy from the source where it lies.
INLINE bool pads_in_place(const WarpJob *job) {
    const pyacl_images *source = &job->source.images;
    const bool equal_passes = source->channels % job->passes.channels == 0;
    return job->in_place && equal_passes && source->pixel_stride == pass_pixel_bytes(job);
}

// Indices that fold to first, first + direction, ... or that all lie outside, which makes `first` negative.
typedef struct {
    int64_t first, length;
    int direction;
} Run;

// The longest run from `index` on, up to `most`.
Run run_from(int64_t index, int64_t most, const BorderRule *rule);

// The smallest region of the source that holds all the pixels that `region` folds to. It may be empty.
Region folded_region(const WarpJob *job, Region region);

// Returns the footprint's base.
const uint8_t *present_footprint(const WarpJob *job, const Pass *pass, const TilePlan *plan, FootprintScratch *scratch,
                                 CopyScratch *copy);

// What all passes over a tile share.
typedef struct {
    Region region;
    const Positions *positions;
    TilePlan plan;
    Addresses addresses;
} LocatedTile;

// Describes what to ask for during one pass over a tile, whose footprint begins at `base`.
void foresee(const WarpJob *job, const LocatedTile *tile, ptrdiff_t pass_index, const uint8_t *base,
             Upcoming *upcoming);

// What lies behind a tile where its taps are outside: pixel i has it at first + i * step.
typedef struct {
    const uint8_t *first;
    ptrdiff_t step;
} Background;

// Where a tile's pixel goes. Dividing its number by the width is a product, exact within a tile.
typedef struct {
    uint8_t *first;
    ptrdiff_t step, gap;
    uint64_t reciprocal;
} Scatter;

INLINE Scatter scatter_to(const Results *results) {
    return (Scatter){.first = results->first,
                     .step = results->pixel_stride,
                     .gap = results->row_stride - results->width * results->pixel_stride,
                     .reciprocal = (1u << 24) / (uint32_t)results->width + 1};
}

INLINE uint8_t *result_of(Scatter scatter, uint32_t pixel) {
    return scatter.first + pixel * scatter.step + (ptrdiff_t)(pixel * scatter.reciprocal >> 24) * scatter.gap;
}

enum { PATCH_BYTES = 16 << 10, PATCH_SLACK = 1024 }; // the slack takes a last step of the widest packed pixels

typedef struct {
    uint16_t pixels[TILE_PIXELS];
    LINE_ALIGNED Cell cells[TILE_ROOM];
    LINE_ALIGNED int32_t offsets[TILE_ROOM], tap_x[MAX_LANCZOS_TAPS][TILE_ROOM], tap_y[MAX_LANCZOS_TAPS][TILE_ROOM];
    LINE_ALIGNED FractionStore fractions;
    LINE_ALIGNED uint8_t patch[PATCH_BYTES + PATCH_SLACK], results[PATCH_BYTES + PATCH_SLACK];
} PatchScratch;

// What patch.c and fill.c know of one pass over a tile.
typedef struct {
    const WarpJob *job;
    const Pass *pass;
    ptrdiff_t image;
    const Positions *positions;
    Background background;
    Results results;
} TilePass;

// Samples some pixels by copying their taps through the border rule.
void patch_pixels(const TilePass *tile, const PixelSet *pixels, PatchScratch *scratch);
// Gives some pixels their background.
void fill_pixels(const TilePass *tile, const PixelSet *pixels);
// Fills images of packed pixels if all bytes of the fill are equal, as those of zero are, and else returns false.
bool fill_with_one_byte(const pyacl_images *target, const uint8_t *fill);
// Gives a region of the output the fill. `row` has room for USUAL_TILE_PIXELS pixels and a vector.
void fill_region(const WarpJob *job, const Pass *pass, Region region, uint8_t *row, WriterScratch *scratch);
