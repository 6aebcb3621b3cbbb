// Runs a range of a job's tiles. They are numbered by strip, image, pass and band, the last changing fastest, so that
// one strip's tables serve as many tiles as they can.
#include "resize/argmax.h"
#include "resize/frame_planes.h"
#include "resize/margins.h"
#include "resize/tile.h"

static void open_tile(ResizeTile *tile, const ResizeJob *job) {
    tile->job = tile->source.job = tile->results.job = job;
    tile->kernels = &resize_kernels[job->source.isa];
    tile->source.stage = tile->stage;
    tile->source.copy = &tile->writer.copy;
    tile->results.pass = &tile->pass;
    tile->results.buffer = tile->result_room;
    tile->results.writer = &tile->writer;
    tile->built_left = -1;
}

static void build_strip(ResizeTile *tile, ptrdiff_t tiles) {
    const ResizeJob *job = tile->job;
    if (!job->copies && !job->halves && !job->long_x) {
        const double per_output = job->down_first ? 1 : is_sparse(&job->y) ? (double)job->y.taps : job->y.scale;
        const double rows = per_output * (double)job->y.length *
                            (double)(tiles * (job->passes.count / tiled_passes(job))) / (double)job->bands;
        fill_tap_table(&tile->table, &job->x, tile->left, tile->width);
        if (job->filters_planes)
            build_plane_columns(tile, rows);
        else
            build_columns(&tile->columns, job, &tile->table, pass_channels(tile), rows);
    }
    tile->table.outputs = 0; // it holds no rows' taps yet
}

void begin_strip_pass(ResizeTile *tile, ptrdiff_t pass, ptrdiff_t tiles) {
    const ResizeJob *job = tile->job;
    begin_pass(job->passes, pass, &job->source, &job->output, &tile->pass);
    tile->values = tile->width * pass_channels(tile);
    if (tile->left != tile->built_left || tile->values != tile->built_values)
        build_strip(tile, tiles);
    tile->built_left = tile->left;
    tile->built_values = tile->values;
}

// In blocks that stay in the cache, should the writer read one for each channel.
static void copy_rows(ResizeTile *tile, Region place) {
    enum { BLOCK_BYTES = 64 << 10 };
    const ResizeJob *job = tile->job;
    const ptrdiff_t bottom = place.y + place.height;
    const ptrdiff_t row_bytes = tile->values * job->source.images.item_bytes, rows = ceil_div(BLOCK_BYTES, row_bytes);
    for (; place.y < bottom; place.y += rows) {
        place.height = min_of(rows, bottom - place.y);
        Region from = place;
        from.x = whole_tap(&job->x, place.x);
        from.y = whole_tap(&job->y, place.y);
        const pyacl_images block = crop(&job->source.images, from);
        const pyacl_images target = crop(&job->output.images, place);
        if (!stores_plainly(&job->output) || !has_packed_pixels(&block) || !has_packed_pixels(&target)) {
            write_block(job->source.isa, &block, false, &job->output, place, &tile->writer);
            continue;
        }
        const bool adjoin = has_adjoining_rows(&block) && has_adjoining_rows(&target);
        for (ptrdiff_t y = 0; y < (adjoin ? 1 : place.height); y++)
            tile->kernels->copy_row(target.data + y * target.row_stride, block.data + y * block.row_stride,
                                    row_bytes * (adjoin ? place.height : 1));
    }
}

static void run_rows(ResizeTile *tile, ptrdiff_t top, ptrdiff_t bottom) {
    const ResizeJob *job = tile->job;
    const Region place = {
        .image = tile->image, .x = tile->left, .y = top, .width = tile->width, .height = bottom - top};
    if (job->copies) {
        copy_rows(tile, place);
        return;
    }
    open_result_rows(&tile->results, place, NULL);
    tile->careful = false;
    filter_tile(tile, top, bottom);
    flush_result_rows(&tile->results);
}

void run_tiles(const ResizeJob *job, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    const ptrdiff_t per_image = tiled_passes(job) * job->bands, per_strip = job->output.images.count * per_image;
    ResizeTile *tile = scratch;
    open_tile(tile, job);
    for (ptrdiff_t index = begin, bands; index < end; index += bands) {
        const ptrdiff_t strip = index / per_strip, pass = index % per_image / job->bands, band = index % job->bands;
        bands = min_of(job->bands - band, end - index);
        tile->image = index % per_strip / per_image;
        for (ptrdiff_t i = 0; i < bands && strip == 0 && pass == 0; i++)
            write_margins(job, tile->image, band + i, tile->result_room, &tile->writer);
        if (filters_nothing(job))
            continue;
        tile->left = strip * job->strip_width;
        tile->width = min_of(job->strip_width, job->x.length - tile->left);
        const ptrdiff_t top = part_start(job->y.length, band, job->bands);
        const ptrdiff_t bottom = part_start(job->y.length, band + bands, job->bands);
        const ptrdiff_t tiles = min_of(end - index, per_strip);
        if (job->call->argmax) {
            argmax_tile(tile, top, bottom, tiles);
        } else {
            begin_strip_pass(tile, pass, tiles);
            run_rows(tile, top, bottom);
        }
    }
}
