// An antialiased warp blurs the source by as much as the warp shrinks it, and then samples that as any warp would.
//
//     blocks.c    cuts the output into blocks that one spread serves      spread.c     turns that into a Blur
//     blurred.c   blurs the source under a piece of a block               smooth_*.c   is the kernel
//     probes.c    samples the blurred source, and writes the piece        levels.c     reduces a source that repeats
//
// Blocks come from halving a fixed grid, so a pixel's blur depends on neither the output's size nor the threads. The
// parts hand each other calls of one image and a few channels, which the tile engine runs on the calling thread.
#pragma once

#include "warp/antialias/spread.h"
#include "warp/job.h"

// Whether antialiasing can change what this matrix gives.
bool may_shrink(const double m[9]);

bool sample_antialiased(const pyacl_sampling *call);

enum {
    BLOCK_SIDE = 128,
    MOST_BLURRED_CHANNELS = MAX_PACKED_CHANNELS, // of one pass
    BLURRED_BYTES = 256 << 10,                   // stays in L2, and holds what the widest blur needs for one pixel
    STAGED_BYTES = 96 << 10,
    PROBED_BYTES = 2 * STAGED_BYTES,
    SUM_BYTES = 32 << 10,
    LEVEL_BYTES = 384 << 10,
    MOST_LEVELS = 64,
};

// What the blur is run on. Where taps are left out or see through, the result takes several runs.
typedef enum {
    VALUES,   // with 0 for nodata
    VALIDITY, // 0 for nodata, and else 1
    COVERAGE, // 1 in the source, and 0 around it
    QUANTITIES,
} Quantity;

// Copies of a source, each half the size of the one before. Level k is reduced 2^k times.
typedef struct {
    ptrdiff_t owner; // the image and pass that they are of, or -1
    int first, last; // the largest that there is room for, and the one in which the source is a single pixel
    int made;        // the next level to make
    ptrdiff_t used;  // bytes of `pixels`
    uint8_t *data[MOST_LEVELS];
    LINE_ALIGNED uint8_t pixels[LEVEL_BYTES];
} Levels;

// One thread's memory, beside the tile engine's.
typedef struct {
    Isa isa;
    void *engine; // its scratch, which the writer may use between calls
    LINE_ALIGNED uint8_t blurred[BLURRED_BYTES];
    union {
        struct {
            uint8_t fetched[STAGED_BYTES + SMOOTHING_RUN_ON], staged[STAGED_BYTES + SMOOTHING_RUN_ON];
        };
        uint8_t probed[PROBED_BYTES + SMOOTHING_RUN_ON];
    };
    LINE_ALIGNED uint8_t sums[QUANTITIES][SUM_BYTES + SMOOTHING_RUN_ON];
    Levels levels;
} Workspace;

// Runs a call without antialiasing, on this thread.
void sample_serially(const pyacl_sampling *call, Workspace *work);

// The call that makes one block of another's output.
INLINE pyacl_sampling call_for_block(const pyacl_sampling *call, Region block) {
    pyacl_sampling part = *call;
    part.output.images = crop(&call->output.images, block);
    part.transform.output_x = block.x;
    part.transform.output_y = block.y;
    return part;
}

INLINE pyacl_images dense_image(void *data, ptrdiff_t width, ptrdiff_t height, ptrdiff_t channels, pyacl_type type) {
    const pyacl_images shape = {.count = 1,
                                .width = width,
                                .height = height,
                                .channels = channels,
                                .item_bytes = type_bytes(type),
                                .type = type};
    return packed_like(shape, data, false);
}

// An image with the size of `like`, all of whose items are the one at `item`.
INLINE pyacl_source flat_source(const pyacl_images *like, ptrdiff_t channels, const void *item, pyacl_type type) {
    pyacl_source flat = {.images = dense_image((void *)item, like->width, like->height, channels, type)};
    flat.images.row_stride = flat.images.pixel_stride = flat.images.channel_stride = 0;
    return flat;
}

INLINE bool ends_in_fill(pyacl_border border) {
    return border == PYACL_CONSTANT || border == PYACL_CUTOFF || border == PYACL_TRANSPARENT;
}

// ---- blocks.c

// Writes what the output has of a block of the fixed grid.
void sample_block(const pyacl_sampling *call, Region whole, Workspace *work);

// ---- blurred.c

// One run of a blur over a call's source. The call's borders are neither cutoff nor transparent.
typedef struct {
    const pyacl_sampling *call;
    const Blur *blur;
    Quantity quantity;
    pyacl_type type; // that it is computed in: uint8, float32 or float64
} BlurRun;

// The part of the blurred source that the probes of an outline read. Its rows are `row_step` rows of the source apart.
Region blurred_region(const BlurRun *run, const Outline *outline);
// Whether the probes of an outline lie too far beyond a border that ends in the fill to see anything else.
bool sees_only_fill(const BlurRun *run, const Outline *outline, pyacl_border border_x, pyacl_border border_y);
bool blurred_fits(const BlurRun *run, Region region);
// Makes as much of that region as is read, in work->blurred.
pyacl_images make_blurred(const BlurRun *run, const Outline *outline, Region region, Workspace *work);

// ---- probes.c

// Writes a block of the output, which has an outline. A cutoff border counts as the edge border.
void sample_blurred(const pyacl_sampling *call, const Blur *blur, Region block, Workspace *work);

// ---- levels.c

// Says which source the levels are of from now on. `owner` is a number for it.
void begin_levels(const pyacl_sampling *call, ptrdiff_t owner, Levels *levels);

// The call that reads level `k` in place of the source, with its matrix in `m`. It makes the level if need be.
pyacl_sampling call_on_level(const pyacl_sampling *call, int k, double m[9], Workspace *work);
// A spread in that level's pixels.
Spread spread_on_level(const pyacl_sampling *call, int k, Spread spread);
