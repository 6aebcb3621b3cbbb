// Samples single voxels wherever they read. Their taps go through the border rules into patches, which lie side by side
// as cubes in C order, for the usual sampler.
#include "volume/spline.h"
#include "volume/warp.h"

enum { PATCHES = 64, MOST_PATCH_TAPS = PATCHES * MAX_TAPS * MAX_TAPS * MAX_TAPS };

// The brick, as patches use it. Only nearest has items of over 8 bytes, and it has one tap.
typedef struct {
    uint8_t taps[MOST_PATCH_TAPS * 8], unconverted[MOST_PATCH_TAPS * 8];
    uint8_t results[PATCHES * LARGEST_ITEM];
    bool is_outside[MOST_PATCH_TAPS];
} PatchRoom;

_Static_assert(sizeof(PatchRoom) <= BRICK_BYTES, "patches take the brick's place");

double patching_cycles(const VolumeWarp *job, int voxels) {
    enum { PER_VOXEL = 40, PER_TAP = 4 };
    const int taps = job->sampler.filter.taps;
    return (double)voxels * (PER_VOXEL + PER_TAP * taps * taps * taps);
}

#define FARTHEST_CELL 0x1p60 // leaves room in 64 bits to add taps

// Stores a voxel's fractions as those of `patch`, and returns its taps.
INLINE Block locate_patch(WarpTile *tile, int voxel, int patch, int taps) {
    const VolumeWarp *job = tile->job;
    Block box = {.size = {taps, taps, taps}};
    UNROLL for (int axis = 0; axis < 3; axis++) {
        double x = job->single_points ? ((const float *)tile->points[axis])[voxel] : tile->points[axis][voxel];
        if (fabs(x) >= FARTHEST_CELL)
            x = job->rules[axis].period ? fmod(x, (double)job->rules[axis].period) : copysign(FARTHEST_CELL, x);
        const int64_t whole = (int64_t)x - (x < (double)(int64_t)x);
        const double fraction = x - (double)whole;
        box.start[axis] = whole + (taps == 1 && fraction >= 0.5) - taps_before(taps);
        if (job->fractions == DOUBLE_FRACTIONS)
            tile->cells.fractions[axis].doubles[patch] = fraction;
        else
            tile->cells.fractions[axis].singles[patch] = (float)fraction;
    }
    return box;
}

// Copies the taps in `box` as they are stored, with `outside` for those that the borders leave outside.
INLINE void copy_patch(const WarpTile *tile, Block box, int taps, ptrdiff_t bytes, const uint8_t *outside, uint8_t *dst,
                       bool *is_outside) {
    ptrdiff_t offsets[3][MAX_TAPS];
    bool is_out[3][MAX_TAPS];
    UNROLL for (int axis = 0; axis < 3; axis++) {
        for (int k = 0; k < taps; k++) {
            const int64_t index = fold_index(box.start[axis] + k, &tile->job->rules[axis]);
            offsets[axis][k] = index * tile->source.strides[axis];
            is_out[axis][k] = index < 0;
        }
    }
    const uint8_t *source = tile->source.data;
    for (int row = 0; row < taps * taps; row++) {
        const ptrdiff_t row_offset = offsets[0][row / taps] + offsets[1][row % taps];
        const bool row_is_out = is_out[0][row / taps] | is_out[1][row % taps];
        for (int x = 0; x < taps; x++) {
            const bool out = is_outside[row * taps + x] = row_is_out | is_out[2][x];
            copy_small(dst + (row * taps + x) * bytes, out ? outside : source + (row_offset + offsets[2][x]), bytes);
        }
    }
}

static void convert_patches(WarpTile *tile, PatchRoom *room, ptrdiff_t taps) {
    const Items *brick = &tile->job->brick;
    const ptrdiff_t size[3] = {1, 1, taps};
    View stored = packed_view(room->unconverted, size, C_ORDER, tile->source.type, tile->source.item_bytes);
    stored.swapped = tile->source.swapped;
    transfer(&tile->transfer, stored, packed_view(room->taps, size, C_ORDER, brick->type, brick->bytes));
    for (ptrdiff_t tap = 0; tap < taps; tap++)
        if (room->is_outside[tap])
            copy_small(room->taps + tap * brick->bytes, brick->fill, brick->bytes);
}

INLINE void copy_patches_of(WarpTile *tile, const int *voxels, int count, int taps, ptrdiff_t bytes) {
    const VolumeWarp *job = tile->job;
    PatchRoom *room = (PatchRoom *)tile->brick;
    const bool converts = tile->source.swapped || tile->source.type != job->brick.type;
    const int cube = taps * taps * taps;
    uint8_t *dst = converts ? room->unconverted : room->taps;
    for (int patch = 0; patch < count; patch++)
        copy_patch(tile, locate_patch(tile, voxels[patch], patch, taps), taps, bytes, job->brick.fill,
                   dst + patch * cube * bytes, room->is_outside + patch * cube);
    if (converts)
        convert_patches(tile, room, count * cube);
}

static void copy_patches(WarpTile *tile, const int *voxels, int count) {
    const VolumeWarp *job = tile->job;
    const int taps = job->sampler.filter.taps;
    const ptrdiff_t bytes = tile->source.item_bytes;
    if (job->sampler.filter.kind == BSPLINE_FILTER) {
        const Spline spline = {.coefficients = &tile->source, .rules = job->rules, .fill = job->brick.fill};
        for (int patch = 0; patch < count; patch++)
            extend_spline(&spline, locate_patch(tile, voxels[patch], patch, taps),
                          tile->brick + patch * taps * taps * taps * bytes);
    } else if (taps == 2 && bytes == 1) {
        copy_patches_of(tile, voxels, count, 2, 1);
    } else if (taps == 2 && bytes == 2) {
        copy_patches_of(tile, voxels, count, 2, 2);
    } else if (taps == 2 && bytes == 4) {
        copy_patches_of(tile, voxels, count, 2, 4);
    } else {
        copy_patches_of(tile, voxels, count, taps, bytes);
    }
}

static void sample_patches(WarpTile *tile, int *voxels, int count) {
    const VolumeWarp *job = tile->job;
    PatchRoom *room = (PatchRoom *)tile->brick;
    const ptrdiff_t taps = job->sampler.filter.taps, bytes = job->brick.bytes, result_bytes = job->results.bytes;
    copy_patches(tile, voxels, count);
    for (int patch = 0; patch < whole_steps(count); patch++)
        tile->cells.offsets[patch] = patch < count ? (int32_t)(patch * taps * taps * taps * bytes) : 0;
    clear_spare_fractions(tile, count);
    const Taps patches = {
        .base = room->taps, .strides = {taps * taps * bytes, taps * bytes, bytes}, .run = 2, .type = job->brick.type};
    job->kernels->sample(&job->sampler, &patches, &tile->cells, whole_steps(count), room->results);
    for (int patch = 0; patch < count; patch++)
        copy_small(tile->results + voxels[patch] * result_bytes, room->results + patch * result_bytes, result_bytes);
}

void sample_leftovers(WarpTile *tile) {
    int voxels[PATCHES], count = 0;
    for (int first = 0; first < tile->count; first += VOXEL_STEP) {
        for (uint32_t bits = tile->leftovers[first / VOXEL_STEP]; bits; bits &= bits - 1) {
            voxels[count] = first + lowest_bit(bits);
            count++;
            if (count == PATCHES) {
                sample_patches(tile, voxels, count);
                count = 0;
            }
        }
    }
    if (count)
        sample_patches(tile, voxels, count);
}
