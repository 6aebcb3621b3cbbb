// A resize of volumes: what is decided once, and the parts that make a tile.
//
// Up to three passes filter one axis each, in reals. A block of a pass's results is made from a block of the results of
// the pass before it, which a buffer holds. Where that would not fit, the block is halved, so memory stays bounded at
// any scale.
#pragma once

#include "resize/axis.h"
#include "volume/prefetch.h"
#include "volume/transfer.h"

enum {
    MOST_AXIS_TAPS = 128, // of a filter whose weights are kept in a table. Longer ones go an output at a time
    AXIS_WEIGHTS = 2048,
    ARENA_BYTES = 744 << 10,
};

typedef struct {
    const pyacl_volume_resize *call;
    Isa isa;
    const VolumeKernels *kernels;
    View source; // the first volume, or a B-spline's coefficients
    ptrdiff_t channel_stride, first_volume;
    pyacl_type value_type; // of a resized volume

    ResizeAxis axes[3];
    int passes, pass_axes[3]; // an axis that keeps its length has no pass
    bool picks, single;
    double nodata;

    Order order; // of every buffer
    ptrdiff_t tile_size[3], tiles, buffer_bytes;
} VolumeResize;

// The taps of the outputs from `first_output` on. They hold no weights for nearest, or for a long filter.
typedef struct {
    ptrdiff_t first_output, outputs;
    TapRange ranges[MOST_ROW];
    double weights[AXIS_WEIGHTS]; // the axis's `taps` for each output
} AxisTaps;

// The same, arranged for sum_across.
typedef struct {
    ptrdiff_t first_output, outputs;
    AcrossFilter filter;
    int32_t offsets[MOST_ROW];
    double weights[2 * AXIS_WEIGHTS];
} AcrossTaps;

// What the passes filter. With nodata, a result is the ratio of two of these.
typedef enum {
    VALUES,
    KNOWN_VALUES, // zero in place of nodata
    KNOWN_SHARE,  // one for data, and zero for nodata
    HIGH_HALVES,  // the known values of float64, in two parts
    LOW_HALVES,
} Field;

// A thread's scratch memory. Blocks count from the start of the whole volumes.
typedef struct {
    const VolumeResize *job;
    View source;
    Field field;
    BlockPrefetcher upcoming; // a share for each output of the last pass
    AxisTaps taps[3];
    AcrossTaps across;
    Transfer transfer;
    union {
        LINE_ALIGNED uint8_t arena[ARENA_BYTES + ACROSS_OVERREAD];
        TapTable table; // between tiles
    };
} VolumeTile;

// The first buffers hold the input of each pass, and the others a tile's results.
enum { PASS_BUFFERS = 3 };

INLINE uint8_t *buffer_of(VolumeTile *tile, int index) { return tile->arena + index * tile->job->buffer_bytes; }

INLINE View source_block(const VolumeTile *tile, Block block) {
    for (int axis = 0; axis < 3; axis++)
        block.start[axis] -= tile->job->call->volumes.source_origin[axis];
    return block_of(tile->source, block);
}

INLINE bool is_long(const ResizeAxis *axis) { return axis->taps > MOST_AXIS_TAPS; }

// ---- resize_taps.c

ResizeAxis volume_axis(ptrdiff_t size, ptrdiff_t length, pyacl_interpolation interpolation, bool antialias);
ptrdiff_t most_outputs(const ResizeAxis *axis);
// Does nothing if `taps` holds those outputs already.
void find_axis_taps(const ResizeAxis *axis, ptrdiff_t first_output, ptrdiff_t outputs, TapTable *room, AxisTaps *taps);
// `block`, with the outputs along one axis replaced by their taps.
Block taps_of_block(const VolumeTile *tile, Block block, int axis);
const AcrossFilter *arrange_across(VolumeTile *tile, Block block);

// ---- resize_plan.c

void plan_volume_resize(const pyacl_volume_resize *call, View source, VolumeResize *job);

// ---- resize.c

bool run_volume_resize(const VolumeResize *job, ptrdiff_t volumes);

// ---- slabs.c

// Returns whether to transpose the source in slabs, and if so the size of the output that each makes.
bool plan_slabs(const VolumeResize *job, ptrdiff_t size[3]);
bool resize_by_slabs(const VolumeResize *job, const ptrdiff_t size[3]);

// ---- passes.c

// Makes a block of what the first `passes` passes give. `dst` holds the job's reals, in rows along its fastest axis.
void run_passes(VolumeTile *tile, int passes, Block block, View dst);
// Nearest. `dst` has the job's value type or reals, in such rows too.
void pick_block(VolumeTile *tile, Block block, View dst);

// ---- long_pass.c

// The last of the first `passes` passes, for a long filter and a block of at most `long_block_voxels`.
void run_long_pass(VolumeTile *tile, int passes, Block block, View dst);
ptrdiff_t long_block_voxels(const VolumeResize *job);

// ---- nodata.c

// Turns packed float64 values of the source into the tile's field, in place.
void take_field(const VolumeTile *tile, View values);
// Resizes a block around nodata, and returns its results.
View resize_around_nodata(VolumeTile *tile, Block block);
