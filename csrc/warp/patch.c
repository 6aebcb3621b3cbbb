// The taps of single pixels are copied through the border rule, side by side, into a patch. The ordinary sampler then
// reads that. Tap (j, k) of the i-th of `count` pixels goes to patch + ((k * count + i) * taps + j) * pixel bytes.
#include "warp/job.h"

// Some of a tile's pixels, by number.
typedef struct {
    const uint16_t *pixels;
    int count;
} PixelList;

// For any source and any cells.
static void fetch_taps(const TilePass *tile, PixelList list, uint8_t *patch) {
    const Coordinates *coordinates = &tile->job->coordinates;
    const int taps = tile->job->filter->taps, bytes = bytes_of(tile->pass->pixel);
    for (int i = 0; i < list.count; i++) {
        const int pixel = list.pixels[i];
        int64_t columns[MAX_LANCZOS_TAPS];
        for (int j = 0; j < taps; j++)
            columns[j] = fold_index(source_x_of(tile->positions, pixel) - taps_before(taps) + j, &coordinates->rule_x);
        for (int k = 0; k < taps; k++) {
            const int64_t row =
                fold_index(source_y_of(tile->positions, pixel) - taps_before(taps) + k, &coordinates->rule_y);
            for (int j = 0; j < taps; j++) {
                uint8_t *to = patch + ((k * list.count + i) * taps + j) * bytes;
                if (row < 0 || columns[j] < 0)
                    copy_small(to, tile->background.first + pixel * tile->background.step, bytes);
                else
                    fetch_pixel(&tile->pass->channels.source, tile->image, columns[j], row, to);
            }
        }
    }
}

// The fold kernel's limits, and offsets so far from OUTSIDE that a sum shows whether it had one.
enum { FARTHEST_FOLD = 1 << 21, LARGEST_FOLDED_OFFSET = 1 << 30 };

static bool folds_in_32_bits(const TilePass *tile) {
    const pyacl_images *images = &tile->pass->channels.source.images;
    const Positions *positions = tile->positions;
    const int64_t longest_side = max_of(images->width, images->height);
    const int64_t farthest_origin = max_of(magnitude(positions->origin_x), magnitude(positions->origin_y));
    return positions->cells && max_of(longest_side, farthest_origin) < FARTHEST_FOLD;
}

// Whether taps can be copied from where they lie, by their folded offsets.
static bool has_offsets(const Source *source) {
    const pyacl_images *images = &source->images;
    const bool packed = images->channels == 1 || images->channel_stride == images->item_bytes;
    return source->lends && packed &&
           images->width * magnitude(images->pixel_stride) + images->height * magnitude(images->row_stride) <
               LARGEST_FOLDED_OFFSET;
}

// From folded indices. The taps that lie outside are fetched from the edge, and then covered with the background.
static void fetch_folded_taps(const TilePass *tile, PixelList list, PatchScratch *scratch) {
    const int taps = tile->job->filter->taps, bytes = bytes_of(tile->pass->pixel);
    for (int k = 0; k < taps; k++) {
        const TapRow row = {.image = tile->image,
                            .count = list.count,
                            .taps = taps,
                            .rows = scratch->tap_y[k],
                            .columns = (const int32_t *)scratch->tap_x,
                            .column_pitch = TILE_ROOM};
        fetch_tap_row(&tile->pass->channels.source, &row, scratch->patch + k * list.count * taps * bytes);
    }
    for (int i = 0; i < list.count; i++) {
        const int32_t ends =
            scratch->tap_x[0][i] | scratch->tap_x[taps - 1][i] | scratch->tap_y[0][i] | scratch->tap_y[taps - 1][i];
        const uint8_t *background = tile->background.first + list.pixels[i] * tile->background.step;
        for (int k = 0; k < taps && ends < 0; k++) {
            for (int j = 0; j < taps; j++) {
                if (scratch->tap_y[k][i] == OUTSIDE || scratch->tap_x[j][i] == OUTSIDE)
                    copy_small(scratch->patch + ((k * list.count + i) * taps + j) * bytes, background, bytes);
            }
        }
    }
}

INLINE void copy_taps(const TilePass *tile, PixelList list, int taps, bool fills, ptrdiff_t bytes,
                      PatchScratch *scratch) {
    const uint8_t *source = pixel_address(&tile->pass->channels.source.images, tile->image, 0, 0);
    const Background background = tile->background;
    for (int i = 0; i < list.count; i++) {
        ptrdiff_t columns[MAX_LANCZOS_TAPS];
        UNROLL for (int j = 0; j < taps; j++) columns[j] = scratch->tap_x[j][i];
        UNROLL_BY_4 for (int k = 0; k < taps; k++) {
            const ptrdiff_t row = scratch->tap_y[k][i];
            uint8_t *to = scratch->patch + (k * list.count + i) * taps * bytes;
            UNROLL for (int j = 0; j < taps; j++) {
                const ptrdiff_t offset = row + columns[j];
                const bool outside = fills && offset < OUTSIDE / 2;
                const uint8_t *base = outside ? background.first : source; // two selections compile without a branch
                memcpy(to + j * bytes, base + (outside ? list.pixels[i] * background.step : offset), (size_t)bytes);
            }
        }
    }
}

INLINE void copy_taps_sized(const TilePass *tile, PixelList list, ptrdiff_t bytes, PatchScratch *scratch) {
    const Coordinates *coordinates = &tile->job->coordinates;
    const bool fills = leaves_outside(&coordinates->rule_x) || leaves_outside(&coordinates->rule_y);
    const int taps = tile->job->filter->taps;
    if (taps == 1)
        copy_taps(tile, list, 1, true, bytes, scratch);
    else if (taps == 2 && !fills)
        copy_taps(tile, list, 2, false, bytes, scratch);
    else if (taps == 2)
        copy_taps(tile, list, 2, true, bytes, scratch);
    else if (taps == 4)
        copy_taps(tile, list, 4, true, bytes, scratch);
    else if (taps == 6)
        copy_taps(tile, list, 6, true, bytes, scratch);
    else
        copy_taps(tile, list, 8, true, bytes, scratch);
}

static void fold_taps(const TilePass *tile, PixelList list, PatchScratch *scratch) {
    const WarpJob *job = tile->job;
    const Positions *positions = tile->positions;
    const int taps = job->filter->taps;
    const bool by_offsets = has_offsets(&tile->pass->channels.source);
    const ptrdiff_t strides[2] = {job->source.images.pixel_stride, job->source.images.row_stride};
    for (int i = 0; i < list.count; i++)
        scratch->cells[i] = positions->cells[list.pixels[i]];
    for (int axis = 0; axis < 2; axis++) {
        const Folding folding = {.cells = scratch->cells,
                                 .count = list.count,
                                 .taps = taps,
                                 .y_axis = axis,
                                 .first_tap =
                                     (int32_t)(axis ? positions->origin_y : positions->origin_x) - taps_before(taps),
                                 .stride = by_offsets ? (int32_t)strides[axis] : 1,
                                 .rule = axis ? &job->coordinates.rule_y : &job->coordinates.rule_x};
        job->kernels->fold(&folding, axis ? scratch->tap_y : scratch->tap_x);
    }
    if (!by_offsets) {
        fetch_folded_taps(tile, list, scratch);
        return;
    }
#define COPY_TAPS(bytes) copy_taps_sized(tile, list, bytes, scratch)
    SWITCH_PIXEL_BYTES(bytes_of(tile->pass->pixel), COPY_TAPS)
}

// Lanes beyond the list repeat its first pixel, lest a stray NaN make the sampler careful.
static void gather_fractions(Fractions all, PixelList list, Precision precision, FractionStore *some) {
    for (int i = 0; i < round_up(list.count, PIXEL_STEP); i++) {
        const int pixel = list.pixels[i < list.count ? i : 0];
        if (precision == FIXED_FRACTION) {
            some->fixed[i] = all.fixed[pixel];
        } else if (precision == FLOAT_FRACTION) {
            some->floats.x[i] = all.float_x[pixel];
            some->floats.y[i] = all.float_y[pixel];
        } else {
            some->doubles.x[i] = all.double_x[pixel];
            some->doubles.y[i] = all.double_y[pixel];
        }
    }
}

static void blend_patch(const TilePass *tile, PixelList list, PatchScratch *scratch) {
    const WarpJob *job = tile->job;
    const int bytes = bytes_of(tile->pass->pixel), row_of_taps = job->filter->taps * bytes;
    for (int i = 0; i < round_up(list.count, PIXEL_STEP); i++)
        scratch->offsets[i] = i < list.count ? i * row_of_taps : 0;
    gather_fractions(tile->positions->fractions, list, job->coordinates.precision, &scratch->fractions);
    job->sampler(
        &(Taps){.footprint = {.base = scratch->patch, .row_stride = list.count * row_of_taps, .pixel_stride = bytes},
                .addresses = {.offsets = scratch->offsets},
                .fractions = fractions_in(&scratch->fractions),
                .results = {.first = scratch->results, .pixel_stride = bytes, .width = list.count, .height = 1},
                .pixel = tile->pass->pixel,
                .filter = job->filter,
                .nodata = job->nodata});
}

INLINE void scatter_results(Scatter scatter, PixelList list, const uint8_t *results, ptrdiff_t bytes) {
    for (int i = 0; i < list.count; i++)
        memcpy(result_of(scatter, list.pixels[i]), results + i * bytes, (size_t)bytes);
}

static void patch_listed(const TilePass *tile, PixelList list, PatchScratch *scratch) {
    note_route("warp.patch");
    if (folds_in_32_bits(tile) && take_route("warp.folded_taps", true))
        fold_taps(tile, list, scratch);
    else
        fetch_taps(tile, list, scratch->patch);
    const bool blends = tile->job->filter->kind != NEAREST_FILTER;
    if (blends)
        blend_patch(tile, list, scratch);
#define SCATTER(bytes)                                                                                                 \
    scatter_results(scatter_to(&tile->results), list, blends ? scratch->results : scratch->patch, bytes)
    SWITCH_PIXEL_BYTES(bytes_of(tile->pass->pixel), SCATTER)
}

static int list_pixels(const PixelSet *set, int tile_pixels, uint16_t *pixels) {
    int count = 0;
    for (int first = 0; first < tile_pixels; first += 32) {
        const uint32_t word = set->words[first / 32];
        if (word == UINT32_MAX) {
            for (int i = 0; i < 32; i++)
                pixels[count + i] = (uint16_t)(first + i);
            count += 32;
            continue;
        }
        for (uint32_t bits = word; bits; bits &= bits - 1)
            pixels[count++] = (uint16_t)(first + lowest_bit(bits));
    }
    return count;
}

void patch_pixels(const TilePass *tile, const PixelSet *pixels, PatchScratch *scratch) {
    const int count = list_pixels(pixels, tile->positions->count, scratch->pixels), taps = tile->job->filter->taps;
    const int room = PATCH_BYTES / (taps * taps * bytes_of(tile->pass->pixel));
    const int batch = room < PIXEL_STEP ? room : room / PIXEL_STEP * PIXEL_STEP;
    for (int first = 0; first < count; first += batch)
        patch_listed(tile, (PixelList){.pixels = scratch->pixels + first, .count = (int)min_of(batch, count - first)},
                     scratch);
}
