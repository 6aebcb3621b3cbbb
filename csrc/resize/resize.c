// Plans a resize, and gives its tiles to the pool. Images that differ in their size or their crop are items, each of
// which is planned by the thread that takes it.
#include "api/layout.h"
#include "api/runtime.h"
#include "base/pool.h"
#include "base/routes.h"
#include "image/writer.h"
#include "resize/job.h"

#include <stdlib.h>

enum {
    TILES_PER_THREAD = 4,    // enough to even out their pace
    ITEM_NANOSECONDS = 1000, // for its plan and its tables, roughly
};

// Only a broadcast image can have a side at which float64 no longer tells parts of a pixel apart.
static bool has_usable_size(const pyacl_source *source) {
    return max_of(source->images.width, source->images.height) <= (int64_t)1 << 48;
}

// ---- Images that keep their size

static bool keeps_axis(const pyacl_span *span, ptrdiff_t size, ptrdiff_t side) {
    const bool is_whole = span->start == 0 && span->stop == (double)size && span->offset == 0;
    return is_whole && span->length == size && side == size && !span->centres && !span->mirrored;
}

// Every filter then picks each pixel as it is.
static bool changes_nothing(const pyacl_resizing *call) {
    const pyacl_images *source = &call->source.images, *target = &call->output.images;
    return keeps_axis(&call->x, source->width, target->width) && keeps_axis(&call->y, source->height, target->height) &&
           !call->window && !call->argmax && stores_plainly(&call->output) &&
           open_source(active_isa(), &call->source).lends;
}

static bool copy_images(const pyacl_images *source, const pyacl_images *target) {
    const ptrdiff_t image_stride = source->count > 1 ? source->image_stride : 0;
    pyacl_axis axes[] = {
        {.length = target->count, .src_stride = image_stride, .dst_stride = target->image_stride},
        {.length = target->height, .src_stride = source->row_stride, .dst_stride = target->row_stride},
        {.length = target->width, .src_stride = source->pixel_stride, .dst_stride = target->pixel_stride},
        {.length = target->channels, .src_stride = source->channel_stride, .dst_stride = target->channel_stride}};
    return pyacl_copy(source->data, target->data, target->item_bytes, axes, 4, false);
}

// ---- Images that share one job

static void run_range(const void *job, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    run_tiles(job, begin, end, scratch);
}

static bool resize_alike(const pyacl_resizing *call) {
    if (!has_usable_size(&call->source))
        return false;
    if (changes_nothing(call) && take_route("resize.unchanged", true))
        return copy_images(&call->source.images, &call->output.images);
    ResizeJob job;
    const uint64_t float_mode = pyacl_enter_float_mode();
    plan_resize(call, active_isa(), &job);
    const double nanoseconds =
        (double)call->output.images.count * image_nanoseconds(call, &call->source.images, &call->x, &call->y);
    const int threads = threads_for(nanoseconds);
    if (threads > 1)
        cut_into_bands(&job, threads * TILES_PER_THREAD);
    pyacl_restore_float_mode(float_mode);
    return parallel_for(run_range, &job, tile_count(&job), nanoseconds);
}

// ---- Items

// The pool counts shares. An item has as many as its cost is worth, so that a large one among small ones is split.
typedef struct {
    const pyacl_resizing *call;
    Isa isa;
    ptrdiff_t *first_shares; // of each item, and then the total; NULL where each item is one share
} Items;

static const pyacl_crop *crop_of(const pyacl_resizing *call, ptrdiff_t item) {
    return &call->crops[call->first_crop + item * call->crop_step];
}

static const pyacl_source *source_of(const pyacl_resizing *call, ptrdiff_t item) {
    return call->sources ? &call->sources[item] : &call->source;
}

static double item_nanoseconds(const pyacl_resizing *call, ptrdiff_t item) {
    const pyacl_crop *crop = crop_of(call, item);
    return ITEM_NANOSECONDS + image_nanoseconds(call, &source_of(call, item)->images, &crop->x, &crop->y);
}

// The call that makes an item and the `count - 1` images after it, with the item's crop.
static pyacl_resizing call_for(const pyacl_resizing *call, ptrdiff_t item, ptrdiff_t count) {
    pyacl_resizing one = *call;
    one.x = crop_of(call, item)->x;
    one.y = crop_of(call, item)->y;
    one.crops = NULL;
    one.sources = NULL;
    one.source = *source_of(call, item);
    if (!call->sources && one.source.images.count > 1)
        one.source.images.data += item * one.source.images.image_stride;
    one.output.images.data += item * one.output.images.image_stride;
    one.source.images.count = one.output.images.count = count;
    return one;
}

static ptrdiff_t first_share(const Items *items, ptrdiff_t item) {
    return items->first_shares ? items->first_shares[item] : item;
}

static ptrdiff_t item_with(const Items *items, ptrdiff_t share) {
    ptrdiff_t low = 0, high = items->call->output.images.count - 1;
    while (low < high) {
        const ptrdiff_t middle = (low + high + 1) / 2;
        if (first_share(items, middle) <= share)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static void run_shares(const void *argument, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    const Items *items = argument;
    for (ptrdiff_t item = item_with(items, begin); first_share(items, item) < end; item++) {
        const ptrdiff_t first = first_share(items, item), shares = first_share(items, item + 1) - first;
        const pyacl_resizing call = call_for(items->call, item, 1);
        ResizeJob job;
        plan_resize(&call, items->isa, &job);
        job.source_is_cold = true; // the other items have been in the caches since
        if (shares > 1)
            cut_into_bands(&job, shares);
        const ptrdiff_t tiles = tile_count(&job);
        run_tiles(&job, part_start(tiles, max_of(begin - first, 0), shares),
                  part_start(tiles, min_of(end - first, shares), shares), scratch);
    }
}

static bool share_out(Items *items, double nanoseconds_per_share) {
    const ptrdiff_t count = items->call->output.images.count;
    items->first_shares = malloc((size_t)(count + 1) * sizeof *items->first_shares);
    if (!items->first_shares)
        return false;
    items->first_shares[0] = 0;
    for (ptrdiff_t item = 0; item < count; item++) {
        const ptrdiff_t shares = (ptrdiff_t)(item_nanoseconds(items->call, item) / nanoseconds_per_share);
        items->first_shares[item + 1] = items->first_shares[item] + max_of(shares, 1);
    }
    return true;
}

static bool resize_items(const pyacl_resizing *call) {
    const ptrdiff_t count = call->output.images.count;
    Items items = {.call = call, .isa = active_isa()};
    double nanoseconds = 0;
    for (ptrdiff_t item = 0; item < count; item++) {
        if (!has_usable_size(source_of(call, item)))
            return false;
        nanoseconds += item_nanoseconds(call, item);
    }
    const int threads = threads_for(nanoseconds);
    if (threads > 1 && !share_out(&items, nanoseconds / (double)max_of(threads * TILES_PER_THREAD, count)))
        return false;
    const bool succeeded = parallel_for(run_shares, &items, first_share(&items, count), nanoseconds);
    free(items.first_shares);
    return succeeded;
}

bool pyacl_resize(const pyacl_resizing *call) {
    if (!call->crops)
        return resize_alike(call);
    if (!call->sources && call->crop_step == 0) {
        const pyacl_resizing alike = call_for(call, 0, call->output.images.count);
        return resize_alike(&alike);
    }
    const uint64_t float_mode = pyacl_enter_float_mode();
    const bool succeeded = resize_items(call);
    pyacl_restore_float_mode(float_mode);
    return succeeded;
}
