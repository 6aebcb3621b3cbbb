// A border that goes on for ever puts more source under the output than the source has pixels, and beside a horizon
// there is no end to it. Blocks out there read a reduced copy of the source instead, which has the same borders.
#include "image/pieces.h"
#include "warp/antialias/antialias.h"

enum { LEVEL_MARGIN = 3 }; // pixels around a level, after which a border that does not repeat has been reached

// The source's coordinate x is scale * x + offset in a level.
typedef struct {
    ptrdiff_t length;
    double scale, offset;
} LevelAxis;

// A border that repeats needs a whole number of pixels in its period.
static LevelAxis level_axis(pyacl_border border, ptrdiff_t length, int k) {
    const int64_t factor = (int64_t)1 << k;
    const double scale = 1 / (double)factor;
    if (!border_rule(border, length).period)
        return (LevelAxis){
            .length = ceil_div(length - 1, factor) + 1 + 2 * LEVEL_MARGIN, .scale = scale, .offset = LEVEL_MARGIN};
    if (length <= factor)
        return (LevelAxis){.length = 1, .scale = scale, .offset = -(double)(length - 1) / 2 * scale};
    if (border == PYACL_REFLECT) {
        const ptrdiff_t gaps = ceil_div(length - 1, factor);
        return (LevelAxis){.length = gaps + 1, .scale = (double)gaps / (double)(length - 1)};
    }
    const ptrdiff_t pixels = ceil_div(length, factor);
    const double fitted = (double)pixels / (double)length;
    return (LevelAxis){.length = pixels, .scale = fitted, .offset = (fitted - 1) / 2};
}

typedef struct {
    LevelAxis x, y;
} LevelGrid;

static LevelGrid level_grid(const pyacl_sampling *call, int k) {
    return (LevelGrid){.x = level_axis(call->border_x, call->source.images.width, k),
                       .y = level_axis(call->border_y, call->source.images.height, k)};
}

// With the most channels, so that their number has no say in a result.
static double level_bytes(const pyacl_sampling *call, int k) {
    const LevelGrid grid = level_grid(call, k);
    return (double)grid.x.length * (double)grid.y.length * MOST_BLURRED_CHANNELS *
           (double)call->source.images.item_bytes;
}

void begin_levels(const pyacl_sampling *call, ptrdiff_t owner, Levels *levels) {
    if (levels->owner == owner)
        return;
    const ptrdiff_t side = max_of(call->source.images.width, call->source.images.height);
    levels->owner = owner;
    levels->last = 1;
    while (levels->last < MOST_LEVELS - 3 && (int64_t)1 << levels->last < side)
        levels->last++;
    levels->first = levels->last;
    double bytes = level_bytes(call, levels->last);
    while (levels->first > 1 && bytes + level_bytes(call, levels->first - 1) <= LEVEL_BYTES) {
        levels->first--;
        bytes += level_bytes(call, levels->first);
    }
    levels->made = levels->first;
    levels->used = 0;
}

static pyacl_images level_image(const pyacl_sampling *call, int k, const Levels *levels) {
    const LevelGrid grid = level_grid(call, k);
    const pyacl_images *source = &call->source.images;
    return dense_image(levels->data[k], grid.x.length, grid.y.length, source->channels, source->type);
}

// A level is an antialiased warp of the one before it, or of the source.
static void make_next_level(const pyacl_sampling *call, Workspace *work) {
    Levels *levels = &work->levels;
    const int k = levels->made;
    levels->data[k] = levels->pixels + levels->used;
    const pyacl_images level = level_image(call, k, levels);
    const LevelGrid to = level_grid(call, k);
    const LevelGrid from = k > levels->first ? level_grid(call, k - 1) : (LevelGrid){.x.scale = 1, .y.scale = 1};
    const double shrink_x = from.x.scale / to.x.scale, shrink_y = from.y.scale / to.y.scale;
    const double m[9] = {shrink_x, 0,        from.x.offset - shrink_x * to.x.offset,
                         0,        shrink_y, from.y.offset - shrink_y * to.y.offset,
                         0,        0,        1};
    pyacl_sampling reduction = *call;
    if (k > levels->first)
        reduction.source = (pyacl_source){.images = level_image(call, k - 1, levels)};
    reduction.transform = (pyacl_transform){.kind = PYACL_MATRICES, .matrices = m};
    reduction.interpolation = PYACL_LINEAR;
    reduction.output = (pyacl_output){.images = level};
    Blur blur;
    plan_blur(limited(spread_at(m, 0, 0), LONGEST_RADIUS), &blur);
    Pieces blocks = pieces_of(level.width, level.height, BLOCK_SIDE, BLOCK_SIDE);
    for (; has_piece(&blocks); next_piece(&blocks))
        sample_blurred(&reduction, &blur, blocks.piece, work);
    levels->used += level.height * level.row_stride;
    levels->made++;
}

pyacl_sampling call_on_level(const pyacl_sampling *call, int k, double m[9], Workspace *work) {
    while (work->levels.made <= k)
        make_next_level(call, work);
    const LevelGrid grid = level_grid(call, k);
    const double *given = call->transform.matrices;
    for (int i = 0; i < 3; i++) {
        m[i] = grid.x.scale * given[i] + grid.x.offset * given[6 + i];
        m[3 + i] = grid.y.scale * given[3 + i] + grid.y.offset * given[6 + i];
        m[6 + i] = given[6 + i];
    }
    pyacl_sampling reduced = *call;
    reduced.source = (pyacl_source){.images = level_image(call, k, &work->levels)};
    reduced.transform.matrices = m;
    return reduced;
}

// A level has already spread each pixel over one of its own.
Spread spread_on_level(const pyacl_sampling *call, int k, Spread spread) {
    const LevelGrid grid = level_grid(call, k);
    const double x = grid.x.scale, y = grid.y.scale;
    return (Spread){.xx = spread.xx * x * x - 1, .xy = spread.xy * x * y, .yy = spread.yy * y * y - 1};
}
